#include "input/json_span.h"

#include <jansson.h>
#include <string.h>

#define SPACE " \t\r\n"
#define DECODE_FLAGS (JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

static const char *skip_string(const char *at) {
    do {
        at += 1 + (*at == '\\');
        at += strcspn(at, "\"\\");
    } while (*at != '"');
    return at + 1;
}

/* The value that follows any space and punctuation at `at`. */
static struct json_span take_value(const char *at) {
    const char *start = at + strspn(at, SPACE ",:");
    if (!strchr("\"{[", *start)) {
        return (struct json_span){start, strcspn(start, SPACE ",]}")};
    }
    at = start;
    int depth = 0;
    do {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? skip_string(at) : at + 1;
    } while (depth > 0);
    return (struct json_span){start, (size_t)(at - start)};
}

bool json_span_parse(struct json_span *out, const char *text, size_t length, GError **error) {
    json_error_t fault;
    json_t *parsed = json_loadb(text, length, DECODE_FLAGS, &fault);
    if (!parsed) {
        /* What follows is a piece of the text, which may be a credential. */
        const char *near = strstr(fault.text, " near '");
        const int shown = (int)(near ? (size_t)(near - fault.text) : strlen(fault.text));
        return error_set(error, ERROR_USAGE, "not JSON: %.*s, at column %d", shown, fault.text,
                         fault.column);
    }
    json_decref(parsed);
    *out = take_value(text);
    return true;
}

bool json_span_next(struct json_span container, struct json_span_member *member) {
    if (*container.text != '{' && *container.text != '[') {
        return false;
    }
    const struct json_span last = member->value;
    member->value = take_value(last.text ? last.text + last.length : container.text + 1);
    if (member->value.length > 0 && *container.text == '{') {
        member->key = member->value;
        member->value = take_value(member->key.text + member->key.length);
    }
    return member->value.length > 0;
}

void json_span_text(struct json_span value, GString *out) {
    g_string_truncate(out, 0);
    if (*value.text != '"') {
        g_string_append_len(out, value.text, (gssize)value.length);
    } else if (!memchr(value.text, '\\', value.length)) {
        g_string_append_len(out, value.text + 1, (gssize)value.length - 2);
    } else {
        json_t *string = json_loadb(value.text, value.length, DECODE_FLAGS, NULL);
        g_string_append_len(out, json_string_value(string), (gssize)json_string_length(string));
        json_decref(string);
    }
}

static bool key_equals(struct json_span key, const char *name, size_t length) {
    if (key.length == length + 2) {
        return memcmp(key.text + 1, name, length) == 0;
    }
    if (!memchr(key.text, '\\', key.length)) {
        return false;
    }
    g_autoptr(GString) decoded = g_string_new(NULL);
    json_span_text(key, decoded);
    return decoded->len == length && memcmp(decoded->str, name, length) == 0;
}

/* Of two members with one name the last counts, as in jq. */
static bool find_member(struct json_span container, const char *name, size_t length,
                        struct json_span *out) {
    const bool by_place = *container.text == '[' && strspn(name, G_CSET_DIGITS) == length;
    /* Most of a job's fields are absent, and a search is quicker than a walk. */
    if (!by_place && !memmem(container.text, container.length, name, length) &&
        !memchr(container.text, '\\', container.length)) {
        return false;
    }
    const guint64 place = by_place ? g_ascii_strtoull(name, NULL, 10) : G_MAXUINT64;
    bool found = false;
    struct json_span_member member = {0};
    for (guint64 i = 0; json_span_next(container, &member); i++) {
        if (member.key.text ? key_equals(member.key, name, length) : i == place) {
            *out = member.value;
            found = true;
        }
    }
    return found;
}

bool json_span_find(struct json_span container, const char *path, struct json_span *out) {
    if (find_member(container, path, strlen(path), out)) {
        return true;
    }
    const char *dot = strchr(path, '.');
    struct json_span inner;
    return dot && find_member(container, path, (size_t)(dot - path), &inner) &&
           json_span_find(inner, dot + 1, out);
}
