/** One client's news and requests, and what a step makes of them. Times are the client's. */
#pragma once

#include "limit/lesson.h"
#include "limit/news.h"
#include "limit/prospect.h"

enum poll_need {
    POLL_NONE,
    POLL_REFRESH, /**< It is this client's turn to poll; work goes on meanwhile. */
    POLL_BLOCKING /**< Likewise, and nothing starts until it has. */
};

/** What a client tells one ledger. */
struct report {
    const char *key; /**< Names the ledger; NULL for the total over all keys. */
    const struct terms *terms;
    /** All that it has under way, not a change, so that a lost reply does no lasting harm. */
    LIST(struct holding) holdings;
    LIST(struct arrival) arrivals;
    LIST(struct reply) replies;
    bool resident; /**< Its terms stay in force between steps, even if it holds nothing. */
    bool leaving;  /**< It no longer waits here, or claims its terms. */

    struct ledger *ledger; /**< Set by the store for each run. */
    usec disputed_until;   /**< The step's own: until then, another client's limit may yet lapse. */

    bool changed;        /**< Out: the ledger has to be written. */
    bool had_news;       /**< Out: the report itself changed it. */
    bool woken;          /**< Out: something that this client waits for has come closer. */
    bool source_woken;   /**< Out: and that is the source's quota. */
    bool slotted;        /**< Out: --slots is in force, so the end of a job is urgent news. */
    bool learned;        /**< Out: an origin is limited, so even a plain reply is news. */
    usec present_until;  /**< Out: how long the ledger will mention this client; or 0. */
    enum poll_need poll; /**< Out. */
    usec poll_at;        /**< Out: when to offer to poll, or 0. */
    LIST(struct lesson) lessons; /**< Out, and owned: of the origins that `replies` tell of. */
    struct rule foreign; /**< Out: a rule in force that the client did not declare; or count 0. */
};

enum answer {
    ANSWER_GRANTED,
    ANSWER_WAIT,
    ANSWER_NEVER,     /**< It costs more than a whole limit. */
    ANSWER_UNLIMITED, /**< It `needs_limit`, and there is none. */
    ANSWER_MISPLACED, /**< Its segment is known to belong to `resource`: ask for that. */
};

/** How much else a denial holds back. */
enum reach {
    REACH_LANE,  /**< Jobs of the same key, origin and resource. */
    REACH_KEY,   /**< Jobs of the same key. */
    REACH_TOTAL, /**< All jobs. */
};

/** A request for one start. */
struct ask {
    struct report *key;
    struct report *total; /**< Or NULL. */
    struct report
        *source; /**< Where the quota source that it obeys is kept: one of those, or NULL. */
    struct demand demand;
    segment_id segment; /**< Unless the client knows which resource that belongs to. */
    bool queues;        /**< If denied, it takes a place among the waiters. */
    bool instant;       /**< If granted, it counts as arrived and over at its start. */
    bool needs_limit;

    usec at;            /**< Out: the start; or, denied, the earliest that one could be. */
    usec wake_at;       /**< Out: when to ask again. */
    enum answer answer; /**< Out. */
    enum hold hold;     /**< Out: why it was denied, or starts later than now. */
    enum reach reach;   /**< Out. */
    bool skips_total;   /**< Out: the total limits nothing, and was not charged. */
    bool estimate;      /**< Out: `at` is a guess, and may turn out earlier. */
    union {
        struct summary summary;                /**< Out, if `instant`. */
        char resource[ANNOUNCEMENT_NAME_SIZE]; /**< Out, if misplaced. */
    };
};

/** Whether a denial's `at` is worth telling, and does not hang on something that may come any time.
 */
bool ask_is_timed(const struct ask *ask);

/** How long a caller who does not queue should stay away; 0 if it was granted. */
usec ask_retry_after(const struct ask *ask, usec now);

struct batch {
    uint64_t client;
    GPtrArray *reports; /**< Of struct report, one for each ledger. */
    GPtrArray *asks;    /**< Of struct ask, in order of preference. */
};

/** The store's clock is the client's plus something between `early_offset` and `late_offset`. */
struct step_clock {
    struct timing timing; /**< `now` is the earliest that the store's clock can be showing. */
    usec early_offset;
    usec late_offset;
    bool after_outage; /**< This client has only just reached the store again. */
};

/** Whether a step that has run did no more than put its client in queues. */
bool batch_only_queues(const struct batch *batch);

/** Make a batch that may have been applied safe to apply again: that can then only waste quota. */
void batch_drop_refunds(const struct batch *batch);
