#include "limit/scope.h"

#include "base/fnv.h"

#include <glib.h>
#include <string.h>

#define RESOURCE_BITS 16
#define RESOURCE_MASK ((UINT64_C(1) << RESOURCE_BITS) - 1)

#define ORIGIN_BIT (UINT64_C(1) << 63)
#define SOURCE_BIT (UINT64_C(1) << 62)

static uint64_t hash(const char *text) {
    return fnv_hash(text, strlen(text));
}

char *scope_source_origin(const char *resource) {
    return g_strconcat(ORIGIN_SOURCE, resource && *resource ? resource : RESOURCE_DEFAULT, NULL);
}

bool scope_names_source(const char *origin) {
    return *origin == *ORIGIN_SOURCE;
}

bool scope_is_source(scope_id scope) {
    return (scope & SOURCE_BIT) != 0;
}

scope_id scope_of(const char *origin, const char *resource) {
    const uint64_t low = *resource ? hash(resource) % RESOURCE_MASK + 1 : 0;
    return (hash(origin) << RESOURCE_BITS & ~SOURCE_BIT) | ORIGIN_BIT |
           (scope_names_source(origin) ? SOURCE_BIT : 0) | low;
}

scope_id scope_origin(scope_id scope) {
    return scope & ~RESOURCE_MASK;
}

bool scope_overlaps(scope_id a, scope_id b) {
    return a == b || scope_origin(a) == b || a == scope_origin(b);
}
