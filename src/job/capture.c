#include "job/capture.h"

#include "base/scratch.h"

#include <string.h>
#include <unistd.h>

#define MEMORY_MAX (256 * 1024)

static bool move_to_disk(struct capture *capture, GError **error) {
    const int fd = scratch_open(error);
    if (fd < 0) {
        return false;
    }
    if (!scratch_write(fd, capture->memory, (size_t)capture->size, 0, error)) {
        close(fd);
        return false;
    }
    g_clear_pointer(&capture->memory, g_free);
    capture->allocated = 0;
    capture->on_disk = true;
    capture->fd = fd;
    return true;
}

bool capture_append(struct capture *capture, const void *data, size_t size, GError **error) {
    const size_t total = (size_t)capture->size + size;
    if (!capture->on_disk && total > MEMORY_MAX && !move_to_disk(capture, error)) {
        return false;
    }
    if (capture->on_disk) {
        if (!scratch_write(capture->fd, data, size, capture->size, error)) {
            return false;
        }
    } else if (size > 0) {
        if (total > capture->allocated) {
            capture->allocated = MAX(total, 2 * capture->allocated);
            capture->memory = g_realloc(capture->memory, capture->allocated);
        }
        memcpy(capture->memory + capture->size, data, size);
    }
    capture->size = (int64_t)total;
    return true;
}

bool capture_read(const struct capture *capture, int64_t offset, void *data, size_t size,
                  GError **error) {
    if (capture->on_disk) {
        return scratch_read(capture->fd, data, size, offset, error);
    }
    if (size > 0) {
        memcpy(data, capture->memory + offset, size);
    }
    return true;
}

GString *capture_head(const struct capture *capture, size_t max) {
    GString *head = g_string_set_size(g_string_new(NULL), MIN((size_t)capture->size, max));
    if (!capture_read(capture, 0, head->str, head->len, NULL)) {
        g_string_truncate(head, 0);
    }
    return head;
}

bool capture_ends_line(const struct capture *capture) {
    char last = '\0';
    return capture->size > 0 && capture_read(capture, capture->size - 1, &last, 1, NULL) &&
           last == '\n';
}

void capture_clear(struct capture *capture) {
    if (capture->on_disk) {
        close(capture->fd);
    }
    g_free(capture->memory);
    *capture = (struct capture){0};
}
