#include "exec/curl/recipe.h"

#include "exec/curl/glob.h"
#include "exec/curl/write_out.h"
#include "exec/request.h"
#include "job/url.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The tool's default. */
#define REDIRECTS_MAX 50L

struct cook {
    struct recipe *recipe;
    CURL *easy;
    GString *body; /* NULL without one. */
    bool is_json;
    bool has_cookie;
};

/* Options that go to libcurl as they are: a switch as `number`, and anything else as its value. */
static const struct direct {
    const char *name;
    CURLoption option;
    long number;
} directs[] = {
    {"cacert", CURLOPT_CAINFO, 0},
    {"fail", CURLOPT_FAILONERROR, 1},
    {"head", CURLOPT_NOBODY, 1},
    {"http1.1", CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1},
    {"insecure", CURLOPT_SSL_VERIFYHOST, 0},
    {"insecure", CURLOPT_SSL_VERIFYPEER, 0},
    {"location", CURLOPT_FOLLOWLOCATION, 1},
    {"path-as-is", CURLOPT_PATH_AS_IS, 1},
    {"referer", CURLOPT_REFERER, 0},
    {"request", CURLOPT_CUSTOMREQUEST, 0},
    {"user", CURLOPT_USERPWD, 0},
    {"user-agent", CURLOPT_USERAGENT, 0},
};

static bool set_directly(CURL *easy, const struct curl_setting *setting) {
    bool is_known = false;
    for (const struct direct *direct = directs; direct < directs + G_N_ELEMENTS(directs);
         direct++) {
        if (g_str_equal(direct->name, setting->name)) {
            is_known = (setting->value
                            ? curl_easy_setopt(easy, direct->option, setting->value)
                            : curl_easy_setopt(easy, direct->option, direct->number)) == CURLE_OK;
        }
    }
    return is_known;
}

static bool add_data(struct cook *cook, const struct curl_setting *setting) {
    const bool is_json = g_str_equal(setting->name, "json");
    if (g_str_equal(setting->name, "data-urlencode") ||
        (*setting->value == '@' && !g_str_equal(setting->name, "data-raw"))) {
        return false;
    }
    if (!cook->body) {
        cook->body = g_string_new(NULL);
    } else if (cook->body->len == 0) {
        return false; /* Versions differ on whether a & follows nothing. */
    } else if (!is_json) {
        g_string_append_c(cook->body, '&');
    }
    g_string_append(cook->body, setting->value);
    cook->is_json |= is_json;
    return true;
}

static bool set_seconds(CURL *easy, CURLoption option, const char *text) {
    char *end = NULL;
    const double seconds = g_ascii_strtod(text, &end);
    return g_ascii_isdigit(*text) && !text[strspn(text, "0123456789.")] && !*end && seconds < 1e6 &&
           curl_easy_setopt(easy, option, (long)(seconds * 1000)) == CURLE_OK;
}

static bool apply(struct cook *cook, const struct curl_setting *setting) {
    static const char *const elsewhere[] = {"disable", "globoff",   "include", "show-error",
                                            "silent",  "write-out", NULL};
    const char *name = setting->name;
    const char *value = setting->value;
    if (setting->negated) {
        return g_str_equal(name, "progress-meter") || g_str_equal(name, "buffer");
    }
    if (curl_setting_is_data(setting)) {
        return add_data(cook, setting);
    }
    if (g_str_equal(name, "header")) {
        cook->recipe->headers = curl_slist_append(cook->recipe->headers, value);
        return *value && *value != '@';
    }
    if (g_str_equal(name, "cookie")) {
        const bool is_only = !cook->has_cookie;
        cook->has_cookie = true;
        curl_easy_setopt(cook->easy, CURLOPT_COOKIE, value);
        return is_only && *value != '@' && strchr(value, '=');
    }
    if (g_str_equal(name, "compressed")) {
        return curl_easy_setopt(cook->easy, CURLOPT_ACCEPT_ENCODING, "") == CURLE_OK;
    }
    if (g_str_equal(name, "max-time") || g_str_equal(name, "connect-timeout")) {
        return set_seconds(cook->easy,
                           *name == 'm' ? CURLOPT_TIMEOUT_MS : CURLOPT_CONNECTTIMEOUT_MS, value);
    }
    return g_strv_contains(elsewhere, name) ||
           (set_directly(cook->easy, setting) && (!value || *value));
}

static void add_unless_given(struct recipe *recipe, const char *line) {
    for (const struct curl_slist *header = recipe->headers; header; header = header->next) {
        if (request_is_same_header(line, header->data)) {
            return;
        }
    }
    recipe->headers = curl_slist_append(recipe->headers, line);
}

