#include "exec/header_quotas.h"

#include "base/decimal.h"
#include "base/duration.h"
#include "exec/header_list.h"
#include "exec/reset_time.h"

#include <string.h>

/* Of one reply: quotas and policies beyond this many are ignored. */
#define SKETCHES_MAX 24

/* A quota in the making. It is known by its family and either its place in a list or its name. */
struct sketch {
    const struct dialect_family *family;
    int place;
    struct announced quota;
    amount used;
    usec turn;
    bool reset_is_wait;
    bool dropped;
};

enum {
    PLACE_NAMED = -1,
    PLACE_POLICY = -2, /* Nameless: it belongs to the quota with the same limit, if any. */
};

struct header_quotas {
    usec now;
    GHashTable *places; /* How many values each header has had. */
    size_t count;
    struct sketch sketches[SKETCHES_MAX];
    struct sketch overflow; /* Written to, and never read. */
};

struct header_quotas *header_quotas_new(usec now) {
    struct header_quotas *quotas = g_new0(struct header_quotas, 1);
    quotas->now = now;
    quotas->places = g_hash_table_new(NULL, NULL);
    return quotas;
}

void header_quotas_free(struct header_quotas *quotas) {
    g_hash_table_unref(quotas->places);
    g_free(quotas);
}

void header_quotas_copy_name(char out[ANNOUNCEMENT_NAME_SIZE], const char *name) {
    g_strlcpy(out, name, ANNOUNCEMENT_NAME_SIZE);
    for (char *at = out; *at; at++) {
        if (!g_ascii_isprint(*at)) {
            *at = '?';
        }
    }
}

static struct sketch *add_sketch(struct header_quotas *quotas, const struct dialect_family *family,
                                 int place, const char *name) {
    struct sketch *sketch =
        quotas->count < SKETCHES_MAX ? &quotas->sketches[quotas->count++] : &quotas->overflow;
    *sketch = (struct sketch){
        .family = family,
        .place = place,
        .quota = {.unit = g_quark_from_static_string(family->unit),
                  .refills = family->refills,
                  .limit = ANNOUNCED_NOTHING,
                  .remaining = ANNOUNCED_NOTHING,
                  .reset_after = ANNOUNCED_NOTHING,
                  .precision = USEC_SECOND,
                  .window = ANNOUNCED_NOTHING},
        .used = ANNOUNCED_NOTHING,
    };
    header_quotas_copy_name(sketch->quota.name, name);
    return sketch;
}

static struct sketch *sketch_at(struct header_quotas *quotas, const struct dialect_family *family,
                                int place) {
    for (size_t i = 0; i < quotas->count; i++) {
        if (quotas->sketches[i].family == family && quotas->sketches[i].place == place) {
            return &quotas->sketches[i];
        }
    }
    char numbered[ANNOUNCEMENT_NAME_SIZE];
    g_snprintf(numbered, sizeof numbered, "%s#%d", family->name, place + 1);
    return add_sketch(quotas, family, place, place == 0 ? family->name : numbered);
}

static struct sketch *sketch_named(struct header_quotas *quotas,
                                   const struct dialect_family *family, const char *name) {
    char kept[ANNOUNCEMENT_NAME_SIZE];
    header_quotas_copy_name(kept, name);
    for (size_t i = 0; i < quotas->count; i++) {
        struct sketch *sketch = &quotas->sketches[i];
        if (sketch->place == PLACE_NAMED && g_ascii_strcasecmp(sketch->quota.name, kept) == 0) {
            return sketch;
        }
    }
    return add_sketch(quotas, family, PLACE_NAMED, kept);
}

static int take_place(struct header_quotas *quotas, const struct dialect_header *header) {
    const int place = GPOINTER_TO_INT(g_hash_table_lookup(quotas->places, header));
    g_hash_table_insert(quotas->places, (void *)header, GINT_TO_POINTER(place + 1));
    return place;
}

/* The setters below ignore text that is NULL or malformed. */

static void set_amount(amount *out, const char *text) {
    amount value = 0;
    if (text && !strpbrk(text, "eE") && cost_parse_amount(&value, text, NULL)) {
        *out = *out == ANNOUNCED_NOTHING ? value : MIN(*out, value);
    }
}

static void set_window(struct sketch *sketch, const char *text) {
    usec window = 0;
    if (text && duration_parse(&window, text, NULL) && window > 0) {
        sketch->quota.window = window;
    }
}

