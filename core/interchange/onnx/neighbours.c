/* Nearest neighbours, by measuring the distance to every stored row. */
#include "core/interchange/onnx/forms.h"

/* The rows as the model stores its own. */
static operand points_of(graph *g, const neighbours *m, operand x) {
    if (m->cosine) {
        operand length = OP(g, "Sqrt", row_sums(g, squared(g, x))), empty = compare(g, length, "Equal", 0);
        operand unit = OP(g, "Mul", x, replace(g, empty, 0, OP(g, "Div", number(g, 1), length)));
        x = side_by_side(g, OPERANDS(unit, cast(g, empty, ONNX_DOUBLE)));
    }
    return times(g, x, m->scale);
}

/* [rows, stored rows], before the root is taken. A column at a time, so that no tensor has three sizes. */
static operand powered_distances(graph *g, const point_cloud *stored, operand points) {
    operand total = NO_OPERAND;
    for (size_t j = 0; j < stored->width; j++) {
        double *values = TRY_ROOM(g, double, stored->count);
        for (size_t i = 0; i < stored->count; i++)
            values[i] = stored->values[i * stored->width + j];
        operand gap = OP(g, "Sub", columns_of(g, points, j, 1), vector(g, values, stored->count));
        gap = stored->power == 2 ? squared(g, gap) : OP(g, "Abs", gap);
        if (stored->power != 1 && stored->power != 2 && isfinite(stored->power))
            gap = OP(g, "Pow", gap, number(g, stored->power));
        total = j ? OP(g, isfinite(stored->power) ? "Add" : "Max", total, gap) : gap;
    }
    return total;
}

/* By distance, rows that equal the query share the whole vote. */
static operand closeness_of(graph *g, const neighbours *m, operand distances) {
    if (!m->cosine && isfinite(m->points.power))
        distances = OP(g, "Pow", distances, number(g, 1 / m->points.power));
    operand nearest = columns_of(g, distances, 0, 1);
    return replace(g, OP(g, "Equal", distances, nearest), 1, OP(g, "Div", nearest, distances));
}

operand export_neighbours(graph *g, const neighbours *m, const graph_design *x) {
    operand all = powered_distances(g, &m->points, points_of(g, m, design_matrix(g, x)));
    operand distances = OP(g, "TopK", all, wholes(g, INTS((int64_t)m->k))), found = node_add_output(g);
    node_set_int(g, "largest", 0);
    operand y = OP(g, "Gather", vector(g, m->y, m->points.count), found);
    operand weights =
        m->by_distance ? closeness_of(g, m, distances) : OP(g, "Expand", number(g, 1), OP(g, "Shape", y));
    if (m->weights)
        weights = OP(g, "Mul", weights, OP(g, "Gather", vector(g, m->weights, m->points.count), found));
    operand *sums = TRY_ROOM(g, operand, MAX(m->classes, 1));
    for (size_t k = 0; k < MAX(m->classes, 1); k++) {
        operand votes = m->classes ? cast(g, compare(g, y, "Equal", (double)k), ONNX_DOUBLE) : y;
        sums[k] = row_sums(g, OP(g, "Mul", weights, votes));
    }
    return OP(g, "Div", side_by_side(g, MAX(m->classes, 1), sums), row_sums(g, weights));
}
