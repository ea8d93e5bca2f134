#include "exec/curl/line.h"

#include "exec/curl/call.h"
#include "job/url.h"

#include <string.h>

#define BLANKS " \t"
#define OPERATORS "|&;<>()\n"

struct scanner {
    const char *at;
    GString *word;
    bool is_plain;
};

static unsigned read_digits(struct scanner *scanner, int base, int most) {
    unsigned value = 0;
    for (int digit; most-- > 0 && (digit = g_ascii_xdigit_value(*scanner->at)) >= 0 && digit < base;
         scanner->at++) {
        value = value * (unsigned)base + (unsigned)digit;
    }
    return value;
}

/* What follows a backslash in $'...', which browsers write for a body with control characters. */
static void read_escape(struct scanner *scanner) {
    static const char letters[] = "abefnrtv\\'\"?";
    static const char meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
    const char kind = *scanner->at;
    const char *letter = kind ? strchr(letters, kind) : NULL;
    unsigned code = 0;
    scanner->at += letter || kind == 'x' || kind == 'u';
    if (letter) {
        code = (unsigned char)meanings[letter - letters];
    } else if (kind == 'x' || kind == 'u') {
        code = read_digits(scanner, 16, kind == 'x' ? 2 : 4);
    } else {
        code = read_digits(scanner, 8, 3);
    }
    /* Beyond ASCII, what \u gives hangs on the locale. */
    scanner->is_plain &= code > 0 && code < (kind == 'u' ? 0x80U : 0x100U);
    g_string_append_c(scanner->word, (char)(code ? code : '?'));
}

/* `style` is the opening quote, or $ for $'. */
static void read_quoted(struct scanner *scanner, char style) {
    const char quote = style == '"' ? '"' : '\'';
    for (char c; (c = *scanner->at) && c != quote;) {
        scanner->at++;
        if (c == '\\' && style == '$') {
            read_escape(scanner);
        } else if (c == '\\' && style == '"' && *scanner->at && strchr("$`\"\\\n", *scanner->at)) {
            g_string_append_len(scanner->word, scanner->at, *scanner->at != '\n');
            scanner->at++;
        } else {
            scanner->is_plain &= style != '"' || (c != '$' && c != '`');
            g_string_append_c(scanner->word, c);
        }
    }
    scanner->is_plain &= *scanner->at == quote;
    scanner->at += *scanner->at == quote;
}

/* As a pattern for file names, a URL with a query matches nothing and stays as it is. */
static bool is_literal(const struct scanner *scanner, char c) {
    return c == '?' ? url_has_web_scheme(scanner->word->str) : !strchr("$`*[]{}~!", c);
}

/* Returns false at the end of the command. */
static bool read_word(struct scanner *scanner) {
    scanner->at += strspn(scanner->at, BLANKS);
    while (g_str_has_prefix(scanner->at, "\\\n")) {
        scanner->at += 2 + strspn(scanner->at + 2, BLANKS);
    }
    if (strchr(OPERATORS "#", *scanner->at)) {
        return false;
    }
    g_string_truncate(scanner->word, 0);
    for (char c; !strchr(BLANKS OPERATORS, c = *scanner->at);) {
        scanner->at++;
        if (c == '\'' || c == '"' || (c == '$' && *scanner->at == '\'')) {
            scanner->at += c == '$';
            read_quoted(scanner, c);
        } else if (c == '\\' && *scanner->at) {
            g_string_append_len(scanner->word, scanner->at, *scanner->at != '\n');
            scanner->at++;
        } else {
            scanner->is_plain &= is_literal(scanner, c);
            g_string_append_c(scanner->word, c);
        }
    }
    return true;
}

static bool is_assignment(const char *word) {
    const char *at = word;
    while (g_ascii_isalnum(*at) || *at == '_') {
        at++;
    }
    return at > word && *at == '=';
}

/* Whether what follows curl's arguments puts something in the background. */
static bool has_background(const char *rest) {
    for (const char *at = rest; (at = strchr(at, '&')); at++) {
        if (at[1] == '&') {
            at++;
        } else if (at[1] != '>' && (at == rest || !strchr("<>|", at[-1]))) {
            return true;
        }
    }
    return false;
}

static struct curl_line read_text(const char *text) {
    g_autoptr(GString) word = g_string_new(NULL);
    struct scanner scanner = {text, word, .is_plain = true};
    bool has_word = false;
    while ((has_word = read_word(&scanner)) && is_assignment(word->str)) {
        scanner.is_plain = false;
    }
    if (!has_word || !g_str_equal(word->str, "curl")) {
        return (struct curl_line){0};
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    do {
        g_strv_builder_add(words, word->str);
    } while (read_word(&scanner));
    const char *rest = scanner.at;
    const bool is_plain = scanner.is_plain && (!*rest || (*rest == '#' && !strchr(rest, '\n')));
    const bool substitutes = strstr(text, "$(") || strchr(text, '`') || strstr(rest, "<(");
    return (struct curl_line){g_strv_builder_end(words), is_plain,
                              .is_first = is_plain || !(substitutes || has_background(rest))};
}

struct curl_line curl_line_read(const struct job *job) {
    if (job->kind == JOB_ARGV && g_str_equal(job->argv[0], "curl")) {
        return (struct curl_line){g_strdupv(job->argv), .is_plain = true, .is_first = true};
    }
    return job->kind == JOB_SHELL && strstr(job->cmd, "curl") ? read_text(job->cmd)
                                                              : (struct curl_line){0};
}

void curl_line_clear(struct curl_line *line) {
    g_clear_pointer(&line->words, g_strfreev);
}

static struct curl_call *call_of(const struct curl_line *line) {
    return curl_call_parse((const char *const *)line->words + 1, NULL);
}

bool curl_line_logs_in(const struct curl_line *line) {
    struct curl_call *call = call_of(line);
    const bool logs_in = curl_group_logs_in(call->groups->pdata[0]);
    curl_call_free(call);
    return logs_in;
}

static char *first_url(const struct curl_group *group) {
    const char *url = group->urls ? g_array_index(group->targets, struct curl_target, 0).url : NULL;
    char *full = url ? curl_group_full_url(group, url) : NULL;
    if (full && strcspn(full, "$`{") < url_authority_end(full)) {
        g_clear_pointer(&full, g_free);
    }
    return full;
}

static void set_origin(struct job *job, const struct curl_group *group, bool per_host) {
    g_autofree char *url = first_url(group);
    g_autofree char *site = url ? g_strndup(url, url_authority_end(url)) : NULL;
    char *origin = site ? url_origin(site, NULL) : NULL;
    if (!origin) {
        return;
    }
    job->origin = origin;
    job->curl_url = g_steal_pointer(&url);
    if (per_host) {
        g_free(job->key);
        job->key = url_origin_host(origin);
    }
}

void curl_line_place(struct job *job, bool per_host) {
    struct curl_line line = curl_line_read(job);
    if (!line.words) {
        return;
    }
    struct curl_call *call = call_of(&line);
    set_origin(job, call->groups->pdata[0], per_host);
    curl_call_free(call);
    curl_line_clear(&line);
}
