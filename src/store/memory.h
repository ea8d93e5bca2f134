/** The store of a process that shares its limits with nobody. */
#pragma once

#include "store/store.h"

/** `unix_offset` turns the clock's times into Unix times. */
struct store *memory_store_new(usec_clock *clock, usec unix_offset);
