#include "output/journal/identity.h"

#include "base/fnv.h"
#include "base/redact.h"

#include <string.h>

#define SHA256_SIZE 32

struct identity {
    const char *method;
    GStrv headers;
    GChecksum *checksum;
    uint64_t secrets; /* Of the job in hand. */
};

struct identity *identity_new(const char *method, const char *const *headers) {
    struct identity *identity = g_new(struct identity, 1);
    *identity = (struct identity){method, g_strdupv((char **)headers),
                                  g_checksum_new(G_CHECKSUM_SHA256), 0};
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

static void leave_out(struct identity *identity, const char *text) {
    const uint64_t chain[] = {identity->secrets, fnv_hash(text, strlen(text))};
    identity->secrets = fnv_hash(chain, sizeof chain);
}

static void add_in_place_of(struct identity *identity, char tag, const char *redacted,
                            const char *text) {
    add(identity->checksum, tag, redacted);
    if (strcmp(redacted, text) != 0) {
        leave_out(identity, text);
    }
}

static void add_redacted(struct identity *identity, char tag, const char *text,
                         char *(*redact)(const char *)) {
    if (text) {
        g_autofree char *redacted = redact(text);
        add_in_place_of(identity, tag, redacted, text);
    }
}

static void add_headers(struct identity *identity, char *const *lines) {
    for (; lines && *lines; lines++) {
        g_autofree char *name = g_strndup(*lines, strcspn(*lines, ":;"));
        if (redact_is_secret_name(name)) {
            leave_out(identity, *lines);
        } else {
            add_redacted(identity, 'h', *lines, redact_text);
        }
    }
}

static void add_body(struct identity *identity, GBytes *body) {
    gsize size = 0;
    const char *bytes = g_bytes_get_data(body, &size);
    for (size_t at = 0; at < size;) {
        g_autofree char *text = g_strndup(bytes + at, strnlen(bytes + at, size - at));
        add_redacted(identity, 'b', text, redact_text);
        at += strlen(text) + 1;
    }
}

static void add_job(struct identity *identity, const struct job *job) {
    GChecksum *checksum = identity->checksum;
    add(checksum, 'i', job->id);
    add_redacted(identity, 'u', job->url, redact_url);
    add_redacted(identity, 'c', job->cmd, redact_text);
    g_auto(GStrv) argv = job->argv ? redact_argv(job->argv) : NULL;
    for (size_t i = 0; argv && argv[i]; i++) {
        add_in_place_of(identity, 'a', argv[i], job->argv[i]);
    }
    if (!job->url) {
        add_redacted(identity, 'p', job->cmd || job->argv ? NULL : job->problem, redact_text);
        return;
    }
    add(checksum, 'm', job_method(job, identity->method));
    add_headers(identity, job->headers);
    /* What all jobs share tells none apart. */
    const uint64_t own_secrets = identity->secrets;
    add_headers(identity, identity->headers);
    identity->secrets = own_secrets;
    for (char **line = job->credentials; line && *line; line++) {
        leave_out(identity, *line);
    }
    if (job->body) {
        add_body(identity, job->body);
    }
}

void identity_assign(struct identity *identity, struct job *job) {
    g_checksum_reset(identity->checksum);
    identity->secrets = 0;
    add_job(identity, job);
    job->history.secrets = identity->secrets;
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
