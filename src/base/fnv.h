/** FNV-1a, for hashes that are stored and so must not change with a library's version. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t fnv_hash(const void *data, size_t size);
