#include "exec/reset_time.h"

#include "base/decimal.h"
#include "base/duration.h"

#include <curl/curl.h>
#include <string.h>

/* A header's name does not give its unit, but size does: both of these fell in September 2001. */
#define FIRST_UNIX_SECONDS (1000000000 * USEC_SECOND)
#define FIRST_UNIX_MILLISECONDS (1000 * FIRST_UNIX_SECONDS)

static bool parse_unix_time(usec *out, const char *text) {
    usec value = 0;
    if (!decimal_scan(&value, &text, USEC_SECOND, INT64_MAX) || *text ||
        value < FIRST_UNIX_SECONDS) {
        return false;
    }
    *out = value < FIRST_UNIX_MILLISECONDS ? value : value / 1000;
    return true;
}

static bool parse_http_date(usec *out, const char *text) {
    /* All three shapes open with a weekday; libcurl would also take a bare number for a date. */
    const time_t seconds = g_ascii_isalpha(*text) ? curl_getdate(text, NULL) : -1;
    if (seconds < 0 || seconds > USEC_NEVER / USEC_SECOND) {
        return false;
    }
    *out = seconds * USEC_SECOND;
    return true;
}

static bool parse_iso_time(usec *out, const char *text) {
    const size_t minutes_end = strlen("2027-01-04T12:00");
    if (strlen(text) < minutes_end) {
        return false;
    }
    /* GLib insists on the seconds, which Jira leaves out. */
    g_autoptr(GString) full = g_string_new(text);
    if (text[minutes_end - 3] == ':' && text[minutes_end] != ':') {
        g_string_insert(full, (gssize)minutes_end, ":00");
    }
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full->str, utc);
    if (!time) {
        return false;
    }
    *out = g_date_time_to_unix(time) * USEC_SECOND + g_date_time_get_microsecond(time);
    return true;
}

usec reset_time_clock(const char *date, usec ours) {
    usec theirs = 0;
    return date && parse_http_date(&theirs, date) ? theirs : ours;
}

bool reset_time_parse(struct reset_time *out, const char *text, usec now) {
    usec value = 0;
    if (parse_unix_time(&value, text) || parse_http_date(&value, text) ||
        parse_iso_time(&value, text)) {
        if (value - now > DURATION_MAX) {
            return false;
        }
        /* Date drops the fraction of its second, so the difference errs late by up to that. */
        *out = (struct reset_time){MAX(value - now, 0), USEC_SECOND, .absolute = true};
        return true;
    }
    if (!duration_parse(&value, text, NULL)) {
        return false;
    }
    *out = (struct reset_time){value, value % USEC_SECOND ? USEC_MS : USEC_SECOND, false};
    return true;
}
