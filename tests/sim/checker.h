/** The server's view, and a judge of it that shares no arithmetic with the product. */
#pragma once

#include "scenario.h"

struct checker;

struct checker *checker_new(const struct scenario *scenario);
void checker_free(struct checker *checker);

/** A request arrives now, and is answered at `until`. Keys are numbered from 0. */
void checker_note_arrival(struct checker *checker, int key, int64_t cost, usec until);

/** What was wrong, or NULL. Free it with g_free. */
char *checker_judge(const struct checker *checker);
