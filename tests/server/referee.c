#include "referee.h"

#include "arrivals.h"

struct tally {
    GArray *arrivals;
    int64_t refused;
};

struct referee {
    struct tally *whole;
    GHashTable *by_host;
    int most_in_flight;
};

static struct tally *tally_new(void) {
    struct tally *tally = g_new0(struct tally, 1);
    tally->arrivals = arrivals_new();
    return tally;
}

static void tally_add(struct tally *tally, usec arrival, bool refused) {
    arrivals_add(tally->arrivals, arrival);
    tally->refused += refused;
}

static json_t *tally_to_json(const struct tally *tally, usec window) {
    const GArray *arrivals = tally->arrivals;
    const usec first = arrivals->len ? g_array_index(arrivals, usec, 0) : 0;
    const usec last = arrivals->len ? g_array_index(arrivals, usec, arrivals->len - 1) : 0;
    return json_pack("{sI sI sI sf sf}", "requests", (json_int_t)arrivals->len, "refused",
                     (json_int_t)tally->refused, "fullest",
                     (json_int_t)arrivals_fullest(arrivals, window), "first_ms",
                     (double)first / USEC_MS, "last_ms", (double)last / USEC_MS);
}

struct referee *referee_new(void) {
    struct referee *referee = g_new0(struct referee, 1);
    referee->whole = tally_new();
    referee->by_host = g_hash_table_new(g_str_hash, g_str_equal);
    return referee;
}

void referee_record(struct referee *referee, const struct request *request, bool refused,
                    int in_flight) {
    struct tally *tally = g_hash_table_lookup(referee->by_host, request->host);
    if (!tally) {
        tally = tally_new();
        g_hash_table_insert(referee->by_host, g_strdup(request->host), tally);
    }
    tally_add(tally, request->arrival, refused);
    tally_add(referee->whole, request->arrival, refused);
    referee->most_in_flight = MAX(referee->most_in_flight, in_flight);
}

json_t *referee_report(const struct referee *referee, usec window) {
    json_t *hosts = json_object();
    GHashTableIter iter;
    void *host;
    void *tally;
    g_hash_table_iter_init(&iter, referee->by_host);
    while (g_hash_table_iter_next(&iter, &host, &tally)) {
        json_object_set_new(hosts, host, tally_to_json(tally, window));
    }
    json_t *report = tally_to_json(referee->whole, window);
    json_object_set_new(report, "hosts", hosts);
    json_object_set_new(report, "in_flight", json_integer(referee->most_in_flight));
    return report;
}
