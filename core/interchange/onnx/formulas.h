/* Small computations that ONNX has no single operator for. Unless noted, they take and give doubles, element
 * by element, and a gap stays a gap. */
#pragma once

#include <math.h>

#include "core/interchange/onnx/graph.h"

static inline operand plus(graph *g, operand x, double value) {
    return value == 0 ? x : OP(g, "Add", x, number(g, value));
}

static inline operand times(graph *g, operand x, double value) {
    return value == 1 ? x : OP(g, "Mul", x, number(g, value));
}

static inline operand over(graph *g, operand x, double value) {
    return value == 1 ? x : OP(g, "Div", x, number(g, value));
}

static inline operand squared(graph *g, operand x) {
    return OP(g, "Mul", x, x);
}

/* `comparison` is an operator, such as "Less". It gives booleans. */
static inline operand compare(graph *g, operand x, const char *comparison, double value) {
    return OP(g, comparison, x, number(g, value));
}

static inline operand replace(graph *g, operand where, double value, operand x) {
    return OP(g, "Where", where, number(g, value), x);
}

static inline operand either(graph *g, operand where, double if_so, double if_not) {
    return replace(g, where, if_so, number(g, if_not));
}

operand cast(graph *, operand, element_type);
operand clamp(graph *, operand, double low, double high);
operand truncated(graph *, operand);
operand logistic(graph *, operand);
operand log_one_plus(graph *, operand);
operand exp_minus_one(graph *, operand);

/* `x`, but the run fails where `refused` is true, with `reason` in the error. */
operand refuse_where(graph *, operand refused, const char *reason, operand x);

/* The value for each key; a key may be NaN. */
operand look_up(graph *, operand, const double *keys, const double *values, size_t count, double otherwise);

/* Each key's position in the list, as an int64; `count` for any other value. */
operand position_among(graph *, operand, const double *keys, size_t count);

/* How many of the ascending values are below `x`, as an int64. */
operand count_of_lower(graph *, operand x, const double *ascending, size_t count);

/* Straight lines between points with ascending `from`, and level beyond the first and the last. */
operand interpolated(graph *, operand x, const double *from, const double *to, size_t count);

/* An operator with an "axis" attribute, such as Concat, Gather or Softmax. */
operand along(graph *, int64_t axis, const char *type, size_t count, const operand *inputs);

/* The rest are about matrices, with a row for each row of data. */

static inline operand side_by_side(graph *g, size_t count, const operand *parts) {
    return count == 1 ? parts[0] : along(g, 1, "Concat", count, parts);
}

operand columns_of(graph *, operand, size_t first, size_t count);
operand row_sums(graph *, operand);
operand flattened(graph *, operand);

/* For each row, the position of its largest value, the first on a tie; a column of int64. */
operand largest_position(graph *, operand);

/* A column of int64 as `width` columns, of which at most one is 1 in a row. */
operand indicator_columns(graph *, operand positions, size_t width);

/* The rows of a constant matrix that a column of int64 picks. */
operand rows_of(graph *, const double *values, size_t rows, size_t width, operand positions);

/* x . weights' + biases, where `weights` is outputs x inputs. `biases` may be NULL. */
operand affine(graph *, operand x, const double *weights, const double *biases, size_t outputs,
               size_t inputs);

/* Each row scaled to add up to 1. One that adds up to 0 becomes even. */
operand as_shares(graph *, operand, size_t width);

/* A column of zeros, with as many rows as `like`, which may have any type. */
operand zero_column(graph *, operand like);
