#include "exec/curl/call.h"

#include "exec/curl/config.h"
#include "exec/curl/option.h"

#include <string.h>

/* A config file may name another, or itself. */
#define FILES_MAX 64

struct parser {
    struct curl_call *call;
    struct curl_group *group;
    curl_file_reader *reader;
    int depth; /* In config files. */
    int files;
};

static void free_group(void *data) {
    struct curl_group *group = data;
    g_array_unref(group->settings);
    g_array_unref(group->targets);
    g_free(group);
}

static void begin_group(struct parser *parser) {
    parser->group = g_new(struct curl_group, 1);
    *parser->group = (struct curl_group){
        .settings = g_array_new(false, false, sizeof(struct curl_setting)),
        .targets = g_array_new(false, false, sizeof(struct curl_target)),
    };
    g_ptr_array_add(parser->call->groups, parser->group);
}

/* `taken` counts the targets that have the part in question. */
static struct curl_target *next_target(struct curl_group *group, guint *taken) {
    if (*taken == group->targets->len) {
        const struct curl_target target = {.remote_name = group->remote_name_all};
        g_array_append_val(group->targets, target);
    }
    return &g_array_index(group->targets, struct curl_target, (*taken)++);
}

static void read_config(struct parser *parser, const char *path);

static void take(struct parser *parser, struct curl_option option, const char *value) {
    static const char *const informative[] = {"help", "manual", "version", "dump-ca-embed", NULL};
    struct curl_group *group = parser->group;
    const char *name = option.name;
    if (!name || (g_str_equal(name, "next") && group->urls == 0)) {
        parser->call->has_unknown = true;
    } else if ((option.takes_value && !value) || g_strv_contains(informative, name)) {
        /* In a file, curl may only warn of it and go on. */
        *(parser->depth ? &parser->call->has_unknown : &parser->call->makes_nothing) = true;
    } else if (g_str_equal(name, "url")) {
        next_target(group, &group->urls)->url = value;
    } else if (g_str_equal(name, "output") || g_str_equal(name, "remote-name")) {
        struct curl_target *target = next_target(group, &group->outputs);
        target->output = value;
        target->remote_name = !value && !option.negated;
    } else if (g_str_equal(name, "upload-file")) {
        next_target(group, &group->uploads)->upload = value && *value ? value : NULL;
    } else if (g_str_equal(name, "remote-name-all")) {
        group->remote_name_all = !option.negated;
    } else if (g_str_equal(name, "config")) {
        read_config(parser, value);
    } else if (g_str_equal(name, "next")) {
        begin_group(parser);
    } else {
        const struct curl_setting setting = {name, value, option.negated, parser->depth > 0};
        g_array_append_val(group->settings, setting);
    }
}

/* `word` is "--name" or "-abc". Returns whether `next` was taken as its value. */
static bool take_word(struct parser *parser, const char *word, const char *next) {
    if (word[1] == '-' || !word[1]) {
        const struct curl_option option = curl_option_named(word[1] ? word + 2 : word);
        take(parser, option, option.takes_value ? next : NULL);
        return option.takes_value;
    }
    for (const char *letter = word + 1; *letter; letter++) {
        const struct curl_option option = curl_option_lettered(*letter);
        if (option.takes_value) {
            take(parser, option, letter[1] ? letter + 1 : next);
            return !letter[1];
        }
        take(parser, option, NULL);
    }
    return false;
}

static void read_config(struct parser *parser, const char *path) {
    g_autofree char *contents =
        parser->reader && parser->files++ < FILES_MAX ? parser->reader(path) : NULL;
    if (!contents) {
        parser->call->has_unknown = true;
        return;
    }
    GStringChunk *strings = parser->call->strings;
    parser->depth++;
    char *rest = contents;
    for (struct curl_config_line line; curl_config_next(&line, &rest);) {
        g_autofree char *dashed = g_strconcat(*line.option == '-' ? "" : "--", line.option, NULL);
        /* The call keeps the word too, since a value may be part of it, as in -XPUT. */
        const char *word = g_string_chunk_insert(strings, dashed);
        const char *value = line.value ? g_string_chunk_insert(strings, line.value) : NULL;
        if (!take_word(parser, word, value) && value && *value) {
            parser->call->has_unknown = true;
        }
    }
    parser->depth--;
}

bool curl_call_skips_curlrc(const char *const *arguments) {
    return *arguments &&
           (g_str_has_prefix(*arguments, "-q") || g_str_equal(*arguments, "--disable"));
}

