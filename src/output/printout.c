#include "output/printout.h"

/* Most printouts fit, and so never grow. */
#define TEXT_SIZE_TYPICAL 250

struct printout *printout_new(void) {
    struct printout *printout = g_new(struct printout, 1);
    *printout = (struct printout){.text = g_string_sized_new(TEXT_SIZE_TYPICAL)};
    return printout;
}

void printout_free(struct printout *printout) {
    for (size_t i = 0; i < printout->insert_count; i++) {
        capture_clear(&printout->inserts[i].capture);
    }
    g_string_free(printout->text, TRUE);
    g_free(printout);
}

void printout_add(struct printout *printout, enum part_role role, struct capture *capture) {
    if (!capture->on_disk) {
        part_encode(role, capture, printout->text);
        return;
    }
    g_assert(printout->insert_count < PRINTOUT_INSERTS_MAX);
    printout->inserts[printout->insert_count++] =
        (struct insert){.position = printout->text->len, .role = role, .capture = *capture};
    *capture = (struct capture){0};
}

bool printout_is_empty(const struct printout *printout) {
    return printout->text->len == 0 && printout->insert_count == 0;
}

static bool copy_insert(const struct insert *insert, printout_copy_fn *take, void *data,
                        GError **error) {
    struct part *part = part_borrow(insert->role, &insert->capture, insert->start);
    g_autoptr(GString) slice = g_string_new(NULL);
    bool ok = true;
    while (ok && !part_done(part)) {
        ok = part_step(part, g_string_truncate(slice, 0), error) &&
             take(data, slice->str, slice->len);
    }
    g_free(part);
    return ok;
}

bool printout_copy(const struct printout *printout, printout_copy_fn *take, void *data,
                   GError **error) {
    size_t copied = 0;
    for (size_t i = 0; i < printout->insert_count; i++) {
        const struct insert *insert = &printout->inserts[i];
        if (!take(data, printout->text->str + copied, insert->position - copied) ||
            !copy_insert(insert, take, data, error)) {
            return false;
        }
        copied = insert->position;
    }
    return take(data, printout->text->str + copied, printout->text->len - copied);
}

void printout_send(struct printout *printout, struct sink *sink) {
    size_t sent = 0;
    for (size_t i = 0; i < printout->insert_count; i++) {
        struct insert *insert = &printout->inserts[i];
        sink_write(sink, printout->text->str + sent, insert->position - sent);
        sink_write_part(sink, part_new(insert->role, &insert->capture, insert->start));
        sent = insert->position;
    }
    sink_write(sink, printout->text->str + sent, printout->text->len - sent);
    printout_free(printout);
}
