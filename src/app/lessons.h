/** What a run has learned of its servers' limits, for -v and for the statistics. */
#pragma once

#include "limit/lesson.h"
#include "output/log.h"

#include <jansson.h>

struct lessons;

struct lessons *lessons_new(struct log *log);
void lessons_free(struct lessons *lessons);

/** Keep it as the latest word on its origin and resource, and say so if much has changed. */
void lessons_note(struct lessons *lessons, const struct lesson *lesson);

/** A new array. */
json_t *lessons_to_json(const struct lessons *lessons);

/** Where it came from: "headers", "quota_source" or "refusals". */
const char *lessons_source(const struct lesson *lesson);

/** A new object. */
json_t *lessons_one_to_json(const struct lesson *lesson);

/** Such as "api.example.com (search)". Free it with g_free. */
char *lessons_subject(const char *origin, const char *resource);