static void set_window_ms(struct sketch *sketch, const char *text) {
    usec window = 0;
    if (decimal_scan(&window, &text, USEC_MS, DURATION_MAX) && !*text && window > 0) {
        sketch->quota.window = window;
    }
}

static void set_used_of_limit(struct sketch *sketch, const char *text) {
    amount used = 0;
    if (decimal_scan(&used, &text, AMOUNT_ONE, AMOUNT_MAX) && *text == '/') {
        sketch->used = used;
        set_amount(&sketch->quota.limit, text + 1);
    }
}

/* A wait outranks a moment, since it needs no clock. */
static void set_reset(struct sketch *sketch, const char *text, usec now) {
    struct reset_time reset;
    if (text && reset_time_parse(&reset, text, now) && !(reset.absolute && sketch->reset_is_wait)) {
        sketch->quota.reset_after = reset.after;
        sketch->quota.precision = reset.precision;
        sketch->reset_is_wait = !reset.absolute;
    }
}

static void set_unit(struct sketch *sketch, const char *text) {
    if (!text || strcmp(text, "requests") == 0) {
        return;
    }
    if (strcmp(text, "content-bytes") == 0 || strcmp(text, "bytes") == 0) {
        sketch->quota.unit = g_quark_from_static_string("bytes");
    } else {
        /* Such as concurrent-requests, which is no quota that time restores. */
        sketch->dropped = true;
    }
}

static void set_field(struct sketch *sketch, enum dialect_meaning meaning, const char *text,
                      usec now) {
    switch (meaning) {
    case MEANS_LIMIT:
        set_amount(&sketch->quota.limit, text);
        break;
    case MEANS_REMAINING:
        set_amount(&sketch->quota.remaining, text);
        break;
    case MEANS_USED:
        set_amount(&sketch->used, text);
        break;
    case MEANS_USED_OF_LIMIT:
        set_used_of_limit(sketch, text);
        break;
    case MEANS_RESET:
        set_reset(sketch, text, now);
        break;
    case MEANS_WINDOW:
        set_window(sketch, text);
        break;
    case MEANS_WINDOW_MS:
        set_window_ms(sketch, text);
        break;
    default:
        g_assert_not_reached();
    }
}

/* `"hour";q=900;w=3600`, or before draft 08 `900;w=3600`. */
static void add_policy(struct header_quotas *quotas, const struct dialect_family *family,
                       const struct header_item *item) {
    const char *limit = header_list_parameter(item, "q");
    struct sketch *sketch = limit ? sketch_named(quotas, family, item->value)
                                  : add_sketch(quotas, family, PLACE_POLICY, "policy");
    set_amount(&sketch->quota.limit, limit ? limit : item->value);
    set_window(sketch, header_list_parameter(item, "w"));
    set_unit(sketch, header_list_parameter(item, "qu"));
}

/* `"hour";r=7;t=40`, the same with `a` and `w`, or a member of draft 07's dictionary. */
static void add_state(struct header_quotas *quotas, const struct dialect_family *family,
                      const struct header_item *item) {
    static const struct {
        const char *key;
        enum dialect_meaning meaning;
    } members[] = {{"limit", MEANS_LIMIT}, {"remaining", MEANS_REMAINING}, {"reset", MEANS_RESET}},
      parameters[] = {
          {"r", MEANS_REMAINING}, {"a", MEANS_REMAINING}, {"w", MEANS_RESET}, {"t", MEANS_RESET}};

    if (item->key) {
        for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
            if (g_ascii_strcasecmp(item->key, members[i].key) == 0) {
                set_field(sketch_at(quotas, family, 0), members[i].meaning, item->value,
                          quotas->now);
            }
        }
        return;
    }
    struct sketch *sketch = sketch_named(quotas, family, item->value);
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        set_field(sketch, parameters[i].meaning, header_list_parameter(item, parameters[i].key),
                  quotas->now);
    }
    /* The count is mandatory, and the drafts say to discard what is malformed. */
    sketch->dropped |= sketch->quota.remaining == ANNOUNCED_NOTHING;
}

