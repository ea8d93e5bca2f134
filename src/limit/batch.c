#include "limit/batch.h"

bool ask_is_timed(const struct ask *ask) {
    return ask->hold == HOLD_RATE || !ask->estimate;
}

usec ask_retry_after(const struct ask *ask, usec now) {
    if (ask->answer != ANSWER_WAIT) {
        return 0;
    }
    /* Its turn is later than `at` when others wait before it. */
    return ask_is_timed(ask) ? MAX(MAX(ask->at, ask->wake_at) - now, 1) : USEC_SECOND;
}

bool batch_only_queues(const struct batch *batch) {
    for (guint i = 0; i < batch->asks->len; i++) {
        const struct ask *ask = batch->asks->pdata[i];
        if (ask->answer != ANSWER_WAIT || !ask->queues) {
            return false;
        }
    }
    for (guint i = 0; i < batch->reports->len; i++) {
        const struct report *report = batch->reports->pdata[i];
        if (report->had_news || report->poll != POLL_NONE) {
            return false;
        }
    }
    return batch->asks->len > 0;
}

void batch_drop_refunds(const struct batch *batch) {
    for (guint i = 0; i < batch->reports->len; i++) {
        struct report *report = batch->reports->pdata[i];
        LIST_REMOVE_IF(arrival, report->arrivals, arrival->refund);
    }
}
