#include "exec/limit_headers.h"

#include "base/decimal.h"
#include "base/duration.h"
#include "exec/header_quotas.h"
#include "exec/reset_time.h"

#include <string.h>

/* Several times what the most talkative service sends. Whatever is beyond them is ignored. */
#define LINES_MAX 64
#define VALUE_MAX 1024
#define TEXT_SIZE (4 * VALUE_MAX)

/* Values are only kept as they come: a time cannot be read until the Date is known. */
struct limit_headers {
    const char *date;
    size_t count;
    size_t used; /* Of `text`. */
    struct line {
        const struct dialect_header *header;
        const char *value;
    } lines[LINES_MAX];
    char text[TEXT_SIZE];
};

/* What the headers that speak of the whole reply add up to. */
struct remarks {
    usec retry_after;
    usec retry_after_ms;
    bool limited;
    bool final;
    bool cached;
};

struct limit_headers *limit_headers_new(void) {
    struct limit_headers *headers = g_new(struct limit_headers, 1);
    limit_headers_reset(headers);
    return headers;
}

void limit_headers_free(struct limit_headers *headers) {
    g_free(headers);
}

void limit_headers_reset(struct limit_headers *headers) {
    headers->date = NULL;
    headers->count = 0;
    headers->used = 0;
}

void limit_headers_feed(struct limit_headers *headers, const char *line, size_t size) {
    const char *colon = memchr(line, ':', size);
    const struct dialect_header *header = colon ? dialect_find(line, (size_t)(colon - line)) : NULL;
    if (!header) {
        return;
    }
    const size_t length = size - header->length - 1;
    if (length > VALUE_MAX || length >= TEXT_SIZE - headers->used || headers->count == LINES_MAX) {
        return;
    }
    char *value = memcpy(headers->text + headers->used, colon + 1, length);
    value[length] = '\0';
    headers->used += length + 1;
    g_strstrip(value);
    if (header->meaning == MEANS_DATE) {
        headers->date = value;
    } else {
        headers->lines[headers->count++] = (struct line){header, value};
    }
}

const char *limit_headers_date(const struct limit_headers *headers) {
    return headers->date;
}

static usec parse_retry_after(const char *text, usec now) {
    struct reset_time time;
    /* A moment that has passed shows a wrong clock, and is no leave to retry at once. */
    if (!reset_time_parse(&time, text, now) || (time.absolute && time.after == 0)) {
        return ANNOUNCED_NOTHING;
    }
    return time.after;
}

static usec parse_wait(const char *text, usec unit) {
    usec wait = 0;
    return decimal_scan(&wait, &text, unit, DURATION_MAX) && !*text ? wait : ANNOUNCED_NOTHING;
}

static void note_remark(struct remarks *remarks, const struct line *line, usec now) {
    usec wait = 0;
    switch (line->header->meaning) {
    case MEANS_RETRY_AFTER:
        wait = parse_retry_after(line->value, now);
        remarks->retry_after = MAX(remarks->retry_after, wait);
        break;
    case MEANS_RETRY_AFTER_MS:
        wait = parse_wait(line->value, USEC_MS);
        remarks->retry_after_ms = MAX(remarks->retry_after_ms, wait);
        break;
    case MEANS_SHOULD_RETRY:
        remarks->final = g_ascii_strcasecmp(line->value, "false") == 0;
        break;
    case MEANS_LIMITED:
        remarks->limited = true;
        break;
    case MEANS_AGE:
        remarks->cached = parse_wait(line->value, USEC_SECOND) > 0;
        break;
    default:
        g_assert_not_reached();
    }
}

void limit_headers_read(const struct limit_headers *headers, usec now, struct announcement *out) {
    *out = (struct announcement){.retry_after = ANNOUNCED_NOTHING};
    if (headers->count == 0) {
        return;
    }
    const usec their_now = reset_time_clock(headers->date, now);
    struct header_quotas *quotas = header_quotas_new(their_now);
    struct remarks remarks = {.retry_after = ANNOUNCED_NOTHING,
                              .retry_after_ms = ANNOUNCED_NOTHING};
    for (const struct line *line = headers->lines; line < headers->lines + headers->count; line++) {
        if (line->header->family) {
            header_quotas_add(quotas, line->header, line->value);
        } else if (line->header->meaning == MEANS_RESOURCE) {
            header_quotas_copy_name(out->resource, line->value);
        } else {
            note_remark(&remarks, line, their_now);
        }
    }
    /* A cache repeats the counts of some earlier request, perhaps another client's. */
    if (!remarks.cached) {
        header_quotas_finish(quotas, out);
    }
    header_quotas_free(quotas);

    out->retry_after =
        remarks.retry_after_ms != ANNOUNCED_NOTHING ? remarks.retry_after_ms : remarks.retry_after;
    if (remarks.limited) {
        out->hint = HINT_LIMITED;
    } else if (remarks.final) {
        out->hint = HINT_FINAL;
    }
}
