/* The functions of table.h, apart from its rows. */
#include "cli/table.h"

#include "cli/suggest.h"

#include <string.h>

bool table_applies(const struct option_spec *option, enum command command) {
    return (option->purposes & (commands[command].purposes | FOR_ANY)) != 0;
}

const struct option_spec *table_find(const char *name) {
    for (const struct option_spec *option = table; option->name; option++) {
        if (strcmp(option->name, name) == 0) {
            return option;
        }
    }
    return NULL;
}

const struct option_spec *table_find_letter(char letter) {
    for (const struct option_spec *option = table; option->name; option++) {
        if (option->letter == letter) {
            return option;
        }
    }
    return NULL;
}

const char *table_suggest(const char *typed) {
    struct suggestion best = {0};
    for (const struct option_spec *option = table; option->name; option++) {
        suggest_consider(&best, typed, option->name);
    }
    return best.name;
}
