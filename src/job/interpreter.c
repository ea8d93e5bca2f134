#include "job/interpreter.h"

#include <glib.h>
#include <string.h>

#define AWK_VALUED "FilvW --assign --field-separator --include --load"
#define SU_VALUED "Ggsuw --group --shell"
#define SSH_VALUED "BbcDEeFIiJLlmOoPpQRSWw"

/* A set of options is written as their letters, and then any long ones: "ep --eval --print". */
struct program {
    const char *name;
    enum code_kind kind; /* CODE_NONE if it only runs the command that follows. */
    int operands;        /* That come before the code or the command. */
    const char *valued;  /* The options that take a value, */
    const char *script;  /* those whose value is code, */
    const char *plain;   /* and those with which it only runs what follows. */
};

static const struct program programs[] = {
    {"doas", CODE_NONE, 0, "Cu", "", ""},
    {"exec", CODE_NONE, 0, "a", "", ""},
    {"ionice", CODE_NONE, 0, "cn --class --classdata", "", ""},
    {"nice", CODE_NONE, 0, "n --adjustment", "", ""},
    {"nohup", CODE_NONE, 0, "", "", ""},
    {"setsid", CODE_NONE, 0, "", "", ""},
    {"sshpass", CODE_NONE, 0, "dfPp", "", ""},
    {"stdbuf", CODE_NONE, 0, "eio", "", ""},
    {"sudo", CODE_NONE, 0, "CDghpRrTtUu --chdir --group --user", "", ""},
    {"time", CODE_NONE, 0, "fo", "", ""},
    {"timeout", CODE_NONE, 1, "ks --kill-after --signal", "", ""},
    {"env", CODE_NONE, 0, "Cu --chdir --unset", "S --split-string", ""},
    {"flock", CODE_NONE, 1, "Ew --conflict-exit-code --timeout --wait", "c --command", ""},

    {"runuser", CODE_SCRIPT, 1, SU_VALUED " --user", "c --command", "u --user"},
    {"script", CODE_SCRIPT, 1, "BEImOoT", "c --command", ""},
    {"su", CODE_SCRIPT, 1, SU_VALUED, "c --command", ""},
    {"node", CODE_SCRIPT, 0, "r --import --require", "ep --eval --print", ""},
    {"perl", CODE_SCRIPT, 0, "IMm", "Ee", ""},
    {"php", CODE_SCRIPT, 0, "cd", "r", ""},
    {"python", CODE_SCRIPT, 0, "WX", "c", "m"},
    {"ruby", CODE_SCRIPT, 0, "CEIr", "e", ""},

    {"awk", CODE_OPERAND, 0, AWK_VALUED, "e --source", "Ef --exec --file"},
    {"gawk", CODE_OPERAND, 0, AWK_VALUED, "e --source", "Ef --exec --file"},
    {"mawk", CODE_OPERAND, 0, AWK_VALUED, "e --source", "Ef --exec --file"},
    {"nawk", CODE_OPERAND, 0, AWK_VALUED, "e --source", "Ef --exec --file"},

    {"autossh", CODE_JOINED, 1, SSH_VALUED "M", "", ""},
    {"ssh", CODE_JOINED, 1, SSH_VALUED, "", ""},
    {"watch", CODE_JOINED, 0, "nq --equexit --interval", "", "x --exec"},
};

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_shell(const char *path) {
    static const char *const shells[] = {"sh",   "ash", "bash", "csh", "dash", "fish",
                                         "mksh", "ksh", "tcsh", "zsh", NULL};
    return g_strv_contains(shells, last_part(path));
}

static bool is_shell_option(const char *word) {
    return (*word == '-' || *word == '+') && !strpbrk(word, " {");
}

size_t interpreter_find_shell_script(const char *const *words, size_t shell) {
    if (!is_shell(words[shell])) {
        return 0;
    }
    bool has_script = false;
    for (size_t i = shell + 1; words[i]; i++) {
        const char *word = words[i];
        if (!is_shell_option(word)) {
            return has_script ? i : 0;
        }
        const bool is_long = word[1] == '-';
        const bool has_value =
            is_long ? strcmp(word, "--rcfile") == 0 || strcmp(word, "--init-file") == 0
                    : strpbrk(word, "oO") != NULL; /* As in -o pipefail. */
        has_script |= is_long ? strcmp(word, "--command") == 0 : strchr(word, 'c') != NULL;
        i += has_value && words[i + 1];
    }
    return 0;
}

/* A version may follow the name, as in python3.11. */
static const struct program *find_program(const char *path) {
    const char *name = last_part(path);
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        const size_t length = strlen(programs[i].name);
        if (strncmp(name, programs[i].name, length) == 0 &&
            !name[length + strspn(name + length, G_CSET_DIGITS ".")]) {
            return &programs[i];
        }
    }
    return NULL;
}

static bool has_letter(const char *options, char letter) {
    return memchr(options, letter, strcspn(options, " ")) != NULL;
}

static bool has_name(const char *options, const char *name) {
    g_auto(GStrv) names = g_strsplit(options, " ", -1);
    return g_strv_contains((const char *const *)names, name);
}

struct option_reading {
    bool is_script;
    bool is_plain;
    bool takes_next;
};

