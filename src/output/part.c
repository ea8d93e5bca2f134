#include "output/part.h"

#include "base/scratch.h"
#include "output/escape.h"
#include "output/scanner.h"

#include <string.h>

/* A multiple of three, so that slices of base64 join without padding. */
#define SLICE (3 * 16 * 1024)
#define UTF8_LENGTH_MAX 4
#define BOM "\xef\xbb\xbf"

/* A member's name and form depend on all its bytes, so they are read twice. */
enum stage {
    STAGE_JUDGE,
    STAGE_WRITE,
    STAGE_DONE
};

enum form {
    FORM_RAW,
    FORM_JSON,
    FORM_STRING,
    FORM_BASE64
};

struct part {
    enum part_role role;
    struct capture capture;
    int64_t start;
    int64_t at;
    enum stage stage;
    enum form form; /**< While judging, the best that is still possible. */
    struct scanner scanner;
};

static struct part part_of(enum part_role role, const struct capture *capture, int64_t start) {
    struct part part = {.role = role, .capture = *capture, .start = start, .at = start};
    if (role == PART_RAW) {
        part.stage = STAGE_WRITE;
    } else {
        part.form = role == PART_JSON_BODY ? FORM_JSON : FORM_STRING;
    }
    return part;
}

struct part *part_borrow(enum part_role role, const struct capture *capture, int64_t start) {
    struct part *part = g_new(struct part, 1);
    *part = part_of(role, capture, start);
    return part;
}

struct part *part_new(enum part_role role, struct capture *capture, int64_t start) {
    struct part *part = part_borrow(role, capture, start);
    *capture = (struct capture){0};
    return part;
}

void part_free(struct part *part) {
    if (part->capture.on_disk && part->start > 0) {
        scratch_release(part->capture.fd, part->capture.size - part->start, part->start);
    }
    capture_clear(&part->capture);
    g_free(part);
}

bool part_append(struct part *part, const void *data, size_t size, GError **error) {
    return capture_append(&part->capture, data, size, error);
}

static bool scan(struct part *part, const char *slice, size_t size, GString *out) {
    const size_t bom = strlen(BOM);
    const size_t skip =
        part->at == part->start && size >= bom && memcmp(slice, BOM, bom) == 0 ? bom : 0;
    return scanner_feed(&part->scanner, slice + skip, size - skip, out);
}

static void begin_member(struct part *part, GString *out) {
    static const char *const names[] = {[PART_JSON_BODY] = ",\"body",
                                        [PART_BODY] = ",\"body",
                                        [PART_STDOUT] = ",\"stdout",
                                        [PART_STDERR] = ",\"stderr"};
    static const char *const openings[] = {
        [FORM_JSON] = "\":", [FORM_STRING] = "\":\"", [FORM_BASE64] = "_base64\":\""};
    if (part->form == FORM_JSON && !scanner_complete(&part->scanner)) {
        part->form = FORM_STRING;
    }
    g_string_append(out, names[part->role]);
    g_string_append(out, openings[part->form]);
    part->stage = STAGE_WRITE;
    part->at = part->start;
    part->scanner = (struct scanner){0};
}

static void judge(struct part *part, const char *slice, size_t size, GString *out) {
    const bool is_last = part->at + (int64_t)size == part->capture.size;
    const char *end = NULL;
    g_utf8_validate_len(slice, size, &end);
    /* A character that the slice cuts in two opens the next slice. */
    const size_t valid = (size_t)(end - slice);
    if (size - valid >= (is_last ? 1 : UTF8_LENGTH_MAX)) {
        part->form = FORM_BASE64;
    } else if (part->form == FORM_JSON && !scan(part, slice, valid, NULL)) {
        part->form = FORM_STRING;
    }
    part->at += (int64_t)valid;
    if (is_last || part->form == FORM_BASE64) {
        begin_member(part, out);
    }
}

static void encode(struct part *part, const char *slice, size_t size, GString *out) {
    switch (part->form) {
    case FORM_RAW:
        g_string_append_len(out, slice, (gssize)size);
        break;
    case FORM_JSON:
        scan(part, slice, size, out);
        break;
    case FORM_STRING:
        escape_json_bytes(out, slice, size);
        break;
    case FORM_BASE64: {
        g_autofree char *text = g_base64_encode((const guchar *)slice, size);
        g_string_append(out, text);
        break;
    }
    }
    part->at += (int64_t)size;
    if (part->at == part->capture.size) {
        part->stage = STAGE_DONE;
        if (part->form == FORM_STRING || part->form == FORM_BASE64) {
            g_string_append_c(out, '"');
        }
    }
}

bool part_step(struct part *part, GString *out, GError **error) {
    char slice[SLICE];
    const size_t size = (size_t)MIN(part->capture.size - part->at, SLICE);
    if (!capture_read(&part->capture, part->at, slice, size, error)) {
        return false;
    }
    if (part->stage == STAGE_JUDGE) {
        judge(part, slice, size, out);
    } else {
        encode(part, slice, size, out);
    }
    return true;
}

bool part_started(const struct part *part) {
    return part->at > part->start;
}

bool part_done(const struct part *part) {
    return part->stage == STAGE_DONE;
}

bool part_ends_line(const struct part *part) {
    return part->role == PART_RAW && capture_ends_line(&part->capture);
}

void part_encode(enum part_role role, const struct capture *capture, GString *out) {
    g_assert(!capture->on_disk);
    struct part part = part_of(role, capture, 0);
    while (!part_done(&part)) {
        part_step(&part, out, NULL);
    }
}
