#include "job/template_argv.h"

#include "job/interpreter.h"

#include <string.h>

static bool has_placeholder(const struct template *template) {
    return !template_is_constant(template) || template_uses_environment(template);
}

/* The shell need not come first: think of env, sudo and timeout. */
static bool check_scripts(const GPtrArray *arguments, const char *const *words, GError **error) {
    for (size_t i = 0; i < arguments->len; i++) {
        const char *shell = words[i];
        const size_t index = interpreter_find_shell_script(words, i);
        const struct template *script = arguments->pdata[index];
        if (index && has_placeholder(script)) {
            return error_set(error, ERROR_USAGE,
                             "a placeholder in the script of %s -c would let data run as code; "
                             "pass it as an argument, as in: sh -c 'echo \"$1\"' sh {} "
                             "(write {{word}} for the text {word})",
                             shell);
        }
        if (index && index + 2 == arguments->len &&
            !template_is_constant(arguments->pdata[index + 1]) &&
            !strstr(template_prefix(script), "$0") && !strstr(template_prefix(script), "${0")) {
            return error_set(error, ERROR_USAGE,
                             "the value would become $0 of %s -c, and $1 would be empty; put a "
                             "name before it, as in: sh -c 'echo \"$1\"' sh {}",
                             shell);
        }
    }
    return true;
}

/* One past the command is the placeholder that was added to it. */
static const char *text_of(const char *const *command, size_t index) {
    return command[index] ? command[index] : "{}";
}

static bool quote_for_shell(GPtrArray *arguments, const char *const *command, size_t first,
                            bool spaced_names, GError **error) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = first; i < arguments->len; i++) {
        struct template *quoted =
            template_new_shell(text_of(command, i), line, spaced_names, error);
        if (!quoted) {
            return false;
        }
        template_free(arguments->pdata[i]);
        arguments->pdata[i] = quoted;
        g_string_append_c(line, ' ');
    }
    return true;
}

static bool has_placeholder_in(const GPtrArray *arguments, struct code code) {
    for (size_t i = code.first; i <= code.last; i++) {
        if (has_placeholder(arguments->pdata[i])) {
            return true;
        }
    }
    return false;
}

static bool guard_code(GPtrArray *arguments, const char *const *command, bool spaced_names,
                       GError **error) {
    g_autofree const char **words = g_new0(const char *, arguments->len + 1);
    for (size_t i = 0; i < arguments->len; i++) {
        const struct template *argument = arguments->pdata[i];
        words[i] = template_is_constant(argument) ? template_prefix(argument) : text_of(command, i);
    }
    if (!check_scripts(arguments, words, error)) {
        return false;
    }
    const struct code code = interpreter_find_code(words);
    if (code.kind == CODE_SCRIPT && has_placeholder_in(arguments, code)) {
        return error_set(error, ERROR_USAGE,
                         "a placeholder in the script of %s would let data run as code; pass it "
                         "as an argument after the script, or in a variable that the script reads, "
                         "as in: env VALUE={} %s ... (write {{word}} for the text {word})",
                         code.program, code.program);
    }
    return code.kind != CODE_JOINED ||
           quote_for_shell(arguments, command, code.first, spaced_names, error);
}

GPtrArray *template_argv_new(const char *const *command, bool spaced_names, GError **error) {
    g_autoptr(GPtrArray) arguments = template_array_new();
    enum template_place place = TEMPLATE_ARGUMENT;
    bool takes_input = false;
    for (const char *const *text = command; *text; text++) {
        struct template *argument = template_new(*text, place, spaced_names, error);
        if (!argument) {
            return NULL;
        }
        g_ptr_array_add(arguments, argument);
        takes_input |= !template_is_constant(argument);
        if (strcmp(*text, "--") == 0) {
            place = TEMPLATE_TEXT;
        }
    }
    if (!takes_input) {
        g_ptr_array_add(arguments, template_new("{}", place, false, NULL));
    }
    return guard_code(arguments, command, spaced_names, error) ? g_steal_pointer(&arguments) : NULL;
}

char **template_argv_expand(const GPtrArray *arguments, template_lookup *lookup, void *data,
                            GError **error) {
    g_autoptr(GPtrArray) argv = g_ptr_array_new_full(arguments->len + 1, g_free);
    for (size_t i = 0; i < arguments->len; i++) {
        char *argument = template_expand(arguments->pdata[i], lookup, data, error);
        if (!argument) {
            return NULL;
        }
        g_ptr_array_add(argv, argument);
    }
    g_ptr_array_add(argv, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&argv), false);
}
