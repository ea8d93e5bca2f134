#include "exec/curl/shim/arguments.h"

#include "exec/curl/config.h"
#include "exec/curl/shim/child.h"
#include "exec/curl/shim/replay.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct builder {
    struct arguments arguments;
    GString *private; /* Options from files, which must not show in the list of processes. */
};

static void add_word(struct builder *builder, const char *word) {
    g_ptr_array_add(builder->arguments.argv, g_strdup(word));
}

static void flush_private(struct builder *builder) {
    if (builder->private->len == 0) {
        return;
    }
    const int fd = memfd_create("curl options", 0);
    if (fd < 0 || !replay_write(fd, builder->private->str, builder->private->len)) {
        shim_fail(SHIM_WRITE, "cannot pass curl its options: %s", g_strerror(errno));
    }
    g_string_truncate(builder->private, 0);
    g_array_append_val(builder->arguments.files, fd);
    add_word(builder, "--config");
    g_ptr_array_add(builder->arguments.argv, replay_path(fd));
}

static void add(struct builder *builder, struct curl_setting setting) {
    g_autofree char *option = g_strconcat(setting.negated ? "--no-" : "--", setting.name, NULL);
    if (setting.from_file) {
        curl_config_append(builder->private, option, setting.value);
        return;
    }
    flush_private(builder);
    add_word(builder, option);
    if (setting.value) {
        add_word(builder, setting.value);
    }
}

static void add_own(struct builder *builder, const char *name, const char *value) {
    add(builder, (struct curl_setting){name, value, .from_file = true});
}

/* These hold for every group, wherever they stand. */
static bool is_global(const char *name) {
    static const char *const names[] = {
        "silent",    "show-error",    "verbose", "progress-bar", "progress-meter",
        "stderr",    "styled-output", "trace",   "trace-ascii",  "trace-config",
        "trace-ids", "trace-time",    NULL};
    return g_strv_contains(names, name);
}

static void add_setting(struct builder *builder, const struct fetch *fetch,
                        struct curl_setting setting) {
    const bool loads_cookies =
        (g_str_equal(setting.name, "cookie") && !strchr(setting.value, '=')) ||
        g_str_equal(setting.name, "junk-session-cookies");
    if (g_str_equal(setting.name, "write-out")) {
        g_autoptr(GString) format = g_string_new(setting.value);
        g_autofree char *number = g_strdup_printf("%u", fetch->url_number);
        g_string_replace(format, "%{urlnum}", number, 0);
        setting.value = format->str;
        add(builder, setting);
    } else if (!g_str_equal(setting.name, "parallel") && !(loads_cookies && fetch->jar_is_filled)) {
        add(builder, setting);
    }
}

static void add_settings(struct builder *builder, const struct fetch *fetch) {
    for (guint g = 0; g < fetch->call->groups->len; g++) {
        const struct curl_group *group = fetch->call->groups->pdata[g];
        for (guint i = 0; i < group->settings->len; i++) {
            const struct curl_setting setting =
                g_array_index(group->settings, struct curl_setting, i);
            if (group == fetch->group || is_global(setting.name)) {
                add_setting(builder, fetch, setting);
            }
        }
    }
    if (fetch->jar_is_filled) {
        add_own(builder, "cookie", fetch->jar);
    }
    if (fetch->jar) {
        add_own(builder, "cookie-jar", fetch->jar);
    }
}

static void add_target(struct builder *builder, const struct curl_target *target,
                       bool omits_output) {
    add_own(builder, "globoff", NULL);
    add_own(builder, "url", target->url);
    if (target->upload) {
        add_own(builder, "upload-file", target->upload);
    }
    if (!omits_output && (target->output || target->remote_name)) {
        add_own(builder, target->output ? "output" : "remote-name", target->output);
    }
}

struct arguments arguments_for(const struct stand_in *self, const struct fetch *fetch,
                               bool omits_output) {
    g_autoptr(GString) private = g_string_new(NULL);
    struct builder builder = {{g_ptr_array_new_with_free_func(g_free), 1 + fetch->call->options_end,
                               g_array_new(false, false, sizeof(int))},
                              private};
    if (fetch->is_whole && !fetch->call->is_altered && !omits_output) {
        for (const char *const *word = self->argv; *word; word++) {
            add_word(&builder, *word);
        }
        return builder.arguments;
    }
    add_word(&builder, self->argv[0]);
    add_word(&builder, "-q"); /* What .curlrc says is among the settings. */
    add_settings(&builder, fetch);
    add_target(&builder, &fetch->target, omits_output);
    flush_private(&builder);
    builder.arguments.options_end = builder.arguments.argv->len;
    return builder.arguments;
}

void arguments_clear(struct arguments *arguments) {
    for (guint i = 0; i < arguments->files->len; i++) {
        close(g_array_index(arguments->files, int, i));
    }
    g_array_unref(arguments->files);
    g_ptr_array_unref(arguments->argv);
}
