#include "client.h"

#include "store/memory.h"
#include "store/shared.h"

struct attempt {
    struct client *client;
    const struct attempt_callbacks *callbacks;
    void *task;
    int key;
    int64_t cost;
    usec sent_at; /* On the client's clock. */
    usec reply_delay;
};

static void take_turn(void *data);

static void wake_after(struct client *client, usec delay) {
    const usec at = world_now() + MAX(delay, 0);
    if (at < client->wakes_at) {
        client->wakes_at = at;
        world_after(delay, &client->process, take_turn, client);
    }
}

static void take_turn(void *data) {
    struct client *client = data;
    if (world_now() < client->wakes_at) {
        return;
    }
    client->wakes_at = USEC_NEVER;
    usec next = dispatcher_advance(client->dispatcher);
    if (dispatcher_is_idle(client->dispatcher) && !client->closing) {
        client->closing = true;
        gate_close(client->gate);
        next = gate_advance(client->gate);
    }
    client->process.dead = client->closing && gate_is_closed(client->gate);
    if (next < USEC_NEVER) {
        wake_after(client, MAX(next - world_clock(), 0) + world_pick(1, 300));
    }
}

static void stir(void *client) {
    wake_after(client, 0);
}

static void receive_reply(void *data) {
    const struct attempt *attempt = data;
    const struct announcement nothing = {.retry_after = ANNOUNCED_NOTHING};
    const bool failed = world_chance(attempt->client->scenario->failure_share);
    struct ending ending = {
        .outcome = {.verdict = failed ? VERDICT_TRANSIENT : VERDICT_SUCCESS,
                    .http_status = failed ? 502 : 200},
        .announcement = &nothing,
    };
    attempt->callbacks->answered(attempt->task, &nothing);
    attempt->callbacks->done(attempt->task, &ending);
}

/* A client sees its request leave a little before the server sees it come. */
static void date_arrival(void *data) {
    struct attempt *attempt = data;
    const enum planted_fault planted = attempt->client->scenario->planted;
    if (planted != PLANTED_LOST_SETTLEMENT || world_chance(0.9)) {
        attempt->callbacks->arrived(attempt->task, planted == PLANTED_DATED_AT_DISPATCH
                                                       ? attempt->sent_at
                                                       : world_clock() - world_pick(0, USEC_MS));
    }
    world_after(attempt->reply_delay, &attempt->client->process, receive_reply, attempt);
}

/* This happens even if the client has died meanwhile. */
static void arrive(void *data) {
    struct attempt *attempt = data;
    checker_note_arrival(attempt->client->checker, attempt->key, attempt->cost,
                         world_now() + attempt->reply_delay);
    const bool is_late = attempt->client->scenario->planted == PLANTED_DATED_AT_REPLY;
    world_after(is_late ? 300 * USEC_MS : 0, &attempt->client->process, date_arrival, attempt);
}

static void start(void *data, const struct job *job, const struct hop *hop G_GNUC_UNUSED,
                  const struct attempt_callbacks *callbacks, void *task) {
    struct client *client = data;
    struct attempt *attempt = world_allocate(sizeof *attempt);
    *attempt = (struct attempt){
        .client = client,
        .callbacks = callbacks,
        .task = task,
        .key = job->key ? *job->key - 'a' : 0,
        .cost = job->cost.requests / AMOUNT_ONE,
        .sent_at = world_clock(),
        .reply_delay = world_pick(1, client->scenario->reply_delay),
    };
    client->attempts++;
    world_after(world_pick(USEC_MS, client->scenario->request_delay), NULL, arrive, attempt);
}

static void finished(void *data, const struct result *result) {
    const struct client *client = data;
    g_assert_true(result->status == STATUS_OK || result->status == STATUS_FAILED ||
                  (client->stopped && result->status == STATUS_NOT_RUN));
    client->results[result->job->seq - 1]++;
}

static void happened(void *data G_GNUC_UNUSED, const struct happening *happening G_GNUC_UNUSED) {
}

static struct job *new_job(const struct scenario *scenario, int64_t seq) {
    struct job *job = job_new(JOB_URL);
    job->seq = seq;
    job->url = g_strdup("http://server/");
    job->origin = g_strdup("http://server");
    job->key = scenario->keys
                   ? g_strdup_printf("%c", (char)('a' + world_pick(0, scenario->keys - 1)))
                   : NULL;
    job->cost.requests = world_pick(1, scenario->largest_cost) * AMOUNT_ONE;
    job->priority = (double)world_pick(0, 2);
    return job;
}

static struct gate *new_gate(struct client *client) {
    const struct scenario *scenario = client->scenario;
    const usec unix_offset = WORLD_EPOCH - client->process.offset;
    /* A host's wall clock may be wrong, which only matters where there is no store to ask. */
    struct store *store =
        scenario->shared
            ? shared_store_new(remote_connect(client->remote, &client->process), world_clock,
                               unix_offset + world_pick(-10, 10) * USEC_SECOND)
            : memory_store_new(world_clock, unix_offset);
    const struct gate_options options = {
        .terms = {.key = {.rules = scenario->rules,
                          .rule_count = scenario->rule_count,
                          .slots = scenario->slots},
                  .total = {.rules = &scenario->total, .rule_count = scenario->total.count > 0},
                  .resident = true},
        .keyed = scenario->keys > 0,
        .client = client->number,
        .clock = world_clock,
    };
    return gate_new(store, &options, &(struct gate_observer){.stirred = stir, .data = client});
}

void client_boot(void *data) {
    struct client *client = data;
    const struct dispatcher_options options = {
        .jobs = client->scenario->width,
        .keyed = client->scenario->keys > 0,
        .retry = {.retries = 2, .delay = 100 * USEC_MS},
        .patience = {.max_wait = USEC_DAY, .ends_at = USEC_NEVER},
        .clock = world_clock,
        .seed = (uint32_t)world_pick(0, G_MAXINT),
    };
    client->gate = new_gate(client);
    client->dispatcher = dispatcher_new(client->gate, &options,
                                        &(struct dispatcher_hooks){.start = start,
                                                                   .finished = finished,
                                                                   .happened = happened,
                                                                   .stirred = stir,
                                                                   .data = client});
    for (int seq = 1; seq <= client->scenario->jobs_each; seq++) {
        dispatcher_add(client->dispatcher, new_job(client->scenario, seq));
    }
    stir(client);
}

void client_stop(void *data) {
    struct client *client = data;
    client->stopped = true;
    dispatcher_stop(client->dispatcher);
    stir(client);
}

void client_init(struct client *client, uint64_t number, const struct scenario *scenario,
                 struct checker *checker, struct remote *remote) {
    *client = (struct client){
        .process.offset = world_pick(1, 1000) * USEC_HOUR + world_pick(0, USEC_SECOND),
        .scenario = scenario,
        .checker = checker,
        .remote = remote,
        .number = number,
        .wakes_at = USEC_NEVER,
        .results = world_allocate((size_t)scenario->jobs_each * sizeof(int)),
    };
}

void client_clear(struct client *client) {
    dispatcher_free(client->dispatcher);
    gate_free(client->gate);
}

bool client_is_done(const struct client *client) {
    for (int i = 0; i < client->scenario->jobs_each; i++) {
        if (client->results[i] != 1) {
            return false;
        }
    }
    return true;
}
