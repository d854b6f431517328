#include "server/tls.h"

#include <gnutls/gnutls.h>

#include "server/files.h"

static status read_text(ctx *cx, const char *flag, const char *path, arena *keep, const char **out) {
    BUFFER(text, cx);
    TRY(read_settings_file(cx, flag, path, &text));
    return arena_text(cx, keep, text.data, text.size, out);
}

static gnutls_datum_t datum_of(const char *text) {
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

/* libmicrohttpd would refuse a bad pair too, but without saying why. */
static status check_pair(ctx *cx, const tls_identity *identity) {
    gnutls_certificate_credentials_t credentials;
    gnutls_datum_t certificate = datum_of(identity->certificate), key = datum_of(identity->key);
    int result = gnutls_certificate_allocate_credentials(&credentials);
    if (result >= 0) {
        result = gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
        gnutls_certificate_free_credentials(credentials);
    }
    if (result < 0)
        return fail(cx, E_INVALID,
                    "--tls-cert and --tls-key must be a PEM certificate and its unencrypted key: %s",
                    gnutls_strerror(result));
    return OK;
}

status tls_read(ctx *cx, const char *certificate_path, const char *key_path, arena *keep, tls_identity *out) {
    *out = (tls_identity){0};
    if (!certificate_path && !key_path)
        return OK;
    if (!certificate_path || !key_path)
        return fail(cx, E_INVALID, "TLS needs both --tls-cert and --tls-key.");
    TRY(read_text(cx, "--tls-cert", certificate_path, keep, &out->certificate));
    TRY(read_text(cx, "--tls-key", key_path, keep, &out->key));
    return check_pair(cx, out);
}
