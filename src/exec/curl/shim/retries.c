#include "exec/curl/shim/retries.h"

#include <stdio.h>
#include <sys/wait.h>

/* As in curl. */
#define LONGEST_DELAY (10 * USEC_MINUTE)
enum {
    CURL_UNKNOWN_PROXY = 5,
    CURL_UNKNOWN_HOST = 6,
    CURL_NO_CONNECTION = 7,
    CURL_HTTP_ERROR = 22,
    CURL_TIMEOUT = 28
};

static bool read_number(const struct curl_group *group, const char *name, gint64 *number) {
    const char *text = curl_group_value(group, name);
    return !text || g_ascii_string_to_signed(text, 10, 0, INT_MAX, number, NULL);
}

struct retries retries_of(const struct curl_group *group) {
    gint64 count = 0;
    gint64 delay = 0;
    gint64 span = 0;
    if (!read_number(group, "retry", &count) || !read_number(group, "retry-delay", &delay) ||
        !read_number(group, "retry-max-time", &span)) {
        return (struct retries){0};
    }
    return (struct retries){
        .left = count,
        .delay = MAX(delay, 1) * USEC_SECOND,
        .doubles = delay == 0,
        .until = span ? usec_now() + span * USEC_SECOND : USEC_NEVER,
        .after_any_error = curl_group_has(group, "retry-all-errors"),
        .after_refused_connection = curl_group_has(group, "retry-connrefused"),
        .is_silent = curl_group_has(group, "silent"),
    };
}

static bool is_transient(int status) {
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

bool retries_may_follow(const struct retries *retries, int http_status) {
    return retries->left > 0 && http_status / 100 != 2;
}

bool retries_follow(const struct retries *retries, int http_status, int wait_status) {
    if (retries->left == 0 || usec_now() >= retries->until || !WIFEXITED(wait_status)) {
        return false;
    }
    const int code = WEXITSTATUS(wait_status);
    return code == CURL_TIMEOUT || code == CURL_UNKNOWN_HOST || code == CURL_UNKNOWN_PROXY ||
           (code == CURL_NO_CONNECTION && retries->after_refused_connection) ||
           ((code == 0 || code == CURL_HTTP_ERROR) && is_transient(http_status)) ||
           (code != 0 && code != CURL_USAGE_ERROR && retries->after_any_error);
}

void retries_pause(struct retries *retries, usec asked_for) {
    const usec delay = asked_for ? asked_for : retries->delay;
    if (!retries->is_silent) {
        fprintf(stderr, "ratelim: curl will retry in %d s; retries left: %d\n",
                (int)(delay / USEC_SECOND), (int)retries->left);
    }
    g_usleep((gulong)delay);
    retries->left--;
    retries->delay = retries->doubles ? MIN(2 * retries->delay, LONGEST_DELAY) : retries->delay;
}
