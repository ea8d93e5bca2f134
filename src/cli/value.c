#include "cli/value.h"

#include "base/decimal.h"
#include "base/duration.h"
#include "cli/table.h"

#include <string.h>

#define COUNT_MAX 1000000000
#define LIST_MAX 1000
#define SIZE_LIMIT ((int64_t)1 << 50)
#define HTTP_TOKEN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~"

void *value_keep(GPtrArray *memory, void *block) {
    g_ptr_array_add(memory, block);
    return block;
}

/* Flags and choices */

/* Which of "a|b|c" `text` is, or -1. */
static int find_word(const char *words, const char *text) {
    g_auto(GStrv) list = g_strsplit(words, "|", 0);
    for (int i = 0; list[i]; i++) {
        if (g_ascii_strcasecmp(list[i], text) == 0) {
            return i;
        }
    }
    return -1;
}

bool value_is_off(const char *text) {
    return find_word("false|no|off|0", text) >= 0;
}

static bool parse_flag(const struct value_target *target, const char *text, GError **error) {
    const bool on = find_word("true|yes|on|1", text) >= 0;
    *(bool *)target->field = on;
    return on || value_is_off(text) || error_set(error, ERROR_USAGE, "write true or false");
}

static bool parse_choice(const struct value_target *target, const char *text, GError **error) {
    const char *words = target->option->placeholder;
    const int choice = find_word(words, text);
    *(int *)target->field = choice;
    return choice >= 0 || error_set(error, ERROR_USAGE, "choose one of %s", words);
}

/* Numbers */

static bool read_whole(int64_t *out, const char *text, int64_t min, int64_t max, GError **error) {
    g_autofree char *digits = g_strstrip(g_strdup(text));
    gint64 number = 0;
    if (!g_ascii_string_to_signed(digits, 10, min, max, &number, NULL)) {
        return error_set(error, ERROR_USAGE,
                         "give a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min,
                         max);
    }
    *out = number;
    return true;
}

/* "12.5%" as 0.125. */
static bool read_share(double *out, const char *text) {
    const int64_t scale = 1000000;
    int64_t percent = 0;
    if (!decimal_scan(&percent, &text, scale, 100 * scale) || strcmp(text, "%") != 0) {
        return false;
    }
    *out = (double)percent / (double)(100 * scale);
    return true;
}

static bool read_duration(usec *out, const char *text, GError **error) {
    return duration_parse(out, text, error) &&
           (*out > 0 || error_set(error, ERROR_USAGE, "give a duration above 0"));
}

static bool parse_count(const struct value_target *target, const char *text, GError **error) {
    return read_whole(target->field, text, 1, COUNT_MAX, error);
}

static bool parse_number(const struct value_target *target, const char *text, GError **error) {
    return read_whole(target->field, text, 0, COUNT_MAX, error);
}

static bool parse_size(const struct value_target *target, const char *text, GError **error) {
    static const char *const units[] = {"b", "k|kb|kib", "m|mb|mib", "g|gb|gib", "t|tb|tib"};
    const char *unit = text + strspn(text, "0123456789.");
    int64_t *size = target->field;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        /* In hundredths first: decimal_scan cannot scale a long fraction by a terabyte. */
        const int64_t bytes = (int64_t)1 << (10 * i);
        if ((!*unit || find_word(units[i], unit) >= 0) &&
            decimal_scan(size, &text, 100, SIZE_LIMIT / bytes * 100) && text == unit) {
            *size = *size * bytes / 100;
            return *size > 0 || error_set(error, ERROR_USAGE, "give a size above 0");
        }
    }
    return error_set(error, ERROR_USAGE, "not a size up to 1024T; write 500K, 10M or 4G");
}

static bool parse_amount(const struct value_target *target, const char *text, GError **error) {
    int64_t whole = 0;
    const bool ok = read_whole(&whole, text, 1, AMOUNT_MAX / AMOUNT_ONE, error);
    *(amount *)target->field = whole * AMOUNT_ONE;
    return ok;
}

static bool parse_duration(const struct value_target *target, const char *text, GError **error) {
    return read_duration(target->field, text, error);
}

static bool parse_delay(const struct value_target *target, const char *text, GError **error) {
    return duration_parse(target->field, text, error);
}

