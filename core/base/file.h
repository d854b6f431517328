#pragma once

#include "core/base/memory/buffer.h"

/* Appends a whole file, or pipe, of at most `most` bytes. */
status file_read(ctx *, const char *path, size_t most, buffer *out);
