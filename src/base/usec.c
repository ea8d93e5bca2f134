#include "base/usec.h"

#include <time.h>

static usec read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * USEC_SECOND + now.tv_nsec / 1000;
}

usec usec_now(void) {
    return read_clock(CLOCK_BOOTTIME);
}

usec usec_unix(void) {
    return read_clock(CLOCK_REALTIME);
}

struct timeval usec_to_timeval(usec delay) {
    if (delay < 0) {
        delay = 0;
    }
    return (struct timeval){.tv_sec = delay / USEC_SECOND, .tv_usec = delay % USEC_SECOND};
}

int64_t usec_to_ms(usec time) {
    return (time + USEC_MS - 1) / USEC_MS;
}
