/** Which part of a key's state a request touches, as one number. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** A hash of the origin, with one of the resource in the low bits. */
typedef uint64_t scope_id;

/** A hash of a URL's first path segment, by which its resource is guessed. 0 is none. */
typedef uint32_t segment_id;

/** A resource with this many is its origin's general one, where "search" has just one. */
#define SEGMENTS_OF_A_DEFAULT 2

/** The declared limits and slots, which all of a key's requests share. */
#define SCOPE_DECLARED ((scope_id)0)

/** Stands in as the origin of commands, which may reach any server. */
#define ORIGIN_ANY ""

/** Followed by a resource or a path, it stands in as the origin of what a quota source says. */
#define ORIGIN_SOURCE "*"

/** What a quota source tells of unless another resource is named. */
#define RESOURCE_DEFAULT "core"

/** The origin that stands for a source of `resource`; NULL or "" is the default. Free it. */
char *scope_source_origin(const char *resource);

bool scope_names_source(const char *origin);
bool scope_is_source(scope_id scope);

/** `resource` is empty for the origin as a whole. */
scope_id scope_of(const char *origin, const char *resource);

/** The scope of the whole origin that `scope` is in. */
scope_id scope_origin(scope_id scope);

/** Whether the two are the same, or one is the whole origin of the other. */
bool scope_overlaps(scope_id a, scope_id b);
