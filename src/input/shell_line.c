#include "input/shell_line.h"

#include "job/url.h"

#include <string.h>

#define BLANKS " \t"
#define OPERATORS ";&|()<>\n"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* Sets of words, with a space on both sides of each. */
#define BLOCK_STARTS " if for while until case select { "
#define BLOCK_ENDS " fi done esac } "
#define BEFORE_COMMAND " if while until then do else elif time { ! "
#define SETTINGS \
    " cd pushd popd export unset set shopt declare typeset readonly local alias source . umask " \
    "ulimit trap "
#define WAYS_OUT " exit return "
#define OTHER_BUILTINS " : [ [[ builtin command eval exec function hash let read type wait "

struct word {
    const char *text;
    size_t length;
};

static bool is_in(struct word word, const char *set) {
    for (const char *at = set + 1; *at; at++) {
        const size_t length = strcspn(at, " ");
        if (length == word.length && memcmp(at, word.text, length) == 0) {
            return true;
        }
        at += length;
    }
    return false;
}

static bool is_assignment(struct word word) {
    const char *end = word.text + strspn(word.text, NAME_CHARACTERS);
    return end > word.text && !g_ascii_isdigit(*word.text) &&
           (*end == '=' || g_str_has_prefix(end, "+="));
}

/* Past the closing quote, or NULL. `at` is just inside the opening one. */
static const char *skip_single_quoted(const char *at, bool has_escapes) {
    for (; *at && *at != '\''; at++) {
        at += has_escapes && *at == '\\' && at[1];
    }
    return *at ? at + 1 : NULL;
}

/* What would close the quote or bracket that opens at `at`; NUL if none does. */
static char closer_of(const char *at, char previous, char inside) {
    if (inside == '`') {
        return '\0';
    }
    if (*at == '"' || *at == '`') {
        return *at;
    }
    if (*at == '{' && previous == '$') {
        return '}';
    }
    const bool nests = inside == ')' || (!inside && previous && strchr("=<>@?*+!", previous));
    return *at == '(' && (previous == '$' || nests) ? ')' : '\0';
}

/* Whether `at` starts (( … )), <( … ) or >( … ), which we take as one word. */
static bool starts_bracketed_word(const char *at) {
    return *at && strchr("(<>", *at) && at[1] == '(';
}

/* Past the word at `at`, or NULL if something in it is left open. */
static const char *skip_word(const char *at) {
    g_autoptr(GString) closers = g_string_new(NULL);
    if (starts_bracketed_word(at)) {
        g_string_append(closers, *at == '(' ? "))" : ")");
        at += 2;
    }
    for (char previous = '\0'; at && *at;) {
        const char inside = (char)(closers->len ? closers->str[closers->len - 1] : '\0');
        const char closer = closer_of(at, previous, inside);
        const char c = *at++;
        if (c == '\\') {
            at += *at != '\0';
        } else if (c == inside) {
            g_string_truncate(closers, closers->len - 1);
        } else if (c == '\'' && inside != '`' && inside != '"' &&
                   !(inside == '}' && closers->len > 1)) {
            at = skip_single_quoted(at, previous == '$');
        } else if (closer) {
            g_string_append_c(closers, closer);
        } else if (!inside && strchr(BLANKS OPERATORS, c)) {
            return at - 1;
        }
        previous = c;
    }
    return closers->len ? NULL : at;
}

struct scan {
    bool expects_command; /* The next word would be the name of one. */
    bool expects_more;    /* After |, && or ||. */
    bool expects_file;    /* After < or >. */
    bool in_function;
    int blocks;
    int parentheses;
    bool open;
    bool sets;
    bool runs;
    bool has_comment;
    const char *last_word;
    const char *last_newline; /* The start of the line, if it has none. */
};

static void scan_word(struct scan *scan, struct word word) {
    const bool is_file = scan->expects_file;
    scan->expects_more = scan->expects_file = false;
    const char *after = word.text + word.length;
    const bool is_descriptor = word.length == 1 && g_ascii_isdigit(*word.text) && *after == '>';
    if (is_file || is_descriptor || !scan->expects_command) {
        return;
    }
    if (is_assignment(word)) {
        scan->sets = true;
        return;
    }
    if (is_in(word, " function ") || g_str_has_prefix(after + strspn(after, BLANKS), "()")) {
        scan->sets = scan->in_function = true;
        return;
    }
    scan->expects_command = is_in(word, BEFORE_COMMAND);
    if (is_in(word, BLOCK_STARTS)) {
        scan->blocks++;
    } else if (is_in(word, BLOCK_ENDS)) {
        scan->blocks--;
        scan->in_function &= scan->blocks > 0;
    } else if (is_in(word, SETTINGS)) {
        scan->sets = true;
    } else if (!scan->in_function && !is_in(word, WAYS_OUT)) {
        scan->runs = true;
    }
}

