/** One input, of one kind, as records. Its errors do not name the file. */
#pragma once

#include "input/input.h"
#include "input/record.h"

struct list;

/** `options` and `needs` must outlive the list. */
struct list *list_open(const char *path, const struct input_options *options,
                       const struct record_needs *needs, GError **error);
void list_close(struct list *list);

/** What to watch after READ_WAIT. */
int list_fd(const struct list *list);

/** Find the kind of its records, and read any header. Call until it gives something but WAIT. */
enum read_status list_begin(struct list *list, enum record_kind *kind, GError **error);

/** Once begun. A record that is too long or malformed comes as READ_OK, with a `problem`. */
enum read_status list_next(struct list *list, struct record *out, GError **error);

/** Once begun: whether jobs may carry their own priority or deadline. It may scan the file. */
bool list_may_reorder(const struct list *list);

/** Once begun. Its `header` is borrowed. */
struct input_shape list_shape(const struct list *list);
