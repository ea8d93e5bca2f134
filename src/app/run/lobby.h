/**
 * Who gets a --save file on a resume. A job that an earlier run finished keeps its file wherever it
 * now stands in the list, so another job that would replace a file waits here, with those after it,
 * until every job that the journal knows has been read or the list has ended.
 */
#pragma once

#include "app/run/feed.h"
#include "app/run/resume.h"

struct lobby;

/** Both are borrowed. */
struct lobby *lobby_new(struct feed *feed, const struct resume *resume);
void lobby_free(struct lobby *lobby);

/**
 * Takes a job that is to run, in input order. Returns it, after feed_claim_file(), unless it has to
 * wait. ERROR_WRITE may be set either way.
 */
struct job *lobby_enter(struct lobby *lobby, struct job *job, GError **error);

/**
 * The next job whose wait is over, or NULL; `error` as above. If the run `is_stopped`, all leave as
 * they came, since none will start.
 */
struct job *lobby_leave(struct lobby *lobby, bool is_stopped, GError **error);
