#include "cli/options.h"

#include "base/redact.h"
#include "cli/arguments.h"
#include "cli/check.h"
#include "cli/config.h"
#include "cli/route.h"

#include <pwd.h>
#include <unistd.h>

/* An empty variable counts as unset. */
static const char *variable(char **environment, const char *name) {
    const char *value = g_environ_getenv(environment, name);
    return value && *value ? value : NULL;
}

/* A service may have no HOME, yet must find the state that the same user's shell does. */
static const char *find_home(char **environment, GPtrArray *memory) {
    const char *home = variable(environment, "HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    return user ? value_keep(memory, g_strdup(user->pw_dir)) : home;
}

/* `tail` under the XDG folder `name`, which defaults to `fallback` under `home`; or NULL. */
static const char *xdg_path(char **environment, const char *name, const char *fallback,
                            const char *tail, GPtrArray *memory) {
    const char *folder = variable(environment, name);
    if (folder && g_path_is_absolute(folder)) {
        return value_keep(memory, g_build_filename(folder, tail, NULL));
    }
    const char *home = find_home(environment, memory);
    return home ? value_keep(memory, g_build_filename(home, fallback, tail, NULL)) : NULL;
}

static void read_environment(char **environment, struct options *options, GArray *settings) {
    for (const struct option_spec *option = table; option->name; option++) {
        const char *text = option->variable ? variable(environment, option->variable) : NULL;
        if (text && table_applies(option, options->command)) {
            const struct setting setting = {.option = option,
                                            .text = value_keep(options->memory, g_strdup(text)),
                                            .source = SOURCE_ENVIRONMENT};
            g_array_append_val(settings, setting);
        }
    }
}

static const char *find_id(const GArray *settings) {
    const struct setting *id = settings_find(settings, "id");
    if (id) {
        return id->text;
    }
    return settings_find(settings, "redis") ? "default" : NULL;
}

static const char *find_config(char **environment, const GArray *settings, GPtrArray *memory) {
    const struct setting *given = settings_find(settings, "config");
    if (given) {
        return *given->text ? given->text : NULL; /* An empty value is refused later. */
    }
    const char *path =
        xdg_path(environment, "XDG_CONFIG_HOME", ".config", "ratelim/config", memory);
    return path && access(path, F_OK) == 0 ? path : NULL;
}

static struct options *new_options(void) {
    struct options *options = g_new(struct options, 1);
    *options = (struct options){
        .limits = {.rates = g_array_new(FALSE, FALSE, sizeof(struct rule)),
                   .total_rates = g_array_new(FALSE, FALSE, sizeof(struct rule)),
                   .rates_for = g_array_new(FALSE, FALSE, sizeof(struct options_key_rule)),
                   .settlements = g_array_new(FALSE, FALSE, sizeof(struct settlement)),
                   .margin = RULE_MARGIN_AUTO,
                   .cost = COST_DEFAULT},
        .input.first_row = OPTIONS_FIRST_ROW_UNSAID,
        .memory = g_ptr_array_new_with_free_func(g_free),
    };
    return options;
}

static bool finish(struct options *options, GArray *settings, const char *id, char **environment,
                   GError **error) {
    if (!settings_apply(settings, options, error)) {
        return false;
    }
    struct options_sharing *sharing = &options->sharing;
    sharing->id = id;
    if (!sharing->state_dir) {
        sharing->state_dir =
            xdg_path(environment, "XDG_STATE_HOME", ".local/state", "ratelim", options->memory);
    }
    return check_options(options, settings, error);
}

static void free_profile(void *profile) {
    options_free(profile);
}

/* `common` is all that is set outside the profiles. */
static bool read_profiles(const struct config *config, GArray *common, char **environment,
                          struct options *options, GError **error) {
    g_autoptr(GPtrArray) names = config_profiles(config);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autoptr(GArray) settings = g_array_copy(common);
        if (!config_select(config, name, COMMAND_SERVE, settings, error)) {
            return false;
        }
        /* The server's own profile is already in `options`. */
        if (g_strcmp0(name, find_id(common)) == 0 || !route_rank_settings(settings)) {
            continue;
        }
        struct options *profile = new_options();
        profile->command = COMMAND_SERVE;
        g_ptr_array_add(options->serve.profiles, profile);
        if (!finish(profile, settings, name, environment, error)) {
            return false;
        }
    }
    return true;
}

static bool read_config(char **environment, struct options *options, GArray *settings,
                        GError **error) {
    const char *path = find_config(environment, settings, options->memory);
    if (!path) {
        return true;
    }
    struct config *config =
        config_read(path, find_home(environment, options->memory), options->memory, error);
    if (!config) {
        return false;
    }
    /* The common lines come first, since they may give the id. */
    bool ok =
        config_select(config, NULL, options->command, settings, error) &&
        (!options->serve.profiles || read_profiles(config, settings, environment, options, error));
    const char *id = find_id(settings);
    ok = ok && (!id || config_select(config, id, options->command, settings, error));
    config_free(config);
    return ok && settings_spare(settings, path, error);
}

static bool fill(struct options *options, char *const *arguments, char **environment,
                 GError **error) {
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(struct setting));
    if (!arguments_read(arguments, options, settings, error)) {
        return false;
    }
    if (options->answer) {
        return true;
    }
    if (options->command == COMMAND_SERVE) {
        options->serve.profiles = g_ptr_array_new_with_free_func(free_profile);
    }
    read_environment(environment, options, settings);
    return read_config(environment, options, settings, error) &&
           finish(options, settings, find_id(settings), environment, error);
}

struct options *options_parse(char *const *arguments, char **environment, GError **error) {
    struct options *options = new_options();
    g_autoptr(GError) cause = NULL;
    if (!fill(options, arguments, environment, &cause)) {
        g_autofree char *message = redact_text(cause->message);
        error_set(error, ERROR_USAGE, "%s", message);
        options_free(options);
        return NULL;
    }
    return options;
}

void options_free(struct options *options) {
    if (!options) {
        return;
    }
    g_clear_pointer(&options->serve.profiles, g_ptr_array_unref);
    g_array_unref(options->limits.rates);
    g_array_unref(options->limits.total_rates);
    g_array_unref(options->limits.rates_for);
    g_array_unref(options->limits.settlements);
    g_ptr_array_unref(options->memory);
    g_free(options);
}

bool options_are_keyed(const struct options *options) {
    return options->limits.key || options->limits.per_host;
}
