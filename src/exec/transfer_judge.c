#include "base/duration.h"
#include "exec/transfer_internal.h"

#include <inttypes.h>
#include <string.h>

#define RESENDS_MAX 5

static bool is_lasting(CURLcode result) {
    switch (result) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_NOT_BUILT_IN:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_BAD_CONTENT_ENCODING:
        return true;
    default:
        return false;
    }
}

static void describe_breakdown(struct transfer *transfer, CURLcode result) {
    const struct transfers *transfers = transfer->transfers;
    struct outcome *outcome = &transfer->progress.outcome;
    const char *message = transfer->exchange.message;
    switch (transfer->exchange.state.cut) {
    case CUT_NONE:
        /* libcurl quotes a malformed proxy whole; with no scheme, its login is not redacted. */
        if (result == CURLE_COULDNT_RESOLVE_PROXY && strchr(message, '@')) {
            outcome_fail(outcome, FAILURE_NETWORK, "the address of the proxy is malformed");
            break;
        }
        outcome_fail(outcome,
                     result == CURLE_OPERATION_TIMEDOUT ? FAILURE_TIMEOUT : FAILURE_NETWORK, "%s",
                     *message             ? message
                     : result == CURLE_OK ? "the reply ended before its headers did"
                                          : curl_easy_strerror(result));
        break;
    case CUT_TIMEOUT:
        outcome_fail(outcome, FAILURE_TIMEOUT, "timed out after %s",
                     duration_format(transfer->attempt.timeout).text);
        break;
    case CUT_SILENCE:
        outcome_fail(outcome, FAILURE_TIMEOUT, "the server was silent for %s (see --timeout)",
                     duration_format(transfers->silence_limit).text);
        break;
    case CUT_ABORTED:
        outcome_fail(outcome, FAILURE_NETWORK, "stopped before it finished");
        break;
    case CUT_RESEND:
        outcome_fail(outcome, FAILURE_NETWORK, "the connection closed without a reply");
        break;
    case CUT_TOO_LARGE:
        outcome_fail(outcome, FAILURE_CLIENT, "the reply is over --max-size (%" PRId64 " bytes)",
                     transfers->max_size);
        break;
    case CUT_WRITE_FAILED:
        outcome_fail(outcome, FAILURE_CLIENT, "%s", transfer->progress.error->message);
        break;
    }
}

static struct hop *judge_breakdown(struct transfer *transfer, CURLcode result) {
    const struct hop *hop = transfer->attempt.hop;
    const struct exchange_state *state = &transfer->exchange.state;
    describe_breakdown(transfer, result);
    transfer->progress.outcome.verdict = classify_breakdown((struct breakdown){
        .sent = state->written != 0,
        .lasting = state->cut == CUT_TOO_LARGE || is_lasting(result),
        .repeatable = transfer->repeatable,
    });
    const bool resend =
        state->cut == CUT_RESEND && transfer->repeatable && (!hop || hop->resends < RESENDS_MAX);
    return resend ? hop_resend(hop, transfer->attempt.job) : NULL;
}

static const char *redirect_location(const struct transfer *transfer) {
    const int status = transfer->progress.outcome.http_status;
    CURL *easy = transfer->request.easy;
    struct curl_header *header = NULL;
    char *location = NULL;
    if (((status >= 301 && status <= 303) || status == 307 || status == 308) &&
        curl_easy_header(easy, "Location", 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
        /* A bare fragment means this same URL, but libcurl 7 resolves it to another. */
        const bool same = *header->value == '#';
        curl_easy_getinfo(easy, same ? CURLINFO_EFFECTIVE_URL : CURLINFO_REDIRECT_URL, &location);
    }
    return location;
}

static struct hop *judge_redirect(struct transfer *transfer, const char *location) {
    struct outcome *outcome = &transfer->progress.outcome;
    g_autoptr(GError) error = NULL;
    struct hop *next = hop_redirect(transfer->attempt.hop, transfer->request.method,
                                    outcome->http_status, location, &error);
    outcome->verdict = next ? VERDICT_REDIRECT : VERDICT_PERMANENT;
    if (next) {
        outcome_fail(outcome, FAILURE_NONE, "HTTP %d, to %s", outcome->http_status, next->origin);
    } else {
        outcome_fail(outcome, FAILURE_CLIENT, "%s", error->message);
    }
    return next;
}

struct hop *transfer_judge(struct transfer *transfer, CURLcode result) {
    const struct classifier *classifier = transfer->transfers->context->classifier;
    struct outcome *outcome = &transfer->progress.outcome;
    const int status = outcome->http_status;
    outcome->is_partial = result != CURLE_OK;
    /* An error status is an answer even if its body was cut short. */
    if (!status || (result != CURLE_OK && status < 400)) {
        return judge_breakdown(transfer, result);
    }
    char *content_type = NULL;
    curl_easy_getinfo(transfer->request.easy, CURLINFO_CONTENT_TYPE, &content_type);
    outcome->content_type = g_strdup(content_type);
    classify_reply(classifier, outcome, &transfer->announcement, transfer->repeatable);
    const char *location = redirect_location(transfer);
    const bool redirected = location && outcome->verdict != VERDICT_THROTTLED;
    return redirected ? judge_redirect(transfer, location) : NULL;
}

char *ending_header(const struct ending *ending, const char *name) {
    GString *values = NULL;
    struct curl_header *header = NULL;
    for (size_t i = 0; ending->transfer && curl_easy_header(ending->transfer->request.easy, name, i,
                                                            CURLH_HEADER, -1, &header) == CURLHE_OK;
         i++) {
        values = values ? g_string_append(values, ", ") : g_string_new(NULL);
        g_string_append(values, header->value);
    }
    return values ? g_string_free(values, false) : NULL;
}
