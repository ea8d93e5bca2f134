#include "exec/curl/shim/heads.h"

struct heard {
    GString *lines;
    GString *statuses; /* With a + where curl may ask again. */
};

static void on_line(void *data, const char *line, size_t size) {
    const struct heard *heard = data;
    g_string_append_len(heard->lines, line, (gssize)size);
}

static void on_head(void *data, const GString *head, bool may_be_last) {
    const struct heard *heard = data;
    g_string_append_printf(heard->statuses, "%.3s%s", strchr(head->str, ' ') + 1,
                           may_be_last ? "." : "+");
}

static void test_replies_that_count(void) {
    static const struct {
        bool may_tunnel;
        const char *text, *statuses;
    } cases[] = {
        {false, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 302 x\r\nA: b\r\n\r\nHTTP/2 429\n\n",
         "302+429."},
        {true, "HTTP/1.1 200 Connection established\r\n\r\nHTTP/2 429 \r\n\r\n", "429."},
        {true, "HTTP/1.1 200 OK\r\n\r\nHTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n", "200."},
        {false, "HTTP/1.1 200 OK\r\n\r\nTrailer: 500\r\n\r\n", "200."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) lines = g_string_new(NULL);
        g_autoptr(GString) statuses = g_string_new(NULL);
        struct heard heard = {lines, statuses};
        struct heads heads = heads_new(cases[i].may_tunnel, on_line, on_head, &heard);
        for (const char *at = cases[i].text; *at; at++) {
            heads_feed(&heads, at, 1);
        }
        g_assert_cmpstr(lines->str, ==, cases[i].text);
        g_assert_cmpstr(statuses->str, ==, cases[i].statuses);
        heads_clear(&heads);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shim/replies-that-count", test_replies_that_count);
    return g_test_run();
}
