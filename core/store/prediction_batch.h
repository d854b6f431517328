/* What one version answered to one request with ids: the unit in which records enter the prediction log. */
#pragma once

#include "core/store/versions.h"

enum { MAX_ID_BYTES = 256 };

typedef struct {
    version_info version; /* only its name, id and created_at count */
    int64_t at_ms;        /* since 1970 */
    size_t count, width;
    const double *outputs; /* `width` for each record */
    span ids;              /* one for each record, each followed by a NUL */
} prediction_batch;

/* A catalog that was restored from an older backup can give an id to another model, but not its time. */
static inline bool version_is_same(const version_info *a, const version_info *b) {
    return text_equal(a->id, b->id) && text_equal(a->created_at, b->created_at);
}

/* Takes the first id off the front of ids that are each followed by a NUL. */
static inline span ids_take(span *ids) {
    span id = {ids->data, strnlen(ids->data, ids->size)};
    *ids = span_from(*ids, MIN(id.size + 1, ids->size));
    return id;
}

/* A sealed archive, for a batch that travels between processes. */
status prediction_batch_save(ctx *, const prediction_batch *, buffer *out);
status prediction_batch_load(ctx *, span bytes, arena *keep, prediction_batch *out);
