#include "app/serve/key.h"

#include <event2/keyvalq_struct.h>
#include <string.h>

/* Keeps those who lack the header apart from those who put an address in it. */
#define PEER_PREFIX KEY_OF_NOBODY

#define MAPPED_IPV4 "::ffff:"

static struct key digest_of(const char *value) {
    struct key key;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, value, -1);
    g_strlcpy(key.text, digest, sizeof key.text);
    return key;
}

struct key key_of_value(const char *value) {
    struct key key;
    return g_strlcpy(key.text, value, sizeof key.text) <= KEY_MAX ? key : digest_of(value);
}

static struct key key_of_peer(struct evhttp_request *request, const char *prefix) {
    char *address = NULL;
    uint16_t port = 0;
    evhttp_connection_get_peer(evhttp_request_get_connection(request), &address, &port);
    const bool mapped = g_str_has_prefix(address, MAPPED_IPV4);
    struct key key;
    g_strlcpy(key.text, prefix, sizeof key.text);
    g_strlcat(key.text, address + (mapped ? strlen(MAPPED_IPV4) : 0), sizeof key.text);
    return key;
}

bool key_of_request(struct key *key, struct evhttp_request *request,
                    const struct options *options) {
    const char *name = options->serve.key_header;
    if (!name) {
        *key = options->limits.key ? key_of_value(options->limits.key) : key_of_peer(request, "");
        return true;
    }
    const char *value = NULL;
    for (const struct evkeyval *header = evhttp_request_get_input_headers(request)->tqh_first;
         header; header = header->next.tqe_next) {
        if (g_ascii_strcasecmp(header->key, name) == 0) {
            /* The application might go by one while the other is charged. */
            if (value) {
                return false;
            }
            value = header->value + strspn(header->value, " \t");
        }
    }
    if (!value || !*value) {
        *key = key_of_peer(request, PEER_PREFIX);
    } else {
        *key = g_str_has_prefix(value, PEER_PREFIX) ? digest_of(value) : key_of_value(value);
    }
    return true;
}
