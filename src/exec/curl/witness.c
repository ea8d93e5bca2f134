#include "exec/curl/witness.h"

#include "base/exit_code.h"
#include "exec/limit_headers.h"

#include <string.h>

/* Times are 0 until they have come. */
struct seen {
    usec sent;
    usec arrived;
    enum sending sending;
    bool arrival_told;
    bool answer_told;
    bool in_head;
    bool was_carried_out; /* An earlier reply sent curl on to the result. */
    int coming_status;
    int status;
    struct outcome refusal; /* Its verdict is success unless a reply was one. */
};

struct witness {
    const struct engine_context *context;
    struct attempt attempt;
    struct limit_headers *headers;
    struct announcement announcement;
    struct event *timer; /* For the dating cap, and for news. */
    struct seen seen;
};

static const char *origin_of(const struct witness *witness) {
    const char *origin = witness->attempt.job->origin;
    return origin ? origin : "";
}

static void date_arrival(struct witness *witness) {
    struct seen *seen = &witness->seen;
    if (seen->sent && !seen->arrived) {
        const struct dating *dating = witness->context->dating;
        const char *origin = origin_of(witness);
        seen->arrived = seen->sending == SENDING_WRITTEN
                            ? dating_of_request(dating, origin, seen->sent, usec_now())
                            : dating_of_call(dating, origin, seen->sent, usec_now());
    }
}

/* With `is_over`, the latest reply is the last. Otherwise curl may go on from it, or be refused. */
static void tell_news(struct witness *witness, bool is_over) {
    const struct attempt *attempt = &witness->attempt;
    struct seen *seen = &witness->seen;
    date_arrival(witness);
    if (seen->arrived && !seen->arrival_told && attempt->callbacks->arrived) {
        seen->arrival_told = true;
        attempt->callbacks->arrived(attempt->data, seen->arrived);
    }
    const bool is_accepted = seen->sent && seen->status / 100 == 2 &&
                             !classify_may_refuse(witness->context->classifier, seen->status);
    if (seen->status && (is_over || is_accepted) && !seen->answer_told &&
        attempt->callbacks->answered) {
        seen->answer_told = true;
        attempt->callbacks->answered(attempt->data, &witness->announcement);
    }
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    tell_news(data, false);
}

struct witness *witness_new(const struct engine_context *context) {
    struct witness *witness = g_new0(struct witness, 1);
    witness->context = context;
    witness->headers = limit_headers_new();
    witness->timer = evtimer_new(context->base, on_timer, witness);
    return witness;
}

void witness_free(struct witness *witness) {
    outcome_clear(&witness->seen.refusal);
    limit_headers_free(witness->headers);
    event_free(witness->timer);
    g_free(witness);
}

void witness_begin(struct witness *witness, const struct attempt *attempt) {
    outcome_clear(&witness->seen.refusal);
    witness->attempt = *attempt;
    witness->seen = (struct seen){.was_carried_out = attempt->hop && attempt->hop->as_get};
}

void witness_sent(struct witness *witness, enum sending sending) {
    struct seen *seen = &witness->seen;
    if (!seen->sent) {
        seen->sent = usec_now();
        seen->sending = sending;
        seen->arrived = sending == SENDING_DONE ? seen->sent : 0;
        engine_set_timer(witness->timer, witness->context->options.dating_cap);
    }
}

bool witness_was_carried_out(const struct witness *witness) {
    const struct seen *seen = &witness->seen;
    return seen->was_carried_out || (seen->status >= 301 && seen->status <= 303);
}

static void begin_reply(struct witness *witness, const char *line, size_t size) {
    struct seen *seen = &witness->seen;
    g_autofree char *text = g_strndup(line, size);
    if (!g_str_has_prefix(text, "HTTP/")) {
        return; /* A trailer. */
    }
    if (seen->sent && !seen->coming_status) {
        dating_note_reply(witness->context->dating, origin_of(witness), seen->sent, usec_now());
        date_arrival(witness);
    }
    seen->was_carried_out = witness_was_carried_out(witness);
    seen->coming_status = (int)g_ascii_strtoll(text + strcspn(text, " "), NULL, 10);
    seen->in_head = true;
    limit_headers_reset(witness->headers);
}

static void take_line(struct witness *witness, const char *line, size_t size) {
    struct seen *seen = &witness->seen;
    if (!seen->in_head) {
        begin_reply(witness, line, size);
    } else if (*line != '\r' && *line != '\n') {
        limit_headers_feed(witness->headers, line, size);
    } else {
        seen->in_head = false;
        if (seen->coming_status >= 200) {
            seen->status = seen->coming_status;
            limit_headers_read(witness->headers, usec_unix(), &witness->announcement);
            event_active(witness->timer, EV_TIMEOUT, 0);
        }
    }
}

void witness_headers(struct witness *witness, const char *text, size_t size) {
    for (const char *end = text + size; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        const char *next = newline ? newline + 1 : end;
        take_line(witness, text, (size_t)(next - text));
        text = next;
    }
}

int witness_status(const struct witness *witness) {
    return witness->seen.status;
}

bool witness_judge(struct witness *witness, const char *method, const char *body, size_t size) {
    const struct classifier *classifier = witness->context->classifier;
    struct outcome reply = {.http_status = witness->seen.status};
    if (!reply.http_status) {
        return false;
    }
    capture_append(&reply.out, body, size, NULL);
    const bool is_repeatable = classify_is_repeatable(classifier, witness->attempt.job, method);
    classify_reply(classifier, &reply, &witness->announcement, is_repeatable);
    capture_clear(&reply.out);
    const bool refuses = reply.verdict == VERDICT_THROTTLED || reply.verdict == VERDICT_OVERLOADED;
    if (refuses || reply.verdict == VERDICT_CUT_OFF) {
        outcome_clear(&witness->seen.refusal);
        witness->seen.refusal = reply;
    } else {
        outcome_clear(&reply);
    }
    /* curl can only start again from its first request. */
    return refuses && (is_repeatable || !witness->seen.was_carried_out);
}

static void report(struct witness *witness, struct ending *ending) {
    const struct attempt *attempt = &witness->attempt;
    const int status = witness->seen.status;
    evtimer_del(witness->timer);
    tell_news(witness, true);
    ending->outcome.http_status = status;
    ending->outcome.duration = usec_now() - attempt->started;
    ending->announcement = status ? &witness->announcement : NULL;
    ending->date = status ? limit_headers_date(witness->headers) : NULL;
    attempt->callbacks->done(attempt->data, ending);
}

void witness_refused(struct witness *witness) {
    struct ending ending = {.outcome = witness->seen.refusal};
    witness->seen.refusal = (struct outcome){0};
    report(witness, &ending);
}

void witness_end(struct witness *witness, struct ending *ending) {
    const struct outcome *refusal = &witness->seen.refusal;
    /* A refusal that was passed on is a failure, even to a curl without -f. */
    if (refusal->verdict != VERDICT_SUCCESS) {
        ending->outcome.verdict =
            refusal->verdict == VERDICT_CUT_OFF ? VERDICT_CUT_OFF : VERDICT_PERMANENT;
        outcome_fail(&ending->outcome, refusal->failure, "%s", refusal->message);
    }
    report(witness, ending);
}

void witness_exited(const struct witness *witness, struct outcome *outcome, int wait_status) {
    outcome->exited = true;
    outcome->exit_code = exit_code_of(wait_status);
    classify_exit(witness->context->classifier, outcome, witness->attempt.job, wait_status);
}