struct curl_call *curl_call_parse(const char *const *arguments, curl_file_reader *reader) {
    struct curl_call *call = g_new(struct curl_call, 1);
    *call = (struct curl_call){
        .groups = g_ptr_array_new_with_free_func(free_group),
        .options_end = g_strv_length((char **)arguments),
        .strings = g_string_chunk_new(256),
    };
    struct parser parser = {.call = call, .reader = reader};
    begin_group(&parser);
    g_autofree char *curlrc =
        reader && !curl_call_skips_curlrc(arguments) ? curl_config_find_curlrc() : NULL;
    if (curlrc) {
        read_config(&parser, curlrc);
    }
    for (guint i = 0; arguments[i]; i++) {
        if (i > call->options_end || *arguments[i] != '-') {
            next_target(parser.group, &parser.group->urls)->url = arguments[i];
        } else if (g_str_equal(arguments[i], "--")) {
            call->options_end = i;
        } else if (take_word(&parser, arguments[i], arguments[i + 1]) && arguments[i + 1]) {
            i++;
        }
    }
    if (parser.group->urls == 0) {
        call->has_unknown |= call->groups->len > 1;
        call->makes_nothing |= !call->has_unknown;
    }
    return call;
}

void curl_call_free(struct curl_call *call) {
    g_ptr_array_unref(call->groups);
    g_string_chunk_free(call->strings);
    g_free(call);
}

static const struct curl_setting *find_last(const struct curl_group *group, const char *name) {
    for (guint i = group->settings->len; i-- > 0;) {
        const struct curl_setting *setting =
            &g_array_index(group->settings, struct curl_setting, i);
        if (g_str_equal(setting->name, name)) {
            return setting;
        }
    }
    return NULL;
}

const char *curl_group_value(const struct curl_group *group, const char *name) {
    const struct curl_setting *setting = find_last(group, name);
    return setting ? setting->value : NULL;
}

bool curl_group_has(const struct curl_group *group, const char *name) {
    const struct curl_setting *setting = find_last(group, name);
    return setting && !setting->negated;
}

bool curl_group_has_any(const struct curl_group *group, ...) {
    va_list names;
    va_start(names, group);
    bool has_any = false;
    for (const char *name; !has_any && (name = va_arg(names, const char *));) {
        has_any = curl_group_has(group, name);
    }
    va_end(names);
    return has_any;
}

bool curl_group_logs_in(const struct curl_group *group) {
    return curl_group_has_any(group, "anyauth", "digest", "negotiate", "ntlm", "ntlm-wb", NULL);
}

bool curl_setting_is_data(const struct curl_setting *setting) {
    return g_str_has_prefix(setting->name, "data") || g_str_equal(setting->name, "json");
}

bool curl_group_posts(const struct curl_group *group) {
    bool has_data = false;
    for (guint i = 0; i < group->settings->len; i++) {
        has_data |= curl_setting_is_data(&g_array_index(group->settings, struct curl_setting, i));
    }
    return (has_data && !curl_group_has(group, "get")) ||
           curl_group_has_any(group, "form", "form-string", NULL);
}

const char *curl_group_method(const struct curl_group *group, const struct curl_target *target) {
    if (curl_group_has(group, "request")) {
        return curl_group_value(group, "request");
    }
    if (target->upload || curl_group_has(group, "head")) {
        return target->upload ? "PUT" : "HEAD";
    }
    return curl_group_posts(group) ? "POST" : "GET";
}

bool curl_group_is_contradictory(const struct curl_group *group) {
    return curl_group_has(group, "head") && curl_group_posts(group);
}

char *curl_group_full_url(const struct curl_group *group, const char *url) {
    static const char *const guessed[] = {"ftp.", "dict.", "ldap.", "imap.", "smtp.", "pop3."};
    const char *scheme = g_uri_peek_scheme(url);
    if (scheme && url[strlen(scheme) + 1] == '/') {
        return g_strdup(url);
    }
    scheme = curl_group_value(group, "proto-default");
    for (size_t i = 0; !scheme && i < G_N_ELEMENTS(guessed); i++) {
        const size_t length = strlen(guessed[i]);
        if (g_ascii_strncasecmp(url, guessed[i], length) == 0) {
            return g_strdup_printf("%.*s://%s", (int)length - 1, guessed[i], url);
        }
    }
    return g_strconcat(scheme ? scheme : "http", "://", url, NULL);
}
