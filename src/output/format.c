#include "output/format.h"

#include "base/redact.h"
#include "output/escape.h"
#include "output/member.h"

#include <string.h>

/* How much of a reply shows whether it is text. */
#define SNIFF_SIZE 512
/* How much of a job names it in a message, in bytes. */
#define LABEL_MAX 300

/* Whether the media type, less its parameters, ends in `suffix`. */
static bool type_ends_in(const char *content_type, const char *suffix) {
    const size_t length = strcspn(content_type, "; \t");
    const size_t wanted = strlen(suffix);
    return length >= wanted &&
           g_ascii_strncasecmp(content_type + length - wanted, suffix, wanted) == 0;
}

static bool is_json_type(const char *type) {
    return type_ends_in(type, "/json") || type_ends_in(type, "+json") ||
           g_str_has_prefix(type, "application/x-amz-json");
}

static bool is_text_type(const char *type) {
    static const char *const endings[] = {"json", "jsonl",      "/xml",      "+xml",
                                          "yaml", "javascript", "urlencoded"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (type_ends_in(type, endings[i])) {
            return true;
        }
    }
    return g_ascii_strncasecmp(type, "text/", strlen("text/")) == 0 || is_json_type(type);
}

/* A byte added to anything but text would damage it, as it would UTF-16, which has NULs. */
bool format_lacks_newline(const struct outcome *reply) {
    const struct capture *body = &reply->out;
    if (body->size == 0 || capture_ends_line(body)) {
        return false;
    }
    char head[SNIFF_SIZE];
    const size_t size = (size_t)MIN(body->size, SNIFF_SIZE);
    if (!capture_read(body, 0, head, size, NULL) || memchr(head, '\0', size)) {
        return false;
    }
    if (reply->content_type) {
        return is_text_type(reply->content_type);
    }
    const char *end = NULL;
    return g_utf8_validate_len(head, size, &end) ||
           (size == SNIFF_SIZE &&
            g_utf8_get_char_validated(end, head + size - end) == (gunichar)-2);
}

/* The last attempt of a job that expired or was left over was to be retried: it does not count. */
static bool has_output(const struct result *result) {
    return result->status == STATUS_OK || result->status == STATUS_FAILED ||
           result->status == STATUS_UNKNOWN;
}

static bool is_saved(const struct result *result) {
    return result->job->save && result->status == STATUS_OK;
}

struct printout *format_plain(const struct result *result) {
    struct printout *printout = printout_new();
    const bool is_request = result->job->kind == JOB_URL;
    if (!is_saved(result) && (is_request ? result->status == STATUS_OK : has_output(result))) {
        const bool add_newline = is_request && format_lacks_newline(result->outcome);
        printout_add(printout, PART_RAW, &result->outcome->out);
        if (add_newline) {
            g_string_append_c(printout->text, '\n');
        }
    }
    return printout;
}

/* `status` is NULL in a preview. */
static struct printout *begin_json(const struct job *job, const char *status) {
    struct printout *printout = printout_new();
    GString *out = g_string_append_c(printout->text, '{');
    member_count(out, "seq", job->seq);
    member_verbatim(out, "id", job->id);
    if (status) {
        member_string(out, "status", status);
    }
    member_target(out, job);
    return printout;
}

static struct printout *end_json(struct printout *printout, const struct job *job) {
    member_verbatim(printout->text, "meta", job->meta);
    g_string_append(printout->text, "}\n");
    return printout;
}

static char *redacted_cause(const struct result *result) {
    const char *cause = result->outcome->message ? result->outcome->message : result->job->problem;
    return cause ? redact_text(cause) : g_strdup(outcome_status_name(result->status));
}

static void add_output(struct printout *printout, const struct result *result) {
    struct outcome *outcome = result->outcome;
    if (is_saved(result)) {
        member_string(printout->text, "file", result->job->save);
    }
    if (result->job->kind != JOB_URL) {
        if (!is_saved(result)) {
            printout_add(printout, PART_STDOUT, &outcome->out);
        }
        printout_add(printout, PART_STDERR, &outcome->err);
        return;
    }
    const bool cut_short = outcome->is_partial || outcome->failure == FAILURE_NETWORK ||
                           outcome->failure == FAILURE_TIMEOUT;
    if (outcome->http_status != 0 && !cut_short && !is_saved(result)) {
        const bool json = !outcome->content_type || is_json_type(outcome->content_type);
        printout_add(printout, json ? PART_JSON_BODY : PART_BODY, &outcome->out);
    }
}

