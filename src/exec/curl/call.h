/**
 * The arguments of one call of curl, read as curl reads them. This folder has:
 *
 *   call, option, config, glob   what a call asks for
 *   shim/                        the program that stands in for curl, and runs the real one
 *   protocol, switchboard, den   how a shim reaches the process that holds the gate
 *   witness                      what the replies to a call amount to
 *   line, lines                  curl lines in a list
 *   builtin, recipe, write_out   those that are made in this process
 *   watcher                      those that go through a shim
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/** curl's exit status for a mistake in its options. */
#define CURL_USAGE_ERROR 2

struct curl_setting {
    const char *name;  /**< As in struct curl_option. */
    const char *value; /**< NULL for a switch. */
    bool negated;
    bool from_file; /**< It may be a secret that was kept off the command line. */
};

/** curl pairs the nth URL with the nth -o or -O and the nth -T. */
struct curl_target {
    const char *url;
    const char *output;
    const char *upload;
    bool remote_name;
};

/** What lies between two --next. */
struct curl_group {
    GArray *settings; /**< Of struct curl_setting: all but those that make up the targets. */
    GArray *targets;  /**< Of struct curl_target. Those without a URL come last. */
    guint urls, outputs, uploads;
    bool remote_name_all;
};

struct curl_call {
    GPtrArray *groups;  /**< At least one. */
    guint options_end;  /**< The index of a "--", or else the number of arguments. */
    bool has_unknown;   /**< An option or a file could not be read, so the rest is a guess. */
    bool makes_nothing; /**< curl will print help or a usage error, and make no request. */
    bool is_altered;    /**< Its settings no longer say what its arguments do. */
    GStringChunk *strings;
};

/** The text of a config file, to be freed with g_free; NULL if it cannot be read. */
typedef char *curl_file_reader(const char *path);

/**
 * `arguments` is argv without the program's name, and must outlive the result. With a `reader`,
 * .curlrc and each -K are read in place; without, a -K counts as unknown.
 */
struct curl_call *curl_call_parse(const char *const *arguments, curl_file_reader *reader);
void curl_call_free(struct curl_call *call);

/** Whether the first argument tells curl to leave .curlrc unread. */
bool curl_call_skips_curlrc(const char *const *arguments);

/** The last value given to an option, or NULL. */
const char *curl_group_value(const struct curl_group *group, const char *name);

/** Whether an option was given and, if it is a switch, left on. */
bool curl_group_has(const struct curl_group *group, const char *name);

/** The same for any of several, which end in NULL. */
bool curl_group_has_any(const struct curl_group *group, ...) G_GNUC_NULL_TERMINATED;

/** Whether -d, -F or the like gives its requests a body. */
bool curl_group_posts(const struct curl_group *group);

/** Whether it may answer a server's challenge with a further request. */
bool curl_group_logs_in(const struct curl_group *group);

/** Whether the option adds to a request's body, as -d does. */
bool curl_setting_is_data(const struct curl_setting *setting);

/** The method of a target's request. */
const char *curl_group_method(const struct curl_group *group, const struct curl_target *target);

/** Whether it asks for both HEAD and POST, which curl refuses as it comes to the group. */
bool curl_group_is_contradictory(const struct curl_group *group);

/** `url` with the scheme that curl would give it if it has none. Free it with g_free. */
char *curl_group_full_url(const struct curl_group *group, const char *url);
