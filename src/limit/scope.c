#include "limit/scope.h"

#include "base/fnv.h"

#include <string.h>

#define RESOURCE_BITS 16
#define RESOURCE_MASK ((UINT64_C(1) << RESOURCE_BITS) - 1)

static uint64_t hash(const char *text) {
    return fnv_hash(text, strlen(text));
}

scope_id scope_of(const char *origin, const char *resource) {
    const uint64_t low = *resource ? hash(resource) % RESOURCE_MASK + 1 : 0;
    return hash(origin) << RESOURCE_BITS | UINT64_C(1) << 63 | low;
}

scope_id scope_origin(scope_id scope) {
    return scope & ~RESOURCE_MASK;
}

bool scope_overlaps(scope_id a, scope_id b) {
    return a == b || scope_origin(a) == b || a == scope_origin(b);
}
