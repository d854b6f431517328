/* The scale on which a regressor learns its target. The predictor's outputs are on that scale, and inverting
 * them gives predictions in the target's own units. Every transform keeps values in order. */
#pragma once

#include "core/steps/power_transformer.h"

/* Stored, so the order is fixed. */
typedef enum { TARGET_PLAIN, TARGET_LOG, TARGET_LOG1P, TARGET_YEO_JOHNSON } target_transform_kind;

/* By kind, and NULL-terminated. */
extern const char *const target_transform_names[];

typedef struct {
    target_transform_kind kind;
    /* Only for Yeo-Johnson: the fitted power, and the range that outputs are kept in before inverting. */
    power_state power;
    double lowest, highest;
} target_transform;

/* NULL for a plain target. */
static inline const char *target_transform_name(const target_transform *t) {
    return t->kind == TARGET_PLAIN ? NULL : target_transform_names[t->kind];
}

/* Refuses, at "target_transform", a value among `rows` that has no such logarithm. */
status target_transform_check(ctx *, target_transform_kind, const char *target, const double *y,
                              row_set rows);

/* Learns from the training targets `y`, and transforms them in place. */
status target_transform_fit(ctx *, target_transform_kind, double *y, size_t count, target_transform *out);

/* Both work in place, and do nothing to a plain target. */
void target_transform_apply(const target_transform *, double *values, size_t count);
void target_transform_invert(const target_transform *, double *values, size_t count);

status target_transform_persist(archive *, target_transform *);
