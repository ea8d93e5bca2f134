#include "base/redact.h"

#include <glib.h>
#include <string.h>

struct row {
    const char *text;
    const char *shown; /**< NULL if it stays as it is. */
};

static void check_rows(const struct row *rows, size_t count, char *(*redact)(const char *)) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *once = redact(rows[i].text);
        g_autofree char *twice = redact(once);
        g_assert_cmpstr(once, ==, rows[i].shown ? rows[i].shown : rows[i].text);
        g_assert_cmpstr(twice, ==, once);
    }
}

static void test_names(void) {
    static const char *const secret[] = {
        "Authorization", "X-Api-Key",     "accessToken",     "GITHUB_TOKEN",   "apikey",
        "Cookie",        "client_secret", "X-Amz-Signature", "user%5Bpass%5D", "PGPASSWORD"};
    static const char *const harmless[] = {"",       "Accept",          "author",    "keyword",
                                           "monkey", "Idempotency-Key", "pageToken", "max_tokens"};
    for (size_t i = 0; i < G_N_ELEMENTS(secret); i++) {
        g_assert_true(redact_is_secret_name(secret[i]));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++) {
        g_assert_false(redact_is_secret_name(harmless[i]));
    }
}

static void test_urls(void) {
    static const struct row rows[] = {
        {"https://example.com/a?q=1&page=2", NULL},
        {"https://example.com/@ann?to=a@example.org", NULL},
        {"http://[::1]:80/@ann", NULL},
        {"https://ann:pw@example.com/", "https://REDACTED@example.com/"},
        {"https://tok@example.com", "https://REDACTED@example.com"},
        {"https://ann:p@w@example.com/", "https://REDACTED@example.com/"},
        {"https://ann:p/w@example.com/", "https://REDACTED@example.com/"},
        {"redis://:p#w@example.com:6379", "redis://REDACTED@example.com:6379"},
        {"ann:pw@example.com/a", "REDACTED@example.com/a"},
        {"https://example.com/?a=1&api_key=s&b=2", "https://example.com/?a=1&api_key=REDACTED&b=2"},
        {"https://example.com/#access_token=s", "https://example.com/#access_token=REDACTED"},
        {"https://example.com/a;jsessionid=s", "https://example.com/a;jsessionid=REDACTED"},
    };
    check_rows(rows, G_N_ELEMENTS(rows), redact_url);
}

static void test_texts(void) {
    static const struct row rows[] = {
        {"", NULL},
        {"sort -u names.txt", NULL},
        {"docker run --user 1000 image", NULL},
        {"curl -H 'Accept: text/plain' https://example.com", NULL},
        {"bad token: try again", NULL},
        {"token:14: not a URL", NULL},
        {"--key {tenant}: no such field", NULL},
        {"curl -H 'Authorization: Bearer s' x", "curl -H 'Authorization: REDACTED' x"},
        {"curl -H \"x-api-key: a b\" x", "curl -H \"x-api-key: REDACTED\" x"},
        {"curl -H X-Api-Key:s x", "curl -H X-Api-Key:REDACTED x"},
        {"curl -u ann:pw x", "curl -u REDACTED x"},
        {"curl -uann:pw x", "curl -uREDACTED x"},
        {"curl -su 'ann:p w' x", "curl -su 'REDACTED' x"},
        {"curl -b 'id=s' x", "curl -b 'REDACTED' x"},
        {"tool --password=s --token s2 x", "tool --password=REDACTED --token REDACTED x"},
        {"TOKEN=s tool", "TOKEN=REDACTED tool"},
        {"curl -d 'a=1&password=s&b=2'", "curl -d 'a=1&password=REDACTED&b=2'"},
        {"{\"secret\": \"a\\\"b\",\"n\":1}", "{\"secret\": \"REDACTED\",\"n\":1}"},
        {"{\"password\":1234}", "{\"password\":REDACTED}"},
        {"sent Bearer abcdefgh12345678 twice", "sent Bearer REDACTED twice"},
        {"https://example.com/?key=s: refused", "https://example.com/?key=REDACTED: refused"},
    };
    check_rows(rows, G_N_ELEMENTS(rows), redact_text);
}

static void test_arguments(void) {
    static const struct row rows[] = {
        {"sort|-u|names.txt", NULL},
        {"curl|-u|ann:p w|x", "curl|-u|REDACTED|x"},
        {"curl|-H|Cookie: a=1; b=2|x", "curl|-H|Cookie: REDACTED|x"},
        {"tool|--token|a b|x", "tool|--token|REDACTED|x"},
        {"tool|--password=a b|x", "tool|--password=REDACTED|x"},
        {"curl|-H|Authorization: a'b|x", "curl|-H|Authorization: REDACTED|x"},
        {"curl|https://ann:p'w@example.com", "curl|https://REDACTED@example.com"},
        {"env|TOKEN=a b|tool", "env|TOKEN=REDACTED|tool"},
        {"sh|-c|TOKEN=a", "sh|-c|TOKEN=REDACTED"},
        {"sh|-c|tool --token a; ls", "sh|-c|tool --token REDACTED; ls"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) argv = g_strsplit(rows[i].text, "|", -1);
        g_auto(GStrv) redacted = redact_argv(argv);
        g_autofree char *shown = g_strjoinv("|", redacted);
        g_assert_cmpstr(shown, ==, rows[i].shown ? rows[i].shown : rows[i].text);
    }
}

static void test_keys(void) {
    static const struct {
        const char *key, *template, *shown;
    } rows[] = {
        {"a1234567890123456.example.com", NULL, "a1234567890123456.example.com"},
        {"acme", "{tenant}", "acme"},
        {"acme", "{key}", "acme"},
        {"abc", "{api_key}", "sha256:ba7816bf8f01"},
        {"0123456789abcdef", "", "sha256:9f9f5111f7b2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *shown = redact_key(rows[i].key, rows[i].template);
        g_assert_cmpstr(shown, ==, rows[i].shown);
    }
}

/* Broken syntax of any kind is read safely, and hides nothing on a later line from the search. */
static void test_secret_after_noise(void) {
    static const char *const pieces[] = {"'",   "\"",    "\\x", "-",      "-u", "--", ":",
                                         "://", "=",     "@",   " ",      "%",  "?",  "&",
                                         "$",   "token", "Key", "Bearer", "{",  "}",  "http"};
    static const char *const secrets[] = {"Authorization: Basic hunter2", "--password hunter2",
                                          "https://a:hunter2@example.com", "TOKEN=hunter2",
                                          "https://example.com/?sig=hunter2"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int n = g_rand_int_range(random, 0, 8); n > 0; n--) {
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_autofree char *noise = g_strdup(text->str);
        g_free(redact_text(noise));
        g_free(redact_url(noise));
        g_string_append_printf(text, "\n%s", secrets[round % G_N_ELEMENTS(secrets)]);
        g_autofree char *shown = redact_text(text->str);
        g_assert_cmpstr(strstr(shown, "hunter2") ? shown : NULL, ==, NULL);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/redact/names", test_names);
    g_test_add_func("/redact/urls", test_urls);
    g_test_add_func("/redact/texts", test_texts);
    g_test_add_func("/redact/arguments", test_arguments);
    g_test_add_func("/redact/keys", test_keys);
    g_test_add_func("/redact/secret-after-noise", test_secret_after_noise);
    return g_test_run();
}
