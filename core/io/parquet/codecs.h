#pragma once

#include "core/base/memory/arena.h"
#include "core/base/text/text.h"

enum {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_LZO,
    CODEC_BROTLI,
    CODEC_LZ4_HADOOP,
    CODEC_ZSTD,
    CODEC_LZ4
};

/* Fills exactly `size` bytes. E_MALFORMED comes with no message, since the caller knows the place. */
status parquet_decompress(ctx *, int64_t codec, span packed, char *out, size_t size);
