#include "app/run/keyring.h"

#include "base/error.h"
#include "base/redact.h"
#include "job/url.h"

#include <string.h>

/* A name stands as " {NAME}" for a percent-encoded value, or " {NAME:raw}". No URL holds a space.
 */
#define OPENING " {"
#define RAW ":raw"

/* A shorter value could turn up by chance, so it counts only as that of a secret parameter. */
#define DISTINCTIVE_LENGTH 16

struct credential {
    char *name;
    char *value;
    char *encoded;
};

struct keyring {
    GArray *credentials;
};

static struct credential *credential_at(const struct keyring *keyring, guint index) {
    return &g_array_index(keyring->credentials, struct credential, index);
}

static void add(struct keyring *keyring, const char *source, guint part, const char *value) {
    if (value && *value) {
        g_autofree char *name = g_uri_escape_string(source, NULL, false);
        const struct credential credential = {g_strdup_printf("%s.%u", name, part), g_strdup(value),
                                              g_uri_escape_string(value, NULL, false)};
        g_array_append_val(keyring->credentials, credential);
    }
}

static char *decode(const char *text) {
    char *plain = g_uri_unescape_string(text, NULL);
    return plain ? plain : g_strdup(text);
}

/* Each word, as in "Bearer TOKEN", and what follows its "=", as in a cookie. */
static void add_headers(struct keyring *keyring, const char *const *lines) {
    for (; lines && *lines; lines++) {
        const char *colon = strchrnul(*lines, ':');
        g_autofree char *name = g_ascii_strdown(*lines, colon - *lines);
        if (!*colon || !redact_is_secret_name(name)) {
            continue;
        }
        g_auto(GStrv) words = g_strsplit_set(colon + 1 + strspn(colon + 1, " \t"), " \t;,\"", -1);
        for (guint i = 0; words[i]; i++) {
            const char *equals = strchrnul(words[i], '=');
            add(keyring, name, 2 * i, words[i]);
            add(keyring, name, 2 * i + 1, equals + strspn(equals, "="));
        }
    }
}

/* Some services take the token for the user's name. */
static void add_login(struct keyring *keyring, const char *source, const char *login) {
    g_auto(GStrv) parts = g_strsplit(login ? login : "", ":", 2);
    const guint count = g_strv_length(parts);
    add(keyring, source, 0, count == 2 && *parts[1] ? parts[1] : parts[0]);
}

/* The value of a parameter, decoded, if its name suggests a credential. It is cut at its "=". */
static char *take_secret(char *parameter) {
    char *equals = strchr(parameter, '=');
    if (!equals) {
        return NULL;
    }
    *equals = '\0';
    return redact_is_secret_name(parameter) ? decode(equals + 1) : NULL;
}

static void add_url(struct keyring *keyring, const char *url) {
    g_autofree char *text = g_strndup(url, strcspn(url, "#"));
    g_auto(GStrv) parameters = g_strsplit_set(strchrnul(text, '?'), "?&", -1);
    for (char **parameter = parameters; *parameter; parameter++) {
        g_autofree char *value = take_secret(*parameter);
        add(keyring, *parameter, 0, value);
    }
    char *at_sign = memrchr(text, '@', url_authority_end(text));
    if (at_sign) {
        *at_sign = '\0';
        g_autofree char *login = decode(strchr(text, '/') + 2);
        add_login(keyring, "userinfo", login);
    }
}

static void add_variable(const char *name, void *keyring) {
    add(keyring, name, 0, g_getenv(name));
}

struct keyring *keyring_new(const struct job *job, const char *const *headers, const char *user) {
    struct keyring *keyring = g_new(struct keyring, 1);
    keyring->credentials = g_array_new(false, false, sizeof(struct credential));
    add_headers(keyring, (const char *const *)job->headers);
    add_headers(keyring, (const char *const *)job->credentials);
    add_headers(keyring, headers);
    add_login(keyring, "--user", user);
    add_url(keyring, job->url);
    redact_each_learned(add_variable, keyring);
    return keyring;
}

void keyring_free(struct keyring *keyring) {
    for (guint i = 0; i < keyring->credentials->len; i++) {
        g_free(credential_at(keyring, i)->name);
        g_free(credential_at(keyring, i)->value);
        g_free(credential_at(keyring, i)->encoded);
    }
    g_array_unref(keyring->credentials);
    g_free(keyring);
}

/* Two may share a name, as when a header is repeated; all but the first then get a "+" more. */
static char *stand_in(const struct keyring *keyring, guint index, const char *suffix) {
    const char *name = credential_at(keyring, index)->name;
    GString *text = g_string_append(g_string_new(OPENING), name);
    for (guint i = 0; i < index; i++) {
        g_string_append(text, strcmp(credential_at(keyring, i)->name, name) == 0 ? "+" : "");
    }
    g_string_append_printf(text, "%s}", suffix);
    return g_string_free(text, false);
}

/* However the server has encoded it. */
static void hide_in_parameter(const struct keyring *keyring, char **parameter) {
    g_autofree char *name = g_strdup(*parameter);
    g_autofree char *value = take_secret(name);
    for (guint i = 0; value && i < keyring->credentials->len; i++) {
        if (strcmp(value, credential_at(keyring, i)->value) == 0) {
            g_autofree char *text = stand_in(keyring, i, "");
            g_free(*parameter);
            *parameter = g_strconcat(name, "=", text, NULL);
            return;
        }
    }
}

char *keyring_hide(const struct keyring *keyring, const char *bookmark) {
    const size_t query_at = strcspn(bookmark, "?");
    g_auto(GStrv) parameters = g_strsplit(bookmark + query_at, "&", -1);
    for (char **parameter = parameters; *parameter; parameter++) {
        hide_in_parameter(keyring, parameter);
    }
    g_autofree char *query = g_strjoinv("&", parameters);
    GString *hidden = g_string_append(g_string_new_len(bookmark, (gssize)query_at), query);
    for (guint i = 0; i < keyring->credentials->len; i++) {
        const struct credential *credential = credential_at(keyring, i);
        if (strlen(credential->value) >= DISTINCTIVE_LENGTH) {
            g_autofree char *encoded = stand_in(keyring, i, "");
            g_autofree char *raw = stand_in(keyring, i, RAW);
            g_string_replace(hidden, credential->encoded, encoded, 0);
            g_string_replace(hidden, credential->value, raw, 0);
        }
    }
    return g_string_free(hidden, false);
}

char *keyring_restore(const struct keyring *keyring, const char *hidden, GError **error) {
    g_autoptr(GString) bookmark = g_string_new(hidden);
    for (guint i = 0; i < keyring->credentials->len; i++) {
        g_autofree char *encoded = stand_in(keyring, i, "");
        g_autofree char *raw = stand_in(keyring, i, RAW);
        g_string_replace(bookmark, encoded, credential_at(keyring, i)->encoded, 0);
        g_string_replace(bookmark, raw, credential_at(keyring, i)->value, 0);
    }
    const char *missing = strstr(bookmark->str, OPENING);
    if (!missing) {
        return g_strdup(bookmark->str);
    }
    missing += strlen(OPENING);
    error_set(error, ERROR_USAGE,
              "its next page needs the credential that an earlier run had in %.*s; give that again",
              (int)strcspn(missing, ".}"), missing);
    return NULL;
}
