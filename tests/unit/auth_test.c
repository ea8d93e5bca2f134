#include "exec/auth.h"

#include <string.h>

#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `expected` has a letter for each origin: y for allowed, n for refused, ? for ambiguous. */
static void check(struct auth_options options, const char *const *origins, const char *expected) {
    struct auth *auth = auth_new(&options, NULL);
    g_assert_nonnull(auth);
    g_autoptr(GString) answers = g_string_new(NULL);
    for (; *origins; origins++) {
        g_autoptr(GError) error = NULL;
        const struct job job = {.kind = JOB_URL, .origin = (char *)*origins};
        const enum auth_answer answer = auth_check(auth, &job, &error);
        g_string_append_c(answers, "yn?"[answer]);
        g_assert_true(error ? strstr(error->message, "--auth-host") &&
                                  !strstr(error->message, "hunter2")
                            : answer == AUTH_ALLOWED);
    }
    g_assert_cmpstr(answers->str, ==, expected);
    g_assert_cmpint(auth_check(auth, &(struct job){.kind = JOB_SHELL}, NULL), ==, AUTH_ALLOWED);
    auth_free(auth);
}

static void test_defaults(void) {
    const char *const *origins = LINES("https://a", "https://b", "http://a", "https://a");
    check((struct auth_options){.headers = LINES("Accept: token")}, origins, "yyyy");
    check((struct auth_options){.headers = LINES("X-Api-Key: hunter2")}, origins, "y??y");
    check((struct auth_options){.user = "a:hunter2", .quota_url = "https://B/q"}, origins, "nynn");
    check((struct auth_options){.user = "a:b", .quota_url = "https://b/", .url_origin = "http://a"},
          origins, "nyyn");
}

static void test_named_hosts(void) {
    const char *const *origins =
        LINES("https://a", "http://a:81", "http://a", "https://x.a", "http://[::1]:81");
    check((struct auth_options){.user = "u", .hosts = LINES("A")}, origins, "yyynn");
    check((struct auth_options){.user = "u", .hosts = LINES("a:81", "[::1]")}, origins, "nynny");
    check((struct auth_options){.user = "u", .hosts = LINES("a:443")}, origins, "ynnnn");
    check((struct auth_options){.user = "u", .hosts = LINES("https://a")}, origins, "ynnnn");
    check((struct auth_options){.user = "u", .hosts = LINES("*")}, origins, "yyyyy");
}

static void test_bad_hosts(void) {
    const struct auth_options rows[] = {
        {.hosts = LINES("*.a")},
        {.hosts = LINES("a,b")},
        {.hosts = LINES("")},
        {.hosts = LINES("a:x")},
        {.hosts = LINES("a"), .user = "u", .quota_url = "https://b/"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(auth_new(&rows[i], &error));
        g_assert_nonnull(strstr(error->message, "--auth-host"));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/auth/defaults", test_defaults);
    g_test_add_func("/auth/named-hosts", test_named_hosts);
    g_test_add_func("/auth/bad-hosts", test_bad_hosts);
    return g_test_run();
}
