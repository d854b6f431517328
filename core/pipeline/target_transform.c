#include "core/pipeline/target_transform.h"

#include <float.h>

#include "core/data/profile.h"

const char *const target_transform_names[] = {"none", "log", "log1p", "yeo-johnson", NULL};

status target_transform_check(ctx *cx, target_transform_kind kind, const char *target, const double *y,
                              row_set rows) {
    double limit = kind == TARGET_LOG ? 0 : -1;
    for (size_t i = 0; (kind == TARGET_LOG || kind == TARGET_LOG1P) && i < rows.count; i++) {
        size_t row = row_at(rows, i);
        if (y[row] <= limit)
            return fail_at(cx, "target_transform",
                           "\"%s\" needs values above %g, but \"%.80s\" is %s in row %zu. Use %s.",
                           target_transform_names[kind], limit, target, NUMBER_TEXT(y[row]), row + 1,
                           y[row] == 0 ? "\"log1p\"" : "\"yeo-johnson\"");
    }
    return OK;
}

/* A negative power squeezes all numbers into a bounded range, and an output beyond it has no inverse. So
 * outputs may go only halfway from training's extremes to those bounds. */
static void limit_outputs(target_transform *t, moments transformed) {
    double bounds[] = {-DBL_MAX, DBL_MAX};
    power_apply_yeo_johnson(&t->power, bounds, COUNT_OF(bounds));
    t->lowest = transformed.min / 2 + fmax(bounds[0], -DBL_MAX) / 2;
    t->highest = transformed.max / 2 + fmin(bounds[1], DBL_MAX) / 2;
}

status target_transform_fit(ctx *cx, target_transform_kind kind, double *y, size_t count,
                            target_transform *out) {
    *out = (target_transform){kind};
    if (kind == TARGET_YEO_JOHNSON)
        TRY(power_fit_yeo_johnson(cx, y, count, &out->power));
    target_transform_apply(out, y, count);
    if (kind == TARGET_YEO_JOHNSON)
        limit_outputs(out, moments_of(y, count));
    return OK;
}

void target_transform_apply(const target_transform *t, double *values, size_t count) {
    if (t->kind == TARGET_YEO_JOHNSON)
        power_apply_yeo_johnson(&t->power, values, count);
    for (size_t i = 0; (t->kind == TARGET_LOG || t->kind == TARGET_LOG1P) && i < count; i++)
        values[i] = t->kind == TARGET_LOG ? log(values[i]) : log1p(values[i]);
}

void target_transform_invert(const target_transform *t, double *values, size_t count) {
    for (size_t i = 0; t->kind != TARGET_PLAIN && i < count; i++) {
        double v = values[i];
        if (t->kind != TARGET_YEO_JOHNSON)
            values[i] = t->kind == TARGET_LOG ? exp(v) : expm1(v);
        else if (!isnan(v))
            values[i] = power_invert(&t->power, fmin(fmax(v, t->lowest), t->highest));
    }
}

status target_transform_persist(archive *ar, target_transform *t) {
    TRY(archive_whole(ar, &t->kind, ar->classes ? TARGET_PLAIN : TARGET_YEO_JOHNSON));
    if (t->kind != TARGET_YEO_JOHNSON)
        return OK;
    TRY(power_persist(ar, &t->power));
    TRY(archive_real(ar, &t->lowest));
    return archive_real(ar, &t->highest);
}
