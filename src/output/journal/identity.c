#include "output/journal/identity.h"

#include "base/redact.h"

#include <string.h>

#define SHA256_SIZE 32

struct identity {
    const char *method;
    GStrv headers;
    GChecksum *checksum;
};

struct identity *identity_new(const char *method, const char *const *headers) {
    struct identity *identity = g_new(struct identity, 1);
    *identity =
        (struct identity){method, g_strdupv((char **)headers), g_checksum_new(G_CHECKSUM_SHA256)};
    return identity;
}

void identity_free(struct identity *identity) {
    g_strfreev(identity->headers);
    g_checksum_free(identity->checksum);
    g_free(identity);
}

/* A tag before each part and a NUL after it keep neighbours from running together. */
static void add(GChecksum *checksum, char tag, const char *text) {
    if (text) {
        g_checksum_update(checksum, (const guchar *)&tag, 1);
        g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
    }
}

static void add_redacted(GChecksum *checksum, char tag, const char *text,
                         char *(*redact)(const char *)) {
    g_autofree char *redacted = text ? redact(text) : NULL;
    add(checksum, tag, redacted);
}

static void add_headers(GChecksum *checksum, char *const *lines) {
    for (; lines && *lines; lines++) {
        g_autofree char *name = g_strndup(*lines, strcspn(*lines, ":;"));
        if (!redact_is_secret_name(name)) {
            add_redacted(checksum, 'h', *lines, redact_text);
        }
    }
}

static void add_body(GChecksum *checksum, GBytes *body) {
    gsize size = 0;
    const char *bytes = g_bytes_get_data(body, &size);
    for (size_t at = 0; at < size;) {
        g_autofree char *text = g_strndup(bytes + at, strnlen(bytes + at, size - at));
        add_redacted(checksum, 'b', text, redact_text);
        at += strlen(text) + 1;
    }
}

static void add_job(const struct identity *identity, const struct job *job) {
    GChecksum *checksum = identity->checksum;
    add(checksum, 'i', job->id);
    add_redacted(checksum, 'u', job->url, redact_url);
    add_redacted(checksum, 'c', job->cmd, redact_text);
    g_auto(GStrv) argv = job->argv ? redact_argv(job->argv) : NULL;
    for (char **argument = argv; argument && *argument; argument++) {
        add(checksum, 'a', *argument);
    }
    if (!job->url) {
        add_redacted(checksum, 'p', job->cmd || job->argv ? NULL : job->problem, redact_text);
        return;
    }
    add(checksum, 'm', job_method(job, identity->method));
    add_headers(checksum, job->headers);
    add_headers(checksum, identity->headers);
    if (job->body) {
        add_body(checksum, job->body);
    }
}

void identity_assign(struct identity *identity, struct job *job) {
    g_checksum_reset(identity->checksum);
    add_job(identity, job);
    uint8_t digest[SHA256_SIZE];
    g_checksum_get_digest(identity->checksum, digest, &(gsize){sizeof digest});
    memcpy(job->history.digest, digest, JOB_DIGEST_SIZE);
}

int64_t identity_of_text(const char *text) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    add(checksum, 't', text);
    int64_t digest[SHA256_SIZE / sizeof(int64_t)];
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    return GINT64_FROM_BE(digest[0]);
}
