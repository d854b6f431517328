/* What requests with an idempotency key have done, kept for a day. */
#pragma once

#include "core/base/memory/buffer.h"
#include "core/store/store.h"

typedef struct {
    const char *key, *fingerprint;
    size_t part;
} receipt;

/* Records an outcome: a number other than 0, and some bytes. Expired receipts make way. */
status receipt_write(ctx *, transaction *, const receipt *, int64_t number, span content);

/* Leaves `*number` alone if the part has no receipt. Fails if the key has one for another fingerprint. */
status receipt_read(ctx *, database *, const receipt *, int64_t *number, buffer *content);
