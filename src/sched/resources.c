#include "sched/resources.h"

#include "base/fnv.h"
#include "base/list.h"
#include "job/url.h"

#include <string.h>

#define SEGMENTS_MAX 32

/* With this many segments of one resource, an origin has ids there: new ones are no different. */
#define SEGMENTS_OF_IDS 6

#define ORIGINS_MAX 4096

struct route {
    segment_id segment;
    char resource[ANNOUNCEMENT_NAME_SIZE];
};

struct routes {
    LIST(struct route) list;
    char default_resource[ANNOUNCEMENT_NAME_SIZE]; /* The one with the most segments. */
    int default_segments;
};

struct resources {
    GHashTable *origins; /* To struct routes. */
};

static void free_routes(void *data) {
    struct routes *routes = data;
    LIST_CLEAR(routes->list);
    g_free(routes);
}

struct resources *resources_new(void) {
    struct resources *resources = g_new(struct resources, 1);
    resources->origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_routes);
    return resources;
}

void resources_free(struct resources *resources) {
    g_hash_table_unref(resources->origins);
    g_free(resources);
}

segment_id resources_segment(const char *url) {
    const char *path = url + url_authority_end(url);
    path += *path == '/';
    return (segment_id)fnv_hash(path, strcspn(path, "/?#")) | 1;
}

static struct routes *routes_of(const struct resources *resources, const char *origin) {
    return g_hash_table_size(resources->origins) > 0
               ? g_hash_table_lookup(resources->origins, origin)
               : NULL;
}

static struct route *find_route(const struct routes *routes, segment_id segment) {
    LIST_EACH (route, routes->list) {
        if (route->segment == segment) {
            return route;
        }
    }
    return NULL;
}

static int count_segments(const struct routes *routes, const char *resource) {
    int count = 0;
    LIST_EACH (route, routes->list) {
        count += strcmp(route->resource, resource) == 0;
    }
    return count;
}

void resources_learn(struct resources *resources, const char *origin, segment_id segment,
                     const char *resource) {
    struct routes *routes = routes_of(resources, origin);
    if (!routes && !*resource) {
        return;
    }
    if (!routes) {
        if (g_hash_table_size(resources->origins) >= ORIGINS_MAX) {
            g_hash_table_remove_all(resources->origins);
        }
        routes = g_new0(struct routes, 1);
        g_hash_table_insert(resources->origins, g_strdup(origin), routes);
    }
    struct route *route = find_route(routes, segment);
    /* An error page from a proxy in between does not move a segment. */
    if (route && (!*resource || strcmp(route->resource, resource) == 0)) {
        return;
    }
    if (!route) {
        route = routes->list.count < SEGMENTS_MAX ? LIST_APPEND(routes->list)
                                                  : &routes->list.items[SEGMENTS_MAX - 1];
    }
    route->segment = segment;
    g_strlcpy(route->resource, resource, sizeof route->resource);
    const int segments = count_segments(routes, route->resource);
    if (segments > routes->default_segments) {
        routes->default_segments = segments;
        g_strlcpy(routes->default_resource, resource, sizeof routes->default_resource);
    }
}

bool resources_are_named(const struct resources *resources, const char *origin) {
    return routes_of(resources, origin) != NULL;
}

struct resource_guess resources_guess(const struct resources *resources, const char *origin,
                                      segment_id segment) {
    const struct routes *routes = routes_of(resources, origin);
    if (!routes) {
        return (struct resource_guess){"", false};
    }
    const struct route *route = find_route(routes, segment);
    if (route) {
        return (struct resource_guess){route->resource, true};
    }
    const bool has_default = routes->default_segments >= SEGMENTS_OF_A_DEFAULT;
    return (struct resource_guess){has_default ? routes->default_resource : "",
                                   routes->default_segments >= SEGMENTS_OF_IDS};
}
