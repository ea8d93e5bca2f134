#include "app/poller.h"

#define TRIES 3
#define FIRST_DELAY (400 * USEC_MS)

/* A source that asks for a longer wait is as good as down. */
#define LONGEST_DELAY (5 * USEC_SECOND)

struct poller {
    struct poller_options options;
    struct event *timer;
    int tries;     /* In this round; 0 between rounds. */
    bool blocking; /* Work waits for this round. */
    bool has_answered;
    usec sent_at;
    usec failed_at; /* When the latest round failed; 0 if it did not. */
};

static void end_round(struct poller *poller, const struct announcement *news) {
    const struct poller_options *options = &poller->options;
    poller->tries = 0;
    poller->has_answered |= news != NULL;
    poller->failed_at = news ? 0 : usec_now();
    gate_polled(options->gate, news, poller->sent_at);
    if (news || poller->blocking || !poller->has_answered) {
        gate_ignore_source(options->gate, !news);
    }
    poller->blocking = false;
    options->stirred(options->data);
}

static void on_answer(void *data, const struct quota_answer *answer) {
    struct poller *poller = data;
    struct log *log = poller->options.log;
    const usec delay = MAX(FIRST_DELAY << (poller->tries - 1), answer->retry_after);
    if (answer->announcement) {
        if (poller->failed_at > 0) {
            log_notice(log, "the quota source answers again");
        }
        end_round(poller, answer->announcement);
    } else if (!answer->lasting && poller->tries < TRIES && delay <= LONGEST_DELAY) {
        log_verbose(log, "%s; asking again", answer->problem);
        const struct timeval timeout = usec_to_timeval(delay);
        evtimer_add(poller->timer, &timeout);
    } else {
        if (poller->failed_at == 0) {
            log_error(log, "%s; until it answers, only --rate, headers and refusals set the pace",
                      answer->problem);
        }
        end_round(poller, NULL);
    }
}

static void send_poll(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct poller *poller = data;
    poller->tries++;
    poller->sent_at = usec_now();
    quota_source_poll(poller->options.source, on_answer, poller);
}

void poller_poll(struct poller *poller, enum poll_need need) {
    poller->blocking |= need == POLL_BLOCKING;
    const bool is_resting =
        poller->failed_at > 0 && usec_now() < poller->failed_at + poller->options.interval;
    if (poller->tries == 0 && (poller->blocking || !is_resting)) {
        send_poll(-1, 0, poller);
    }
}

struct poller *poller_new(struct event_base *base, const struct poller_options *options) {
    struct poller *poller = g_new0(struct poller, 1);
    poller->options = *options;
    poller->timer = evtimer_new(base, send_poll, poller);
    return poller;
}

void poller_free(struct poller *poller) {
    event_free(poller->timer);
    g_free(poller);
}
