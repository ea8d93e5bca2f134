/** Running attempts to their end, and recording what they report. */
#pragma once

#include "exec/exec.h"

struct rig {
    struct event_base *base;
    struct exec *exec;
};

/** One job, and what its latest attempt reported. */
struct trial {
    struct job *job;
    struct hop *hop; /**< The latest `next`. */
    bool has_next;
    char calls[8]; /**< In order: `a`rrived, a`n`swered, `d`one. */
    usec started;
    usec arrived;
    struct outcome outcome;
    usec retry_after;
    bool aborted;
};

struct rig *rig_new(struct exec_options options);
void rig_free(struct rig *rig);
typedef struct rig Rig;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/** Takes `job`. */
struct trial *trial_new(struct job *job);
void trial_free(struct trial *trial);
typedef struct trial Trial;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

/** Start the next attempt, at the latest hop. */
void rig_start(struct rig *rig, struct trial *trial);

/** Run the loop until the trial has had this call. */
void rig_await(struct rig *rig, const struct trial *trial, char call);

/** Start, await the end, and give the verdict. */
enum verdict rig_run(struct rig *rig, struct trial *trial);

/** Captured bytes as a string, to be freed with g_free. */
char *rig_text(const struct capture *capture);

void rig_assert_output(const struct trial *trial, const char *expected);
void rig_assert_failure(const struct trial *trial, enum failure_class failure, const char *words);
