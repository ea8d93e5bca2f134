/** The report: one HTML page that has no script and loads nothing. */
#pragma once

#include "output/report/digest.h"

/** `digest` has at least one event. `name` may be any bytes. */
void page_write(GString *out, const struct digest *digest, const char *name);
