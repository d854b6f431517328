#include "core/interchange/onnx/steps.h"
#include "core/math/distributions.h"
#include "core/steps/quantile_transformer.h"

/* The coefficients go from the highest power down. */
static operand polynomial_at(graph *g, const double *coefficients, size_t count, operand x) {
    operand sum = number(g, coefficients[0]);
    for (size_t k = 1; k < count; k++)
        sum = plus(g, OP(g, "Mul", sum, x), coefficients[k]);
    return sum;
}

static operand rational_at(graph *g, const rational_function *f, operand x) {
    return OP(g, "Div", polynomial_at(g, f->above, COUNT_OF(f->above), x),
              polynomial_at(g, f->below, COUNT_OF(f->below), x));
}

/* As normal_quantile, for a share that is at least LEAST_TAIL from either end. */
static operand normal_scores(graph *g, operand share) {
    operand offset = plus(g, share, -0.5), rest = OP(g, "Sub", number(g, 1), share);
    operand low = compare(g, offset, "Less", 0),
            inner = OP(g, "Sub", number(g, 0.180625), squared(g, offset));
    operand depth = OP(g, "Sqrt", OP(g, "Neg", OP(g, "Log", OP(g, "Where", low, share, rest))));
    operand tail =
        OP(g, "Mul", rational_at(g, &normal_quantile_pieces[1], plus(g, depth, -1.6)), either(g, low, -1, 1));
    return OP(g, "Where", compare(g, OP(g, "Abs", offset), "Greater", 0.425), tail,
              OP(g, "Mul", offset, rational_at(g, &normal_quantile_pieces[0], inner)));
}

/* A value that equals several quantiles gets the middle of their shares. */
status export_quantiles(graph *g, const step_export *e) {
    const quantile_map *m = e->state;
    double *shares = TRY_RAW(g->cx, g->memory, double, m->count), last = (double)MAX(m->count - 1, 1);
    double *just_below = TRY_RAW(g->cx, g->memory, double, m->count);
    for (size_t k = 0; k < m->count; k++) {
        shares[k] = (double)k / last;
        just_below[k] = nextafter(m->quantiles[k], -INFINITY);
    }
    operand x = *e->inputs;
    operand first = count_of_lower(g, x, m->quantiles, m->count),
            end = count_of_lower(g, x, just_below, m->count);
    operand tied = over(g, plus(g, cast(g, OP(g, "Add", first, end), ONNX_DOUBLE), -1), 2 * last);
    operand share =
        OP(g, "Where", OP(g, "Less", first, end), tied, interpolated(g, x, m->quantiles, shares, m->count));
    share = replace(g, compare(g, x, "GreaterOrEqual", m->quantiles[m->count - 1]), 1, share);
    share = replace(g, compare(g, x, "LessOrEqual", m->quantiles[0]), 0, share);
    *e->outputs = m->normal ? normal_scores(g, clamp(g, share, LEAST_TAIL, 1 - LEAST_TAIL)) : share;
    return OK;
}
