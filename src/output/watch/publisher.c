#include "output/watch/publisher.h"

#include "output/watch/exposition.h"
#include "output/watch/listen.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_INTERVAL USEC_SECOND

/* Few connections, since their descriptors come out of what is spare beside the jobs'. */
static const struct listen_limits limits = {
    .header_size = 8192, .idle = 5 * USEC_SECOND, .connections = 8};

struct publisher {
    struct log *log;
    publisher_write_fn *write;
    void *data;
    struct listener *listener;

    char *path;
    struct event *timer;
    bool is_failing;
};

bool publisher_is_file(const char *target) {
    /* What is nearly an address, such as ":9100", is refused as one rather than made a file. */
    return !g_regex_match_simple("^([^/]*:|https?://.*:)?[0-9]+$", target, G_REGEX_RAW, 0);
}

static void on_request(struct evhttp_request *request, void *data) {
    const struct publisher *publisher = data;
    g_autoptr(GString) text = g_string_new(NULL);
    publisher->write(text, publisher->data);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      EXPOSITION_CONTENT_TYPE);
    evbuffer_add(evhttp_request_get_output_buffer(request), text->str, text->len);
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static bool open_endpoint(struct publisher *publisher, struct event_base *base, const char *address,
                          GError **error) {
    publisher->listener = listen_open(base, "--metrics", address, &limits, error);
    if (!publisher->listener) {
        return false;
    }
    evhttp_set_allowed_methods(listen_http(publisher->listener), EVHTTP_REQ_GET);
    evhttp_set_cb(listen_http(publisher->listener), "/metrics", on_request, publisher);
    log_verbose(publisher->log, "metrics are at http://%s/metrics",
                listen_name(publisher->listener));
    return true;
}

/* Not g_file_set_contents(), whose fsync would hold up the loop. Sets errno on failure. */
static bool replace_file(const char *path, const GString *text) {
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    const int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0) {
        return false;
    }
    const bool written = dprintf(fd, "%s", text->str) >= 0;
    if (close(fd) == 0 && written && rename(temporary, path) == 0) {
        return true;
    }
    const int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

bool publisher_flush(struct publisher *publisher, GError **error) {
    if (!publisher->path) {
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    publisher->write(text, publisher->data);
    return replace_file(publisher->path, text) ||
           error_set(error, ERROR_WRITE, "cannot write to %s: %s", publisher->path,
                     g_strerror(errno));
}

/* The next write makes up for one that failed, so the run goes on. */
static void on_interval(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct publisher *publisher = data;
    g_autoptr(GError) error = NULL;
    if (!publisher_flush(publisher, &error) && !publisher->is_failing) {
        log_error(publisher->log, "--metrics: %s; trying again each second", error->message);
    }
    publisher->is_failing = error != NULL;
}

static bool open_file(struct publisher *publisher, struct event_base *base, const char *path,
                      GError **error) {
    struct stat file;
    if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode))) {
        return error_set(error, ERROR_USAGE,
                         "--metrics %s: not a regular file, so it cannot be replaced", path);
    }
    /* A symbolic link stays one. */
    g_autofree char *real = realpath(path, NULL);
    publisher->path = g_strdup(real ? real : path);
    const struct timeval interval = usec_to_timeval(FILE_INTERVAL);
    publisher->timer = event_new(base, -1, EV_PERSIST, on_interval, publisher);
    event_add(publisher->timer, &interval);
    return publisher_flush(publisher, error);
}

struct publisher *publisher_new(struct event_base *base, const char *target, struct log *log,
                                publisher_write_fn *write, void *data, GError **error) {
    struct publisher *publisher = g_new(struct publisher, 1);
    *publisher = (struct publisher){.log = log, .write = write, .data = data};
    if (!(publisher_is_file(target) ? open_file : open_endpoint)(publisher, base, target, error)) {
        g_clear_pointer(&publisher, publisher_free);
    }
    return publisher;
}

void publisher_free(struct publisher *publisher) {
    g_clear_pointer(&publisher->listener, listen_close);
    g_clear_pointer(&publisher->timer, event_free);
    g_free(publisher->path);
    g_free(publisher);
}