struct printout *format_json(const struct result *result) {
    const struct outcome *outcome = result->outcome;
    struct printout *printout = begin_json(result->job, outcome_status_name(result->status));
    GString *out = printout->text;
    if (result->page > 0) {
        member_count(out, "page", result->page);
    }
    if (outcome->http_status != 0) {
        member_count(out, "http_status", outcome->http_status);
    }
    if (outcome->exited) {
        member_count(out, "exit_code", outcome->exit_code);
    }
    member_count(out, "attempts", result->attempts);
    if (result->attempts > 0) {
        member_count(out, "waited_ms", result->waited / USEC_MS);
        member_count(out, "duration_ms", usec_to_ms(outcome->duration));
    }
    if (has_output(result)) {
        add_output(printout, result);
    }
    if (result->status != STATUS_OK && outcome->failure != FAILURE_NONE) {
        g_autofree char *cause = redacted_cause(result);
        member_verbatim(out, "error", "{");
        member_string(out, "class", outcome_failure_name(outcome->failure));
        member_string(out, "message", cause);
        g_string_append_c(out, '}');
    }
    return end_json(printout, result->job);
}

/* The URL or the command line, redacted. */
static GString *label_of(const struct job *job) {
    GString *label = g_string_new(NULL);
    if (job->kind == JOB_ARGV) {
        g_auto(GStrv) argv = redact_argv(job->argv);
        for (size_t i = 0; argv[i]; i++) {
            g_string_append(label, i > 0 ? " " : "");
            escape_word(label, argv[i]);
        }
        return label;
    }
    g_autofree char *text = job->kind == JOB_URL ? redact_url(job->url) : redact_text(job->cmd);
    return g_string_append(label, text);
}

char *format_complaint(const struct result *result) {
    const struct job *job = result->job;
    GString *out = g_string_new(NULL);
    if (job->source) {
        g_string_printf(out, "%s:%" G_GINT64_FORMAT ": ", job->source, job->line);
    }
    if (job->kind != JOB_INVALID) {
        g_autoptr(GString) label = label_of(job);
        if (label->len > LABEL_MAX) {
            const char *cut = g_utf8_find_prev_char(label->str, label->str + LABEL_MAX + 1);
            g_string_truncate(label, cut ? (size_t)(cut - label->str) : LABEL_MAX);
            g_string_append(label, "...");
        }
        g_string_append_printf(out, "%s: ", label->str);
    }
    g_autofree char *cause = redacted_cause(result);
    g_string_append(out, result->status == STATUS_UNKNOWN ? "outcome unknown: " : "");
    g_string_append(out, cause);
    return g_string_free(out, FALSE);
}

static char **redacted_headers(const struct job *job) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    char **const lists[] = {job->headers, job->credentials};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (char **line = lists[i]; line && *line; line++) {
            g_ptr_array_add(lines, *line);
        }
    }
    g_ptr_array_add(lines, NULL);
    return redact_argv((char **)lines->pdata);
}

static char *redacted_body(const struct job *job) {
    if (!job->body) {
        return NULL;
    }
    gsize size = 0;
    const char *bytes = g_bytes_get_data(job->body, &size);
    g_autofree char *text = g_utf8_make_valid(size > 0 ? bytes : "", (gssize)size);
    return redact_text(text);
}

static void preview_request_json(GString *out, const struct job *job, const char *method) {
    g_auto(GStrv) headers = redacted_headers(job);
    g_autofree char *body = redacted_body(job);
    member_string(out, "method", method);
    if (*headers) {
        member_strings(out, "headers", headers);
    }
    if (body) {
        member_string(out, "body", body);
    }
}

static void preview_request_plain(GString *line, const struct job *job, const char *method) {
    g_auto(GStrv) headers = redacted_headers(job);
    g_autofree char *body = redacted_body(job);
    g_string_prepend(g_string_prepend_c(line, ' '), method);
    for (char **header = headers; *header; header++) {
        escape_word(g_string_append(line, " -H "), *header);
    }
    if (body) {
        escape_word(g_string_append(line, " --data "), body);
    }
}

struct printout *format_preview(const struct job *job, const char *method, bool json) {
    method = job_method(job, method);
    if (json) {
        struct printout *printout = begin_json(job, NULL);
        if (job->kind == JOB_URL) {
            preview_request_json(printout->text, job, method);
        }
        if (job->save) {
            member_string(printout->text, "file", job->save);
        }
        return end_json(printout, job);
    }
    g_autoptr(GString) line = label_of(job);
    if (job->kind == JOB_URL) {
        preview_request_plain(line, job, method);
    }
    if (job->save) {
        escape_word(g_string_append(line, " > "), job->save);
    }
    struct printout *printout = printout_new();
    escape_controls(printout->text, line->str);
    g_string_append_c(printout->text, '\n');
    return printout;
}
