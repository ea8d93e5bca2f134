/** What `ratelim status` prints on stdout, for people and as JSON. */
#pragma once

#include "store/admin.h"

void status_view_print(const struct admin_view *view, const struct reserve *reserve);
void status_view_print_json(const struct admin_view *view, const struct reserve *reserve);
