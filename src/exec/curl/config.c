#include "exec/curl/config.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\v\f"

static const char escape_letters[] = "tnrv";
static const char escaped[] = "\t\n\r\v";

/* `text` follows the opening quote. */
static char *unquote(char *text) {
    char *to = text;
    for (const char *at = text; *at && *at != '"'; at++) {
        const bool is_escape = *at == '\\' && at[1];
        const char *letter = is_escape ? strchr(escape_letters, *++at) : NULL;
        *to++ = *(letter ? escaped + (letter - escape_letters) : at);
    }
    *to = '\0';
    return text;
}

bool curl_config_next(struct curl_config_line *out, char **text) {
    for (char *line; (line = strsep(text, "\n"));) {
        line += strspn(line, BLANKS);
        if (strchr("#/*", *line)) {
            continue;
        }
        const char *separators = *line == '-' ? BLANKS : BLANKS "=:";
        char *end = line + strcspn(line, separators);
        char *value = end + strspn(end, separators);
        if (*value == '"') {
            value = unquote(value + 1);
        } else if (*value) {
            value[strcspn(value, BLANKS)] = '\0';
        } else {
            value = NULL;
        }
        *end = '\0';
        *out = (struct curl_config_line){line, value};
        return true;
    }
    return false;
}

void curl_config_append(GString *text, const char *option, const char *value) {
    g_string_append(text, option);
    if (value) {
        g_string_append(text, " \"");
        for (const char *at = value; *at; at++) {
            const char *control = strchr(escaped, *at);
            if (control || *at == '"' || *at == '\\') {
                g_string_append_c(text, '\\');
            }
            g_string_append_c(text, *(control ? escape_letters + (control - escaped) : at));
        }
        g_string_append_c(text, '"');
    }
    g_string_append_c(text, '\n');
}

static char *readable(const char *folder, const char *name) {
    g_autofree char *path = folder && *folder ? g_build_filename(folder, name, NULL) : NULL;
    return path && access(path, R_OK) == 0 ? g_steal_pointer(&path) : NULL;
}

char *curl_config_find_curlrc(void) {
    static const char *const places[][2] = {
        {"CURL_HOME", ".curlrc"}, {"XDG_CONFIG_HOME", "curlrc"},   {"XDG_CONFIG_HOME", ".curlrc"},
        {"HOME", ".curlrc"},      {"CURL_HOME", ".config/curlrc"}, {"HOME", ".config/curlrc"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        char *path = readable(g_getenv(places[i][0]), places[i][1]);
        if (path) {
            return path;
        }
    }
    const struct passwd *user = getpwuid(geteuid());
    return user ? readable(user->pw_dir, ".curlrc") : NULL;
}
