/* Compressed request bodies, for every route. */
#pragma once

#include "api/exchange.h"

/* Whether the body is under a Content-Encoding, or is a gzip file sent as it is. */
bool body_is_compressed(const exchange *);

/* Replaces such a body with what it holds, which the route's own limit bounds. */
status body_inflate(exchange *);

/* The same for one gzip, zlib or bare deflate stream inside the body. It too becomes the body. */
status body_inflate_from(exchange *, span packed);

static inline bool is_gzip(span bytes) {
    return span_starts(bytes, "\x1f\x8b");
}
