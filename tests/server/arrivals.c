#include "arrivals.h"

static usec at(const GArray *arrivals, int64_t index) {
    return g_array_index(arrivals, usec, index);
}

static guint insert(GArray *arrivals, usec time) {
    guint index = arrivals->len;
    while (index > 0 && at(arrivals, index - 1) > time) {
        index--;
    }
    g_array_insert_val(arrivals, index, time);
    return index;
}

GArray *arrivals_new(void) {
    return g_array_new(false, false, sizeof(usec));
}

void arrivals_add(GArray *arrivals, usec time) {
    insert(arrivals, time);
}

bool arrivals_admit(GArray *arrivals, usec time, int64_t limit, usec window) {
    const guint index = insert(arrivals, time);
    for (int64_t last = MAX(index, limit); last < arrivals->len && last <= index + limit; last++) {
        if (at(arrivals, last) - at(arrivals, last - limit) < window) {
            g_array_remove_index(arrivals, index);
            return false;
        }
    }
    return true;
}

int64_t arrivals_fullest(const GArray *arrivals, usec window) {
    int64_t fullest = 0;
    for (int64_t first = 0, last = 0; last < arrivals->len; last++) {
        while (at(arrivals, last) - at(arrivals, first) >= window) {
            first++;
        }
        fullest = MAX(fullest, last - first + 1);
    }
    return fullest;
}

double arrivals_used(const GArray *arrivals, int64_t limit, usec window) {
    usec taken = 0;
    usec allowed = 0;
    for (int64_t last = limit; last < arrivals->len; last++) {
        taken += at(arrivals, last) - at(arrivals, last - limit);
        allowed += window;
    }
    return taken > 0 ? (double)allowed / (double)taken : 0;
}
