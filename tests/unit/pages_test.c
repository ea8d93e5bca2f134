#include "app/run/pages.h"

static void test_links(void) {
    static const char *const cases[][2] = {
        {"<a>; rel=next", "a"},
        {"<a>;rel=\"prev\",<b?x=1,2;y>; REL=\"last Next\"", "b?x=1,2;y"},
        {"<a>; title=\"x, <c>; rel=next\"; rel=prev, <b>; rel=next", "b"},
        {"<a>; rel=next-archive", NULL},
        {"<a>", NULL},
        {"<a; rel=next", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *header = g_strdup(cases[i][0]);
        g_assert_cmpstr(pages_next_link(header), ==, cases[i][1]);
    }
}

static void test_bookmarks(void) {
    static const char *const cases[][2] = {
        {"http://u:old@h/2?api_key=%6Fld&page=2#top", "http://u:new@h/2?api_key=new&page=2"},
        {"http://h/2?token=cursor", "http://u:new@h/2?token=cursor"},
        {"http://other/2", "http://other/2"},
    };
    const struct job before = {.url = (char *)"http://u:old@h/1?api_key=old"};
    const struct job after = {.url = (char *)"http://u:new@h/1?api_key=new",
                              .origin = (char *)"http://h"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *bookmark = pages_bookmark(&before, cases[i][0]);
        g_assert_null(g_strrstr(bookmark, "ld"));
        struct hop *hop = pages_hop(&(struct options){0}, &after, bookmark, 1, NULL);
        g_assert_cmpstr(hop->url, ==, cases[i][1]);
        hop_free(hop);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pages/links", test_links);
    g_test_add_func("/pages/bookmarks", test_bookmarks);
    return g_test_run();
}
