#include "exec/curl/shim/replay.h"

#include "base/scratch.h"
#include "exec/curl/shim/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK 65536

/* Like the descriptor itself, this is the state of the whole process. */
static bool stdin_is_kept;

/* A curl_file_reader has no other place to note this. */
static bool config_is_named_pipe;

int replay_scratch(void) {
    GError *error = NULL;
    const int fd = scratch_open(&error);
    if (fd < 0) {
        shim_fail(SHIM_WRITE, "%s", error->message);
    }
    fcntl(fd, F_SETFD, 0);
    return fd;
}

char *replay_path(int fd) {
    return g_strdup_printf("/dev/fd/%d", fd);
}

bool replay_write(int fd, const char *bytes, size_t size) {
    while (size > 0) {
        const ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        } else {
            return false;
        }
    }
    return true;
}

void replay_spool(int spool, const char *bytes, size_t size) {
    if (!replay_write(spool, bytes, size)) {
        shim_fail(SHIM_WRITE, "cannot keep curl's input in %s: %s", g_get_tmp_dir(),
                  g_strerror(errno));
    }
}

/* The descriptor that a file name stands for, or -1. What follows a `;` is for -F. */
static int descriptor_of(const char *name) {
    g_autofree char *path = g_strndup(name, strcspn(name, ";"));
    guint64 number = 0;
    if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdin")) {
        return STDIN_FILENO;
    }
    const bool is_numbered =
        (g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/self/fd/")) &&
        g_ascii_string_to_unsigned(strrchr(path, '/') + 1, 10, 0, INT_MAX, &number, NULL);
    return is_numbered ? (int)number : -1;
}

static bool is_named_pipe(const char *path) {
    struct stat file;
    return descriptor_of(path) < 0 && stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
}

static int copy_of(int fd) {
    const int spool = replay_scratch();
    char bytes[CHUNK];
    for (ssize_t size; (size = read(fd, bytes, sizeof bytes)) > 0;) {
        replay_spool(spool, bytes, (size_t)size);
    }
    return spool;
}

/* Puts a file with the same contents in the descriptor's place. */
static void keep(int fd) {
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0 ||
        (fd == STDIN_FILENO ? stdin_is_kept : S_ISREG(file.st_mode))) {
        return;
    }
    const int spool = copy_of(fd);
    dup2(spool, fd);
    close(spool);
    stdin_is_kept |= fd == STDIN_FILENO;
}

char *replay_read_config(const char *path) {
    if (is_named_pipe(path)) {
        config_is_named_pipe = true;
        return NULL;
    }
    const int fd = descriptor_of(path);
    keep(fd);
    char *text = NULL;
    g_file_get_contents(fd == STDIN_FILENO ? "/dev/stdin" : path, &text, NULL, NULL);
    return text;
}

/* The name of the file that the option reads, or NULL. */
static const char *file_of(const struct curl_setting *setting) {
    static const char *const after_at[] = {"data",   "data-ascii",   "data-binary", "json",
                                           "header", "proxy-header", "write-out",   NULL};
    static const char *const named[] = {"data-urlencode", "url-query", "variable", NULL};
    static const char *const whole[] = {"cookie", "netrc-file",   "cacert", "cert",
                                        "key",    "etag-compare", NULL};
    const char *value = setting->value;
    if (g_strv_contains(after_at, setting->name)) {
        return *value == '@' ? value + 1 : NULL;
    }
    if (g_strv_contains(named, setting->name)) {
        const char *at = strchr(value, '=') ? NULL : strchr(value, '@');
        return at ? at + 1 : NULL;
    }
    if (g_str_equal(setting->name, "form")) {
        const char *equals = strchr(value, '=');
        return equals && (equals[1] == '@' || equals[1] == '<') ? equals + 2 : NULL;
    }
    return g_strv_contains(whole, setting->name) ? value : NULL;
}

/* Returns the path of a copy; NULL if curl has to be left with the pipe. */
static char *copy_named_pipe(struct curl_call *call, const char *path) {
    const int fifo = call->has_unknown ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (fifo < 0) {
        return NULL;
    }
    const int copy = copy_of(fifo);
    close(fifo);
    call->is_altered = true;
    return replay_path(copy);
}

static bool keep_setting(struct curl_call *call, struct curl_setting *setting) {
    const char *file = file_of(setting);
    if (!file) {
        return true;
    }
    keep(descriptor_of(file));
    const bool is_form = g_str_equal(setting->name, "form");
    g_autofree char *path = g_strndup(file, strcspn(file, is_form ? ";" : ""));
    if (!is_named_pipe(path)) {
        return true;
    }
    g_autofree char *copy = copy_named_pipe(call, path);
    if (!copy) {
        return false;
    }
    g_autoptr(GString) value = g_string_new_len(setting->value, file - setting->value);
    g_string_append(value, copy);
    if (is_form && file[-1] == '@' && !strstr(file, ";filename=")) {
        g_autofree char *name = g_path_get_basename(path);
        g_string_append_printf(value, ";filename=\"%s\"", name);
    }
    g_string_append(value, file + strlen(path));
    setting->value = g_string_chunk_insert(call->strings, value->str);
    return true;
}

/* curl names an upload after its file if the URL's path does not. */
static char *url_for_upload(const char *url, const char *upload) {
    g_autofree char *start = g_strndup(url, strcspn(url, "?#"));
    const char *authority = strstr(start, "://");
    const char *slash = strrchr(authority ? authority + strlen("://") : start, '/');
    if (slash && slash[1]) {
        return g_strdup(url);
    }
    g_autofree char *name = g_path_get_basename(upload);
    g_autofree char *escaped = g_uri_escape_string(name, NULL, false);
    return g_strconcat(start, slash ? "" : "/", escaped, url + strlen(start), NULL);
}

static bool keep_upload(struct curl_call *call, struct curl_target *target) {
    const char *upload = target->upload;
    keep(upload && *upload == '/' ? descriptor_of(upload) : -1);
    if (!upload || !target->url || !is_named_pipe(upload)) {
        return true;
    }
    g_autofree char *copy = copy_named_pipe(call, upload);
    if (copy) {
        g_autofree char *url = url_for_upload(target->url, upload);
        target->url = g_string_chunk_insert(call->strings, url);
        target->upload = g_string_chunk_insert(call->strings, copy);
    }
    return copy != NULL;
}

bool replay_keep(struct curl_call *call) {
    bool is_kept = !config_is_named_pipe;
    for (guint g = 0; g < call->groups->len; g++) {
        const struct curl_group *group = call->groups->pdata[g];
        for (guint i = 0; i < group->settings->len; i++) {
            is_kept &= keep_setting(call, &g_array_index(group->settings, struct curl_setting, i));
        }
        for (guint i = 0; i < group->targets->len; i++) {
            is_kept &= keep_upload(call, &g_array_index(group->targets, struct curl_target, i));
        }
    }
    return is_kept;
}

void replay_rewind(void) {
    /* Opened anew, since transfers under --parallel must not share a position. */
    const int fd = stdin_is_kept ? open("/dev/stdin", O_RDONLY) : -1;
    if (fd >= 0) {
        dup2(fd, STDIN_FILENO);
        close(fd);
    }
}
