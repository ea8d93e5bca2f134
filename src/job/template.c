#include "job/template.h"

#include "base/redact.h"
#include "job/interpreter.h"
#include "job/template_escape.h"
#include "job/url.h"

#include <jansson.h>
#include <limits.h>
#include <string.h>

#define RAW_SUFFIX ":raw"
#define ENVIRONMENT_PREFIX "env."
#define PLACEHOLDERS_MAX 1000

struct placeholder {
    char *name;
    template_escape *escape;
    GString *after; /* The literal text up to the next placeholder. */
};

struct template {
    enum template_place place;
    GString *prefix;
    GArray *placeholders;
    bool uses_environment;
    GString *expansion; /* Kept between calls, to save growing a new one for each job. */
};

/* ---- Compiling ---- */

struct compiler {
    struct template *template;
    const char *text;
    bool spaced_names;
    GString *literal;    /* Where literal text goes for now. */
    GString *shell_line; /* All that a shell has read by now, or NULL if none will. */
    bool in_json_string;
    bool after_backslash;
};

static bool is_name_start(char c) {
    return g_ascii_isalnum(c) || c == '_' || (guchar)c >= 0x80;
}

/* The length of the placeholder at `text`, braces included; 0 if there is none. */
static size_t measure_placeholder(const char *text, bool spaced_names) {
    if (*text != '{') {
        return 0;
    }
    const char *at = text + 1;
    if (*at == '#') {
        at++;
    } else if (is_name_start(*at)) {
        while (is_name_start(*at) || *at == '.' || *at == '-' ||
               (spaced_names && *at == ' ' && is_name_start(at[1]))) {
            at++;
        }
    }
    if (g_str_has_prefix(at, RAW_SUFFIX "}")) {
        at += strlen(RAW_SUFFIX);
    }
    return *at == '}' ? (size_t)(at + 1 - text) : 0;
}

static void add_literal(struct compiler *compiler, const char *text, size_t length) {
    g_string_append_len(compiler->literal, text, (gssize)length);
    if (compiler->shell_line) {
        g_string_append_len(compiler->shell_line, text, (gssize)length);
    }
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"' && !compiler->after_backslash) {
            compiler->in_json_string = !compiler->in_json_string;
        }
        compiler->after_backslash = text[i] == '\\' && !compiler->after_backslash;
    }
}

/* NULL if none is safe. */
static template_escape *choose_shell_escape(GString *line, bool raw) {
    const enum shell_spot spot = interpreter_spot_after(line->str);
    g_string_append(line, "value");
    if (raw) {
        return template_escape_nothing;
    }
    if (spot == SPOT_UNSAFE) {
        return NULL;
    }
    return spot == SPOT_OPTION ? template_escape_shell_argument : template_escape_shell;
}

static template_escape *choose_escape(const struct compiler *compiler, bool raw, bool opens) {
    if (compiler->shell_line) {
        return choose_shell_escape(compiler->shell_line, raw);
    }
    switch (compiler->template->place) {
    case TEMPLATE_URL:
        return raw || opens ? template_escape_nothing : template_escape_percent;
    case TEMPLATE_FORM:
        return raw ? template_escape_nothing : template_escape_percent;
    case TEMPLATE_JSON:
        if (raw) {
            return template_escape_nothing;
        }
        return compiler->in_json_string ? template_escape_json_text : template_escape_json_value;
    case TEMPLATE_HEADER:
        return template_escape_header;
    case TEMPLATE_PATH:
        return template_escape_file_name;
    default:
        return template_escape_nothing;
    }
}

static bool add_variable(struct compiler *compiler, const char *variable, template_escape *escape,
                         GError **error) {
    const char *text = g_getenv(variable);
    const char *fault = "is not set";
    if (text) {
        const size_t start = compiler->literal->len;
        fault = escape(compiler->literal, &(struct template_value){text, strlen(text), false});
        redact_learn(variable, compiler->literal->str + start);
    }
    compiler->template->uses_environment = true;
    return !fault ||
           error_set(error, ERROR_USAGE, "the environment variable %s %s", variable, fault);
}

