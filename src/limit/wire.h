/**
 * Numbers and strings as compact bytes. Each call writes its field or reads it back, depending on
 * the wire, so that a format is described once and its two directions cannot differ.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct wire {
    GString *out; /**< Set for writing. Otherwise the bytes from `in` to `end` are read. */
    const uint8_t *in;
    const uint8_t *end;
    bool broken; /**< The bytes ran out, or held a value outside its range. */
};

/** Stores `*value - base`. Whatever the bytes, what is read lies from `min` to `max`. */
void wire_int(struct wire *wire, int64_t *value, int64_t base, int64_t min, int64_t max);

/** A number from 0 to `max`, by value: returns what was written or read. */
uint32_t wire_small(struct wire *wire, uint32_t value, uint32_t max);

/** The length of a list whose items take a byte or more each. */
uint32_t wire_count(struct wire *wire, uint32_t count);

void wire_bits(struct wire *wire, uint64_t *value);

/** A finite number, no less than `min`. */
void wire_double(struct wire *wire, double *value, double min);

/** A string in a buffer of `size` bytes. */
void wire_text(struct wire *wire, char *text, size_t size);

/** A string that reading allocates. */
void wire_string(struct wire *wire, char **text);
