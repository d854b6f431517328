#include "api/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include "api/routes.h"
#include "core/base/spool.h"

enum { PIECE = 1 << 18, WINDOW_BITS = 15, EITHER_HEADER = 32 };

static const char *declared_coding(const exchange *ex) {
    const char *coding = ex->header(ex, "Content-Encoding");
    return coding && *coding && strcasecmp(coding, "identity") != 0 ? coding : NULL;
}

bool body_is_compressed(const exchange *ex) {
    return ex->body.size && (is_gzip(ex->body) || declared_coding(ex));
}

/* "deflate" means a zlib stream, but some clients leave the header off. */
static bool has_header(span packed) {
    const uint8_t *bytes = (const uint8_t *)packed.data;
    return is_gzip(packed) ||
           (packed.size > 1 && (bytes[0] & 15) == Z_DEFLATED && (bytes[0] << 8 | bytes[1]) % 31 == 0);
}

static void end_stream(z_stream *stream) {
    inflateEnd(stream);
}

static status inflate_all(exchange *ex, z_stream *stream, span packed, spool *plain) {
    ctx *cx = &ex->cx;
    SCRATCH(tmp, cx);
    char *piece = TRY_RAW(cx, tmp, char, PIECE);
    for (int result = Z_OK; result != Z_STREAM_END || is_gzip(packed);) {
        if (result == Z_STREAM_END) /* gzip files may be joined end to end */
            inflateReset(stream);
        stream->next_in = (const Bytef *)packed.data;
        stream->avail_in = (uInt)MIN(packed.size, GIB);
        stream->next_out = (Bytef *)piece;
        stream->avail_out = PIECE;
        result = inflate(stream, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END)
            return fail(
                cx, E_MALFORMED,
                "The body cannot be decompressed: %s. Send a whole gzip file with curl --data-binary, "
                "or plain text with no Content-Encoding.",
                stream->msg ? stream->msg : "it is cut short");
        span taken = {packed.data, (size_t)((const char *)stream->next_in - packed.data)};
        spool_release(ex->body_spool, taken);
        packed = span_from(packed, taken.size);
        if (plain->size + PIECE - stream->avail_out > api_body_limit(ex))
            return api_refuse_body(ex);
        TRY(spool_add(cx, plain, (span){piece, PIECE - stream->avail_out}));
    }
    for (size_t i = 0; i < packed.size; i++)
        if (packed.data[i])
            return fail(cx, E_MALFORMED, "Other bytes follow the compressed body. Compress all of it.");
    return OK;
}

status body_inflate_from(exchange *ex, span packed) {
    ctx *cx = &ex->cx;
    spool *plain;
    TRY(spool_create(cx, exchange_engine(ex)->options.folder, &ex->memory, &plain));
    CLEANUP(end_stream) z_stream stream = {0};
    if (inflateInit2(&stream, has_header(packed) ? WINDOW_BITS + EITHER_HEADER : -WINDOW_BITS) != Z_OK)
        return fail_out_of_memory(cx, 1 << WINDOW_BITS);
    TRY(inflate_all(ex, &stream, packed, plain));
    ex->body_spool = plain;
    return spool_contents(cx, plain, &ex->body);
}

status body_inflate(exchange *ex) {
    const char *coding = declared_coding(ex);
    if (!body_is_compressed(ex))
        return OK;
    if (coding && strcasecmp(coding, "gzip") != 0 && strcasecmp(coding, "x-gzip") != 0 &&
        strcasecmp(coding, "deflate") != 0)
        return fail(&ex->cx, E_MALFORMED, "Content-Encoding \"%.40s\" is not supported. Use gzip or deflate.",
                    coding);
    return body_inflate_from(ex, ex->body);
}
