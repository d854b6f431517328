#include "core/pipeline/completion.h"

#include "core/base/pool.h"
#include "core/math/sort.h"

/* All that follows from the column's type. */
static feature lay_out(const column *c, unsigned tags, bool had_gaps, size_t offset) {
    feature f = {.kind = FEATURE_NUMBER,
                 .offset = (uint32_t)offset,
                 .width = 1,
                 .levels = c->levels.count,
                 .fill = NAN};
    if (c->type == COLUMN_SPARSE) {
        f.kind = FEATURE_SPARSE;
        f.width = (uint32_t)c->sparse.width;
    } else if (c->type == COLUMN_CATEGORY && (tags & TAKES_CATEGORIES)) {
        f.kind = FEATURE_CATEGORY;
    } else if (c->type == COLUMN_CATEGORY) {
        f.kind = FEATURE_ONE_HOT;
        f.width = f.levels + had_gaps;
    }
    return f;
}

static status check_type(ctx *cx, const column *c, const learner_config *config) {
    if (c->type == COLUMN_SPARSE && !(config->tags & TAKES_SPARSE))
        return fail_at(cx, "estimator", "%s cannot take the sparse column \"%.80s\". Use a linear model.",
                       config->estimator->name, c->name);
    return OK;
}

status completion_check(ctx *cx, const table *features, const learner_config *config) {
    for (size_t j = 0; config->estimator && j < features->count; j++)
        TRY(check_type(cx, &features->columns[j], config));
    return OK;
}

static status check_acceptable(ctx *cx, const column *c, const column_profile *profile,
                               const learner_config *config) {
    TRY(check_type(cx, c, config));
    if (profile->min < 0 && (config->tags & NEEDS_NON_NEGATIVE))
        return fail_at(cx, "features",
                       "%s takes no negative values, but \"%.80s\" goes down to %s. Leave it out, or add a "
                       "MinMaxScaler step.",
                       config->estimator->name, c->name, NUMBER_TEXT(profile->min));
    return OK;
}

static status fit_shares(ctx *cx, const column_profile *profile, size_t rows, arena *keep, feature *f) {
    double *shares = TRY_RAW(cx, keep, double, f->width);
    size_t coded = 0;
    for (size_t j = 0; j < f->width; j++) {
        size_t count = j < f->levels ? profile->level_counts[j] : profile->missing;
        shares[j] = (double)count / (double)rows;
        coded += count;
    }
    f->shares = shares;
    f->partial = coded < rows;
    return OK;
}

typedef struct {
    const table *columns;
    row_set rows;
    const uint32_t *with_gaps;
    feature *features;
} median_work;

static status fill_with_median(ctx *cx, void *argument, size_t index) {
    const median_work *w = argument;
    size_t j = w->with_gaps[index];
    SCRATCH(tmp, cx);
    double *values;
    TRY(rows_pick(cx, w->rows, w->columns->columns[j].values, tmp, &values));
    size_t present = drop_missing(values, w->rows.count);
    w->features[j].fill = present ? quantile_of(values, present, 0.5) : 0;
    return OK;
}

status completion_fit(ctx *cx, const table *columns, row_set rows, const column_profile *profiles,
                      const learner_config *config, arena *keep, completion *out) {
    SCRATCH(tmp, cx);
    *out = (completion){.count = columns->count, .features = TRY_RAW(cx, keep, feature, columns->count)};
    uint32_t *with_gaps = TRY_RAW(cx, tmp, uint32_t, columns->count);
    size_t gap_count = 0;
    for (uint32_t j = 0; j < columns->count; j++) {
        TRY(check_acceptable(cx, &columns->columns[j], &profiles[j], config));
        feature *f = &out->features[j];
        *f = lay_out(&columns->columns[j], config->tags, profiles[j].missing > 0, out->width);
        if ((out->width += f->width) > INT32_MAX)
            return fail(cx, E_TOO_LARGE, "The coded features would have more than %d columns.", INT32_MAX);
        f->mean = isnan(profiles[j].mean) ? 0 : profiles[j].mean;
        if (f->kind == FEATURE_ONE_HOT)
            TRY(fit_shares(cx, &profiles[j], rows.count, keep, f));
        if (f->kind != FEATURE_NUMBER || (config->tags & TAKES_MISSING))
            continue;
        f->fill = f->mean;
        if (columns->columns[j].missing) /* even if the split left every gap in the test rows */
            with_gaps[gap_count++] = j;
    }
    return parallel_for(cx, gap_count, fill_with_median,
                        &(median_work){columns, rows, with_gaps, out->features});
}

status completion_apply(ctx *cx, const completion *c, const table *columns, row_set rows, arena *keep,
                        design *out) {
    feature *features = TRY_COPY(cx, keep, feature, c->features, c->count);
    for (size_t j = 0; j < c->count; j++) {
        const column *source = &columns->columns[j];
        features[j].name = source->name;
        features[j].values = source->values;
        features[j].sparse = &source->sparse;
        features[j].gaps = source->missing > 0;
    }
    *out = (design){.features = features, .count = c->count, .width = c->width, .rows = rows};
    return OK;
}

status completion_persist(archive *ar, completion *c, const table *schema, unsigned tags) {
    if (ar->loading)
        *c = (completion){.count = schema->count,
                          .features = TRY_NEW(ar->cx, ar->keep, feature, schema->count)};
    for (size_t j = 0; j < c->count; j++) {
        feature *f = &c->features[j];
        bool had_gaps = f->kind == FEATURE_ONE_HOT && f->width > f->levels;
        TRY(archive_flag(ar, &had_gaps));
        if (ar->loading) {
            *f = lay_out(&schema->columns[j], tags, had_gaps, c->width);
            TRY(archive_require(ar, (c->width += f->width) <= INT32_MAX, "the number of features"));
        }
        TRY(archive_real(ar, &f->fill));
        TRY(archive_real(ar, &f->mean));
        if (f->kind == FEATURE_ONE_HOT)
            TRY(archive_array(ar, &f->shares, f->width));
    }
    return OK;
}

status completion_describe(ctx *cx, const completion *c, const table *schema, cJSON *into) {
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
                buffer_number(&name, (double)(k + (schema->columns[j].notation == NOTATION_ONE_BASED)));
            buffer_text(&list, list.size > 1 ? "," : "");
            json_write_text(&list, buffer_span(&name));
        }
    }
    buffer_char(&list, ']');
    TRY(buffer_status(cx, &name));
    return json_set_raw(cx, into, "feature_names", &list);
}
