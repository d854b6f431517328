#pragma once

#include "core/io/options.h"

/* A body as valid UTF-8 with no byte order mark. `*encoding` is the name it was converted from, or NULL.
 * A file that is not text, such as a PDF, is refused with what to do about it. */
status decode_text(ctx *, span bytes, const read_options *, arena *keep, span *text, const char **encoding);
