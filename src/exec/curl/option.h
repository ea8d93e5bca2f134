/** The options of the curl tool: their names, and which of them take a value. */
#pragma once

#include <stdbool.h>

struct curl_option {
    const char *name; /**< In full, without dashes or "no-"; NULL for an unknown option. */
    bool takes_value;
    bool negated;
};

/** `text` is what follows the two dashes. It may be cut short, as long as it is unambiguous. */
struct curl_option curl_option_named(const char *text);
struct curl_option curl_option_lettered(char letter);
