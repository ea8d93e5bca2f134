#include "output/holdback.h"

#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MEMORY_MAX (4 * 1024 * 1024)
#define DESCRIPTORS_MAX 4
#define COPY_SIZE (64 * 1024)
#define DISK_BLOCK 4096

struct held {
    int64_t place; /**< First, as the key of the table. */
    struct printout *printout;
};

/** In the data file, followed by the text and then by the bytes of each insert. */
struct header {
    struct receipt receipt;
    int64_t text_size;
    int64_t insert_count;
    struct {
        int64_t position, role, size;
    } inserts[PRINTOUT_INSERTS_MAX];
};

struct holdback {
    GHashTable *in_memory; /**< A set of struct held. */
    size_t memory;
    size_t descriptors;

    /* The files are open while there are printouts on disk. */
    int64_t on_disk;
    int data_fd;
    int64_t data_size;
    int index_fd; /**< Sparse: for each place, where its header ends in the data file, or 0. */
    int64_t last_place;
};

static void free_held(void *data) {
    struct held *held = data;
    g_clear_pointer(&held->printout, printout_free);
    g_free(held);
}

struct holdback *holdback_new(void) {
    struct holdback *holdback = g_new(struct holdback, 1);
    *holdback = (struct holdback){
        .in_memory = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_held, NULL),
        .data_fd = -1,
        .index_fd = -1,
    };
    return holdback;
}

static void close_files(struct holdback *holdback) {
    if (holdback->data_fd >= 0) {
        close(holdback->data_fd);
    }
    if (holdback->index_fd >= 0) {
        close(holdback->index_fd);
    }
    holdback->data_fd = holdback->index_fd = -1;
    holdback->data_size = holdback->last_place = 0;
}

void holdback_free(struct holdback *holdback) {
    close_files(holdback);
    g_hash_table_unref(holdback->in_memory);
    g_free(holdback);
}

static bool open_once(int *fd, GError **error) {
    if (*fd < 0) {
        *fd = scratch_open(error);
    }
    return *fd >= 0;
}

static bool append(struct holdback *holdback, const void *data, size_t size, GError **error) {
    const int64_t offset = holdback->data_size;
    holdback->data_size += (int64_t)size;
    return scratch_write(holdback->data_fd, data, size, offset, error);
}

static bool append_insert(struct holdback *holdback, const struct insert *insert, GError **error) {
    char buffer[COPY_SIZE];
    for (int64_t at = insert->start; at < insert->capture.size; at += COPY_SIZE) {
        const size_t size = (size_t)MIN(insert->capture.size - at, COPY_SIZE);
        if (!capture_read(&insert->capture, at, buffer, size, error) ||
            !append(holdback, buffer, size, error)) {
            return false;
        }
    }
    return true;
}

static int64_t index_offset(int64_t place) {
    return place * (int64_t)sizeof(int64_t);
}

/* Spoils the printout's text. */
static bool spill(struct holdback *holdback, int64_t place, struct printout *printout,
                  GError **error) {
    struct header header = {.receipt = printout->receipt,
                            .text_size = (int64_t)printout->text->len,
                            .insert_count = (int64_t)printout->insert_count};
    for (size_t i = 0; i < printout->insert_count; i++) {
        const struct insert *insert = &printout->inserts[i];
        header.inserts[i].position = (int64_t)insert->position;
        header.inserts[i].role = insert->role;
        header.inserts[i].size = insert->capture.size - insert->start;
    }
    g_string_prepend_len(printout->text, (const char *)&header, sizeof header);
    const int64_t header_end = holdback->data_size + (int64_t)sizeof header;
    bool ok = open_once(&holdback->data_fd, error) && open_once(&holdback->index_fd, error) &&
              append(holdback, printout->text->str, printout->text->len, error);
    for (size_t i = 0; ok && i < printout->insert_count; i++) {
        ok = append_insert(holdback, &printout->inserts[i], error);
    }
    if (!ok || !scratch_write(holdback->index_fd, &header_end, sizeof header_end,
                              index_offset(place), error)) {
        return false;
    }
    holdback->on_disk++;
    holdback->last_place = MAX(holdback->last_place, place);
    return true;
}

static size_t footprint(const struct printout *printout) {
    return sizeof(struct held) + sizeof *printout + sizeof(GString) + printout->text->allocated_len;
}

bool holdback_put(struct holdback *holdback, int64_t place, struct printout *printout,
                  GError **error) {
    if (holdback->memory + footprint(printout) > MEMORY_MAX ||
        holdback->descriptors + printout->insert_count > DESCRIPTORS_MAX) {
        const bool ok = spill(holdback, place, printout, error);
        printout_free(printout);
        return ok;
    }
    struct held *held = g_new(struct held, 1);
    *held = (struct held){place, printout};
    g_hash_table_add(holdback->in_memory, held);
    holdback->memory += footprint(printout);
    holdback->descriptors += printout->insert_count;
    return true;
}

/* Inserts are not copied again: each reads its stretch of the data file, and then releases it. */
static bool read_printout(const struct holdback *holdback, int64_t at, struct printout *printout,
                          GError **error) {
    struct header header;
    if (!scratch_read(holdback->data_fd, &header, sizeof header, at - (int64_t)sizeof header,
                      error)) {
        return false;
    }
    printout->receipt = header.receipt;
    g_string_set_size(printout->text, (size_t)header.text_size);
    if (!scratch_read(holdback->data_fd, printout->text->str, printout->text->len, at, error)) {
        return false;
    }
    if (header.text_size >= 2 * DISK_BLOCK) {
        scratch_release(holdback->data_fd, header.text_size, at);
    }
    at += header.text_size;
    for (int64_t i = 0; i < header.insert_count; i++) {
        const int fd = fcntl(holdback->data_fd, F_DUPFD_CLOEXEC, 0);
        if (fd < 0) {
            return error_set(error, ERROR_WRITE, "cannot read held-back output: %s",
                             g_strerror(errno));
        }
        printout->inserts[printout->insert_count++] = (struct insert){
            .position = (size_t)header.inserts[i].position,
            .role = (enum part_role)header.inserts[i].role,
            .capture = {.size = at + header.inserts[i].size, .on_disk = true, .fd = fd},
            .start = at,
        };
        at += header.inserts[i].size;
    }
    return true;
}

static bool unspill(struct holdback *holdback, int64_t place, struct printout **out,
                    GError **error) {
    int64_t header_end = 0;
    if (place <= holdback->last_place &&
        !scratch_read(holdback->index_fd, &header_end, sizeof header_end, index_offset(place),
                      error)) {
        return false;
    }
    if (header_end == 0) {
        return true;
    }
    *out = printout_new();
    if (!read_printout(holdback, header_end, *out, error)) {
        g_clear_pointer(out, printout_free);
        return false;
    }
    if (--holdback->on_disk == 0) {
        close_files(holdback);
    }
    return true;
}

bool holdback_take(struct holdback *holdback, int64_t place, struct printout **out,
                   GError **error) {
    *out = NULL;
    struct held *held = g_hash_table_lookup(holdback->in_memory, &place);
    if (!held) {
        return unspill(holdback, place, out, error);
    }
    holdback->memory -= footprint(held->printout);
    holdback->descriptors -= held->printout->insert_count;
    *out = g_steal_pointer(&held->printout);
    g_hash_table_remove(holdback->in_memory, &place);
    return true;
}

bool holdback_empty(const struct holdback *holdback) {
    return holdback->memory == 0 && holdback->on_disk == 0;
}

bool holdback_spilled(const struct holdback *holdback) {
    return holdback->on_disk > 0;
}