static bool add_placeholder(struct compiler *compiler, const char *text, size_t length,
                            GError **error) {
    g_autofree char *name = g_strndup(text + 1, length - 2);
    const bool raw = g_str_has_suffix(name, RAW_SUFFIX);
    name[strcspn(name, ":")] = '\0';
    template_escape *escape = choose_escape(compiler, raw, text == compiler->text);
    if (!escape) {
        return error_set(
            error, ERROR_USAGE,
            "a shell will read {%s}, and where it stands data could run as code; "
            "leave it outside quotes, $(...) and scripts, as in: ssh HOST 'cat {} | wc' "
            "(it is quoted for you; write {{word}} for the text {word})",
            name);
    }
    if (g_str_has_prefix(name, ENVIRONMENT_PREFIX)) {
        /* The environment is the user's own, and may well name the folder. */
        escape = compiler->template->place == TEMPLATE_PATH ? template_escape_nothing : escape;
        return add_variable(compiler, name + strlen(ENVIRONMENT_PREFIX), escape, error);
    }
    if (compiler->template->placeholders->len == PLACEHOLDERS_MAX) {
        return error_set(error, ERROR_USAGE, "more than %d placeholders", PLACEHOLDERS_MAX);
    }
    compiler->literal = g_string_new(NULL);
    const struct placeholder placeholder = {g_steal_pointer(&name), escape, compiler->literal};
    g_array_append_val(compiler->template->placeholders, placeholder);
    return true;
}

static bool compile(struct compiler *compiler, GError **error) {
    for (const char *at = compiler->text; *at;) {
        /* ${…} is the shell's and %{…} is curl's. */
        const bool foreign = at > compiler->text && (at[-1] == '$' || at[-1] == '%');
        const size_t length = foreign ? 0 : measure_placeholder(at, compiler->spaced_names);
        const size_t doubled = *at == '{' ? measure_placeholder(at + 1, true) : 0;
        if (doubled && at[1 + doubled] == '}') {
            add_literal(compiler, at + 1, doubled);
            at += doubled + 2;
        } else if (length == 0) {
            add_literal(compiler, at++, 1);
        } else if (add_placeholder(compiler, at, length, error)) {
            at += length;
        } else {
            return false;
        }
    }
    return true;
}

static struct placeholder *placeholder_at(const struct template *template, size_t index) {
    return &g_array_index(template->placeholders, struct placeholder, index);
}