static void add_plain(struct header_quotas *quotas, const struct dialect_header *header,
                      const struct header_item *item) {
    const int place = take_place(quotas, header);
    const char *window = header_list_parameter(item, "w");
    if (header->meaning == MEANS_LIMIT && place > 0 && window) {
        /* Draft 03 appends its policies to the limit. */
        add_policy(quotas, header->family, item);
        return;
    }
    struct sketch *sketch = sketch_at(quotas, header->family, place);
    set_field(sketch, header->meaning, item->value, quotas->now);
    set_window(sketch, window);
    if (place < DIALECT_TURNS_MAX && header->turns[place] > 0) {
        sketch->turn = header->turns[place];
    }
}

void header_quotas_add(struct header_quotas *quotas, const struct dialect_header *header,
                       const char *value) {
    if (header->meaning == MEANS_RESET && g_ascii_isalpha(*value)) {
        /* The comma of an HTTP date makes no list. */
        add_plain(quotas, header, &(struct header_item){.value = value});
        return;
    }
    g_autofree char *copy = g_strdup(value);
    char *rest = copy;
    struct header_item item;
    while (header_list_next(&item, &rest)) {
        if (header->meaning == MEANS_STATE) {
            add_state(quotas, header->family, &item);
        } else if (header->meaning == MEANS_POLICY) {
            add_policy(quotas, header->family, &item);
        } else {
            add_plain(quotas, header, &item);
        }
    }
}

static void fold_policy(struct header_quotas *quotas, struct sketch *policy) {
    for (size_t i = 0; i < quotas->count && !policy->dropped; i++) {
        struct sketch *owner = &quotas->sketches[i];
        if (owner->place >= 0 && owner->family == policy->family &&
            owner->quota.limit == policy->quota.limit && owner->quota.window == ANNOUNCED_NOTHING) {
            owner->quota.window = policy->quota.window;
            policy->dropped = true;
        }
    }
}

/* Work out what the headers imply but do not say. */
static void complete(struct sketch *sketch, usec now) {
    struct announced *quota = &sketch->quota;
    const bool has_used = sketch->used != ANNOUNCED_NOTHING;
    if (has_used && quota->remaining == ANNOUNCED_NOTHING && quota->limit > 0) {
        quota->remaining = MAX(quota->limit - sketch->used, 0);
    } else if (has_used && quota->remaining != ANNOUNCED_NOTHING &&
               quota->limit == ANNOUNCED_NOTHING) {
        quota->limit = MIN(sketch->used + quota->remaining, AMOUNT_MAX);
    }
    if (quota->remaining > 0) {
        quota->remaining = MAX(quota->remaining - sketch->family->rounding, 0);
    }
    if (quota->reset_after != ANNOUNCED_NOTHING) {
        return;
    }
    if (sketch->turn > 0) {
        quota->reset_after = sketch->turn - now % sketch->turn;
    } else if (sketch->family->drain > 0 && has_used) {
        const usec drained = sketch->used / AMOUNT_ONE * sketch->family->drain;
        quota->reset_after = MIN(drained, DURATION_MAX);
    }
}

static bool is_usable(const struct sketch *sketch) {
    const struct announced *quota = &sketch->quota;
    /* Okta reports a limit of 0, with a guessed reset, when it refuses for concurrency. */
    if (sketch->dropped || quota->limit == 0) {
        return false;
    }
    return quota->remaining != ANNOUNCED_NOTHING || quota->reset_after != ANNOUNCED_NOTHING ||
           (quota->limit > 0 && quota->window > 0);
}

static amount room(const struct announced *quota) {
    return quota->remaining == ANNOUNCED_NOTHING ? INT64_MAX : quota->remaining;
}

static void keep(struct announcement *out, const struct announced *quota) {
    if (out->count < ANNOUNCEMENT_QUOTAS_MAX) {
        out->quotas[out->count++] = *quota;
        return;
    }
    struct announced *roomiest = &out->quotas[0];
    for (size_t i = 1; i < out->count; i++) {
        if (room(&out->quotas[i]) > room(roomiest)) {
            roomiest = &out->quotas[i];
        }
    }
    if (room(quota) < room(roomiest)) {
        *roomiest = *quota;
    }
}

void header_quotas_finish(struct header_quotas *quotas, struct announcement *out) {
    for (size_t i = 0; i < quotas->count; i++) {
        if (quotas->sketches[i].place == PLACE_POLICY) {
            fold_policy(quotas, &quotas->sketches[i]);
        }
    }
    for (size_t i = 0; i < quotas->count; i++) {
        complete(&quotas->sketches[i], quotas->now);
        if (is_usable(&quotas->sketches[i])) {
            keep(out, &quotas->sketches[i].quota);
        }
    }
}
