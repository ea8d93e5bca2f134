#include "base/redact.h"

#include <glib.h>
#include <string.h>

#define MASK "REDACTED"
#define SPACES " \t\r\n"

/* Text with a digit in an unbroken run this long is taken for a generated token. */
#define TOKEN_LENGTH_MIN 16

struct span {
    const char *start;
    const char *end;
};

/* Credentials that are known by their value, wherever they stand. */
static GSList *known_secrets;
static GSList *known_names;

static size_t span_length(struct span span) {
    return (size_t)(span.end - span.start);
}

static struct span span_of(const char *text) {
    return (struct span){text, text + strlen(text)};
}

static bool span_has(struct span span, char wanted) {
    return memchr(span.start, wanted, span_length(span)) != NULL;
}

static void append(GString *out, const char *start, const char *end) {
    g_string_append_len(out, start, end - start);
}

/* A pattern is a word in lower case, or "*" and the end of one. */
static bool matches(struct span word, const char *const *patterns) {
    for (; *patterns; patterns++) {
        const bool any_start = **patterns == '*';
        const char *pattern = *patterns + any_start;
        const size_t length = strlen(pattern);
        if ((any_start ? span_length(word) >= length : span_length(word) == length) &&
            g_ascii_strncasecmp(word.end - length, pattern, length) == 0) {
            return true;
        }
    }
    return false;
}

/* The next word of a name such as X-Api-Key, accessToken or user%5Bpass%5D; empty at the end. */
static struct span next_word(const char *at, const char *end) {
    while (at < end && !g_ascii_isalpha(*at)) {
        at += *at == '%' && end - at >= 3 ? 3 : 1;
    }
    struct span word = {at, at};
    while (word.end < end && g_ascii_isalpha(*word.end) &&
           !(word.end > at && g_ascii_islower(word.end[-1]) && g_ascii_isupper(*word.end))) {
        word.end++;
    }
    return word;
}

static bool is_secret_name(struct span name) {
    static const char *const secret[] = {
        "key",        "auth",       "sig",         "pass",          "pwd",
        "jwt",        "hmac",       "appid",       "session",       "bearer",
        "*token",     "*secret",    "*password",   "*passwd",       "*passphrase",
        "*apikey",    "*accesskey", "*secretkey",  "*privatekey",   "*authkey",
        "*appkey",    "*cookie",    "*signature",  "*sessionid",    "*sessid",
        "credential", "oauth",      "credentials", "authorization", "authentication",
        NULL};
    /* As in Idempotency-Key and pageToken. */
    static const char *const harmless_after[] = {"idempotency", "page",      "next", "continuation",
                                                 "sort",        "partition", NULL};
    struct span before = {name.start, name.start};
    for (struct span word = next_word(name.start, name.end); word.start < name.end;
         word = next_word(word.end, name.end)) {
        if (span_length(word) > 2 && matches(word, secret) && !matches(before, harmless_after)) {
            return true;
        }
        before = word;
    }
    return false;
}

bool redact_is_secret_name(const char *name) {
    return is_secret_name(span_of(name));
}

static bool is_name_char(char c) {
    return g_ascii_isalnum(c) || c == '-' || c == '_';
}

static bool looks_generated(struct span text) {
    size_t run = 0;
    bool has_digit = false;
    for (const char *at = text.start; at < text.end; at++) {
        run = is_name_char(*at) || *at == '+' || *at == '/' ? run + 1 : 0;
        has_digit = run > 0 && (has_digit || g_ascii_isdigit(*at));
        if (has_digit && run >= TOKEN_LENGTH_MIN) {
            return true;
        }
    }
    return false;
}

void redact_learn(const char *name, const char *value) {
    g_autofree char *decoded = g_uri_unescape_string(value, NULL);
    if (redact_is_secret_name(name) &&
        (looks_generated(span_of(value)) || (decoded && looks_generated(span_of(decoded))))) {
        known_secrets = g_slist_prepend(known_secrets, g_strdup(value));
        known_names = g_slist_append(known_names, g_strdup(name));
    }
}

void redact_each_learned(void (*visit)(const char *name, void *data), void *data) {
    for (const GSList *name = known_names; name; name = name->next) {
        visit(name->data, data);
    }
}

static char *finish(GString *out) {
    for (const GSList *secret = known_secrets; secret; secret = secret->next) {
        g_string_replace(out, secret->data, MASK, 0);
    }
    return g_string_free(out, FALSE);
}

