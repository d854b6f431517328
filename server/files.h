#pragma once

#include "core/base/memory/buffer.h"

/* Appends a file of settings, such as tokens or a certificate. `flag` is the option that named it. */
status read_settings_file(ctx *, const char *flag, const char *path, buffer *out);
