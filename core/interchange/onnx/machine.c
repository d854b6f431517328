/* A support vector machine. ONNX's own operator for one works in floats, so it is spelled out here. */
#include <float.h>

#include "core/interchange/onnx/forms.h"

/* [rows, vectors]. */
static operand squared_distances(graph *g, const machine *m, double *vectors, operand x) {
    const point_layout *layout = &m->layout;
    size_t count = m->vectors.count, width = layout->width;
    if (m->kernel.by_differences) {
        operand differences =
            OP(g, "Sub", OP(g, "Unsqueeze", x, wholes(g, INTS(1))), matrix(g, vectors, count, width));
        return flattened(g, row_sums(g, squared(g, differences)));
    }
    double *center = TRY_ROOM(g, double, width), *norms = TRY_ROOM(g, double, count);
    for (size_t j = 0; j < layout->dense_width; j++)
        center[layout->dense_columns[j]] = layout->center[j];
    for (size_t i = 0; i < count * width; i++) {
        double centered = vectors[i] - center[i % width];
        norms[i / width] += centered * centered;
        vectors[i] = -2 * centered;
    }
    x = OP(g, "Sub", x, vector(g, center, width));
    return OP(g, "Add", affine(g, x, vectors, norms, count, width), row_sums(g, squared(g, x)));
}

static operand kernel_values(graph *g, const machine *m, operand x) {
    const kernel_function *k = &m->kernel;
    size_t count = m->vectors.count, width = m->layout.width;
    double *vectors = TRY_ROOM(g, double, size_product(count, width));
    for (size_t i = 0; i < count; i++)
        point_add_scaled(vectors + i * width, 1, &m->layout, &m->vectors, i);
    if (k->kind == KERNEL_RBF)
        return OP(g, "Exp", times(g, squared_distances(g, m, vectors, x), -k->gamma));
    operand inner = plus(g, times(g, affine(g, x, vectors, NULL, count, width), k->gamma), k->coef0);
    return k->kind == KERNEL_POLY ? OP(g, "Pow", inner, number(g, (double)k->degree)) : OP(g, "Tanh", inner);
}

static void copy_duals(const machine *m, size_t group, size_t rival, double *weights) {
    for (size_t i = m->starts[group]; i < m->starts[group + 1]; i++)
        weights[i] = m->dual_coef[i * machine_rivals(m) + rival];
}

/* [rows, functions]. */
static operand decision_values(graph *g, const machine *m, operand x) {
    size_t functions = machine_functions(m), count = m->vectors.count;
    if (m->kernel.kind == KERNEL_LINEAR)
        return affine(g, x, m->coef, m->intercept, functions, m->layout.width);
    if (count == 0)
        return OP(g, "Add", zero_column(g, x), vector(g, m->intercept, functions));
    double *weights = TRY_ROOM(g, double, size_product(functions, count));
    if (m->classes == 0)
        copy_duals(m, 0, 0, weights);
    for (size_t a = 0, at = 0; a < m->classes; a++) {
        for (size_t b = a + 1; b < m->classes; b++, at++) {
            copy_duals(m, a, b - 1, weights + at * count);
            copy_duals(m, b, a, weights + at * count);
        }
    }
    return affine(g, kernel_values(g, m, x), weights, m->intercept, functions, count);
}

/* From a value for the first and for the second class of each pair to [rows, classes, classes], where element
 * (a, b) is the value for a against b, and the diagonal is 0. */
static operand by_pairs(graph *g, const machine *m, operand for_first, operand for_second) {
    size_t classes = m->classes;
    int64_t *sources = TRY_ROOM(g, int64_t, classes * classes), at = 1;
    for (size_t a = 0; a < classes; a++) {
        for (size_t b = a + 1; b < classes; b++, at++) {
            sources[a * classes + b] = at;
            sources[b * classes + a] = at + (int64_t)machine_functions(m);
        }
    }
    operand all = side_by_side(g, OPERANDS(zero_column(g, for_first), for_first, for_second));
    return along(
        g, 1, "Gather",
        OPERANDS(all, graph_constant(g, ONNX_INT64, sources, INTS((int64_t)classes, (int64_t)classes))));
}

