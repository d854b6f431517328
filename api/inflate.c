#include "api/inflate.h"

#include <isa-l/igzip_lib.h>

#include "api/routes.h"
#include "core/base/memory/spool.h"
#include "core/io/cells/unaligned.h"

enum { PIECE = 1 << 18 };

static const char *declared_coding(const exchange *ex) {
    const char *coding = ex->header(ex, "Content-Encoding");
    return coding && *coding && strcasecmp(coding, "identity") != 0 ? coding : NULL;
}

bool body_is_compressed(const exchange *ex) {
    return ex->body.size && (is_gzip(ex->body) || declared_coding(ex));
}

/* "deflate" means a zlib stream, but some clients leave the header off. */
static uint32_t wrapper_of(span packed) {
    enum { METHOD_DEFLATE = 8 };
    const uint8_t *bytes = (const uint8_t *)packed.data;
    bool zlib = packed.size > 1 && (bytes[0] & 15) == METHOD_DEFLATE && (bytes[0] << 8 | bytes[1]) % 31 == 0;
    return is_gzip(packed) ? ISAL_GZIP : zlib ? ISAL_ZLIB : ISAL_DEFLATE;
}

static status refuse_stream(ctx *cx, int result) {
    return fail(cx, E_MALFORMED,
                "The body cannot be decompressed: %s. Send a whole gzip file with curl --data-binary, "
                "or plain text with no Content-Encoding.",
                result == ISAL_DECOMP_OK            ? "it is cut short"
                : result == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                                                    : "it is damaged, or not compressed");
}

typedef struct {
    struct inflate_state state;
    char piece[PIECE];
} inflater;

/* Takes one stream off the front of `packed`. The library needs its header in one call. */
static status inflate_stream(exchange *ex, inflater *in, span *packed, spool *plain) {
    struct inflate_state *state = &in->state;
    isal_inflate_init(state);
    state->crc_flag = wrapper_of(*packed);
    while (state->block_state != ISAL_BLOCK_FINISH) {
        TRY(ctx_poll(&ex->cx));
        state->next_in = (uint8_t *)packed->data;
        state->avail_in = (uint32_t)MIN(packed->size, PIECE);
        state->next_out = (uint8_t *)in->piece;
        state->avail_out = PIECE;
        int result = isal_inflate(state);
        span taken = {packed->data, MIN(packed->size, PIECE) - state->avail_in},
             made = {in->piece, PIECE - state->avail_out};
        if (result != ISAL_DECOMP_OK ||
            (!taken.size && !made.size && state->block_state != ISAL_BLOCK_FINISH))
            return refuse_stream(&ex->cx, result);
        spool_release(ex->body_spool, taken);
        *packed = span_from(*packed, taken.size);
        if (plain->size + made.size > api_body_limit(ex))
            return api_refuse_body(ex);
        TRY(spool_add(&ex->cx, plain, made));
    }
    size_t read_ahead = (size_t)state->read_in_length / 8;
    *packed = (span){packed->data - read_ahead, packed->size + read_ahead};
    return OK;
}

static status inflate_all(exchange *ex, span packed, spool *plain) {
    ctx *cx = &ex->cx;
    SCRATCH(tmp, cx);
    inflater *in = TRY_RAW(cx, tmp, inflater, 1);
    do /* gzip files may be joined end to end */
        TRY(inflate_stream(ex, in, &packed, plain));
    while (is_gzip(packed));
    for (size_t i = 0; i < packed.size; i++)
        if (packed.data[i])
            return fail(cx, E_MALFORMED, "Other bytes follow the compressed body. Compress all of it.");
    return OK;
}

/* A gzip stream ends with its size, modulo 4 GiB. */
static size_t likely_size(span packed) {
    enum { SIZE_BYTES = sizeof(uint32_t) };
    return is_gzip(packed) && packed.size > SIZE_BYTES
               ? LOAD(uint32_t, packed.data + packed.size - SIZE_BYTES)
               : 0;
}

status body_inflate_from(exchange *ex, span packed) {
    ctx *cx = &ex->cx;
    spool *plain;
    TRY(spool_create(cx, exchange_engine(ex)->options.folder, &ex->memory, &plain));
    TRY(spool_expect(cx, plain, likely_size(packed)));
    TRY(inflate_all(ex, packed, plain));
    ex->body_spool = plain;
    return spool_contents(cx, plain, &ex->body);
}

status body_inflate(exchange *ex) {
    const char *coding = declared_coding(ex);
    if (!body_is_compressed(ex))
        return OK;
    if (coding && strcasecmp(coding, "gzip") != 0 && strcasecmp(coding, "x-gzip") != 0 &&
        strcasecmp(coding, "deflate") != 0) {
        reply_header(ex, "Accept-Encoding", "gzip, deflate");
        return fail(&ex->cx, E_UNSUPPORTED,
                    "Content-Encoding \"%.40s\" is not supported. Use gzip or deflate.", coding);
    }
    return body_inflate_from(ex, ex->body);
}
