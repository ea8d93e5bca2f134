/* A curl line of a list, up to the libcurl handle that is set up for it and never performed. */
#include "../fuzz.h"
#include "exec/curl/line.h"
#include "exec/curl/recipe.h"
#include "job/url.h"
#include "output/escape.h"

#include <string.h>

static struct job *job_of(const char *command) {
    struct job *job = job_new(JOB_SHELL);
    job->cmd = g_strdup(command);
    return job;
}

/* GLib knows neither $'…' nor where a word goes on after a backslash and a newline. */
static void check_against_glib(const char *text, char **words) {
    g_auto(GStrv) expected = NULL;
    if (!strpbrk(text, "$#\n") && g_shell_parse_argv(text, NULL, &expected, NULL)) {
        g_assert_cmpstrv(words, expected);
    }
}

static void check_round_trip(char **words) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        escape_word(g_string_append_c(text, ' '), *word);
    }
    struct job *job = job_of(text->str);
    struct curl_line line = curl_line_read(job);
    g_assert_true(line.is_plain);
    g_assert_cmpstrv(line.words, words);
    curl_line_clear(&line);
    job_free(job);
}

static void try_recipe(char **words) {
    struct curl_call *call = curl_call_parse((const char *const *)words + 1, NULL);
    CURL *easy = curl_easy_init();
    struct recipe recipe;
    if (recipe_prepare(&recipe, call, easy)) {
        g_assert_nonnull(recipe.method);
    }
    curl_easy_cleanup(easy);
    recipe_clear(&recipe);
    curl_call_free(call);
}

void fuzz_curl_line(const char *data, size_t size G_GNUC_UNUSED) {
    struct job *job = job_of(data);
    struct curl_line line = curl_line_read(job);
    if (line.words) {
        g_assert_cmpstr(line.words[0], ==, "curl");
        check_round_trip(line.words);
    }
    if (line.words && line.is_plain) {
        check_against_glib(data, line.words);
        try_recipe(line.words);
    }
    curl_line_place(job, true);
    g_assert_true(!job->origin || (line.words && job->key && url_has_web_scheme(job->origin)));
    curl_line_clear(&line);
    job_free(job);
}
