#include "input/shell_line.h"

#include <glib.h>

static void assert_all(enum shell_line_kind kind, const char *const *lines) {
    for (; *lines; lines++) {
        if (shell_line_classify(*lines) != kind) {
            g_test_message("misjudged: %s", *lines);
            g_test_fail();
        }
    }
}

static void test_commands(void) {
    assert_all(SHELL_LINE_COMMAND, (const char *[]){
                                       "cd repo && git pull",
                                       "TOKEN=x curl -H \"A: $TOKEN\" u",
                                       "export A=1; run",
                                       "echo \"it's\" 'a \"' \\' $'\\''",
                                       "echo a # it's fine",
                                       "echo ${#a} a#b",
                                       "echo \"$(echo \")\")\" `echo a`",
                                       "for i in 1 2; do echo $i; done",
                                       "if true; then echo for; fi",
                                       "case $a in b) echo;; esac",
                                       "while read -r a; do echo; done < <(ls)",
                                       "(cd a; make) 2>&1 | tee log &",
                                       "{ a; b; } >f",
                                       "f() { echo; }; f",
                                       "echo $((1 << 2))",
                                       "cat <<<text",
                                       "cat <<END\na\nEND",
                                       "find . -exec rm {} \\;",
                                       NULL,
                                   });
}

static void test_settings(void) {
    assert_all(SHELL_LINE_SETTING, (const char *[]){
                                       "A=1",
                                       "A=\"b c\" B=$(date)",
                                       "a=(1 2)",
                                       "export A=1",
                                       "cd repo",
                                       "cd repo || exit 1",
                                       "cd repo 2>/dev/null",
                                       "set -euo pipefail",
                                       "source env.sh",
                                       "f() { echo; }",
                                       NULL,
                                   });
}

static void test_open_lines(void) {
    assert_all(SHELL_LINE_OPEN, (const char *[]){
                                    "echo 'a",
                                    "echo \"a",
                                    "echo $(a",
                                    "echo `a",
                                    "for i in 1 2",
                                    "for i in 1 2; do",
                                    "if true; then",
                                    "while true; do a",
                                    "case $a in",
                                    "f() {",
                                    "(a",
                                    "a |",
                                    "a &&",
                                    "cat <<END",
                                    NULL,
                                });
}

static void test_first_words(void) {
    static const struct {
        const char *line;
        bool is_command, is_url;
    } rows[] = {
        {"echo https://example.com", true, false},
        {"/bin/sh x", true, false},
        {"'/bin/sh' x", true, false},
        {"A=1 unknown-program", true, false},
        {"$TOOL x", true, false},
        {"(a)", true, false},
        {"unknown-program x", false, false},
        {"12345", false, false},
        {"https://example.com/$(a)", false, true},
        {"\"https://example.com\"", false, true},
        {"ftp://example.com", false, true},
        {"example.com/a;b", false, true},
        {"example.com?a=$b", false, true},
        {"www.example.com", false, true},
        {"localhost:8080/a", false, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (shell_line_starts_command(rows[i].line) != rows[i].is_command ||
            shell_line_starts_url(rows[i].line) != rows[i].is_url) {
            g_test_message("misjudged: %s", rows[i].line);
            g_test_fail();
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shell-line/commands", test_commands);
    g_test_add_func("/shell-line/settings", test_settings);
    g_test_add_func("/shell-line/open-lines", test_open_lines);
    g_test_add_func("/shell-line/first-words", test_first_words);
    return g_test_run();
}
