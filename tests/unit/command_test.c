#include "attempt_rig.h"
#include "exec/plain_line.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct trial *line(const char *text) {
    struct job *job = job_new(JOB_SHELL);
    job->cmd = g_strdup(text);
    return trial_new(job);
}

static struct trial *arguments(const char *const *argv) {
    struct job *job = job_new(JOB_ARGV);
    job->argv = g_strdupv((char **)argv);
    return trial_new(job);
}

/* An orphan stays a zombie until init gets round to it. */
static void await_death(const char *pid) {
    g_autofree char *path = g_strdup_printf("/proc/%ld/stat", strtol(pid, NULL, 10));
    for (const usec deadline = usec_now() + 20 * USEC_SECOND;; g_usleep(1000)) {
        g_autofree char *stat = NULL;
        if (!g_file_get_contents(path, &stat, NULL, NULL) || strstr(stat, ") Z ")) {
            return;
        }
        g_assert_cmpint(usec_now(), <, deadline);
    }
}

static void test_which_lines_are_plain(void) {
    static const struct {
        const char *line, *words;
    } rows[] = {
        {"/bin/echo 1", "/bin/echo|1"},
        {"curl  -s\t'http://a/?b=$c&d' -H \"X: y's\" ''", "curl|-s|http://a/?b=$c&d|-H|X: y's|"},
        {"dd if=a of=caf\xe9", "dd|if=a|of=caf\xe9"},
        {"A=1 env", NULL},
        {"cd x", NULL},
        {"time ls", NULL},
        {"ls *", NULL},
        {"ls ~", NULL},
        {"ls # all", NULL},
        {"ls\nls", NULL},
        {"echo \"$A\"", NULL},
        {"echo 'open", NULL},
        {"exported 1", NULL},
        {"", NULL},
    };
    g_setenv("BASH_FUNC_exported%%", "() { :; }", true);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) words = plain_line_split(rows[i].line);
        g_autofree char *joined = words ? g_strjoinv("|", words) : NULL;
        g_assert_cmpstr(joined, ==, rows[i].words);
    }
}

static void test_plain_lines_agree_with_the_shell(void) {
    static const char *const pieces[] = {
        "a", " ",   "\t", "'", "\"", "''", "'b c'", "\"d'\"", "=",     "%",      ",", "\\",
        "$", "'#'", "#",  "~", "-e", ":",  "@",     "'\n'",   "{a,b}", "\"!*\"", "é"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) script = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int plain = 0; plain < 1000;) {
        g_autoptr(GString) text = g_string_new("printf '[%s]' x ");
        for (int n = g_rand_int_range(random, 1, 8); n > 0; n--) {
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_auto(GStrv) words = plain_line_split(text->str);
        if (words) {
            plain++;
            g_string_append_printf(script, "%s\n", text->str);
            for (char **word = words + 2; *word; word++) {
                g_string_append_printf(expected, "[%s]", *word);
            }
        }
    }
    g_autoptr(Rig) rig = rig_new((struct exec_options){0});
    g_autoptr(Trial) trial = line(script->str);
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_SUCCESS);
    rig_assert_output(trial, expected->str);
}

static void test_arguments_stay_data(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){0});
    g_autoptr(Trial) trial = arguments((const char *[]){"printf", "%s", "'\" & $(id)\n*", NULL});
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_SUCCESS);
    g_assert_cmpstr(trial->calls, ==, "ad");
    rig_assert_output(trial, "'\" & $(id)\n*");
}

static void test_clean_start(void) {
    const int stray = open("/dev/null", O_RDONLY);
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(Rig) rig = rig_new((struct exec_options){.command.capture_stderr = true});
    static const struct {
        const char *line, *output;
    } rows[] = {
        {"ls /proc/self/fd", "0\n1\n2\n3\n"},
        {"readlink /proc/self/fd/0", "/dev/null\n"},
        {"awk '{ print $1 == $5 }' /proc/self/stat", "1\n"},
        {"grep SigBlk /proc/self/status", "SigBlk:\t0000000000000000\n"},
        {"yes | head -n 1; echo ${PIPESTATUS[0]}", "y\n141\n"},
        {"(sleep 0.1; echo late) & echo early", "early\nlate\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Trial) trial = line(rows[i].line);
        g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_SUCCESS);
        rig_assert_output(trial, rows[i].output);
    }
    close(stray);
}

static void test_much_output(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){.command.capture_stderr = true});
    g_autoptr(Trial) trial = line("head -c 900000 /dev/zero >&2; head -c 700000 /dev/zero");
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_SUCCESS);
    g_assert_cmpint(trial->outcome.err.size, ==, 900000);
    g_assert_cmpint(trial->outcome.out.size, ==, 700000);
}

