#include "exec/curl/option.h"

#include <glib.h>
#include <string.h>

/* clang-format off */
static const char *const with_value[] = {
    "abstract-unix-socket", "alt-svc", "aws-sigv4", "cacert", "capath", "cert", "cert-type",
    "ciphers", "config", "connect-timeout", "connect-to", "continue-at", "cookie", "cookie-jar",
    "create-file-mode", "crlfile", "curves", "data", "data-ascii", "data-binary", "data-raw",
    "data-urlencode", "delegation", "dns-interface", "dns-ipv4-addr", "dns-ipv6-addr",
    "dns-servers", "doh-url", "dump-header", "ech", "egd-file", "engine", "etag-compare",
    "etag-save", "expect100-timeout", "form", "form-string", "ftp-account",
    "ftp-alternative-to-user", "ftp-method", "ftp-port", "ftp-ssl-ccc-mode",
    "happy-eyeballs-timeout-ms", "haproxy-clientip", "header", "hostpubmd5", "hostpubsha256",
    "hsts", "interface", "ip-tos", "ipfs-gateway", "json", "keepalive-cnt", "keepalive-time", "key",
    "key-type", "knownhosts", "krb", "krb4", "libcurl", "limit-rate", "local-port", "login-options",
    "mail-auth", "mail-from", "mail-rcpt", "max-filesize", "max-redirs", "max-time", "netrc-file",
    "noproxy", "oauth2-bearer", "output", "output-dir", "parallel-max", "parallel-max-host", "pass",
    "pinnedpubkey", "preproxy", "proto", "proto-default", "proto-redir", "proxy", "proxy-cacert",
    "proxy-capath", "proxy-cert", "proxy-cert-type", "proxy-ciphers", "proxy-crlfile",
    "proxy-header", "proxy-key", "proxy-key-type", "proxy-pass", "proxy-pinnedpubkey",
    "proxy-service-name", "proxy-tls13-ciphers", "proxy-tlsauthtype", "proxy-tlspassword",
    "proxy-tlsuser", "proxy-user", "proxy1.0", "pubkey", "quote", "random-file", "range", "rate",
    "referer", "request", "request-target", "resolve", "retry", "retry-delay", "retry-max-time",
    "sasl-authzid", "service-name", "sigalgs", "socks4", "socks4a", "socks5",
    "socks5-gssapi-service", "socks5-hostname", "speed-limit", "speed-time", "ssl-sessions",
    "stderr", "telnet-option", "tftp-blksize", "time-cond", "tls-max", "tls13-ciphers",
    "tlsauthtype", "tlspassword", "tlsuser", "trace", "trace-ascii", "trace-config", "unix-socket",
    "upload-file", "upload-flags", "url", "url-query", "user", "user-agent", "variable",
    "vlan-priority", "write-out",
    NULL};

/* Each also has a --no- form. */
static const char *const switches[] = {
    "alpn", "anyauth", "append", "basic", "buffer", "ca-native", "cert-status", "clobber",
    "compressed", "compressed-ssh", "create-dirs", "crlf", "digest", "disable", "disable-eprt",
    "disable-epsv", "disallow-username-in-url", "doh-cert-status", "doh-insecure", "dump-ca-embed",
    "eprt", "epsv", "fail", "fail-early", "fail-with-body", "false-start", "follow", "form-escape",
    "ftp-create-dirs", "ftp-pasv", "ftp-pret", "ftp-skip-pasv-ip", "ftp-ssl", "ftp-ssl-ccc",
    "ftp-ssl-control", "ftp-ssl-reqd", "get", "globoff", "haproxy-protocol", "head", "help",
    "http0.9", "http1.0", "http1.1", "http2", "http2-prior-knowledge", "http3", "http3-only",
    "ignore-content-length", "include", "insecure", "ipv4", "ipv6", "junk-session-cookies",
    "keepalive", "list-only", "location", "location-trusted", "mail-rcpt-allowfails", "manual",
    "metalink", "mptcp", "negotiate", "netrc", "netrc-optional", "next", "npn", "ntlm", "ntlm-wb",
    "parallel", "parallel-immediate", "path-as-is", "post301", "post302", "post303", "progress-bar",
    "progress-meter", "proxy-anyauth", "proxy-basic", "proxy-ca-native", "proxy-digest",
    "proxy-http2", "proxy-insecure", "proxy-negotiate", "proxy-ntlm", "proxy-ssl-allow-beast",
    "proxy-ssl-auto-client-cert", "proxy-tlsv1", "proxytunnel", "raw", "remote-header-name",
    "remote-name", "remote-name-all", "remote-time", "remove-on-error", "retry-all-errors",
    "retry-connrefused", "sasl-ir", "sessionid", "show-error", "show-headers", "silent",
    "skip-existing", "socks5-basic", "socks5-gssapi", "socks5-gssapi-nec", "ssl", "ssl-allow-beast",
    "ssl-auto-client-cert", "ssl-no-revoke", "ssl-reqd", "ssl-revoke-best-effort", "sslv2", "sslv3",
    "styled-output", "suppress-connect-headers", "tcp-fastopen", "tcp-nodelay", "tftp-no-options",
    "tls-earlydata", "tlsv1", "tlsv1.0", "tlsv1.1", "tlsv1.2", "tlsv1.3", "tr-encoding",
    "trace-ids", "trace-time", "use-ascii", "verbose", "version", "xattr",
    NULL};

