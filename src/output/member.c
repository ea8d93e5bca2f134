#include "output/member.h"

#include "base/redact.h"
#include "output/escape.h"

void member_name(GString *out, const char *name) {
    if (out->str[out->len - 1] != '{') {
        g_string_append_c(out, ',');
    }
    g_string_append_c(out, '"');
    g_string_append(out, name);
    g_string_append(out, "\":");
}

/* By hand, since printf would cost more than all the rest of a small printout. */
void member_count(GString *out, const char *name, int64_t count) {
    char digits[20];
    char *const end = digits + sizeof digits;
    char *start = end;
    for (int64_t rest = MAX(count, 0); rest > 0 || start == end; rest /= 10) {
        *--start = (char)('0' + rest % 10);
    }
    member_name(out, name);
    g_string_append_len(out, start, end - start);
}

void member_string(GString *out, const char *name, const char *text) {
    member_name(out, name);
    escape_json(out, text);
}

void member_strings(GString *out, const char *name, char *const *texts) {
    member_name(out, name);
    g_string_append_c(out, '[');
    for (size_t i = 0; texts[i]; i++) {
        g_string_append(out, i > 0 ? "," : "");
        escape_json(out, texts[i]);
    }
    g_string_append_c(out, ']');
}

void member_verbatim(GString *out, const char *name, const char *json) {
    if (json) {
        member_name(out, name);
        g_string_append(out, json);
    }
}

void member_target(GString *out, const struct job *job) {
    if (job->cmd) {
        g_autofree char *cmd = redact_text(job->cmd);
        member_string(out, "cmd", cmd);
    } else if (job->argv) {
        g_auto(GStrv) argv = redact_argv(job->argv);
        member_strings(out, "cmd", argv);
    }
    if (job->url) {
        /* What an invalid job has for a URL may be any text, such as a curl command. */
        g_autofree char *text = job->kind == JOB_INVALID ? redact_text(job->url) : NULL;
        g_autofree char *url = redact_url(text ? text : job->url);
        member_string(out, "url", url);
    }
}