static struct option_reading read_option(const struct program *program, const char *word) {
    struct option_reading option = {0};
    if (word[1] == '-') {
        g_autofree char *name = g_strndup(word, strcspn(word, "="));
        option.is_script = has_name(program->script, name);
        option.is_plain = has_name(program->plain, name);
        option.takes_next =
            (option.is_script || has_name(program->valued, name)) && !strchr(word, '=');
        return option;
    }
    for (const char *letter = word + 1; g_ascii_isalnum(*letter) && !option.is_plain; letter++) {
        option.is_script = has_letter(program->script, *letter);
        option.is_plain = has_letter(program->plain, *letter);
        if (option.is_script || has_letter(program->valued, *letter)) {
            /* In node's -pe, the script follows the second. */
            while (option.is_script && has_letter(program->script, letter[1])) {
                letter++;
            }
            option.takes_next = !letter[1];
            break;
        }
    }
    return option;
}

/* The last argument of the option at `at`. */
static size_t end_of_option(struct option_reading option, const char *const *words, size_t at) {
    return at + (option.takes_next && words[at + 1]);
}

/* Those that take -e take any number of them. */
static size_t find_last_script(const struct program *program, const char *const *words,
                               size_t last) {
    for (size_t at = last + 1; has_letter(program->script, 'e') && words[at] && *words[at] == '-' &&
                               strcmp(words[at], "--") != 0;
         at++) {
        const struct option_reading option = read_option(program, words[at]);
        at = end_of_option(option, words, at);
        last = option.is_script ? at : last;
    }
    return last;
}

/* With CODE_NONE, `first` is the command that it runs, or the NULL that ends `words`. */
static struct code read_arguments(const struct program *program, const char *const *words,
                                  size_t at) {
    const size_t count = g_strv_length((char **)words);
    int operands = program->operands;
    bool is_plain = false;
    for (; words[at]; at++) {
        const char *word = words[at];
        if (*word != '-') {
            const bool is_setting =
                program->kind == CODE_NONE && operands == 0 && strchr(word, '=');
            if (is_plain || (!is_setting && operands-- == 0)) {
                break;
            }
            continue;
        }
        const struct option_reading option = read_option(program, word);
        at = end_of_option(option, words, at);
        is_plain |= option.is_plain;
        if (option.is_script && !is_plain) {
            return (struct code){CODE_SCRIPT, program->name, at,
                                 find_last_script(program, words, at)};
        }
    }
    if (is_plain || program->kind == CODE_NONE) {
        return (struct code){.first = at};
    }
    if (program->kind == CODE_SCRIPT || at == count) {
        return (struct code){.first = count};
    }
    return program->kind == CODE_JOINED ? (struct code){CODE_JOINED, program->name, at, count - 1}
                                        : (struct code){CODE_SCRIPT, program->name, at, at};
}

struct code interpreter_find_code(const char *const *words) {
    struct code code = {0};
    const struct program *program = NULL;
    while (code.kind == CODE_NONE && words[code.first] &&
           (program = find_program(words[code.first]))) {
        code = read_arguments(program, words, code.first + 1);
    }
    return code;
}

static bool precedes_command(const char *word) {
    static const char *const reserved[] = {"!",  "{",    "command", "do",    "elif", "else",
                                           "if", "then", "until",   "while", NULL};
    return g_strv_contains(reserved, word) || strchr(word, '=');
}

/* Whether the words of the line's last command go on to be code once more. */
static bool is_read_twice(const char *command) {
    g_autofree char *sample = g_strconcat(command, "value", NULL);
    g_auto(GStrv) all = NULL;
    if (!g_shell_parse_argv(sample, NULL, &all, NULL)) {
        return true;
    }
    const char *const *words = (const char *const *)all;
    while (words[1] && precedes_command(*words)) {
        words++;
    }
    const size_t last = g_strv_length((char **)words) - 1;
    for (size_t i = 0; i < last; i++) {
        if (interpreter_find_shell_script(words, i) == last) {
            return true;
        }
    }
    const struct code code = interpreter_find_code(words);
    return strcmp(words[0], "eval") == 0 ||
           (code.kind != CODE_NONE && code.first <= last && code.last == last);
}

/* Quotes nest in a substitution, and mean nothing in a comment, a sum or a here-document. */
static bool changes_the_rules(const char *at, char quote) {
    if (*at == '`' || (*at == '$' && strchr("({['", at[1]))) {
        return true;
    }
    return !quote && (*at == '#' || g_str_has_prefix(at, "<<") || g_str_has_prefix(at, "((") ||
                      g_str_has_prefix(at, "[["));
}

enum shell_spot interpreter_spot_after(const char *line) {
    const char *command = line;
    char quote = '\0';
    for (const char *at = line; *at; at++) {
        if (quote == '\'') {
            if (*at == quote) {
                quote = '\0';
            }
        } else if (changes_the_rules(at, quote) || strcmp(at, "\\") == 0) {
            return SPOT_UNSAFE;
        } else if (*at == '\\') {
            at++;
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && strchr("'\"", *at)) {
            quote = *at;
        } else if (!quote && strchr(";&|(\n", *at)) {
            command = at + 1;
        }
    }
    if (quote || is_read_twice(command)) {
        return SPOT_UNSAFE;
    }
    const bool starts_word = !*command || g_ascii_isspace(line[strlen(line) - 1]);
    return starts_word && !strstr(command, INTERPRETER_END_OF_OPTIONS) ? SPOT_OPTION : SPOT_DATA;
}