/* Add "1,5-7" to a list of codes, each once. */
static bool add_codes(const struct value_target *target, const char *text, int min, int max,
                      GError **error) {
    const int **field = target->field;
    if (!*field) {
        *field = value_keep(target->memory, g_new0(int, (size_t)(max - min + 2)));
    }
    g_auto(GStrv) ranges = g_strsplit(text, ",", 0);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        int64_t first = 0;
        int64_t last = 0;
        if (!ends[0] || !read_whole(&first, ends[0], min, max, NULL) ||
            !read_whole(&last, ends[1] ? ends[1] : ends[0], first, max, NULL)) {
            return error_set(error, ERROR_USAGE,
                             "give numbers or ranges from %d to %d, with commas between", min, max);
        }
        for (int code = (int)first; code <= last; code++) {
            int *place = (int *)*field;
            while (*place && *place != code) {
                place++;
            }
            *place = code;
        }
    }
    return true;
}

static bool parse_statuses(const struct value_target *target, const char *text, GError **error) {
    return add_codes(target, text, 100, 999, error);
}

static bool parse_exits(const struct value_target *target, const char *text, GError **error) {
    return add_codes(target, text, 1, 255, error);
}

/* Text */

static bool parse_text(const struct value_target *target, const char *text,
                       G_GNUC_UNUSED GError **error) {
    *(const char **)target->field = text;
    return true;
}

static bool parse_names(const struct value_target *target, const char *text, GError **error) {
    const char ***list = target->field;
    if (!*list) {
        *list = value_keep(target->memory, g_new0(const char *, LIST_MAX + 1));
    }
    const guint length = g_strv_length((char **)*list);
    if (length == LIST_MAX) {
        return error_set(error, ERROR_USAGE, "given more than %d times", LIST_MAX);
    }
    (*list)[length] = text;
    return true;
}

static bool parse_method(const struct value_target *target, const char *text, GError **error) {
    if (text[strspn(text, HTTP_TOKEN)]) {
        return error_set(error, ERROR_USAGE, "give one word, such as POST");
    }
    return parse_text(target, text, error);
}

static bool parse_token(const struct value_target *target, const char *text, GError **error) {
    if (text[strspn(text, HTTP_TOKEN)]) {
        return error_set(error, ERROR_USAGE, "give only a header's name, such as X-Api-Key");
    }
    return parse_text(target, text, error);
}

static bool parse_user(const struct value_target *target, const char *text, GError **error) {
    if (!strchr(text, ':')) {
        return error_set(error, ERROR_USAGE, "write USER:PASSWORD, or USER: for no password");
    }
    return parse_text(target, text, error);
}

static bool parse_regex(const struct value_target *target, const char *text, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(text, G_REGEX_RAW, 0, &cause);
    return regex ? parse_text(target, text, error)
                 : error_set(error, ERROR_USAGE, "%s", cause->message);
}

static bool parse_header(const struct value_target *target, const char *text, GError **error) {
    const size_t name = strspn(text, HTTP_TOKEN);
    if (name == 0 || text[name] != ':') {
        return error_set(error, ERROR_USAGE, "not a header; write \"Name: value\"");
    }
    if (strpbrk(text, "\r\n")) {
        return error_set(error, ERROR_USAGE, "a header cannot hold a line break");
    }
    return parse_names(target, text, error);
}

/* Limits */

static bool parse_rate(const struct value_target *target, const char *text, GError **error) {
    struct rule rule;
    if (!rule_parse(&rule, text, error)) {
        return false;
    }
    g_array_append_val(*(GArray **)target->field, rule);
    return true;
}

static bool parse_key_rate(const struct value_target *target, const char *text, GError **error) {
    /* A key may hold "=", as base64 does; a rate cannot. */
    const char *equals = strrchr(text, '=');
    if (!equals || equals == text) {
        return error_set(error, ERROR_USAGE, "give a key and its rate, as in premium=1000/m");
    }
    g_autofree char *rate = g_strstrip(g_strdup(equals + 1));
    struct options_key_rule entry = {
        .key = value_keep(target->memory, g_strchomp(g_strndup(text, (size_t)(equals - text))))};
    if (!rule_parse(&entry.rule, rate, error)) {
        return false;
    }
    g_array_append_val(*(GArray **)target->field, entry);
    return true;
}

const char *value_split_cost(GQuark *unit, const char *text, GError **error) {
    const size_t length = strcspn(text, "={");
    *unit = UNIT_REQUESTS;
    if (text[length] != '=') {
        return text;
    }
    g_autofree char *name = g_strndup(text, length);
    return cost_parse_unit(unit, name, error) ? text + length + 1 : NULL;
}

static bool parse_cost(const struct value_target *target, const char *text, GError **error) {
    GQuark unit = 0;
    amount quantity = 0;
    const char *template = value_split_cost(&unit, text, error);
    return template && (strchr(template, '{') || cost_parse_amount(&quantity, template, error)) &&
           parse_names(target, text, error);
}

