#include "store/backend/redis_url.h"

static char *describe(const struct redis_url *url) {
    GString *text = g_string_new(url->tls ? "tls " : "");
    for (guint i = 0; i < url->addresses->len; i++) {
        g_autofree char *address =
            redis_address_format(&g_array_index(url->addresses, struct redis_address, i));
        g_string_append_printf(text, "%s ", address);
    }
    const char *const parts[][2] = {
        {"master", url->master}, {"user", url->user}, {"password", url->password}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i][1]) {
            g_string_append_printf(text, "%s=%s ", parts[i][0], parts[i][1]);
        }
    }
    g_string_append_printf(text, "db=%d", url->database);
    return g_string_free(text, false);
}

static void test_good(void) {
    static const char *const rows[][2] = {
        {"redis://cache", "cache:6379 db=0"},
        {"REDIS://cache:1/", "cache:1 db=0"},
        {"valkey://cache/15", "cache:6379 db=15"},
        {"rediss://[::1]:65535?db=2", "tls [::1]:65535 db=2"},
        {"redis://:pw@cache", "cache:6379 password=pw db=0"},
        {"redis://pw@cache", "cache:6379 password=pw db=0"},
        {"redis://:@cache", "cache:6379 db=0"},
        {"redis://me%3A:p:@,%2F%25@cache", "cache:6379 user=me: password=p:@,/% db=0"},
        {"unix:///run/a%20b@1.sock", "/run/a b@1.sock db=0"},
        {"unix://me:pw@/s?db=1", "/s user=me password=pw db=1"},
        {"redis+sentinel://a,b:1,[::1]/main", "a:26379 b:1 [::1]:26379 master=main db=0"},
        {"redis+sentinel://:pw@a/main/3", "a:26379 master=main password=pw db=3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        struct redis_url *url = redis_url_parse(rows[i][0], &error);
        g_assert_no_error(error);
        g_autofree char *parts = describe(url);
        g_assert_cmpstr(parts, ==, rows[i][1]);
        redis_url_free(url);
    }
}

static void test_bad(void) {
    static const char *const rows[][2] = {
        {"", "must start with"},
        {"hunter2@cache:6379", "must start with"},
        {"redis://", "expected a host"},
        {"redis://me:hunter2", "expected a host"},
        {"redis://cache:0", "expected a host"},
        {"redis://cache:65536", "expected a host"},
        {"redis://[::1", "IPv6"},
        {"redis://a,b", "one host"},
        {"redis://cache/hunter2", "must be a number"},
        {"redis://cache/-1", "must be a number"},
        {"redis://cache/99999999999", "must be a number"},
        {"redis://cache?password=hunter2", "only parameter"},
        {"redis://hunter2:1/2@cache", "%2F"},
        {"redis://:hunter2#@cache", "%23"},
        {"redis://:hunter2%@cache", "%25"},
        {"redis://:hunter2%00@cache", "%00"},
        {"redis+sentinel://a", "name the master"},
        {"redis+sentinel://a,/main", "expected a host"},
        {"unix://relative/path", "full path"},
        {"unix:///", "full path"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_test_message("%s", rows[i][0]);
        g_autoptr(GError) error = NULL;
        g_assert_null(redis_url_parse(rows[i][0], &error));
        g_assert_error(error, ERROR_DOMAIN, ERROR_USAGE);
        g_assert_nonnull(strstr(error->message, rows[i][1]));
        g_assert_null(strstr(error->message, "hunter2"));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/redis-url/good", test_good);
    g_test_add_func("/redis-url/bad", test_bad);
    return g_test_run();
}
