#include "exec/curl/shim/sequels.h"

#include "exec/curl/shim/heads.h"

#include <string.h>

/* As in curl. */
#define REDIRECTS_DEFAULT 50

static int64_t redirects_allowed(const struct curl_group *group) {
    if (!curl_group_has_any(group, "location", "location-trusted", "follow", NULL)) {
        return 0;
    }
    const char *text = curl_group_value(group, "max-redirs");
    const int64_t most = text ? g_ascii_strtoll(text, NULL, 10) : REDIRECTS_DEFAULT;
    return most < 0 ? INT64_MAX : most;
}

/* With a choice of schemes, curl starts with none, and sends the whole request. */
static bool starts_handshake_at_once(const struct curl_group *group) {
    return curl_group_has(group, "digest") != curl_group_has_any(group, "ntlm", "ntlm-wb", NULL) &&
           !curl_group_has_any(group, "anyauth", "basic", "negotiate", "oauth2-bearer", NULL);
}

static bool may_have_login(const struct curl_group *group, const struct curl_target *target) {
    return curl_group_has_any(group, "user", "netrc", "netrc-file", "netrc-optional", NULL) ||
           strchr(target->url, '@');
}

/* Basic and Bearer each need no challenge, but given both, curl lets the server choose. */
static bool awaits_challenge(const struct curl_group *group) {
    return curl_group_logs_in(group) ||
           (curl_group_has(group, "basic") && curl_group_has(group, "oauth2-bearer"));
}

static bool has_expect_header(const struct curl_group *group) {
    for (guint i = 0; i < group->settings->len; i++) {
        const struct curl_setting *setting =
            &g_array_index(group->settings, struct curl_setting, i);
        if (g_str_equal(setting->name, "header") &&
            g_regex_match_simple("^Expect:.*100-continue", setting->value,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
            return true;
        }
    }
    return false;
}

/* curl asks leave to send only a body that is large, or of unknown size. */
static bool has_body_from_file(const struct curl_group *group) {
    for (guint i = 0; i < group->settings->len; i++) {
        const struct curl_setting *setting =
            &g_array_index(group->settings, struct curl_setting, i);
        if ((curl_setting_is_data(setting) || g_str_equal(setting->name, "form")) &&
            strpbrk(setting->value, "@<")) {
            return true;
        }
    }
    return false;
}

struct sequels sequels_of(const struct curl_group *group, const struct curl_target *target) {
    const bool has_body = target->upload || curl_group_posts(group);
    return (struct sequels){
        .redirects = redirects_allowed(group),
        .server.is_wanted = awaits_challenge(group),
        .proxy.is_wanted = curl_group_has_any(group, "proxy-anyauth", "proxy-digest",
                                              "proxy-negotiate", "proxy-ntlm", NULL),
        .withholds_body =
            has_body && starts_handshake_at_once(group) && may_have_login(group, target),
        .keeps_nonce = curl_group_has(group, "digest"),
        .body_survives = {target->upload || curl_group_has(group, "post301"),
                          target->upload || curl_group_has(group, "post302"),
                          !target->upload && curl_group_has(group, "post303")},
        .may_expect = target->upload || has_body_from_file(group),
        .always_expects = has_body && has_expect_header(group),
    };
}

bool sequels_are_possible(const struct sequels *sequels) {
    return sequels->redirects > 0 || sequels->server.is_wanted || sequels->proxy.is_wanted ||
           sequels->may_expect || sequels->always_expects;
}

/* A second challenge turns the login down, unless it has a stale nonce or a handshake's token. */
static bool answers_challenge(struct handshake *handshake, const GString *head, const char *name) {
    g_autofree char *pattern = g_strconcat(
        "^", name, ":", handshake->has_begun ? ".*(stale *= *\"?true|(NTLM|Negotiate) +\\w)" : "",
        NULL);
    handshake->has_begun = true;
    return handshake->is_wanted &&
           g_regex_match_simple(pattern, head->str,
                                G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool asks_again(struct sequels *sequels, const GString *head, int status) {
    if (status == 401) {
        sequels->withholds_body &= !sequels->keeps_nonce;
        return answers_challenge(&sequels->server, head, "WWW-Authenticate");
    }
    if (status == 407) {
        return answers_challenge(&sequels->proxy, head, "Proxy-Authenticate");
    }
    if (status == 417 && (sequels->may_expect || sequels->always_expects)) {
        sequels->may_expect = false;
        return true;
    }
    const bool owes_body = sequels->withholds_body && !sequels->server.has_begun;
    sequels->withholds_body = false;
    return status / 100 == 2 && owes_body;
}

enum sequel sequels_next(struct sequels *sequels, const GString *head, int status) {
    g_autofree char *location = heads_value(head, "Location");
    if (status / 100 == 3 && sequels->redirects > 0 && location && *location) {
        sequels->redirects--;
        sequels->server.has_begun = sequels->proxy.has_begun = false;
        sequels->withholds_body &=
            status < 301 || status > 303 || sequels->body_survives[status - 301];
        return SEQUEL_REDIRECT;
    }
    if (asks_again(sequels, head, status)) {
        return SEQUEL_ROUND;
    }
    *sequels = (struct sequels){0};
    return SEQUEL_NONE;
}
