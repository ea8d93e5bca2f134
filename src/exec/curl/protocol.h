/**
 * What a shim and the gate say to each other. One connection serves one request:
 *
 *     ASK -> GO, STARTED, HEAD..., JUDGE -> FLOW, END
 *         -> DENY                        -> REPEAT, and then GO or DENY again
 *                                        -> QUIT
 *                                 SEQUEL -> GO or DENY again
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** The program that the links lead to. */
#define PROTOCOL_SHIM "ratelim-shim"

/** Beside the links in a folder of shims: the socket, and a file that names the shared limit. */
#define PROTOCOL_SOCKET ".gate"
#define PROTOCOL_LIMIT_FILE ".limit"

/** In the environment of a curl line of a list: which one it is. */
#define PROTOCOL_LINE_VARIABLE "RATELIM_CURL_LINE"

/** In the environment of what a shim runs: the pids of the shims above it, each with a space. */
#define PROTOCOL_LINEAGE_VARIABLE "RATELIM_SHIMS"

/** What follows a folder of shims on the PATH if there was none. */
#define PROTOCOL_DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

#define PROTOCOL_TEXT_MAX 65536

enum message_kind {
    MESSAGE_NONE,    /**< The other side has gone. */
    MESSAGE_ASK,     /**< "LINE\nLINEAGE\nPROGRAM\nMETHOD\nURL"; some may be empty. */
    MESSAGE_STARTED, /**< The program is loaded, and about to make its request. */
    MESSAGE_HEAD,    /**< The headers of one reply, from its status line on. */
    MESSAGE_SEQUEL,  /**< The URL of a further request, which curl is held back from. */
    MESSAGE_JUDGE,   /**< The start of the last reply's body. */
    MESSAGE_END,     /**< The status from waitpid(), in decimal. */
    MESSAGE_GO,
    MESSAGE_DENY,   /**< Why the request will not be made. */
    MESSAGE_FLOW,   /**< This attempt is the last: pass its output on. */
    MESSAGE_REPEAT, /**< Undo this attempt. */
    MESSAGE_QUIT,   /**< Undo it and end the process group: the whole line will be run again. */
};

struct message {
    enum message_kind kind;
    size_t size;
    char text[PROTOCOL_TEXT_MAX + 1]; /**< Terminated, though it may hold a NUL too. */
};

/** Each returns a descriptor that children do not inherit, or -1 with errno. */
int protocol_listen(const char *folder);
int protocol_connect(const char *folder);

/** Longer text is cut short. A failure shows as MESSAGE_NONE when receiving. */
void protocol_send(int fd, enum message_kind kind, const char *text, size_t size);
void protocol_receive(int fd, struct message *out);
