#include "core/estimators/svm/dual.h"

status dual_allocate(ctx *cx, size_t count, double epsilon, arena *keep, dual_problem *out) {
    size_t room = round_up(count, PANEL);
    double *values = TRY_NEW(cx, keep, double, 4 * room);
    *out = (dual_problem){.count = count,
                          .epsilon = epsilon,
                          .ids = TRY_NEW(cx, keep, uint32_t, count), .low = values, .high = values + room,
                                         .coef = values + 2 * room, .gradient = values + 3 * room};
    return OK;
}

status dual_subset(ctx *cx, const dual_problem *p, const uint32_t *positions, size_t count, arena *keep,
                   dual_problem *out) {
    TRY(dual_allocate(cx, count, p->epsilon, keep, out));
    for (size_t i = 0; i < count; i++) {
        size_t at = positions[i];
        out->ids[i] = p->ids[at];
        out->low[i] = p->low[at];
        out->high[i] = p->high[at];
        out->coef[i] = p->coef[at];
        out->gradient[i] = p->gradient[at];
    }
    return OK;
}

double dual_intercept(const dual_problem *p) {
    double least_rise = INFINITY, greatest_fall = -INFINITY, sum = 0, count = 0;
    for (size_t i = 0; i < p->count; i++) {
        least_rise = MIN(least_rise, p->gradient[i] + rise_term(p, i));
        greatest_fall = MAX(greatest_fall, p->gradient[i] + fall_term(p, i));
        if (is_free(p, i)) {
            sum += p->gradient[i] + rise_term(p, i);
            count++;
        }
    }
    return count > 0 ? -sum / count : -(least_rise + greatest_fall) / 2;
}