/* The "@" that ends the userinfo of an authority, or NULL. */
static const char *userinfo_end(const char *authority, bool is_web) {
    const char *end = authority + strcspn(authority, "/?#");
    const char *at_sign = memrchr(authority, '@', (size_t)(end - authority));
    const char *colon =
        *authority == '[' ? NULL : memchr(authority, ':', (size_t)(end - authority));
    /* A password typed with a bare "/" or "#" makes a bad URL, which is then shown in an error. */
    const bool bad_port = !at_sign && colon && colon + 1 + strspn(colon + 1, G_CSET_DIGITS) != end;
    return is_web && !bad_port ? at_sign : strrchr(authority, '@');
}

static void append_url(GString *out, const char *url) {
    const char *at = url;
    const char *colon = url + strcspn(url, ":/?#");
    const char *authority = g_str_has_prefix(colon, "://") ? colon + 3 : url;
    const bool is_web = authority == url || g_ascii_strncasecmp(url, "http", 4) == 0;
    const char *host = userinfo_end(authority, is_web);
    if (host) {
        append(out, url, authority);
        g_string_append(out, MASK);
        at = host;
    }

    for (const char *mark = strpbrk(at, "?#;"); mark;) {
        const struct span name = {mark + 1, mark + 1 + strcspn(mark + 1, "=&?#;")};
        const char *next = name.end;
        if (*name.end == '=' && is_secret_name(name)) {
            append(out, at, name.end + 1);
            g_string_append(out, MASK);
            at = next = name.end + strcspn(name.end, "&#");
        }
        mark = strpbrk(next, "&?#;");
    }
    g_string_append(out, at);
}

char *redact_url(const char *url) {
    if (!known_secrets && !strpbrk(url, "@=")) {
        return g_strdup(url);
    }
    GString *out = g_string_new(NULL);
    append_url(out, url);
    return finish(out);
}

static bool is_quote(char c) {
    return c == '\'' || c == '"';
}

/* Stands for the quote around an argument, which nothing inside it closes. */
#define ARGUMENT_QUOTE '\0'

static bool opens_quotation(char c) {
    return is_quote(c) || c == ARGUMENT_QUOTE;
}

/* Where `quote` closes, or the line ends. */
static const char *quote_end(const char *at, char quote) {
    while (*at && *at != '\n' && *at != quote) {
        at += *at == '\\' && at[1] && quote != '\'' ? 2 : 1;
    }
    return at;
}

/* The value that starts at `at`: what is inside its quotes, or else up to a separator. */
static struct span value_at(const char *at) {
    if (at[0] == '\\' && at[1] == '"') {
        return (struct span){at + 2, at + 2 + strcspn(at + 2, "\\\"")};
    }
    at += at[0] == '$' && at[1] == '\'';
    if (is_quote(*at)) {
        return (struct span){at + 1, quote_end(at + 1, *at)};
    }
    const char *end = at;
    while (*end && !strchr(SPACES "&;'\"", *end)) {
        end += *end == '\\' && end[1] ? 2 : 1;
    }
    return (struct span){at, end};
}

static bool is_secret_option(struct span option, struct span value) {
    static const char *const logins[] = {"--user", "--proxy-user", NULL};
    static const char *const ours[] = {"--key", "--cert-key", "--auth-host", NULL};
    const bool is_short = option.start[1] != '-';
    if (matches(option, logins) || (is_short && g_ascii_tolower(option.end[-1]) == 'u')) {
        return span_has(value, ':');
    }
    if (is_short && option.end[-1] == 'b') {
        return span_has(value, '=');
    }
    if (matches(option, ours)) {
        return looks_generated(value);
    }
    return *value.start != '-' && is_secret_name(option);
}

/* After `name:`, a header's value runs to the end of its quotes or line. Prose is left alone. */
static struct span secret_after_colon(struct span name, char before) {
    const char *start = name.end + 1 + strspn(name.end + 1, " \t");
    const bool spaced = start > name.end + 1;
    const bool is_header = g_ascii_isupper(*name.start) || span_has(name, '-');
    if (opens_quotation(before)) {
        return (struct span){start, quote_end(start, before)};
    }
    if (spaced && is_header) {
        return (struct span){start, start + strcspn(start, "\n")};
    }
    const struct span value = value_at(start);
    const bool is_line_number = start[strspn(start, G_CSET_DIGITS)] == ':';
    const bool is_prose = spaced ? !is_quote(*start) && !looks_generated(value) : is_line_number;
    return is_prose ? (struct span){0} : value;
}

