#include "input/job_pack.h"

#include <stddef.h>
#include <string.h>

/* A bit for each field that is present comes first; then those fields, in this order. */

enum shape {
    PLAIN,
    STRING,
    STRINGS,
    BODY,
};

#define FIELD(name, shape) \
    { offsetof(struct job, name), G_SIZEOF_MEMBER(struct job, name), shape }

static const struct field {
    size_t offset;
    size_t size;
    enum shape shape;
} fields[] = {
    FIELD(seq, PLAIN),        FIELD(source, PLAIN),        FIELD(line, PLAIN),
    FIELD(kind, PLAIN),       FIELD(repeat, PLAIN),        FIELD(url, STRING),
    FIELD(origin, STRING),    FIELD(curl_url, STRING),     FIELD(method, STRING),
    FIELD(headers, STRINGS),  FIELD(credentials, STRINGS), FIELD(body, BODY),
    FIELD(cmd, STRING),       FIELD(argv, STRINGS),        FIELD(problem, STRING),
    FIELD(id, STRING),        FIELD(meta, STRING),         FIELD(key, STRING),
    FIELD(priority, PLAIN),   FIELD(cost, PLAIN),          FIELD(deadline, PLAIN),
    FIELD(timeout, PLAIN),    FIELD(read_at, PLAIN),       FIELD(save, STRING),
    FIELD(record, STRING),    FIELD(shape, PLAIN),         FIELD(history, PLAIN),
    FIELD(next_page, STRING), FIELD(conditions, STRINGS),  FIELD(output_max, PLAIN),
};

G_STATIC_ASSERT(G_N_ELEMENTS(fields) <= 32);

#define COMMON_BODY SIZE_MAX

static void put(GString *out, const void *data, size_t size) {
    g_string_append_len(out, data, (gssize)size);
}

static void put_string(GString *out, const char *string) {
    put(out, string, strlen(string) + 1);
}

static void put_strings(GString *out, char **strings) {
    const guint count = g_strv_length(strings);
    put(out, &count, sizeof count);
    for (guint i = 0; i < count; i++) {
        put_string(out, strings[i]);
    }
}

static void put_body(GString *out, GBytes *body, const GBytes *common_body) {
    const size_t size = body == common_body ? COMMON_BODY : g_bytes_get_size(body);
    put(out, &size, sizeof size);
    if (size != COMMON_BODY) {
        put(out, g_bytes_get_data(body, NULL), size);
    }
}

void job_pack(GString *out, const struct job *job, const GBytes *common_body) {
    const struct job defaults = JOB_DEFAULTS;
    const size_t start = out->len;
    uint32_t present = 0;
    put(out, &present, sizeof present);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const void *value = (const char *)job + fields[i].offset;
        if (memcmp(value, (const char *)&defaults + fields[i].offset, fields[i].size) == 0) {
            continue;
        }
        present |= 1U << i;
        switch (fields[i].shape) {
        case PLAIN:
            put(out, value, fields[i].size);
            break;
        case STRING:
            put_string(out, *(char *const *)value);
            break;
        case STRINGS:
            put_strings(out, *(char **const *)value);
            break;
        case BODY:
            put_body(out, job->body, common_body);
            break;
        }
    }
    memcpy(out->str + start, &present, sizeof present);
}

size_t job_pack_weight(const struct job *job, const GBytes *common_body) {
    size_t weight = job->body && job->body != common_body ? g_bytes_get_size(job->body) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const void *value = (const char *)job + fields[i].offset;
        if (fields[i].shape == STRING && *(char *const *)value) {
            weight += strlen(*(char *const *)value);
        } else if (fields[i].shape == STRINGS) {
            for (char *const *string = *(char **const *)value; string && *string; string++) {
                weight += strlen(*string) + 1;
            }
        }
    }
    return weight;
}

static void take(const char **at, void *data, size_t size) {
    memcpy(data, *at, size);
    *at += size;
}

static char *take_string(const char **at) {
    const size_t size = strlen(*at) + 1;
    char *string = g_malloc(size);
    take(at, string, size);
    return string;
}

static char **take_strings(const char **at) {
    guint count = 0;
    take(at, &count, sizeof count);
    char **strings = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++) {
        strings[i] = take_string(at);
    }
    return strings;
}

static GBytes *take_body(const char **at, GBytes *common_body) {
    size_t size = 0;
    take(at, &size, sizeof size);
    if (size == COMMON_BODY) {
        return g_bytes_ref(common_body);
    }
    *at += size;
    return g_bytes_new(*at - size, size);
}

struct job *job_pack_unpack(const char *bytes, GBytes *common_body) {
    struct job *job = job_new(JOB_URL);
    uint32_t present = 0;
    take(&bytes, &present, sizeof present);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!(present & 1U << i)) {
            continue;
        }
        void *value = (char *)job + fields[i].offset;
        switch (fields[i].shape) {
        case PLAIN:
            take(&bytes, value, fields[i].size);
            break;
        case STRING:
            *(char **)value = take_string(&bytes);
            break;
        case STRINGS:
            *(char ***)value = take_strings(&bytes);
            break;
        case BODY:
            job->body = take_body(&bytes, common_body);
            break;
        }
    }
    return job;
}
