#include "app/pump.h"

#include <glib.h>

/* libevent's clock stands still during a suspend, so a long sleep is taken in parts. */
#define LONGEST_SLEEP USEC_MINUTE

struct pump {
    struct event *stirring;
    struct event *timer;
    usec timer_at; /* 0 while it is not set. */
    pump_fn *advance;
    void *data;
};

static void on_stirred(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct pump *pump = data;
    const usec next = pump->advance(pump->data);
    if (next >= USEC_NEVER) {
        evtimer_del(pump->timer);
        pump->timer_at = 0;
    } else if (next != pump->timer_at) {
        const struct timeval delay = usec_to_timeval(MIN(next - usec_now(), LONGEST_SLEEP));
        evtimer_add(pump->timer, &delay);
        pump->timer_at = next;
    }
}

static void on_timer(evutil_socket_t fd, short what, void *data) {
    struct pump *pump = data;
    pump->timer_at = 0;
    on_stirred(fd, what, pump);
}

struct pump *pump_new(struct event_base *base, pump_fn *advance, void *data) {
    struct pump *pump = g_new(struct pump, 1);
    *pump = (struct pump){
        .stirring = event_new(base, -1, 0, on_stirred, pump),
        .timer = evtimer_new(base, on_timer, pump),
        .advance = advance,
        .data = data,
    };
    return pump;
}

void pump_free(struct pump *pump) {
    event_free(pump->stirring);
    event_free(pump->timer);
    g_free(pump);
}

void pump_stir(struct pump *pump) {
    event_active(pump->stirring, 0, 0);
}