static void set_defaults(CURL *easy, const struct curl_group *group) {
    g_autofree char *agent =
        g_strconcat("curl/", curl_version_info(CURLVERSION_NOW)->version, NULL);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, agent);
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, REDIRECTS_MAX);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    if (curl_group_has(group, "cacert")) {
        return;
    }
    const char *bundle = g_getenv("CURL_CA_BUNDLE");
    if (!bundle && g_getenv("SSL_CERT_DIR")) {
        curl_easy_setopt(easy, CURLOPT_CAPATH, g_getenv("SSL_CERT_DIR"));
    }
    bundle = bundle ? bundle : g_getenv("SSL_CERT_FILE");
    if (bundle) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    }
}

static bool set_url(CURL *easy, const struct curl_group *group, const char *pattern) {
    struct curl_glob *glob = curl_glob_new(pattern, curl_group_has(group, "globoff"));
    g_autofree char *url = glob && curl_glob_count(glob) == 1 ? curl_glob_expand(glob, 0) : NULL;
    g_autofree char *origin = url ? url_origin(url, NULL) : NULL;
    curl_glob_free(glob);
    return origin && curl_easy_setopt(easy, CURLOPT_URL, url) == CURLE_OK;
}

/* Anything that may block or fail is left to the tool, which has its own words for that. */
static bool is_plain_output(const char *path) {
    struct stat file;
    if (strchr(path, '#') || !*path || *path == '-' || g_str_has_prefix(path, "/dev/") ||
        g_str_has_prefix(path, "/proc/")) {
        return g_str_equal(path, "/dev/null");
    }
    g_autofree char *folder = g_path_get_dirname(path);
    return stat(path, &file) == 0 ? S_ISREG(file.st_mode) && access(path, W_OK) == 0
                                  : access(folder, W_OK | X_OK) == 0;
}

/* The combinations that make the tool prompt, warn or act for itself, or that spoil a connection.
 */
static bool needs_tool(const struct cook *cook, const struct curl_group *group) {
    const char *user = curl_group_value(group, "user");
    const char *referer = curl_group_value(group, "referer");
    const char *method = curl_group_value(group, "request");
    return (user && !strchr(user, ':')) || (referer && strstr(referer, ";auto")) ||
           (method && g_ascii_strcasecmp(method, "HEAD") == 0) ||
           ((cook->body || method) && curl_group_has(group, "head"));
}

static bool set_options(struct cook *cook, const struct curl_group *group) {
    set_defaults(cook->easy, group);
    for (guint i = 0; i < group->settings->len; i++) {
        if (!apply(cook, &g_array_index(group->settings, struct curl_setting, i))) {
            return false;
        }
    }
    if (cook->is_json) {
        add_unless_given(cook->recipe, "Content-Type: application/json");
        add_unless_given(cook->recipe, "Accept: application/json");
    }
    if (cook->body) {
        curl_easy_setopt(cook->easy, CURLOPT_COPYPOSTFIELDS, cook->body->str);
    }
    curl_easy_setopt(cook->easy, CURLOPT_HTTPHEADER, cook->recipe->headers);
    return !needs_tool(cook, group);
}

bool recipe_prepare(struct recipe *recipe, const struct curl_call *call, CURL *easy) {
    const struct curl_group *group = call->groups->pdata[0];
    *recipe = (struct recipe){0};
    if (call->has_unknown || call->makes_nothing || call->groups->len > 1 ||
        group->targets->len != 1) {
        return false;
    }
    const struct curl_target *target = &g_array_index(group->targets, struct curl_target, 0);
    *recipe = (struct recipe){
        .method = curl_group_method(group, target),
        .output = g_strcmp0(target->output, "-") == 0 ? NULL : target->output,
        .write_out = curl_group_value(group, "write-out"),
        .shows_headers = curl_group_has(group, "include") || curl_group_has(group, "head"),
        .shows_errors = !curl_group_has(group, "silent") || curl_group_has(group, "show-error"),
    };
    g_autoptr(GString) trial = g_string_new(NULL);
    struct cook cook = {.recipe = recipe, .easy = easy};
    const bool is_plain =
        !target->upload && !target->remote_name &&
        (!recipe->output || is_plain_output(recipe->output)) &&
        (!recipe->write_out || write_out_append(trial, recipe->write_out, easy, CURLE_OK)) &&
        set_url(easy, group, target->url) && set_options(&cook, group);
    if (cook.body) {
        g_string_free(cook.body, true);
    }
    return is_plain;
}

void recipe_clear(struct recipe *recipe) {
    g_clear_pointer(&recipe->headers, curl_slist_free_all);
}
