#include "job/url.h"

static void test_origins(void) {
    static const struct {
        const char *url, *origin, *host;
    } rows[] = {
        {"https://example.com", "https://example.com", "example.com"},
        {"http://example.com:8080/a?b#c", "http://example.com:8080", "example.com"},
        {"HTTP://Example.COM.:80/A", "http://example.com", "example.com"},
        {"https://example.com:443?x", "https://example.com", "example.com"},
        {"https://example.com:80/", "https://example.com:80", "example.com"},
        {"https://a.com:pw@b.com/", "https://b.com", "b.com"},
        {"https://a.com#@b.com/", "https://a.com", "a.com"},
        {"http://0x7f.1:081/", "http://127.0.0.1:81", "127.0.0.1"},
        {"http://[::1]:81/", "http://[::1]:81", "[::1]"},
        {"example.com/a", NULL, NULL},
        {"file:///etc/hosts", NULL, NULL},
        {"https:///a", NULL, NULL},
        {"https://", NULL, NULL},
        {"https://example.com/a b", NULL, NULL},
        {"https://example.com/a\r", NULL, NULL},
        {"https://example.com:65536/", NULL, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *origin = url_origin(rows[i].url, &error);
        g_autofree char *host = origin ? url_origin_host(origin) : NULL;
        g_assert_cmpstr(origin, ==, rows[i].origin);
        g_assert_cmpstr(host, ==, rows[i].host);
        g_assert_true(!origin == !!error);
    }
}

/* A scheme in capitals always goes to libcurl, so it referees the shortcut. */
static void test_shortcut_agrees_with_libcurl(void) {
    static const char *const pieces[] = {"a", "b-",  ".", ".",   "1.2.", "0",   "255", "256", ":",
                                         "8", ":80", "/", "443", "@",    "%41", "?",   "0x",  "#"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 50000; round++) {
        g_autoptr(GString) url = g_string_new(round % 2 ? "http://" : "https://");
        for (int n = g_rand_int_range(random, 1, 7); n > 0; n--) {
            g_string_append(url, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_autofree char *quick = url_origin(url->str, NULL);
        url->str[0] = 'H';
        g_autofree char *parsed = url_origin(url->str, NULL);
        g_assert_cmpstr(quick, ==, parsed);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/url/origins", test_origins);
    g_test_add_func("/url/shortcut-agrees-with-libcurl", test_shortcut_agrees_with_libcurl);
    return g_test_run();
}
