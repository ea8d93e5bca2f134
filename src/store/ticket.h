/**
 * One start, from the asking to the end of its attempt. What happens to it is noted in its
 * accounts, which report it when it matters: at once if others may be waiting, else with the rest.
 */
#pragma once

#include "store/account.h"

struct ticket {
    /* The caller fills these in, and keeps the strings for as long as the ticket. */
    const char *key;      /**< Empty without keys. */
    const char *origin;   /**< ORIGIN_ANY for a command. */
    const char *resource; /**< Empty if it is not known. */
    segment_id segment;
    struct ask ask; /**< Of it: the demand's cost, priority and width, `segment`, and the flags. */

    struct book *book;
    struct account *account;
    struct account *total;  /**< Or NULL. */
    struct account *source; /**< One of those two, or NULL. */
    bool holding;           /**< It was granted, and has not ended. */
    bool dated;
    bool answered;
    usec sent_at; /**< The caller sets it at the launch. */
    usec arrived_at;
};

/** For the gate: note the grant in the accounts. */
void ticket_grant(struct ticket *ticket);

void ticket_arrived(struct ticket *ticket, usec at, usec now);

/**
 * The server answered, or the command ended. `news` may be NULL; so may `refusal`, unless refused.
 * Only a refusal, which a body can reveal late, may follow an earlier answer.
 */
void ticket_answered(struct ticket *ticket, enum reply_kind kind, const struct announcement *news,
                     const struct setback *refusal, usec now);

/** After its arrival: it turned out to cost `real`. */
void ticket_settle(struct ticket *ticket, const struct cost *real, usec now);

/** Every ticket that has had its answer ends here. A grant that never arrived is given back. */
void ticket_end(struct ticket *ticket, usec now);
