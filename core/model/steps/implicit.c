#include "core/model/steps/implicit.h"

#include "core/base/json/json.h"

feature implicit_feature(const column *c, unsigned tags, bool had_gaps, size_t offset) {
    feature f = {.kind = FEATURE_NUMBER,
                 .offset = (uint32_t)offset,
                 .width = 1,
                 .levels = c->is_text ? 0 : c->levels.count,
                 .fill = NAN};
    if (c->type == COLUMN_SPARSE) {
        f.kind = FEATURE_SPARSE;
        f.width = (uint32_t)c->sparse.width;
    } else if (c->type == COLUMN_CATEGORY && (tags & TAKES_CATEGORIES)) {
        f.kind = FEATURE_CATEGORY;
    } else if (c->type == COLUMN_CATEGORY) {
        f.kind = FEATURE_ONE_HOT;
        f.width = f.levels + (had_gaps || c->is_text);
    }
    return f;
}

/* A predictor reads text as a category that is always missing. Only a member's own steps can make use of it,
 * through the feature's `column`. */
static status hide_text(ctx *cx, row_set rows, arena *keep, feature *f) {
    size_t end = 0;
    for (size_t i = 0; i < rows.count; i++)
        end = MAX(end, row_at(rows, i) + 1);
    double *gaps = TRY_RAW(cx, keep, double, end);
    for (size_t i = 0; i < rows.count; i++)
        gaps[row_at(rows, i)] = NAN;
    f->values = gaps;
    f->gaps = true;
    return OK;
}

status implicit_apply(ctx *cx, const implicit_steps *c, const table *columns, row_set rows, arena *keep,
                      design *out) {
    feature *features = TRY_COPY(cx, keep, feature, c->features, c->count);
    for (size_t j = 0; j < c->count; j++) {
        const column *source = &columns->columns[j];
        features[j].name = source->name;
        features[j].column = source;
        features[j].values = source->values;
        features[j].sparse = &source->sparse;
        features[j].gaps = source->missing > 0;
        if (source->is_text)
            TRY(hide_text(cx, rows, keep, &features[j]));
    }
    *out = (design){.features = features, .count = c->count, .width = c->width, .rows = rows};
    return OK;
}

status implicit_persist(archive *ar, implicit_steps *c, const table *schema, unsigned tags) {
    if (ar->loading)
        *c = (implicit_steps){.count = schema->count,
                              .features = TRY_NEW(ar->cx, ar->keep, feature, schema->count),
                                                  .fills_gaps = !(tags & TAKES_MISSING)};
    for (size_t j = 0; j < c->count; j++) {
        feature *f = &c->features[j];
        bool had_gaps = f->kind == FEATURE_ONE_HOT && f->width > f->levels;
        TRY(archive_flag(ar, &had_gaps));
        if (ar->loading) {
            *f = implicit_feature(&schema->columns[j], tags, had_gaps, c->width);
            TRY(archive_require(ar, (c->width += f->width) <= INT32_MAX, "the number of features"));
        }
        TRY(archive_real(ar, &f->fill));
        TRY(archive_real(ar, &f->mean));
        if (f->kind == FEATURE_ONE_HOT)
            TRY(archive_array(ar, &f->shares, f->width));
    }
    return OK;
}

span sparse_column_label(const column *c, size_t k, char scratch[static NUMBER_TEXT_SIZE]) {
    return k < c->levels.count
               ? c->levels.texts[k]
               : span_of(number_string(scratch, (double)(k + (c->notation == NOTATION_ONE_BASED))));
}

status implicit_describe(ctx *cx, const implicit_steps *c, const table *schema, cJSON *into) {
    BUFFER(list, cx);
    BUFFER(name, cx);
    buffer_char(&list, '[');
    for (size_t j = 0; j < c->count; j++) {
        const feature *f = &c->features[j];
        for (size_t k = 0; k < f->width; k++) {
            TRY(ctx_poll(cx));
            TRY(buffer_status(cx, &list)); /* a sparse column can ask for far more than there is room for */
            name.size = 0;
            buffer_text(&name, schema->columns[j].name);
            if (f->kind == FEATURE_ONE_HOT || f->kind == FEATURE_SPARSE)
                buffer_char(&name, '_');
            if (f->kind == FEATURE_ONE_HOT)
                buffer_text(&name, k < f->levels ? dictionary_text(&schema->columns[j].levels, k) : "nan");
            if (f->kind == FEATURE_SPARSE)
                buffer_text(&name,
                            sparse_column_label(&schema->columns[j], k, (char[NUMBER_TEXT_SIZE]){0}).data);
            buffer_text(&list, list.size > 1 ? "," : "");
            json_write_text(&list, buffer_span(&name));
        }
    }
    buffer_char(&list, ']');
    TRY(buffer_status(cx, &name));
    return json_set_raw(cx, into, "feature_names", &list);
}
