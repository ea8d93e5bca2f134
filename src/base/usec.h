/** Time, as whole microseconds, and the two clocks. */
#pragma once

#include <stdint.h>
#include <sys/time.h>

typedef int64_t usec;

#define USEC_MS ((usec)1000)
#define USEC_SECOND (1000 * USEC_MS)
#define USEC_MINUTE (60 * USEC_SECOND)
#define USEC_HOUR (60 * USEC_MINUTE)
#define USEC_DAY (24 * USEC_HOUR)
/** Later than any real time, yet safe to add a duration to. */
#define USEC_NEVER (INT64_MAX / 4)

/** The local clock: never set back, and it runs on during a suspend. Unmarked times are on it. */
usec usec_now(void);

/** usec_now(), or what stands in for it in a simulation. */
typedef usec usec_clock(void);

/** The wall clock, as Unix time. */
usec usec_unix(void);

/** A delay as libevent takes it. A negative one is zero. */
struct timeval usec_to_timeval(usec delay);

/** Whole milliseconds, rounded up. */
int64_t usec_to_ms(usec time);
