#include "core/io/parquet/codecs.h"

#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include "core/io/parquet/thrift.h"

static bool from_snappy(span packed, char *out, size_t size) {
    size_t made = size;
    return snappy_uncompress(packed.data, packed.size, out, &made) == SNAPPY_OK && made == size;
}

static bool from_lz4(span packed, char *out, size_t size) {
    return LZ4_decompress_safe(packed.data, out, (int)packed.size, (int)size) == (int)size;
}

/* Hadoop puts each block's unpacked and packed sizes in front of it, big-endian. */
static bool from_hadoop_lz4(span packed, char *out, size_t size) {
    for (byte_reader r = {packed}; r.rest.size;) {
        size_t made = __builtin_bswap32((uint32_t)take_unsigned(&r, 4));
        span block = take_bytes(&r, __builtin_bswap32((uint32_t)take_unsigned(&r, 4)));
        if (r.broken || made > size || !from_lz4(block, out, made))
            return false;
        out += made;
        size -= made;
    }
    return size == 0;
}

/* A page may hold several gzip members. */
static status from_gzip(ctx *cx, span packed, char *out, size_t size) {
    SCRATCH(tmp, cx);
    struct inflate_state *state = TRY_RAW(cx, tmp, struct inflate_state, 1);
    while (size) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP;
        state->next_in = (uint8_t *)packed.data;
        state->avail_in = (uint32_t)packed.size;
        state->next_out = (uint8_t *)out;
        state->avail_out = (uint32_t)size;
        if (isal_inflate(state) != ISAL_DECOMP_OK || state->block_state != ISAL_BLOCK_FINISH ||
            state->avail_out == size)
            return E_MALFORMED;
        size_t unread = state->avail_in + (size_t)state->read_in_length / 8;
        packed = span_from(packed, packed.size - MIN(unread, packed.size));
        out += size - state->avail_out;
        size = state->avail_out;
    }
    return OK;
}

status parquet_decompress(ctx *cx, int64_t codec, span packed, char *out, size_t size) {
    bool sound;
    switch (codec) {
    case CODEC_GZIP:
        return from_gzip(cx, packed, out, size);
    case CODEC_SNAPPY:
        sound = from_snappy(packed, out, size);
        break;
    case CODEC_ZSTD:
        sound = ZSTD_decompress(out, size, packed.data, packed.size) == size;
        break;
    case CODEC_LZ4_HADOOP: /* early writers used this number for bare blocks */
    case CODEC_LZ4:
        sound =
            (codec == CODEC_LZ4_HADOOP && from_hadoop_lz4(packed, out, size)) || from_lz4(packed, out, size);
        break;
    default:
        return fail(cx, E_INVALID,
                    "The Parquet file is compressed with %s. Write it with Snappy, zstd, gzip or LZ4.",
                    codec == CODEC_BROTLI ? "Brotli"
                    : codec == CODEC_LZO  ? "LZO"
                                          : "an unknown codec");
    }
    return sound ? OK : E_MALFORMED;
}
