#include "output/record.h"

/* Most records fit, and so never grow. */
#define TEXT_SIZE_TYPICAL 250

struct record *record_new(void) {
    struct record *record = g_new(struct record, 1);
    *record = (struct record){.text = g_string_sized_new(TEXT_SIZE_TYPICAL)};
    return record;
}

void record_free(struct record *record) {
    for (size_t i = 0; i < record->insert_count; i++) {
        capture_clear(&record->inserts[i].capture);
    }
    g_string_free(record->text, TRUE);
    g_free(record);
}

void record_add(struct record *record, enum part_role role, struct capture *capture) {
    if (!capture->on_disk) {
        part_encode(role, capture, record->text);
        return;
    }
    g_assert(record->insert_count < RECORD_INSERTS_MAX);
    record->inserts[record->insert_count++] =
        (struct insert){.position = record->text->len, .role = role, .capture = *capture};
    *capture = (struct capture){0};
}

void record_send(struct record *record, struct sink *sink) {
    size_t sent = 0;
    for (size_t i = 0; i < record->insert_count; i++) {
        struct insert *insert = &record->inserts[i];
        sink_write(sink, record->text->str + sent, insert->position - sent);
        sink_write_part(sink, part_new(insert->role, &insert->capture, insert->start));
        sent = insert->position;
    }
    sink_write(sink, record->text->str + sent, record->text->len - sent);
    record_free(record);
}
