#include "core/steps/implicit_fit.h"

#include "core/base/pool.h"
#include "core/math/sort.h"

static status check_type(ctx *cx, const column *c, const learner_config *config) {
    if (c->type == COLUMN_SPARSE && !(config->tags & TAKES_SPARSE))
        return fail_at(cx, "estimator", "%s cannot take the sparse column \"%.80s\". Use a linear model.",
                       config->estimator->name, c->name);
    return OK;
}

status implicit_check(ctx *cx, const table *features, const learner_config *config) {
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
        size_t count = j < f->levels ? profile->level_counts[j] : f->levels ? profile->missing : rows;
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

status implicit_fit(ctx *cx, const table *columns, row_set rows, const column_profile *profiles,
                    const learner_config *config, arena *keep, implicit_steps *out) {
    SCRATCH(tmp, cx);
    *out = (implicit_steps){.count = columns->count,
                            .features = TRY_RAW(cx, keep, feature, columns->count),
                                                .fills_gaps = !(config->tags & TAKES_MISSING)};
    uint32_t *with_gaps = TRY_RAW(cx, tmp, uint32_t, columns->count);
    size_t gap_count = 0;
    for (uint32_t j = 0; j < columns->count; j++) {
        TRY(check_acceptable(cx, &columns->columns[j], &profiles[j], config));
        feature *f = &out->features[j];
        *f = implicit_feature(&columns->columns[j], config->tags, profiles[j].missing > 0, out->width);
        if ((out->width += f->width) > INT32_MAX)
            return fail(cx, E_TOO_LARGE, "The coded features would have more than %d columns.", INT32_MAX);
        f->mean = isnan(profiles[j].mean) ? 0 : profiles[j].mean;
        if (f->kind == FEATURE_ONE_HOT)
            TRY(fit_shares(cx, &profiles[j], rows.count, keep, f));
        if (f->kind != FEATURE_NUMBER || !out->fills_gaps)
            continue;
        f->fill = f->mean;
        if (columns->columns[j].missing) /* even if the split left every gap in the test rows */
            with_gaps[gap_count++] = j;
    }
    return parallel_for(cx, gap_count, fill_with_median,
                        &(median_work){columns, rows, with_gaps, out->features});
}
