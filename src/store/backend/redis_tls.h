/** TLS for rediss://, where hiredis has it. */
#pragma once

#include "base/error.h"

#include <hiredis.h>

struct redis_tls;

/**
 * Trust the system's certificates, or those of SSL_CERT_FILE and SSL_CERT_DIR, for the server that
 * the URL calls `host`, which must outlive it. Fails with ERROR_USAGE in a build without TLS.
 */
struct redis_tls *redis_tls_new(const char *host, GError **error);
void redis_tls_free(struct redis_tls *tls);

/**
 * Start the handshake on a connection to `host`. Returns its session, which lives as long as
 * `context`, or NULL with just the cause in `error`.
 */
void *redis_tls_start(struct redis_tls *tls, redisContext *context, const char *host,
                      GError **error);

/** Fails with ERROR_USAGE if the session has refused the server's certificate. */
bool redis_tls_check(const void *session, GError **error);
