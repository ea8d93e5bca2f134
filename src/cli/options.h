/**
 * What the user asked for: the command line, the environment and the config file, as plain values.
 *
 *   commands   every command                    table     every option
 *   arguments  the command line to settings     config    the INI file to settings
 *   settings   which setting wins               value     the text of a setting to its field
 *   check      what must hold between options   help      --help and --version
 *   route      a profile as a route of serve
 *   generate/  the manual's lists and the completions, at build time
 *
 * A new option is a field here and a row in table.c; a new command, a constant here and a row in
 * commands.c.
 */
#pragma once

#include "limit/announcement.h"
#include "limit/rule.h"

enum command {
    COMMAND_RUN,
    COMMAND_WRAP,
    COMMAND_WAIT,
    COMMAND_TRY,
    COMMAND_EXEC,
    COMMAND_STATUS,
    COMMAND_RESET,
    COMMAND_SERVE,
    COMMAND_REPORT,
    COMMAND_COUNT,
};

/*
 * Throughout: defaults are filled in. Otherwise zero or NULL means not given, unless marked.
 * A list of strings ends in NULL and a list of codes in 0; either is NULL when empty.
 */

struct options_key_rule {
    const char *key;
    struct rule rule;
};

/** Every rule has `algorithm`, `burst` and `margin` applied. No array is NULL. */
struct options_limits {
    GArray *rates;       /**< Of struct rule. */
    GArray *total_rates; /**< Of struct rule. */
    GArray *rates_for;   /**< Of struct options_key_rule; a key may have several. */
    enum algorithm algorithm;
    amount burst;
    usec margin; /**< RULE_MARGIN_AUTO if not given. */
    int64_t jobs;
    int64_t slots;
    const char *key; /**< A template for a list; otherwise literal. */
    bool per_host;
    const char **costs;  /**< Each "[UNIT=]TEMPLATE". */
    struct cost cost;    /**< What `costs` comes to outside a list run. */
    GArray *settlements; /**< Of struct settlement. */
};

struct options_dynamic {
    const char *quota_url;
    const char *quota_cmd;
    const char *quota_resource;
    const char *quota_path;
    const char **quota_fields; /**< Each "NAME=PATH". Unchecked: see exec/quota_json.h. */
    usec quota_interval;
    struct reserve reserve;
    const int *throttle_statuses;
    const int *throttle_exits;
    const char *throttle_match; /**< It compiles under G_REGEX_RAW. */
};

enum options_store_error {
    OPTIONS_STORE_ERROR_WAIT,
    OPTIONS_STORE_ERROR_ALLOW,
    OPTIONS_STORE_ERROR_FAIL,
};

struct options_sharing {
    const char *id;        /**< "default" under --redis alone. NULL keeps the state in memory. */
    const char *state_dir; /**< Always set when there is an `id` and no `redis`. */
    const char *redis;     /**< Unchecked: the backend parses it. */
    const char *redis_prefix;
    enum options_store_error on_store_error;
    usec store_timeout;
};

enum options_format {
    OPTIONS_FORMAT_AUTO,
    OPTIONS_FORMAT_URLS,
    OPTIONS_FORMAT_COMMANDS,
    OPTIONS_FORMAT_LINES,
    OPTIONS_FORMAT_JSONL,
    OPTIONS_FORMAT_CSV,
    OPTIONS_FORMAT_TSV,
};

enum options_first_row {
    OPTIONS_FIRST_ROW_UNSAID = -1,
    OPTIONS_FIRST_ROW_HEADER,
    OPTIONS_FIRST_ROW_DATA,
};

struct options_shard {
    int64_t index; /**< From 1 to `count`. */
    int64_t count;
};

struct options_input {
    const char **files;
    const char **command; /**< What follows `--`, for exec too. */
    enum options_format format;
    bool nul_separated;
    const char *encoding;
    enum options_first_row first_row;
    const char *url;
    const char *shell;
    bool no_builtin_curl;
    struct options_shard shard;
};

struct options_http {
    const char *method;
    const char **headers;  /**< Valid lines, which are templates; each @FILE is already read. */
    const char *data;      /**< A template, or @FILE. */
    const char *data_json; /**< Likewise. */
    const char *user;      /**< "USER:PASSWORD" */
    const char **auth_hosts;
    bool netrc;
    const char *proxy; /**< Empty turns proxies off. */
    const char *cacert;
    const char *cert;
    const char *cert_key;
    bool insecure;
    int64_t max_size; /**< In bytes. */
};

struct options_halt {
    bool now;         /**< Also end the jobs that are running. */
    int64_t failures; /**< At most one of these two is set. */
    double share;     /**< From 0 to 1. */
};

struct options_breaker {
    int64_t failures;
    usec cooldown;
};

struct options_control {
    const char *priority;  /**< A template. */
    double priority_value; /**< What `priority` comes to in wait and exec. */
    usec deadline;
    int64_t max_queue;
    usec timeout;
    int64_t retries;
    usec retry_delay;
    bool idempotent;
    const int *retry_exits;
    usec max_wait;       /**< May be 0. */
    bool max_wait_given; /**< If not, `max_wait` is only for waits that others impose. */
    usec run_for;
    struct options_halt halt;
    struct options_breaker breaker;
    bool dry_run;
};

struct options_pages {
    bool follow_links; /**< --paginate */
    const char *next_url;
    const char *next_cursor; /**< Unchecked: "PARAM=PATH". */
    int64_t max_pages;
};

struct options_resume {
    const char *journal;
    bool retry_failed;
    usec refresh;
};

enum options_progress {
    OPTIONS_PROGRESS_AUTO,
    OPTIONS_PROGRESS_ALWAYS,
    OPTIONS_PROGRESS_NEVER,
};

struct options_watch {
    const char *events_file;
    const char *on_limit;
    const char *metrics; /**< Unchecked: a file, or HOST:PORT. */
    enum options_progress progress;
};

struct options_serve {
    const char *listen; /**< Unchecked: [HOST:]PORT. */
    const char *key_header;
    int64_t deny_status;
    bool no_limit_headers;
    int64_t max_keys;
    /** Of struct options: what applies to each profile, whose name is its id. NULL in those. */
    GPtrArray *profiles;
};

struct options_output {
    bool keep_order;
    bool json;
    const char *file; /**< "-" is stdout, here and in `stats_file`. */
    const char *save; /**< A template. */
    const char *failed_file;
    const char *stats_file;
    usec stats_interval;
    bool quiet; /**< Never together with `verbose`. */
    bool verbose;
};

struct options {
    /** The text of --help or --version. If set, print it and exit 0: the rest is not filled in. */
    const char *answer;

    enum command command;
    struct options_limits limits;
    struct options_dynamic dynamic;
    struct options_sharing sharing;
    struct options_input input;
    struct options_http http;
    struct options_control control;
    struct options_pages pages;
    struct options_resume resume;
    struct options_output output;
    struct options_watch watch;
    struct options_serve serve;
    const char **shims;
    const char *config_file; /**< As given with --config. */

    GPtrArray *memory; /**< Owns every string and list above. */
};

/**
 * `arguments` is argv without the program's name; both lists end in NULL and are only read.
 * Fails with ERROR_USAGE, in a message that holds no credential.
 */
struct options *options_parse(char *const *arguments, char **environment, GError **error);
void options_free(struct options *options);

/** Whether each key has limits of its own. */
bool options_are_keyed(const struct options *options);
