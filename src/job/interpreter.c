#include "job/interpreter.h"

#include <glib.h>
#include <string.h>

#define SSH_VALUED "BbcDEeFIiJLlmOoPpQRSWw"

struct program {
    const char *name;
    enum code_kind kind; /* CODE_NONE if it only runs the command that follows. */
    int operands;        /* That come before the code or the command. */
    const char *valued;  /* The letters of the options that take a value. */
    /* The option that introduces a script; for CODE_JOINED, the one that does without a shell. */
    const char *letters;
    const char *option;
};

static const struct program programs[] = {
    {"doas", CODE_NONE, 0, "Cu", "", NULL},
    {"ionice", CODE_NONE, 0, "cn", "", NULL},
    {"nice", CODE_NONE, 0, "n", "", NULL},
    {"nohup", CODE_NONE, 0, "", "", NULL},
    {"setsid", CODE_NONE, 0, "", "", NULL},
    {"sshpass", CODE_NONE, 0, "dfPp", "", NULL},
    {"stdbuf", CODE_NONE, 0, "eio", "", NULL},
    {"sudo", CODE_NONE, 0, "CDghpRrTtUu", "", NULL},
    {"time", CODE_NONE, 0, "fo", "", NULL},
    {"timeout", CODE_NONE, 1, "ks", "", NULL},
    {"env", CODE_NONE, 0, "Cu", "S", "--split-string"},
    {"flock", CODE_NONE, 1, "Ew", "c", "--command"},

    {"runuser", CODE_SCRIPT, 1, "Ggsuw", "c", "--command"},
    {"script", CODE_SCRIPT, 1, "BEImOoT", "c", "--command"},
    {"su", CODE_SCRIPT, 1, "Ggsw", "c", "--command"},
    {"node", CODE_SCRIPT, 0, "r", "ep", "--eval"},
    {"perl", CODE_SCRIPT, 0, "IMm", "Ee", NULL},
    {"php", CODE_SCRIPT, 0, "cd", "r", NULL},
    {"python", CODE_SCRIPT, 0, "WX", "c", NULL},
    {"ruby", CODE_SCRIPT, 0, "CEIr", "e", NULL},

    {"autossh", CODE_JOINED, 1, SSH_VALUED "M", "", NULL},
    {"ssh", CODE_JOINED, 1, SSH_VALUED, "", NULL},
    {"watch", CODE_JOINED, 0, "nq", "x", "--exec"},
};

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool interpreter_is_shell(const char *path) {
    static const char *const shells[] = {"sh",   "ash", "bash", "csh", "dash", "fish",
                                         "mksh", "ksh", "tcsh", "zsh", NULL};
    return g_strv_contains(shells, last_part(path));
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

struct option_reading {
    bool is_special; /* It is the table's `letters` or `option`. */
    bool takes_next;
};

static struct option_reading read_option(const struct program *program, const char *word) {
    /* Of all the programs: none uses one of these names for an option without a value. */
    static const char *const valued[] = {
        "--adjustment", "--chdir",   "--class",    "--classdata",  "--conflict-exit-code",
        "--equexit",    "--group",   "--interval", "--kill-after", "--require",
        "--signal",     "--timeout", "--unset",    "--user",       NULL};
    if (word[1] == '-') {
        g_autofree char *name = g_strndup(word, strcspn(word, "="));
        const bool is_special = g_strcmp0(name, program->option) == 0;
        const bool has_value = is_special || g_strv_contains(valued, name);
        return (struct option_reading){is_special, has_value && !strchr(word, '=')};
    }
    for (const char *letter = word + 1; g_ascii_isalnum(*letter); letter++) {
        /* In node's -pe, the script follows the second. */
        const bool is_special = strchr(program->letters, *letter) != NULL;
        if (is_special || strchr(program->valued, *letter)) {
            const size_t rest = is_special ? strspn(letter, program->letters) : 1;
            return (struct option_reading){is_special, !letter[rest]};
        }
    }
    return (struct option_reading){0};
}

/* With CODE_NONE, `index` is that of the command that it runs, or of the NULL that ends `words`. */
static struct code read_arguments(const struct program *program, const char *const *words,
                                  size_t at) {
    enum code_kind kind = program->kind;
    int operands = program->operands;
    for (; words[at]; at++) {
        const char *word = words[at];
        if (*word != '-') {
            const bool is_setting =
                program->kind == CODE_NONE && operands == 0 && strchr(word, '=');
            if (!is_setting && operands-- == 0) {
                break;
            }
            continue;
        }
        const struct option_reading option = read_option(program, word);
        const size_t last = at + (option.takes_next && words[at + 1]);
        if (option.is_special && program->kind == CODE_JOINED) {
            kind = CODE_NONE;
        } else if (option.is_special) {
            return (struct code){CODE_SCRIPT, program->name, last};
        } else {
            at = last;
        }
    }
    if (kind == CODE_SCRIPT) {
        return (struct code){.index = g_strv_length((char **)words)};
    }
    return (struct code){kind, program->name, at};
}

struct code interpreter_find_code(const char *const *words) {
    struct code code = {0};
    const struct program *program = NULL;
    while (code.kind == CODE_NONE && words[code.index] &&
           (program = find_program(words[code.index]))) {
        code = read_arguments(program, words, code.index + 1);
    }
    return code;
}

/* Whether the words of the line's last command go on to be code once more. */
static bool is_read_twice(const char *command) {
    g_autofree char *sample = g_strconcat(command, "value", NULL);
    g_auto(GStrv) words = NULL;
    int count = 0;
    if (!g_shell_parse_argv(sample, &count, &words, NULL)) {
        return true;
    }
    const struct code code = interpreter_find_code((const char *const *)words);
    const size_t last = (size_t)count - 1;
    return strcmp(words[0], "eval") == 0 || (code.kind == CODE_JOINED && code.index <= last) ||
           (code.kind == CODE_SCRIPT && code.index == last) ||
           (count > 2 && interpreter_is_shell(words[last - 2]) && *words[last - 1] == '-' &&
            strchr(words[last - 1], 'c'));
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
    return !*command || g_ascii_isspace(line[strlen(line) - 1]) ? SPOT_WORD_START : SPOT_IN_WORD;
}
