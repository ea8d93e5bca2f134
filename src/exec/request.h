/** What is sent: setting a libcurl handle up for one job after another. */
#pragma once

#include "exec/hop.h"
#include "exec/options.h"

#include <curl/curl.h>

/** A handle and what it is set to, so that only the differences need setting. */
struct request {
    CURL *easy;
    const struct http_options *options;
    const char *method; /**< Borrowed from the job or the options. */
    const char *origin; /**< Borrowed from the job or the hop. */
    bool plain_get;
    bool has_credentials;
    GArray *headers; /**< The nodes of a curl_slist whose lines are borrowed. */
};

/** Borrows `easy` and `options`. */
void request_init(struct request *request, CURL *easy, const struct http_options *options);
void request_clear(struct request *request);

/** `job` and `hop`, which may be NULL, are borrowed until the transfer ends. */
void request_prepare(struct request *request, const struct job *job, const struct hop *hop);

/** Then choose the HTTP version, by whether the request could be sent a second time. */
void request_choose_version(struct request *request, bool repeatable);

/** Whether two header lines, as libcurl takes them, have the same name. */
bool request_is_same_header(const char *line, const char *other);
