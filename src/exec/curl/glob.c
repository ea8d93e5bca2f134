#include "exec/curl/glob.h"

#include <arpa/inet.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>

/* A set or a range, with the plain text that comes before it. */
struct part {
    char *lead;
    GPtrArray *words; /* NULL for a range. */
    uint64_t first, step, count;
    int width;
    bool of_letters;
};

struct curl_glob {
    GArray *parts;
    GString *tail;
    uint64_t count;
};

static void clear_part(void *data) {
    struct part *part = data;
    g_free(part->lead);
    g_clear_pointer(&part->words, g_ptr_array_unref);
}

/* These two start after the opening bracket, and return what follows the closing one, or NULL. */
static const char *read_set(struct part *part, const char *at) {
    part->words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) word = g_string_new(NULL);
    if (*at == '}') {
        return NULL;
    }
    for (; !strchr("{[]", *at); at++) {
        if (*at != ',' && *at != '}') {
            at += *at == '\\' && at[1];
            g_string_append_c(word, *at);
            continue;
        }
        g_ptr_array_add(part->words, g_strdup(word->str));
        g_string_truncate(word, 0);
        part->count++;
        if (*at == '}') {
            return at + 1;
        }
    }
    return NULL;
}

static const char *read_bound(uint64_t *out, const char *at, bool of_letters) {
    if (of_letters) {
        *out = (unsigned char)*at;
        return *at ? at + 1 : NULL;
    }
    char *end = NULL;
    *out = g_ascii_strtoull(at, &end, 10);
    return g_ascii_isdigit(*at) && *out < UINT64_MAX ? end : NULL;
}

static const char *read_range(struct part *part, const char *at) {
    uint64_t last = 0;
    part->step = 1;
    part->of_letters = g_ascii_isalpha(*at);
    part->width = *at == '0' ? (int)strspn(at, "0123456789") : 0;
    at = read_bound(&part->first, at, part->of_letters);
    if (!at || *at++ != '-') {
        return NULL;
    }
    at = read_bound(&last, at + (part->of_letters ? 0 : strspn(at, " \t")), part->of_letters);
    if (at && *at == ':') {
        at = read_bound(&part->step, at + 1, false);
    }
    if (!at || *at != ']' || last < part->first || part->step == 0 ||
        part->step > MAX(last - part->first, 1) ||
        (part->of_letters && last - part->first > 'z' - 'a')) {
        return NULL;
    }
    part->count = (last - part->first) / part->step + 1;
    return at + 1;
}

/* The length of a "[]" or of an IPv6 address in brackets, which are no ranges; otherwise 0. */
static size_t plain_brackets(const char *at) {
    const char *end = *at == '[' ? strchr(at, ']') : NULL;
    if (!end) {
        return 0;
    }
    g_autofree char *inside = g_strndup(at + 1, strcspn(at + 1, "%]"));
    struct in6_addr address;
    return end == at + 1 || inet_pton(AF_INET6, inside, &address) == 1 ? (size_t)(end - at) + 1 : 0;
}

static const char *read_piece(struct curl_glob *glob, const char *at) {
    const size_t plain = plain_brackets(at);
    if (plain || !strchr("{}[]", *at)) {
        at += *at == '\\' && at[1] && strchr("{}[]", at[1]);
        g_string_append_len(glob->tail, at, (gssize)MAX(plain, 1));
        return at + MAX(plain, 1);
    }
    struct part part = {.lead = g_strdup(glob->tail->str)};
    g_string_truncate(glob->tail, 0);
    at = *at == '{' ? read_set(&part, at + 1) : *at == '[' ? read_range(&part, at + 1) : NULL;
    g_array_append_val(glob->parts, part);
    return g_uint64_checked_mul(&glob->count, glob->count, part.count) ? at : NULL;
}

struct curl_glob *curl_glob_new(const char *pattern, bool literal) {
    struct curl_glob *glob = g_new(struct curl_glob, 1);
    *glob = (struct curl_glob){g_array_new(false, false, sizeof(struct part)),
                               g_string_new(literal ? pattern : ""), 1};
    g_array_set_clear_func(glob->parts, clear_part);
    const char *at = literal ? "" : pattern;
    while (at && *at) {
        at = read_piece(glob, at);
    }
    if (!at) {
        g_clear_pointer(&glob, curl_glob_free);
    }
    return glob;
}

void curl_glob_free(struct curl_glob *glob) {
    if (glob) {
        g_array_unref(glob->parts);
        g_string_free(glob->tail, true);
        g_free(glob);
    }
}

uint64_t curl_glob_count(const struct curl_glob *glob) {
    return glob->count;
}

static void append_part(GString *text, const struct curl_glob *glob, guint which, uint64_t index) {
    const struct part *part = &g_array_index(glob->parts, struct part, which);
    for (guint later = which + 1; later < glob->parts->len; later++) {
        index /= g_array_index(glob->parts, struct part, later).count;
    }
    index %= part->count;
    if (part->words) {
        g_string_append(text, part->words->pdata[index]);
    } else if (part->of_letters) {
        g_string_append_c(text, (char)(part->first + index * part->step));
    } else {
        g_string_append_printf(text, "%0*" PRIu64, part->width, part->first + index * part->step);
    }
}

char *curl_glob_expand(const struct curl_glob *glob, uint64_t index) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < glob->parts->len; i++) {
        g_string_append(text, g_array_index(glob->parts, struct part, i).lead);
        append_part(text, glob, i, index);
    }
    return g_string_free(g_string_append(text, glob->tail->str), false);
}

char *curl_glob_fill(const struct curl_glob *glob, uint64_t index, const char *name) {
    GString *text = g_string_new(NULL);
    while (*name) {
        char *end = NULL;
        const uint64_t number =
            *name == '#' && g_ascii_isdigit(name[1]) ? g_ascii_strtoull(name + 1, &end, 10) : 0;
        if (number >= 1 && number <= glob->parts->len) {
            append_part(text, glob, (guint)number - 1, index);
            name = end;
        } else {
            g_string_append_c(text, *name++);
        }
    }
    return g_string_free(text, false);
}
