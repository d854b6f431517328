#pragma once

#include "core/base/memory/arena.h"

/* PEM text. Both are NULL for plain HTTP. */
typedef struct {
    const char *certificate, *key;
} tls_identity;

/* Reads the files, if any are named, and checks that they belong together. */
status tls_read(ctx *, const char *certificate_path, const char *key_path, arena *keep, tls_identity *out);
