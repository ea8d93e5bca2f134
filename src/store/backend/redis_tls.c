#include "store/backend/redis_tls.h"

#ifdef HAVE_HIREDIS_SSL

#include <hiredis_ssl.h>
#include <openssl/ssl.h>

struct redis_tls {
    SSL_CTX *settings;
    const char *host;
};

struct redis_tls *redis_tls_new(const char *host, GError **error) {
    SSL_CTX *settings = SSL_CTX_new(TLS_client_method());
    if (!settings || !SSL_CTX_set_default_verify_paths(settings)) {
        SSL_CTX_free(settings);
        error_set(error, ERROR_USAGE, "--redis: cannot set up TLS; check OpenSSL's configuration");
        return NULL;
    }
    SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION);
    SSL_CTX_set_verify(settings, SSL_VERIFY_PEER, NULL);
    struct redis_tls *tls = g_new(struct redis_tls, 1);
    *tls = (struct redis_tls){settings, host};
    return tls;
}

void redis_tls_free(struct redis_tls *tls) {
    SSL_CTX_free(tls->settings);
    g_free(tls);
}

static bool expect_host(SSL *session, const char *host) {
    if (g_hostname_is_ip_address(host)) {
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host);
    }
    g_autofree char *name = g_strdup(host); /* OpenSSL's macro casts away const. */
    return SSL_set1_host(session, name) && SSL_set_tlsext_host_name(session, name);
}

void *redis_tls_start(struct redis_tls *tls, redisContext *context, const char *host,
                      GError **error) {
    /* Cluster nodes give each other's IP addresses, while their certificates bear its name. */
    if (g_hostname_is_ip_address(host) && !g_hostname_is_ip_address(tls->host)) {
        host = tls->host;
    }
    SSL *session = SSL_new(tls->settings);
    if (!session || !expect_host(session, host)) {
        error_set(error, ERROR_STORE, "cannot set up TLS");
    } else if (redisInitiateSSL(context, session) == REDIS_OK) {
        return session;
    } else if (redis_tls_check(session, error)) {
        error_set(error, ERROR_STORE, "%s", context->errstr);
    }
    SSL_free(session);
    return NULL;
}

bool redis_tls_check(const void *session, GError **error) {
    const long result = SSL_get_verify_result(session);
    return result == X509_V_OK ||
           error_set(error, ERROR_USAGE, "its certificate is not trusted: %s (see SSL_CERT_FILE)",
                     X509_verify_cert_error_string(result));
}

#else

struct redis_tls *redis_tls_new(const char *host G_GNUC_UNUSED, GError **error) {
    error_set(error, ERROR_USAGE,
              "--redis: this build has no TLS for rediss://; install hiredis 1.0 or later with "
              "hiredis_ssl (Debian 13: libhiredis-dev and libssl-dev) and build ratelim again");
    return NULL;
}

void redis_tls_free(struct redis_tls *tls G_GNUC_UNUSED) {
    g_assert_not_reached();
}

void *redis_tls_start(struct redis_tls *tls G_GNUC_UNUSED, redisContext *context G_GNUC_UNUSED,
                      const char *host G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    g_assert_not_reached();
}

bool redis_tls_check(const void *session G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    g_assert_not_reached();
}

#endif
