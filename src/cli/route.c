#include "cli/route.h"

#include <string.h>

bool route_rank_settings(GArray *settings) {
    for (guint i = settings->len; i-- > 0;) {
        struct setting *setting = &g_array_index(settings, struct setting, i);
        const struct option_spec *option = setting->option;
        const bool is_key = strcmp(option->name, "key") == 0;
        if (setting->source == SOURCE_PROFILE) {
            if (option->is_template && strchr(setting->text, '{')) {
                return false;
            }
            if (is_key || (option->purposes & FOR_SERVE)) {
                setting->source = SOURCE_ROUTE;
            }
        } else if (setting->source == SOURCE_ARGUMENTS &&
                   (is_key || (option->purposes & (FOR_RATES | FOR_SPENDING)))) {
            g_array_remove_index(settings, i);
        }
    }
    return true;
}
