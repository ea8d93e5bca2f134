/**
 * The keys with the most jobs, among any number of keys, in bounded memory. Counts are exact up to
 * BUSIEST_TRACKED keys. Beyond that the quieter half is forgotten whenever the table fills, so a
 * count may be short by up to 2/BUSIEST_TRACKED of all jobs, and is never too high.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define BUSIEST_TRACKED 4096

struct busy_key {
    int64_t jobs;
    int64_t ok;
    int64_t missed; /**< The most jobs that it can have had before it was tracked. */
    char key[];     /**< A very long key is replaced by its hash. */
};

struct busiest;

struct busiest *busiest_new(void);
void busiest_free(struct busiest *busiest);

void busiest_count(struct busiest *busiest, const char *key, bool ok);

/** Up to `max` of struct busy_key, most jobs first, valid until the next count. Unref the array. */
GPtrArray *busiest_top(const struct busiest *busiest, guint max);
