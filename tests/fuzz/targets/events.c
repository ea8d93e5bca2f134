/* An events file, drawn as `ratelim report` draws it. */
#include "../fuzz.h"
#include "output/report/page.h"

#include <string.h>

void fuzz_events(const char *data, size_t size) {
    struct digest *digest = digest_new();
    int64_t lines = 0;
    for (; size > 0; lines++) {
        g_autofree char *line = fuzz_take_line(&data, &size);
        digest_add_line(digest, line, strlen(line), lines + 1, NULL);
    }
    g_assert_cmpint(digest->events + digest->unreadable, <=, lines);
    if (digest->events > 0) {
        g_autoptr(GString) page = g_string_new(NULL);
        page_write(page, digest, "events.jsonl");
        g_assert_true(g_utf8_validate_len(page->str, page->len, NULL));
        g_assert_null(strstr(page->str, "<script"));
    }
    digest_free(digest);
}
