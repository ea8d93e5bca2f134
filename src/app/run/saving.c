#include "app/run/saving.h"

#include "output/format.h"
#include "output/save.h"

#include <string.h>

/* The header lines that will ask whether what was just saved has changed. */
static char *conditions_of(const struct ending *ending) {
    static const char *const names[][2] = {{"ETag", "If-None-Match"},
                                           {"Last-Modified", "If-Modified-Since"}};
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *value = ending_header(ending, names[i][0]);
        if (value && *value && !strpbrk(value, "\r\n")) {
            g_string_append_printf(lines, "%s%s: %s", lines->len ? "\n" : "", names[i][1], value);
        }
    }
    return g_string_free(lines, lines->len == 0);
}

static void rely_on(const struct saving *saving, const char *path) {
    if (saving->journal) {
        journal_rely_on_file(saving->journal, path);
    }
}

static bool save_by_draft(struct saving *saving, const struct ending *ending, bool is_paged,
                          GError **error) {
    const char *path = saving->job->save;
    if (!saving->draft) {
        saving->draft = save_draft_path(path, saving->journal != NULL);
    }
    if (!save_append(path, saving->draft, &saving->size, &ending->outcome.out,
                     is_paged && format_lacks_newline(&ending->outcome), error)) {
        return false;
    }
    if (ending->next || ending->dead_end) {
        rely_on(saving, saving->draft);
        return true;
    }
    /* A power cut would bring back the record that calls the old file done. */
    const bool is_vouched_for = saving->job->history.was_done && saving->job->history.has_file;
    return (!is_vouched_for || save_flush(path, saving->draft, error)) &&
           save_publish(path, saving->draft, error);
}

bool saving_add(struct saving *saving, const struct ending *ending, bool is_paged, GError **error) {
    const struct job *job = saving->job;
    if (ending->outcome.http_status == 304) {
        saving->conditions = job->conditions ? g_strjoinv("\n", job->conditions) : NULL;
        return true;
    }
    if ((is_paged || job->history.has_file || !save_at_once(job->save, &ending->outcome.out)) &&
        !save_by_draft(saving, ending, is_paged, error)) {
        return false;
    }
    rely_on(saving, job->save);
    if (saving->journal && !is_paged && strcmp(job_method(job, saving->method), "GET") == 0) {
        saving->conditions = conditions_of(ending);
    }
    return true;
}

void saving_clear(struct saving *saving) {
    g_clear_pointer(&saving->draft, g_free);
    g_clear_pointer(&saving->conditions, g_free);
}
