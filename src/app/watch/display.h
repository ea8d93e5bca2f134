/** Keeps the progress line of a run supplied, and the stderr of its commands out of that line. */
#pragma once

#include "app/watch/watch.h"

struct display;

/** `setup` is borrowed for its life. */
struct display *display_new(struct event_base *base, const struct watch_setup *setup,
                            GError **error);
void display_free(struct display *display);

void display_happening(struct display *display, const struct happening *happening);
void display_result(const struct display *display, const struct result *result);
void display_lesson(struct display *display, const struct lesson *lesson);

bool display_has_shown(const struct display *display);
