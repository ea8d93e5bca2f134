#include "store/backend/redis_link.h"

#include <adapters/libevent.h>
#include <async.h>
#include <fcntl.h>
#include <poll.h>

struct redis_link {
    redisAsyncContext *context; /* NULL once lost. Its `data` is the link until the two part. */
    void *tls_session;
    const struct redis_link_handlers *handlers;
    void *data;
};

/* hiredis is about to free the context. */
static void on_disconnect(const redisAsyncContext *context, int status G_GNUC_UNUSED) {
    struct redis_link *link = context->data;
    if (!link) {
        return;
    }
    link->context->data = NULL;
    link->context = NULL;
    g_autoptr(GError) cause = NULL;
    const bool trusted = !link->tls_session || redis_tls_check(link->tls_session, &cause);
    if (trusted) {
        error_set(&cause, ERROR_STORE, "%s", context->c.errstr);
    }
    link->handlers->lost(cause, trusted && (context->c.flags & REDIS_CONNECTED), link->data);
}

static void on_reply(redisAsyncContext *context, void *reply, void *tag) {
    const struct redis_link *link = context->data;
    if (!reply) {
        on_disconnect(context, REDIS_ERR);
    } else if (link) {
        link->handlers->reply(GPOINTER_TO_INT(tag), reply, link->data);
    }
}

struct redis_link *redis_link_open(struct event_base *base, const struct redis_address *address,
                                   struct redis_tls *tls,
                                   const struct redis_link_handlers *handlers, void *data,
                                   GError **error) {
    redisAsyncContext *context = address->port ? redisAsyncConnect(address->host, address->port)
                                               : redisAsyncConnectUnix(address->host);
    if (!context) {
        g_error("out of memory");
    }
    /* Keep-alives notice a vanished server while we only wait for the bell. */
    const bool ok =
        (!context->err && (!address->port || redisEnableKeepAlive(&context->c) == REDIS_OK)) ||
        error_set(error, ERROR_STORE, "%s", context->c.errstr);
    void *session = ok && tls ? redis_tls_start(tls, &context->c, address->host, error) : NULL;
    if (!ok || (tls && !session)) {
        redisAsyncFree(context);
        return NULL;
    }
    fcntl(context->c.fd, F_SETFD, FD_CLOEXEC);

    struct redis_link *link = g_new(struct redis_link, 1);
    *link = (struct redis_link){context, session, handlers, data};
    context->data = link;
    redisLibeventAttach(context, base);
    redisAsyncSetDisconnectCallback(context, on_disconnect);
    return link;
}

void redis_link_set_handlers(struct redis_link *link, const struct redis_link_handlers *handlers) {
    link->handlers = handlers;
}

void redis_link_close(struct redis_link *link) {
    if (link->context) {
        link->context->data = NULL;
        redisAsyncFree(link->context);
    }
    g_free(link);
}

void redis_link_sendf(struct redis_link *link, int tag, const char *format, ...) {
    va_list args;
    va_start(args, format);
    redisvAsyncCommand(link->context, on_reply, GINT_TO_POINTER(tag), format, args);
    va_end(args);
}

void redis_link_send(struct redis_link *link, int tag, const GPtrArray *words) {
    g_autofree const char **starts = g_new(const char *, words->len);
    g_autofree size_t *sizes = g_new(size_t, words->len);
    for (guint i = 0; i < words->len; i++) {
        const char *start = g_bytes_get_data(words->pdata[i], &sizes[i]);
        starts[i] = start ? start : "";
    }
    redisAsyncCommandArgv(link->context, on_reply, GINT_TO_POINTER(tag), (int)words->len, starts,
                          sizes);
}

bool redis_link_has_input(const struct redis_link *link) {
    struct pollfd socket = {.fd = link->context->c.fd, .events = POLLIN};
    return poll(&socket, 1, 0) > 0;
}