static struct span secret_after_option(struct span option) {
    if (g_ascii_tolower(option.start[1]) == 'u' && strchr(":@.", *option.end) && *option.end) {
        const struct span login = value_at(option.start + 2);
        return span_has(login, ':') ? login : (struct span){0};
    }
    const size_t gap = *option.end == '=' ? 1 : strspn(option.end, " \t");
    if (gap == 0 && !is_quote(*option.end)) {
        return (struct span){0};
    }
    const struct span value = value_at(option.end + gap);
    return is_secret_option(option, value) ? value : (struct span){0};
}

/* The credential that `name` introduces; empty if none. `before` is the character before it. */
static struct span secret_after(struct span name, char before) {
    static const char *const schemes[] = {"bearer", "basic", NULL};
    if (*name.start == '-') {
        return secret_after_option(name);
    }
    if (*name.end == ' ' && matches(name, schemes)) {
        const struct span value = value_at(name.end + 1);
        return looks_generated(value) ? value : (struct span){0};
    }
    const char *mark = name.end + strspn(name.end, "\\\"']");
    if ((*mark != '=' && *mark != ':') || !is_secret_name(name)) {
        return (struct span){0};
    }
    if (mark > name.end) {
        struct span member = value_at(mark + 1 + strspn(mark + 1, " "));
        while (!is_quote(member.start[-1]) && member.end > member.start &&
               strchr(",}", member.end[-1])) {
            member.end--;
        }
        return member;
    }
    if (*mark == ':') {
        return secret_after_colon(name, before);
    }
    return opens_quotation(before) ? (struct span){mark + 1, quote_end(mark + 1, before)}
                                   : value_at(mark + 1);
}

/* A URL in running text, less the punctuation that follows it. */
static struct span url_at(const char *start) {
    struct span url = {start, start + strcspn(start, SPACES "'\"")};
    while (strchr(":,)", url.end[-1])) {
        url.end--;
    }
    return url;
}

/* `opening` is the quote that the text stands in, or a space. */
static char *redact_within(const char *text, char opening) {
    GString *out = g_string_new(NULL);
    const char *copied = text;
    for (const char *at = text; *at;) {
        struct span name = {at, at};
        while (is_name_char(*name.end)) {
            name.end++;
        }
        if (name.end == at) {
            at++;
        } else if (g_str_has_prefix(name.end, "://")) {
            const struct span span = url_at(at);
            g_autofree char *url = g_strndup(at, span_length(span));
            append(out, copied, at);
            append_url(out, url);
            copied = at = span.end;
        } else {
            const struct span secret = secret_after(name, *(at > text ? at - 1 : &opening));
            at = name.end;
            if (secret.start != secret.end) {
                append(out, copied, secret.start);
                g_string_append(out, MASK);
                copied = at = secret.end;
            }
        }
    }
    g_string_append(out, copied);
    return finish(out);
}

char *redact_text(const char *text) {
    return redact_within(text, ' ');
}

/* In an argument, a value runs to the end: its quotes and spaces are part of it. */
static char *redact_argument(const char *argument) {
    struct span option = {argument, argument};
    while (is_name_char(*option.end)) {
        option.end++;
    }
    if (*argument == '-' && *option.end == '=' &&
        is_secret_option(option, span_of(option.end + 1))) {
        return g_strdup_printf("%.*s=" MASK, (int)span_length(option), argument);
    }
    if (g_str_has_prefix(option.end, "://") && !strpbrk(argument, SPACES)) {
        return redact_url(argument);
    }
    return redact_within(argument, ARGUMENT_QUOTE);
}

char **redact_argv(char *const *argv) {
    GPtrArray *out = g_ptr_array_new();
    for (size_t i = 0; argv[i]; i++) {
        const bool is_value = i > 0 && argv[i - 1][0] == '-' && !strchr(argv[i - 1], '=');
        g_ptr_array_add(out, is_value && is_secret_option(span_of(argv[i - 1]), span_of(argv[i]))
                                 ? g_strdup(MASK)
                                 : redact_argument(argv[i]));
    }
    g_ptr_array_add(out, NULL);
    return (char **)g_ptr_array_free(out, FALSE);
}

char *redact_key(const char *key, const char *template) {
    if (!template) {
        return g_strdup(key);
    }
    /* A field called just "key" is most likely named after the option. */
    const bool secret_field = redact_is_secret_name(template) && strcmp(template, "{key}") != 0;
    if (!secret_field && !looks_generated(span_of(key))) {
        return redact_text(key);
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("sha256:%.12s", hash);
}
