#include "exec/curl/switchboard.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* Descriptors that are left for the store, the output and the quota source. */
#define SPARE_DESCRIPTORS 24

struct switchboard {
    struct switchboard_hooks hooks;
    struct event *listener;
    GQueue callers;
    struct message message;
};

struct caller {
    GList link;
    struct switchboard *switchboard;
    struct event *readable;
    bool has_asked;
    void *subject;
};

static void close_event(struct event *event) {
    const int fd = event_get_fd(event);
    event_free(event);
    close(fd);
}

static void hang_up(struct caller *caller) {
    struct switchboard *switchboard = caller->switchboard;
    switchboard->message.kind = MESSAGE_NONE;
    if (caller->subject) {
        switchboard->hooks.told(caller->subject, caller, &switchboard->message);
    }
    g_queue_unlink(&switchboard->callers, &caller->link);
    close_event(caller->readable);
    g_free(caller);
    event_add(switchboard->listener, NULL);
}

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data) {
    struct caller *caller = data;
    const struct switchboard_hooks *hooks = &caller->switchboard->hooks;
    struct message *message = &caller->switchboard->message;
    protocol_receive(fd, message);
    if (message->kind == MESSAGE_NONE || caller->has_asked == (message->kind == MESSAGE_ASK)) {
        hang_up(caller);
    } else if (caller->subject) {
        hooks->told(caller->subject, caller, message);
    } else if (!caller->has_asked) {
        g_auto(GStrv) fields = g_strsplit(message->text, "\n", 5);
        if (g_strv_length(fields) < 5) {
            hang_up(caller);
            return;
        }
        const struct question question = {fields[0], fields[1], fields[2], fields[3], fields[4]};
        caller->has_asked = true;
        caller->subject = hooks->asked(hooks->data, caller, &question);
    }
}

static bool is_near_limit(int fd) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + SPARE_DESCRIPTORS > limit.rlim_cur;
}

static void on_caller(evutil_socket_t listener, short what G_GNUC_UNUSED, void *data) {
    struct switchboard *switchboard = data;
    const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0) {
        return;
    }
    struct caller *caller = g_new(struct caller, 1);
    *caller = (struct caller){
        .link.data = caller,
        .switchboard = switchboard,
        .readable = event_new(event_get_base(switchboard->listener), fd, EV_READ | EV_PERSIST,
                              on_readable, caller),
    };
    event_add(caller->readable, NULL);
    g_queue_push_tail_link(&switchboard->callers, &caller->link);
    /* Further callers wait in the kernel until one hangs up. */
    if (is_near_limit(fd)) {
        event_del(switchboard->listener);
    }
}

struct switchboard *switchboard_new(struct event_base *base, const char *folder,
                                    const struct switchboard_hooks *hooks, GError **error) {
    const int fd = protocol_listen(folder);
    if (fd < 0) {
        error_set(error, ERROR_WRITE, "cannot listen in %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    struct switchboard *switchboard = g_new0(struct switchboard, 1);
    switchboard->hooks = *hooks;
    switchboard->listener = event_new(base, fd, EV_READ | EV_PERSIST, on_caller, switchboard);
    event_add(switchboard->listener, NULL);
    return switchboard;
}

void switchboard_free(struct switchboard *switchboard) {
    for (struct caller *caller; (caller = g_queue_peek_head(&switchboard->callers));) {
        hang_up(caller);
    }
    close_event(switchboard->listener);
    g_free(switchboard);
}

void caller_answer(const struct caller *caller, enum message_kind kind, const char *text) {
    protocol_send(event_get_fd(caller->readable), kind, text, text ? strlen(text) : 0);
}
