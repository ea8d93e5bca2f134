#include "exec/curl/write_out.h"

#include "base/usec.h"

#include <string.h>

static const struct variable {
    const char *name;
    CURLINFO info;
} variables[] = {
    {"content_type", CURLINFO_CONTENT_TYPE},    {"http_code", CURLINFO_RESPONSE_CODE},
    {"num_redirects", CURLINFO_REDIRECT_COUNT}, {"redirect_url", CURLINFO_REDIRECT_URL},
    {"response_code", CURLINFO_RESPONSE_CODE},  {"size_download", CURLINFO_SIZE_DOWNLOAD_T},
    {"time_total", CURLINFO_TOTAL_TIME_T},      {"url_effective", CURLINFO_EFFECTIVE_URL},
};

static void append_info(GString *out, CURL *easy, CURLINFO info) {
    const char *text = NULL;
    long number = 0;
    curl_off_t large = 0;
    if ((info & CURLINFO_TYPEMASK) == CURLINFO_STRING) {
        curl_easy_getinfo(easy, info, &text);
        g_string_append(out, text ? text : "");
    } else if ((info & CURLINFO_TYPEMASK) == CURLINFO_LONG) {
        curl_easy_getinfo(easy, info, &number);
        g_string_append_printf(out, "%0*ld", info == CURLINFO_RESPONSE_CODE ? 3 : 1, number);
    } else if (info == CURLINFO_TOTAL_TIME_T) {
        curl_easy_getinfo(easy, info, &large);
        g_string_append_printf(out, "%.6f", (double)large / USEC_SECOND);
    } else {
        curl_easy_getinfo(easy, info, &large);
        g_string_append_printf(out, "%" CURL_FORMAT_CURL_OFF_T, large);
    }
}

static bool append_variable(GString *out, const char *name, CURL *easy, CURLcode result) {
    if (g_str_equal(name, "exitcode")) {
        g_string_append_printf(out, "%d", (int)result);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        if (g_str_equal(name, variables[i].name)) {
            append_info(out, easy, variables[i].info);
            return true;
        }
    }
    return false;
}

bool write_out_append(GString *out, const char *format, CURL *easy, CURLcode result) {
    static const char letters[] = "nrt";
    static const char meanings[] = "\n\r\t";
    for (const char *at = format; *at; at++) {
        if (*at == '\\') {
            const char *letter = *++at ? strchr(letters, *at) : NULL;
            if (!letter) {
                return false;
            }
            g_string_append_c(out, meanings[letter - letters]);
        } else if (*at == '%' && *++at != '%') {
            const char *end = *at == '{' ? strchr(at, '}') : NULL;
            g_autofree char *name = end ? g_strndup(at + 1, (size_t)(end - at - 1)) : NULL;
            if (!name || !append_variable(out, name, easy, result)) {
                return false;
            }
            at = end;
        } else {
            g_string_append_c(out, *at);
        }
    }
    return *format != '@';
}
