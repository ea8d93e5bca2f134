#include "cli/settings.h"

#include "base/file.h"
#include "cli/text_file.h"

#include <string.h>

static struct setting *nth(const GArray *settings, guint index) {
    return &g_array_index(settings, struct setting, index);
}

const struct setting *settings_find(const GArray *settings, const char *name) {
    const struct option_spec *option = table_find(name);
    const struct setting *best = NULL;
    for (guint i = 0; i < settings->len; i++) {
        const struct setting *setting = nth(settings, i);
        if (setting->option == option && (!best || setting->source >= best->source)) {
            best = setting;
        }
    }
    return best;
}

bool settings_fail(const struct setting *setting, const char *message, GError **error) {
    const struct option_spec *option = setting->option;
    const char *text = option->kind->shown ? setting->text : "";
    const char *gap = *text ? " " : "";
    if (setting->place) {
        return error_set(error, ERROR_USAGE, "%s: %s%s%.60s: %s", setting->place, option->name, gap,
                         text, message);
    }
    return error_set(error, ERROR_USAGE, "--%s%s%.60s: %s", option->name, gap, text, message);
}

bool settings_spare(const GArray *settings, const char *path, GError **error) {
    for (guint i = 0; i < settings->len; i++) {
        const struct setting *setting = nth(settings, i);
        if (setting->option->is_written && file_is_named_twice(path, setting->text)) {
            return settings_fail(setting, "would overwrite a file that is also read", error);
        }
    }
    return true;
}

/* A setting whose source is SOURCE_NONE has lost. */
static void sweep(GArray *settings) {
    guint kept = 0;
    for (guint i = 0; i < settings->len; i++) {
        if (nth(settings, i)->source != SOURCE_NONE) {
            *nth(settings, kept++) = *nth(settings, i);
        }
    }
    g_array_set_size(settings, kept);
}

/* Replace each -H @FILE by a setting for each of its lines. */
static bool read_header_files(GArray *settings, GPtrArray *memory, GError **error) {
    const guint given = settings->len;
    for (guint i = 0; i < given; i++) {
        struct setting setting = *nth(settings, i);
        nth(settings, i)->source = SOURCE_NONE;
        if (setting.option->kind != &value_headers || *setting.text != '@') {
            g_array_append_val(settings, setting);
            continue;
        }
        const char *path = setting.text + 1;
        g_autoptr(GError) cause = NULL;
        g_auto(GStrv) lines = text_file_lines(path, &cause);
        if (!lines) {
            return settings_fail(&setting, cause->message, error);
        }
        if (!settings_spare(settings, path, error)) {
            return false;
        }
        const guint before = settings->len;
        for (guint n = 0; lines[n]; n++) {
            if (*lines[n]) {
                setting.text = value_keep(memory, g_strdup(lines[n]));
                setting.place = value_keep(memory, g_strdup_printf("%s:%u", path, n + 1));
                g_array_append_val(settings, setting);
            }
        }
        /* As when the command that was to write a token there has failed. */
        if (settings->len == before) {
            g_autofree char *message = g_strdup_printf("%s holds no header", path);
            return settings_fail(&setting, message, error);
        }
    }
    sweep(settings);
    return true;
}

/* What a setting competes for. Headers go by name, so one -H does not drop a profile's token. */
static char *contest(const struct setting *setting) {
    if (setting->option->kind == &value_headers) {
        return g_ascii_strdown(setting->text, (gssize)strcspn(setting->text, ":") + 1);
    }
    return g_strconcat(" ", setting->option->name, NULL);
}

static bool drop_overridden(GArray *settings, GError **error) {
    g_autoptr(GHashTable) winners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < settings->len; i++) {
        g_autofree char *name = contest(nth(settings, i));
        const struct setting *winner = g_hash_table_lookup(winners, name);
        if (!winner || nth(settings, i)->source >= winner->source) {
            g_hash_table_replace(winners, g_steal_pointer(&name), nth(settings, i));
        }
    }
    for (guint i = 0; i < settings->len; i++) {
        struct setting *setting = nth(settings, i);
        const struct option_spec *option = setting->option;
        g_autofree char *name = contest(setting);
        const struct setting *winner = g_hash_table_lookup(winners, name);
        const bool repeated = winner != setting && winner->source == setting->source;
        if (repeated && option->once) {
            return settings_fail(winner, "may be given only once", error);
        }
        if (winner != setting && !(repeated && option->kind->repeats)) {
            setting->source = SOURCE_NONE;
        }
    }
    /* Having beaten the rest, a flag that is off is as good as not given. */
    for (guint i = 0; i < settings->len; i++) {
        struct setting *setting = nth(settings, i);
        if (setting->option->kind == &value_flag && value_is_off(setting->text)) {
            setting->source = SOURCE_NONE;
        }
    }
    sweep(settings);
    return true;
}

static bool drop_rivals(GArray *settings, GError **error) {
    for (guint i = 0; i < settings->len; i++) {
        struct setting *setting = nth(settings, i);
        const char *name = setting->option->rival;
        struct setting *rival = name ? (struct setting *)settings_find(settings, name) : NULL;
        if (rival && rival->source == setting->source) {
            g_autofree char *message = g_strdup_printf("cannot be used with --%s", name);
            return settings_fail(setting, message, error);
        }
        if (rival) {
            (rival->source < setting->source ? rival : setting)->source = SOURCE_NONE;
        }
    }
    sweep(settings);
    return true;
}

static bool store(struct options *options, const struct setting *setting, GError **error) {
    const struct option_spec *option = setting->option;
    if (!*setting->text && !option->may_be_empty) {
        return settings_fail(setting, "the value is empty", error);
    }
    const struct value_target target = {option, (char *)options + option->offset, options->memory};
    g_autoptr(GError) cause = NULL;
    return option->kind->parse(&target, setting->text, &cause) ||
           settings_fail(setting, cause->message, error);
}

bool settings_apply(GArray *settings, struct options *options, GError **error) {
    if (!read_header_files(settings, options->memory, error) || !drop_overridden(settings, error) ||
        !drop_rivals(settings, error)) {
        return false;
    }
    for (const struct option_spec *option = table; option->name; option++) {
        const struct setting fallback = {.option = option, .text = option->fallback};
        if (fallback.text && !store(options, &fallback, error)) {
            return false;
        }
    }
    for (guint i = 0; i < settings->len; i++) {
        if (!store(options, nth(settings, i), error)) {
            return false;
        }
    }
    return true;
}
