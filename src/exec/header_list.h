/** Header values of the form `"hour";r=7;t=40, "day";r=90`: a tolerant take on RFC 8941 lists. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define HEADER_LIST_PARAMETERS_MAX 12

/** Its strings point into the text that was split, and have no quotes or outer spaces. */
struct header_item {
    const char *key; /**< Of a dictionary's member, as in `limit=20`; otherwise NULL. */
    const char *value;
    size_t count;
    struct {
        const char *key;
        const char *value;
    } parameters[HEADER_LIST_PARAMETERS_MAX]; /**< Any further ones are dropped. */
};

/** Cut the next item off `*text`, which is changed in place. False when none is left. */
bool header_list_next(struct header_item *out, char **text);

/** The value of a parameter, whatever the case of its key; NULL if the item has none such. */
const char *header_list_parameter(const struct header_item *item, const char *key);
