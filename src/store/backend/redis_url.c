#include "store/backend/redis_url.h"

#include <sys/un.h>

enum layout {
    LAYOUT_SERVER,
    LAYOUT_SENTINEL,
    LAYOUT_SOCKET
};

static const struct scheme {
    const char *start;
    const char *port;
    enum layout layout;
    bool tls;
} schemes[] = {
    {"redis://", "6379", LAYOUT_SERVER, false},
    {"valkey://", "6379", LAYOUT_SERVER, false},
    {"rediss://", "6379", LAYOUT_SERVER, true},
    {"redis+sentinel://", "26379", LAYOUT_SENTINEL, false},
    {"unix://", NULL, LAYOUT_SOCKET, false},
};

static bool refuse(GError **error, const char *advice) {
    return error_set(error, ERROR_USAGE, "--redis: %s", advice);
}

/* End `text` at `separator`, a place in it or NULL, and return what follows. */
static char *cut(char *separator) {
    if (!separator) {
        return NULL;
    }
    *separator = '\0';
    return separator + 1;
}

static bool decode(char **out, const char *text, GError **error) {
    *out = g_uri_unescape_string(text, NULL);
    return *out || refuse(error, "a % in the URL must start a code other than %00; write % as %25");
}

bool redis_address_set(struct redis_address *address, const char *host, const char *port) {
    guint64 number = 0;
    if (!*host || strlen(host) >= sizeof(address->host) ||
        !g_ascii_string_to_unsigned(port, 10, 1, G_MAXUINT16, &number, NULL)) {
        return false;
    }
    *address = (struct redis_address){.port = (int)number};
    g_strlcpy(address->host, host, sizeof(address->host));
    return true;
}

char *redis_address_format(const struct redis_address *address) {
    if (address->port == 0) {
        return g_strdup(address->host);
    }
    return g_strdup_printf(strchr(address->host, ':') ? "[%s]:%d" : "%s:%d", address->host,
                           address->port);
}

static bool parse_login(struct redis_url *url, char *login, GError **error) {
    if (!*login) {
        return true;
    }
    const char *password = cut(strchr(login, ':'));
    if (!password) {
        return decode(&url->password, login, error);
    }
    if (!*login) {
        return !*password || decode(&url->password, password, error);
    }
    return decode(&url->user, login, error) && decode(&url->password, password, error);
}

static bool parse_host(struct redis_url *url, char *host, const char *port, GError **error) {
    char *rest = host;
    if (*host == '[') {
        rest = cut(strchr(++host, ']'));
        if (!rest || (*rest && *rest != ':')) {
            return refuse(error, "write an IPv6 address as in redis://[::1]:6379");
        }
    }
    const char *own_port = cut(strchr(rest, ':'));
    struct redis_address address;
    if (!redis_address_set(&address, host, own_port ? own_port : port)) {
        return refuse(error, "expected a host and perhaps a port from 1 to 65535, as in "
                             "redis://HOST:6379 or redis://USER:PASSWORD@HOST");
    }
    g_array_append_val(url->addresses, address);
    return true;
}

static bool parse_database(struct redis_url *url, const char *text, GError **error) {
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL)) {
        return refuse(error, "the database must be a number, as in redis://HOST/2");
    }
    url->database = (int)number;
    return true;
}

static bool parse_socket(struct redis_url *url, const char *host, const char *path,
                         GError **error) {
    g_autofree char *decoded = NULL;
    if (*host || !path || !*path) {
        return refuse(error, "give the socket's full path, as in unix:///run/redis/redis.sock");
    }
    if (!decode(&decoded, path, error)) {
        return false;
    }
    if (strlen(decoded) + 1 >= sizeof(((struct sockaddr_un *)NULL)->sun_path)) {
        return refuse(error, "the path is too long for a Unix socket");
    }
    struct redis_address address = {0};
    g_snprintf(address.host, sizeof(address.host), "/%s", decoded);
    g_array_append_val(url->addresses, address);
    return true;
}

static bool parse_servers(struct redis_url *url, const struct scheme *scheme, char *hosts,
                          char *path, GError **error) {
    if (scheme->layout == LAYOUT_SENTINEL) {
        const char *master = path;
        path = path ? cut(strchr(path, '/')) : NULL;
        if (!master || !*master) {
            return refuse(error, "name the master, as in redis+sentinel://HOST:26379/MASTER");
        }
        if (!decode(&url->master, master, error)) {
            return false;
        }
    } else if (strchr(hosts, ',')) {
        return refuse(error, "name one host; the rest of a cluster is found from any node");
    }
    for (char *host = hosts, *next; host; host = next) {
        next = cut(strchr(host, ','));
        if (!parse_host(url, host, scheme->port, error)) {
            return false;
        }
    }
    return !path || !*path || parse_database(url, path, error);
}

/* GUri cannot do this: it takes neither a list of hosts nor a login without a host. */
static bool parse(struct redis_url *url, const struct scheme *scheme, char *text, GError **error) {
    const size_t authority_size = strcspn(text, "/?#");
    if (strchr(text, '#') || (authority_size > 0 && strchr(text + authority_size, '@'))) {
        return refuse(error, "in a password or a name, write / ? # and @ as %2F %3F %23 and %40");
    }
    const char *query = cut(strchr(text, '?'));
    char *path = cut(strchr(text, '/'));
    char *hosts = cut(strrchr(text, '@'));
    if (!hosts) {
        hosts = text;
    } else if (!parse_login(url, text, error)) {
        return false;
    }
    if (query && !g_str_has_prefix(query, "db=")) {
        return refuse(error, "the only parameter that the URL takes is ?db=NUMBER");
    }
    url->tls = scheme->tls;
    return (scheme->layout == LAYOUT_SOCKET ? parse_socket(url, hosts, path, error)
                                            : parse_servers(url, scheme, hosts, path, error)) &&
           (!query || parse_database(url, query + strlen("db="), error));
}

struct redis_url *redis_url_parse(const char *text, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        const size_t size = strlen(schemes[i].start);
        if (g_ascii_strncasecmp(text, schemes[i].start, size) == 0) {
            g_autofree char *rest = g_strdup(text + size);
            struct redis_url *url = g_new0(struct redis_url, 1);
            url->addresses = g_array_new(false, false, sizeof(struct redis_address));
            if (!parse(url, &schemes[i], rest, error)) {
                g_clear_pointer(&url, redis_url_free);
            }
            return url;
        }
    }
    refuse(error, "the URL must start with redis://, rediss://, valkey://, unix:// or "
                  "redis+sentinel://");
    return NULL;
}

void redis_url_free(struct redis_url *url) {
    g_array_unref(url->addresses);
    g_free(url->master);
    g_free(url->user);
    g_free(url->password);
    g_free(url);
}
