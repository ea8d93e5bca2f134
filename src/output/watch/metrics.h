/** A run as Prometheus metrics: its statistics, and what only its events tell. */
#pragma once

#include "output/stats.h"
#include "output/watch/events.h"

/** Announced quotas that have samples at one time. A further one replaces the stalest. */
#define METRICS_QUOTAS_MAX 16

struct metrics;

/** `id` is borrowed, and may be NULL; it labels every sample. */
struct metrics *metrics_new(const char *id);
void metrics_free(struct metrics *metrics);

void metrics_note(struct metrics *metrics, const struct events_item *item);
void metrics_note_attempt(struct metrics *metrics, usec duration);

void metrics_write(const struct metrics *metrics, const struct stats_counts *counts,
                   const struct stats_gauges *gauges, GString *text);
