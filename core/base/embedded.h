/* Files compiled into the binary by the Makefile's EMBED rule. */
#pragma once

#include "core/base/text/text.h"

/* A table of these ends with a NULL name. */
typedef struct {
    const char *name; /* its path below a folder that is named as the table is; else without its folder */
    span contents;    /* followed by a NUL */
} embedded_file;
