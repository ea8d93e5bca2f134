#include "exec/curl/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

static int open_socket(const char *folder, bool listens) {
    const int place = open(folder, O_PATH | O_CLOEXEC);
    if (place < 0) {
        return -1;
    }
    /* The folder's own path may be too long for an address. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" PROTOCOL_SOCKET,
               place);
    const struct sockaddr *to = (const struct sockaddr *)&address;
    const int fd =
        socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0);
    const bool is_open =
        fd >= 0 && (listens ? bind(fd, to, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                            : connect(fd, to, sizeof address) == 0);
    const int cause = errno;
    close(place);
    if (!is_open && fd >= 0) {
        close(fd);
    }
    errno = cause;
    return is_open ? fd : -1;
}

int protocol_listen(const char *folder) {
    return open_socket(folder, true);
}

int protocol_connect(const char *folder) {
    return open_socket(folder, false);
}

void protocol_send(int fd, enum message_kind kind, const char *text, size_t size) {
    struct iovec parts[] = {{&kind, sizeof kind}, {(char *)text, MIN(size, PROTOCOL_TEXT_MAX)}};
    const struct msghdr packet = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    (void)TEMP_FAILURE_RETRY(sendmsg(fd, &packet, MSG_NOSIGNAL));
}

void protocol_receive(int fd, struct message *out) {
    const struct iovec parts[] = {{&out->kind, sizeof out->kind}, {out->text, PROTOCOL_TEXT_MAX}};
    ssize_t size = TEMP_FAILURE_RETRY(readv(fd, parts, G_N_ELEMENTS(parts)));
    size -= (ssize_t)sizeof out->kind;
    if (size < 0) {
        out->kind = MESSAGE_NONE;
    }
    out->size = (size_t)MAX(size, 0);
    out->text[out->size] = '\0';
}