static bool parse_settlement(const struct value_target *target, const char *text, GError **error) {
    struct settlement entry;
    entry.path = value_split_cost(&entry.unit, text, error);
    if (!entry.path) {
        return false;
    }
    if (entry.path == text || !*entry.path) {
        return error_set(error, ERROR_USAGE, "write UNIT=PATH, as in tokens=usage.total_tokens");
    }
    g_array_append_val(*(GArray **)target->field, entry);
    return true;
}

static bool parse_reserve(const struct value_target *target, const char *text, GError **error) {
    struct reserve *reserve = target->field;
    return cost_parse_amount(&reserve->fixed, text, NULL) ||
           (read_share(&reserve->share, text) && reserve->share < 1) ||
           error_set(error, ERROR_USAGE, "give a number, or a percentage below 100%%");
}

/* Control */

static bool parse_shard(const struct value_target *target, const char *text, GError **error) {
    struct options_shard *shard = target->field;
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    return (parts[1] && read_whole(&shard->count, parts[1], 1, COUNT_MAX, NULL) &&
            read_whole(&shard->index, parts[0], 1, shard->count, NULL)) ||
           error_set(error, ERROR_USAGE, "write I/N with I from 1 to N, as in 1/4");
}

static bool parse_halt(const struct value_target *target, const char *text, GError **error) {
    struct options_halt *halt = target->field;
    g_auto(GStrv) parts = g_strsplit(text, ",fail=", 2);
    const int when = find_word("soon|now", parts[0]);
    halt->now = when == 1;
    return (when >= 0 && parts[1] &&
            (read_whole(&halt->failures, parts[1], 1, COUNT_MAX, NULL) ||
             (read_share(&halt->share, parts[1]) && halt->share > 0))) ||
           error_set(error, ERROR_USAGE, "write soon,fail=3 or now,fail=10%%");
}

static bool parse_breaker(const struct value_target *target, const char *text, GError **error) {
    struct options_breaker *breaker = target->field;
    g_auto(GStrv) parts = g_strsplit(text, ",", 2);
    breaker->cooldown = USEC_MINUTE;
    return read_whole(&breaker->failures, parts[0], 1, COUNT_MAX, error) &&
           (!parts[1] || read_duration(&breaker->cooldown, g_strstrip(parts[1]), error));
}

const struct value_kind value_flag = {.parse = parse_flag, .shown = true};
const struct value_kind value_choice = {.parse = parse_choice, .shown = true};
const struct value_kind value_count = {.parse = parse_count, .shown = true};
const struct value_kind value_number = {.parse = parse_number, .shown = true};
const struct value_kind value_size = {.parse = parse_size, .shown = true};
const struct value_kind value_amount = {.parse = parse_amount, .shown = true};
const struct value_kind value_duration = {.parse = parse_duration, .shown = true};
const struct value_kind value_delay = {.parse = parse_delay, .shown = true};
const struct value_kind value_statuses = {.parse = parse_statuses, .repeats = true, .shown = true};
const struct value_kind value_exits = {.parse = parse_exits, .repeats = true, .shown = true};
const struct value_kind value_name = {.parse = parse_text};
const struct value_kind value_text = {.parse = parse_text, .free_form = true};
const struct value_kind value_path = {.parse = parse_text, .is_path = true};
const struct value_kind value_names = {.parse = parse_names, .repeats = true};
const struct value_kind value_token = {.parse = parse_token};
const struct value_kind value_method = {.parse = parse_method};
const struct value_kind value_user = {.parse = parse_user, .free_form = true};
const struct value_kind value_regex = {.parse = parse_regex, .free_form = true};
const struct value_kind value_headers = {.parse = parse_header, .repeats = true, .free_form = true};
const struct value_kind value_rates = {.parse = parse_rate, .repeats = true, .shown = true};
const struct value_kind value_key_rates = {.parse = parse_key_rate, .repeats = true};
const struct value_kind value_costs = {.parse = parse_cost, .repeats = true, .shown = true};
const struct value_kind value_settlements = {.parse = parse_settlement, .repeats = true};
const struct value_kind value_reserve = {.parse = parse_reserve, .shown = true};
const struct value_kind value_shard = {.parse = parse_shard, .shown = true};
const struct value_kind value_halt = {.parse = parse_halt, .shown = true};
const struct value_kind value_breaker = {.parse = parse_breaker, .shown = true};
