#include "limit/wire.h"

#include <math.h>
#include <string.h>

static size_t bytes_left(const struct wire *wire) {
    return (size_t)(wire->end - wire->in);
}

static void raw(struct wire *wire, void *bytes, size_t size) {
    if (wire->out) {
        g_string_append_len(wire->out, bytes, (gssize)size);
    } else if (size <= bytes_left(wire)) {
        memcpy(bytes, wire->in, size);
        wire->in += size;
    } else {
        memset(bytes, 0, size);
        wire->broken = true;
    }
}

/* Seven bits to a byte, lowest first. */
static uint64_t varint(struct wire *wire, uint64_t value) {
    if (wire->out) {
        uint64_t rest = value;
        for (; rest >= 0x80; rest >>= 7) {
            g_string_append_c(wire->out, (char)(rest | 0x80));
        }
        g_string_append_c(wire->out, (char)rest);
        return value;
    }
    value = 0;
    for (int shift = 0; shift < 64 && wire->in < wire->end; shift += 7) {
        const uint8_t byte = *wire->in++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    wire->broken = true;
    return 0;
}

void wire_int(struct wire *wire, int64_t *value, int64_t base, int64_t min, int64_t max) {
    /* The sign goes in the lowest bit, so that small negative numbers are short too. */
    const uint64_t difference = (uint64_t)*value - (uint64_t)base;
    const uint64_t folded = varint(wire, difference << 1 ^ -(difference >> 63));
    if (!wire->out) {
        const int64_t read = (int64_t)((uint64_t)base + (folded >> 1 ^ -(folded & 1)));
        *value = CLAMP(read, min, max);
        wire->broken |= *value != read;
    }
}

uint32_t wire_small(struct wire *wire, uint32_t value, uint32_t max) {
    const uint64_t read = varint(wire, value);
    wire->broken |= read > max;
    return wire->broken ? 0 : (uint32_t)read;
}

uint32_t wire_count(struct wire *wire, uint32_t count) {
    return wire_small(wire, count, wire->out ? count : (uint32_t)MIN(bytes_left(wire), G_MAXINT));
}

void wire_bits(struct wire *wire, uint64_t *value) {
    uint64_t little = GUINT64_TO_LE(*value);
    raw(wire, &little, sizeof little);
    *value = GUINT64_FROM_LE(little);
}

void wire_double(struct wire *wire, double *value, double min) {
    /* Reversed, the bytes of a round number start with zeros. */
    uint64_t bits = 0;
    memcpy(&bits, value, sizeof bits);
    bits = varint(wire, __builtin_bswap64(bits));
    bits = __builtin_bswap64(bits);
    memcpy(value, &bits, sizeof bits);
    if (!wire->out && (!isfinite(*value) || *value < min)) {
        *value = 0;
        wire->broken = true;
    }
}

void wire_text(struct wire *wire, char *text, size_t size) {
    const uint32_t length = wire_small(wire, (uint32_t)strlen(text), (uint32_t)size - 1);
    raw(wire, text, length);
    text[length] = '\0';
}

void wire_string(struct wire *wire, char **text) {
    const uint32_t length = wire_count(wire, wire->out ? (uint32_t)strlen(*text) : 0);
    if (!wire->out) {
        *text = g_malloc0(length + 1);
    }
    raw(wire, *text, length);
}