static const char *const by_letter[128] = {
    ['#'] = "progress-bar", ['0'] = "http1.0", ['1'] = "tlsv1", ['2'] = "sslv2", ['3'] = "sslv3",
    ['4'] = "ipv4", ['6'] = "ipv6", [':'] = "next", ['A'] = "user-agent", ['B'] = "use-ascii",
    ['C'] = "continue-at", ['D'] = "dump-header", ['E'] = "cert", ['F'] = "form", ['G'] = "get",
    ['H'] = "header", ['I'] = "head", ['J'] = "remote-header-name", ['K'] = "config",
    ['L'] = "location", ['M'] = "manual", ['N'] = "buffer", ['O'] = "remote-name",
    ['P'] = "ftp-port", ['Q'] = "quote", ['R'] = "remote-time", ['S'] = "show-error",
    ['T'] = "upload-file", ['U'] = "proxy-user", ['V'] = "version", ['X'] = "request",
    ['Y'] = "speed-limit", ['Z'] = "parallel", ['a'] = "append", ['b'] = "cookie",
    ['c'] = "cookie-jar", ['d'] = "data", ['e'] = "referer", ['f'] = "fail", ['g'] = "globoff",
    ['h'] = "help", ['i'] = "include", ['j'] = "junk-session-cookies", ['k'] = "insecure",
    ['l'] = "list-only", ['m'] = "max-time", ['n'] = "netrc", ['o'] = "output",
    ['p'] = "proxytunnel", ['q'] = "disable", ['r'] = "range", ['s'] = "silent",
    ['t'] = "telnet-option", ['u'] = "user", ['v'] = "verbose", ['w'] = "write-out",
    ['x'] = "proxy", ['y'] = "speed-time", ['z'] = "time-cond",
};
/* clang-format on */

/* Returns how many of `names` begin with `text`, and leaves the shortest in `*found`. */
static int search(const char *const *names, const char *text, const char **found) {
    const size_t length = strlen(text);
    int count = 0;
    for (; *names; names++) {
        if (**names == *text && strncmp(*names, text, length) == 0) {
            count++;
            *found = *found && strlen(*found) < strlen(*names) ? *found : *names;
        }
    }
    return count;
}

struct curl_option curl_option_named(const char *text) {
    const bool negated = g_str_has_prefix(text, "no-");
    text += negated ? strlen("no-") : 0;
    const char *name = NULL;
    const int valued = search(with_value, text, &name);
    const char *const best_valued = name;
    const int count = valued + search(switches, text, &name);
    if (!name || (count > 1 && strcmp(name, text) != 0) || (negated && name == best_valued)) {
        return (struct curl_option){0};
    }
    return (struct curl_option){name, .takes_value = name == best_valued, .negated = negated};
}

struct curl_option curl_option_lettered(char letter) {
    const char *name =
        (unsigned char)letter < G_N_ELEMENTS(by_letter) ? by_letter[(int)letter] : NULL;
    return name ? curl_option_named(letter == 'N' ? "no-buffer" : name) : (struct curl_option){0};
}
