/** Cuts what curl writes for -D into lines, and into the heads of the replies that count. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef void heads_line_fn(void *data, const char *line, size_t size);

/** Not for a 1xx or a proxy's answer to CONNECT. Unless it `may_be_last`, curl may ask again. */
typedef void heads_head_fn(void *data, const GString *head, bool may_be_last);

struct heads {
    int status;  /**< Of the latest reply that counts, or 0. */
    size_t size; /**< Of all lines so far. */
    bool may_tunnel;
    GString *head;
    size_t line_start;
    heads_line_fn *on_line;
    heads_head_fn *on_head;
    void *data;
};

struct heads heads_new(bool may_tunnel, heads_line_fn *on_line, heads_head_fn *on_head, void *data);
void heads_clear(struct heads *heads);

/** The value of a header in a `head`, to be freed with g_free; NULL if it has none. */
char *heads_value(const GString *head, const char *name);

void heads_feed(struct heads *heads, const char *bytes, size_t size);