static void test_verdicts(void) {
    static const struct {
        const char *line;
        enum verdict verdict;
        enum failure_class failure;
        int code;
        const char *words;
    } rows[] = {
        {"exit 127", VERDICT_PERMANENT, FAILURE_EXIT, 127, "exit status 127"},
        {"kill -KILL $$", VERDICT_PERMANENT, FAILURE_EXIT, 137, "signal 9"},
        {"exec >&- 2>&-; sleep 0.05; exit 7", VERDICT_TRANSIENT, FAILURE_EXIT, 7, "status 7"},
        {"exit 8", VERDICT_THROTTLED, FAILURE_RATE_LIMIT, 8, "status 8"},
        {"printf '\\377\\0 Slow down' >&2; false", VERDICT_THROTTLED, FAILURE_RATE_LIMIT, 1, "1"},
        {"seq 200000; echo slow down; false", VERDICT_THROTTLED, FAILURE_RATE_LIMIT, 1, "1"},
        {"kill -TTIN $$", VERDICT_PERMANENT, FAILURE_EXIT, 143, "terminal"},
    };
    g_autoptr(Rig) rig = rig_new((struct exec_options){
        .classify = {.retry_on_exit = {(const int[]){7}, 1},
                     .throttle_exit = {(const int[]){8}, 1},
                     .throttle_match = "(?i)slow down"},
    });
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Trial) trial = line(rows[i].line);
        g_assert_cmpint(rig_run(rig, trial), ==, rows[i].verdict);
        g_assert_true(trial->outcome.exited);
        g_assert_cmpint(trial->outcome.exit_code, ==, rows[i].code);
        rig_assert_failure(trial, rows[i].failure, rows[i].words);
    }
    g_autoptr(Trial) success = line("echo slow down");
    g_assert_cmpint(rig_run(rig, success), ==, VERDICT_SUCCESS);
    g_autoptr(Trial) once_only = line("exit 7");
    once_only->job->repeat = JOB_REPEAT_UNSAFE;
    g_assert_cmpint(rig_run(rig, once_only), ==, VERDICT_PERMANENT);
}

static void test_failed_exec(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){0});
    g_autoptr(Trial) trial = line("./no-such-program x");
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_PERMANENT);
    g_assert_cmpstr(trial->calls, ==, "d");
    g_assert_false(trial->outcome.exited);
    rig_assert_failure(trial, FAILURE_EXIT, "cannot run ./no-such-program");
    g_assert_cmpint(waitpid(-1, NULL, WNOHANG), ==, -1);
}

static void test_chosen_shell(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){.command.shell = "echo"});
    g_autoptr(Trial) trial = line("its-own-builtin 1");
    rig_run(rig, trial);
    rig_assert_output(trial, "-c its-own-builtin 1\n");
}

static void test_timeout(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){.timeout = 50 * USEC_MS});
    g_autoptr(Trial) trial = line("sleep 60");
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_UNKNOWN);
    rig_assert_failure(trial, FAILURE_TIMEOUT, "after 50ms");
    trial->job->repeat = JOB_REPEAT_SAFE;
    trial->job->timeout = 20 * USEC_MS;
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_TRANSIENT);
    rig_assert_failure(trial, FAILURE_TIMEOUT, "after 20ms");
}

/* The sleeper ignores TERM. It tells us when it is ready, and may let go of the job's output. */
static void test_abort_ends_the_group(const void *redirection) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){0});
    g_autofree char *text = g_strdup_printf(
        "(trap '' TERM; echo $BASHPID; exec %s; kill -USR1 %d; exec sleep 60) & wait",
        (const char *)redirection, getpid());
    g_autoptr(Trial) trial = line(text);
    sigset_t ready;
    sigemptyset(&ready);
    sigaddset(&ready, SIGUSR1);
    sigprocmask(SIG_BLOCK, &ready, NULL);
    rig_start(rig, trial);
    g_assert_cmpint(sigwaitinfo(&ready, NULL), ==, SIGUSR1);
    exec_abort_all(rig->exec);
    rig_await(rig, trial, 'd');
    g_assert_true(trial->aborted);
    g_autofree char *sleeper = rig_text(&trial->outcome.out);
    g_assert_cmpstr(sleeper, !=, "");
    await_death(sleeper);
}

static void test_dated_while_running_and_freed(void) {
    const usec cap = 30 * USEC_MS;
    g_autoptr(Trial) trial = line("sleep 60");
    struct rig *rig = rig_new((struct exec_options){.dating_cap = cap});
    rig_start(rig, trial);
    rig_await(rig, trial, 'a');
    g_assert_cmpint(trial->arrived - trial->started, >, cap / 2);
    rig_free(rig);
    g_assert_cmpstr(trial->calls, ==, "a");
    g_assert_cmpint(waitpid(-1, NULL, WNOHANG), ==, -1);
}

static void test_bad_options(void) {
    static const struct {
        struct exec_options options;
        const char *name;
    } rows[] = {
        {{.command.shell = "/no/shell"}, "--shell"},
        {{.classify.throttle_match = "("}, "--throttle-match"},
        {{.http.cacert = "/no/file"}, "--cacert"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(exec_new(NULL, &rows[i].options, &error));
        g_assert_true(g_str_has_prefix(error->message, rows[i].name));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/command/which-lines-are-plain", test_which_lines_are_plain);
    g_test_add_func("/command/plain-agrees-with-shell", test_plain_lines_agree_with_the_shell);
    g_test_add_func("/command/arguments-stay-data", test_arguments_stay_data);
    g_test_add_func("/command/clean-start", test_clean_start);
    g_test_add_func("/command/much-output", test_much_output);
    g_test_add_func("/command/verdicts", test_verdicts);
    g_test_add_func("/command/failed-exec", test_failed_exec);
    g_test_add_func("/command/chosen-shell", test_chosen_shell);
    g_test_add_func("/command/timeout", test_timeout);
    g_test_add_data_func("/command/abort-holder-of-output", "", test_abort_ends_the_group);
    g_test_add_data_func("/command/abort-detached", ">/dev/null", test_abort_ends_the_group);
    g_test_add_func("/command/dated-while-running", test_dated_while_running_and_freed);
    g_test_add_func("/command/bad-options", test_bad_options);
    return g_test_run();
}