/* A class's score is its votes, plus its summed decision values squeezed into (-1/3, 1/3). */
static operand count_votes(graph *g, const machine *m, operand decisions) {
    operand won = compare(g, decisions, "Greater", 0);
    operand votes = flattened(g, row_sums(g, by_pairs(g, m, either(g, won, 1, 0), either(g, won, 0, 1))));
    operand sums = flattened(g, row_sums(g, by_pairs(g, m, decisions, OP(g, "Neg", decisions))));
    operand scores = OP(g, "Add", votes, OP(g, "Div", sums, times(g, plus(g, OP(g, "Abs", sums), 1), 3)));
    if (m->break_ties)
        return scores;
    operand best = along(g, 1, "GatherElements", OPERANDS(scores, largest_position(g, scores)));
    return along(g, 1, "ScatterElements", OPERANDS(scores, largest_position(g, votes), best));
}

/* Solves each row's positive definite system for a right side of ones, by Gauss-Jordan elimination. */
static operand solve_for_ones(graph *g, operand system, const double *identity, size_t size) {
    system = OP(g, "Pad", system, wholes(g, INTS(0, 0, 0, 0, 0, 1)), number(g, 1));
    for (size_t i = 0; i < size; i++) {
        operand at = wholes(g, INTS((int64_t)i)), row = along(g, 1, "Gather", OPERANDS(system, at));
        row = OP(g, "Div", row, along(g, 2, "Gather", OPERANDS(row, at)));
        operand factors = OP(g, "Sub", along(g, 2, "Gather", OPERANDS(system, at)),
                             matrix(g, identity + i * size, size, 1));
        system = OP(g, "Sub", system, OP(g, "Mul", factors, row));
    }
    return along(g, 2, "Gather", OPERANDS(system, whole(g, (int64_t)size)));
}

/* As couple_probabilities. */
static operand couple(graph *g, const machine *m, operand decisions) {
    size_t classes = m->classes, pairs = machine_functions(m);
    double *slopes = TRY_ROOM(g, double, pairs), *offsets = TRY_ROOM(g, double, pairs);
    double *identity = TRY_ROOM(g, double, classes * classes);
    for (size_t at = 0; at < pairs; at++) {
        slopes[at] = -m->sigmoids[at].a;
        offsets[at] = -m->sigmoids[at].b;
    }
    for (size_t k = 0; k < classes; k++)
        identity[k * classes + k] = 1;
    operand odds = OP(g, "Add", OP(g, "Mul", decisions, vector(g, slopes, pairs)), vector(g, offsets, pairs));
    operand first = clamp(g, logistic(g, odds), LEAST_CHANCE, 1 - LEAST_CHANCE);
    operand second = OP(g, "Sub", number(g, 1), first);
    if (classes == 2)
        return side_by_side(g, OPERANDS(first, second));
    operand wins = by_pairs(g, m, first, second), losses = by_pairs(g, m, second, first);
    operand diagonal = OP(g, "Mul", row_sums(g, squared(g, losses)), matrix(g, identity, classes, classes));
    operand system = plus(g, OP(g, "Sub", diagonal, OP(g, "Mul", wins, losses)), 1);
    return as_shares(g, OP(g, "Abs", solve_for_ones(g, system, identity, classes)), classes);
}

operand export_machine(graph *g, const machine *m, const graph_design *x) {
    operand decisions = decision_values(g, m, design_matrix(g, x));
    if (m->classes == 0)
        return decisions;
    if (m->sigmoids)
        return couple(g, m, decisions);
    if (m->classes > 2)
        return count_votes(g, m, decisions);
    /* A draw goes to the second class. */
    decisions = replace(g, compare(g, decisions, "Equal", 0), -DBL_MIN, decisions);
    return side_by_side(g, OPERANDS(decisions, OP(g, "Neg", decisions)));
}