static const char *scan_operator(struct scan *scan, const char *at) {
    if (*at == '<' || *at == '>' || g_str_has_prefix(at, "&>")) {
        const size_t length = 1 + strspn(at + 1, "<>&|");
        const bool here_document = length == 2 && g_str_has_prefix(at, "<<");
        scan->open |= here_document && at >= scan->last_newline;
        scan->expects_file = true;
        return at + length;
    }
    if (*at == '(') {
        scan->parentheses++;
    } else if (*at == ')' && scan->parentheses > 0) { /* Otherwise it ends a pattern of `case`. */
        scan->parentheses--;
    }
    const bool both = g_str_has_prefix(at, "&&");
    scan->expects_more = both || *at == '|';
    scan->expects_command = true;
    return at + 1 + both;
}

static struct scan scan_line(const char *at) {
    const char *newline = strrchr(at, '\n');
    struct scan scan = {
        .expects_command = true, .last_word = at, .last_newline = newline ? newline : at};
    while (*(at += strspn(at, BLANKS))) {
        if (*at == '#') {
            at += strcspn(at, "\n");
            scan.has_comment = true;
        } else if (strchr(OPERATORS, *at) && !starts_bracketed_word(at)) {
            at = scan_operator(&scan, at);
        } else {
            /* A last backslash is no word to resume at: the next line may turn ( into ((. */
            scan.last_word = g_str_equal(at, "\\") ? scan.last_word : at;
            const char *end = skip_word(at);
            if (!end) {
                scan.open = true;
                break;
            }
            scan_word(&scan, (struct word){at, (size_t)(end - at)});
            at = end;
        }
    }
    return scan;
}

enum shell_line_kind shell_line_classify(const char *line) {
    const struct scan scan = scan_line(line);
    if (scan.open || scan.expects_more || scan.blocks > 0 || scan.parentheses > 0) {
        return SHELL_LINE_OPEN;
    }
    return scan.sets && !scan.runs ? SHELL_LINE_SETTING : SHELL_LINE_COMMAND;
}

bool shell_line_has_comment(const char *line, size_t *scanned) {
    const struct scan scan = scan_line(line + *scanned);
    *scanned = (size_t)(scan.last_word - line);
    return scan.has_comment;
}

static bool is_program(struct word word) {
    g_autofree char *quoted = g_strndup(word.text, word.length);
    g_autofree char *name = g_shell_unquote(quoted, NULL);
    g_autofree char *path = name && *name ? g_find_program_in_path(name) : NULL;
    return path != NULL;
}

bool shell_line_starts_command(const char *line) {
    const struct word start = {line, strcspn(line, BLANKS OPERATORS)};
    const char *after = line + start.length + strspn(line + start.length, BLANKS);
    if (start.length == 0) {
        return *line == '(' || *line == '>' || (*line == '<' && strpbrk(line, BLANKS));
    }
    if (*line == '~' || *line == '`' || memchr(line, '$', start.length) || is_assignment(start) ||
        g_str_has_prefix(after, "()") || is_in(start, BLOCK_STARTS) || is_in(start, " time ! ") ||
        is_in(start, SETTINGS) || is_in(start, WAYS_OUT) || is_in(start, OTHER_BUILTINS)) {
        return !shell_line_starts_url(line);
    }
    const char *end = skip_word(line);
    return end && is_program((struct word){line, (size_t)(end - line)});
}

bool shell_line_starts_url(const char *line) {
    line += strspn(line, BLANKS "\"'<");
    if (url_authority_end(line) || g_str_has_prefix(line, "www.")) {
        return true;
    }
    const size_t host = strspn(line, NAME_CHARACTERS ".-");
    const bool has_port = line[host] == ':' && g_ascii_isdigit(line[host + 1]);
    const bool has_path = memchr(line, '.', host) && (line[host] == '/' || line[host] == '?');
    /* tools.d/run may well be a program. */
    return g_ascii_isalnum(*line) && (has_port || has_path) &&
           !is_program((struct word){line, strcspn(line, BLANKS OPERATORS "\"'")});
}