/* With a sample in each place. No escape starts with its "[", so `\{x}` is caught as well. */
static bool check_json(const struct template *template, GError **error) {
    g_autoptr(GString) sample = g_string_new(template->prefix->str);
    for (size_t i = 0; i < template->placeholders->len; i++) {
        g_string_append_printf(sample, "[]%s", placeholder_at(template, i)->after->str);
    }
    json_error_t fault;
    json_t *parsed =
        json_loads(sample->str, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    const bool valid = parsed != NULL;
    json_decref(parsed);
    return valid || error_set(error, ERROR_USAGE, "not JSON: %s", fault.text);
}

static struct template *make(const char *text, enum template_place place, GString *shell_line,
                             bool spaced_names, GError **error) {
    struct template *template = g_new0(struct template, 1);
    template->place = place;
    template->prefix = g_string_new(NULL);
    template->expansion = g_string_new(NULL);
    template->placeholders = g_array_new(false, false, sizeof(struct placeholder));
    struct compiler compiler = {
        .template = template,
        .text = text,
        .spaced_names = spaced_names,
        .literal = template->prefix,
        .shell_line = shell_line,
    };
    if (!compile(&compiler, error) || (place == TEMPLATE_JSON && !check_json(template, error))) {
        template_free(template);
        return NULL;
    }
    return template;
}

struct template *template_new(const char *text, enum template_place place, bool spaced_names,
                              GError **error) {
    return make(text, place, NULL, spaced_names, error);
}

struct template *template_new_shell(const char *text, GString *line, bool spaced_names,
                                    GError **error) {
    const bool ends_options = strstr(line->str, INTERPRETER_END_OF_OPTIONS) != NULL;
    return make(text, ends_options ? TEMPLATE_TEXT : TEMPLATE_ARGUMENT, line, spaced_names, error);
}

void template_free(struct template *template) {
    if (!template) {
        return;
    }
    for (size_t i = 0; i < template->placeholders->len; i++) {
        g_free(placeholder_at(template, i)->name);
        g_string_free(placeholder_at(template, i)->after, true);
    }
    g_array_unref(template->placeholders);
    g_string_free(template->prefix, true);
    g_string_free(template->expansion, true);
    g_free(template);
}

const char *template_prefix(const struct template *template) {
    return template->prefix->str;
}

bool template_is_constant(const struct template *template) {
    return template->placeholders->len == 0;
}

bool template_uses_environment(const struct template *template) {
    return template->uses_environment;
}

void template_list_names(const struct template *template, GPtrArray *names) {
    for (size_t i = 0; template && i < template->placeholders->len; i++) {
        g_ptr_array_add(names, placeholder_at(template, i)->name);
    }
}

static void free_element(void *template) {
    template_free(template);
}

GPtrArray *template_array_new(void) {
    return g_ptr_array_new_with_free_func(free_element);
}

void template_array_list_names(const GPtrArray *templates, GPtrArray *names) {
    for (size_t i = 0; i < templates->len; i++) {
        template_list_names(templates->pdata[i], names);
    }
}

/* ---- Expanding ---- */

/* Encoding cannot hide a segment of dots, and an empty one names the collection, not an item. */
static const char *segment_fault(const char *url, size_t offset) {
    size_t start = offset;
    while (start > 0 && url[start - 1] == '.') {
        start--;
    }
    const size_t dots = strspn(url + start, ".");
    if (start == 0 || url[start - 1] != '/' || dots > 2 || !strchr("/?#", url[start + dots]) ||
        start <= url_authority_end(url) || start > strcspn(url, "?#")) {
        return NULL;
    }
    return dots ? "would be a \".\" or \"..\" in the URL's path, which leads elsewhere"
                : "is empty, which would leave a part of the URL's path out";
}

static const char *file_name_fault(const char *path, size_t offset) {
    const char *slash = memrchr(path, '/', offset);
    const char *name = slash ? slash + 1 : path;
    const size_t length = strcspn(name, "/");
    if (length <= 2 && strspn(name, ".") == length) {
        return length ? "would be a \".\" or \"..\" in the path, which leads elsewhere"
                      : "is empty, which would leave a part of the path out";
    }
    return length > NAME_MAX ? "is too long for a file name; try {hash}" : NULL;
}

/* What is wrong with the value written at `offset`, now that its surroundings are known. */
static const char *position_fault(const struct template *template, const GString *text,
                                  const struct placeholder *placeholder, size_t offset) {
    if (template->place == TEMPLATE_URL && placeholder->escape == template_escape_percent) {
        return segment_fault(text->str, offset);
    }
    if (template->place == TEMPLATE_PATH) {
        return file_name_fault(text->str, offset);
    }
    if (template->place == TEMPLATE_ARGUMENT && offset == 0 &&
        template_escape_is_option(text->str, text->len)) {
        return TEMPLATE_OPTION_FAULT;
    }
    return NULL;
}

static char *refuse(const struct placeholder *placeholder, const char *fault, GError **error) {
    error_set(error, ERROR_USAGE, "the value of {%s} %s", placeholder->name, fault);
    return NULL;
}

static void append(GString *out, const GString *text) {
    g_string_append_len(out, text->str, (gssize)text->len);
}

char *template_expand(const struct template *template, template_lookup *lookup, void *data,
                      GError **error) {
    GString *out = g_string_truncate(template->expansion, 0);
    append(out, template->prefix);
    const size_t count = template->placeholders->len;
    size_t offsets[PLACEHOLDERS_MAX];
    for (size_t i = 0; i < count; i++) {
        const struct placeholder *placeholder = placeholder_at(template, i);
        const bool as_json = placeholder->escape == template_escape_json_value;
        struct template_value value;
        if (!lookup(data, placeholder->name, as_json, &value, error)) {
            return NULL;
        }
        offsets[i] = out->len;
        const char *fault = placeholder->escape(out, &value);
        if (fault) {
            return refuse(placeholder, fault, error);
        }
        append(out, placeholder->after);
    }
    for (size_t i = 0; i < count; i++) {
        const char *fault = position_fault(template, out, placeholder_at(template, i), offsets[i]);
        if (fault) {
            return refuse(placeholder_at(template, i), fault, error);
        }
    }
    return g_memdup2(out->str, out->len + 1);
}
