#include "core/store/prediction_batch.h"

#include <math.h>

#include "core/base/archive.h"
#include "core/data/rows.h"

static status persist_field(archive *ar, char *field, size_t size) {
    const char *text = field;
    TRY(archive_text(ar, &text));
    if (ar->loading)
        text_format(field, size, "%s", text);
    return archive_require(ar, text_equal(field, text), "a version's name");
}

static bool is_sound(const prediction_batch *b) {
    bool sound = b->width > 0 && (!b->ids.size || !b->ids.data[b->ids.size - 1]);
    size_t ids = 0;
    for (span rest = b->ids; sound && rest.size; ids++) {
        span id = ids_take(&rest);
        sound = id.size > 0 && id.size <= MAX_ID_BYTES && text_valid_length(id) == id.size;
    }
    for (size_t i = 0; sound && i < b->count * b->width; i++)
        sound = isfinite(b->outputs[i]);
    return sound && ids == b->count;
}

static status persist(archive *ar, void *thing) {
    prediction_batch *b = thing;
    TRY(persist_field(ar, b->version.name, sizeof b->version.name));
    TRY(persist_field(ar, b->version.id, sizeof b->version.id));
    TRY(persist_field(ar, b->version.created_at, sizeof b->version.created_at));
    TRY(archive_whole(ar, &b->at_ms, INT64_MAX / 2));
    TRY(archive_size(ar, &b->count, MAX_ROWS));
    TRY(archive_size(ar, &b->width, UINT16_MAX));
    TRY(archive_array(ar, &b->outputs, b->count * b->width));
    TRY(archive_size(ar, &b->ids.size, SIZE_MAX));
    TRY(archive_array(ar, &b->ids.data, b->ids.size));
    return archive_require(ar, !ar->loading || is_sound(b), "a prediction record");
}

static const archive_kind batch_kind = {"FITDPRED", 1, "batch of predictions", persist};

status prediction_batch_save(ctx *cx, const prediction_batch *b, buffer *out) {
    return archive_save(cx, &batch_kind, b, out);
}

status prediction_batch_load(ctx *cx, span bytes, arena *keep, prediction_batch *out) {
    *out = (prediction_batch){0};
    return archive_load(cx, &batch_kind, bytes, keep, out);
}
