/** Which of an origin's resources a URL spends: the one last announced for its first path segment.
 */
#pragma once

#include "limit/announcement.h"
#include "limit/scope.h"

struct resources;

struct resources *resources_new(void);
void resources_free(struct resources *resources);

/** Never 0. */
segment_id resources_segment(const char *url);

void resources_learn(struct resources *resources, const char *origin, segment_id segment,
                     const char *resource);

/** Whether the origin names its resources at all. */
bool resources_are_named(const struct resources *resources, const char *origin);

struct resource_guess {
    const char *name; /**< Empty for none. Valid until the next change. */
    bool is_sure;     /**< Otherwise a request there should go alone, to find out. */
};

struct resource_guess resources_guess(const struct resources *resources, const char *origin,
                                      segment_id segment);
