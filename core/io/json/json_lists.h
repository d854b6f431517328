/* Reads a JSON object's long lists of values without making a node for each. */
#pragma once

#include "core/io/source.h"

/* A list of single values, or of lists of `width` values each. */
typedef struct {
    const char *key;
    bool given;
    size_t rows, width;
    const cell *cells; /* row by row; they point into the text or into `keep` */
} json_list;

/* Fills in each of `lists` whose key the object has. Its other members come back in `others`, which
 * lives in `keep` and is NULL if there are none. */
status json_lists_read(ctx *, span text, json_list *lists, size_t count, arena *keep, cJSON **others);
