#include "core/interchange/onnx/formulas.h"

/* Below this, two terms of a series are closer than log(1 + x) or exp(x) - 1: about 11 digits either way. */
static const double SERIES_LIMIT = 1e-5;

operand cast(graph *g, operand x, element_type type) {
    operand result = OP(g, "Cast", x);
    node_set_int(g, "to", type);
    return result;
}

operand clamp(graph *g, operand x, double low, double high) {
    if (low > -INFINITY)
        x = replace(g, compare(g, x, "Less", low), low, x);
    return high < INFINITY ? replace(g, compare(g, x, "Greater", high), high, x) : x;
}

operand truncated(graph *g, operand x) {
    return OP(g, "Where", compare(g, x, "Less", 0), OP(g, "Ceil", x), OP(g, "Floor", x));
}

operand logistic(graph *g, operand x) {
    return OP(g, "Div", number(g, 1), plus(g, OP(g, "Exp", OP(g, "Neg", x)), 1));
}

/* x + curvature * x^2 near zero, and `elsewhere` elsewhere. */
static operand with_series(graph *g, operand x, double curvature, operand elsewhere) {
    operand series = OP(g, "Add", x, times(g, squared(g, x), curvature));
    return OP(g, "Where", compare(g, OP(g, "Abs", x), "Less", SERIES_LIMIT), series, elsewhere);
}

operand log_one_plus(graph *g, operand x) {
    return with_series(g, x, -0.5, OP(g, "Log", plus(g, x, 1)));
}

operand exp_minus_one(graph *g, operand x) {
    return with_series(g, x, 0.5, plus(g, OP(g, "Exp", x), -1));
}

/* ONNX has no assertion, but an index past the end of a list is an error that names the node. */
operand refuse_where(graph *g, operand refused, const char *reason, operand x) {
    static const double zero[] = {0};
    operand nothing = OP(g, "Gather", vector(g, zero, 1), cast(g, refused, ONNX_INT64));
    node_set_name(g, reason);
    return OP(g, "Add", x, nothing);
}

operand look_up(graph *g, operand x, const double *keys, const double *values, size_t count,
                double otherwise) {
    if (count == 0)
        return OP(g, "Add", zero_column(g, x), number(g, otherwise));
    double *fallback = TRY_ROOM(g, double, 1);
    *fallback = otherwise;
    operand result = OP(g, "ai.onnx.ml.LabelEncoder", x);
    node_set_doubles(g, "keys_tensor", keys, count);
    node_set_doubles(g, "values_tensor", values, count);
    node_set_doubles(g, "default_tensor", fallback, 1);
    return result;
}

operand position_among(graph *g, operand x, const double *keys, size_t count) {
    double *positions = TRY_ROOM(g, double, count);
    for (size_t k = 0; k < count; k++)
        positions[k] = (double)k;
    return cast(g, look_up(g, x, keys, positions, count, (double)count), ONNX_INT64);
}

/* A binary search, over a list that is padded to a power of two. */
operand count_of_lower(graph *g, operand x, const double *ascending, size_t count) {
    size_t size = 2;
    while (size <= count)
        size *= 2;
    double *padded = TRY_ROOM(g, double, size);
    for (size_t k = 1; k < size; k++)
        padded[k] = k <= count ? ascending[k - 1] : INFINITY;
    operand list = vector(g, padded, size), found = whole(g, 0);
    for (size_t step = size / 2; step; step /= 2) {
        operand further = OP(g, "Add", found, whole(g, (int64_t)step));
        found = OP(g, "Where", OP(g, "Less", OP(g, "Gather", list, further), x), further, found);
    }
    return found;
}

operand interpolated(graph *g, operand x, const double *from, const double *to, size_t count) {
    /* Piece k is for values with k points below them. The outer two are level. */
    double *starts = TRY_ROOM(g, double, count + 1), *bases = TRY_ROOM(g, double, count + 1);
    double *runs = TRY_ROOM(g, double, count + 1), *rises = TRY_ROOM(g, double, count + 1);
    for (size_t k = 0; k <= count; k++) {
        size_t left = k - (k > 0), right = k - (k == count);
        starts[k] = from[left];
        bases[k] = to[left];
        runs[k] = from[right] > from[left] ? from[right] - from[left] : INFINITY;
        rises[k] = to[right] - to[left];
    }
    operand piece = count_of_lower(g, x, from, count);
    operand way = OP(g, "Sub", x, OP(g, "Gather", vector(g, starts, count + 1), piece));
    way = OP(g, "Div", way, OP(g, "Gather", vector(g, runs, count + 1), piece));
    way = OP(g, "Mul", way, OP(g, "Gather", vector(g, rises, count + 1), piece));
    return OP(g, "Add", way, OP(g, "Gather", vector(g, bases, count + 1), piece));
}

operand along(graph *g, int64_t axis, const char *type, size_t count, const operand *inputs) {
    operand result = graph_node(g, type, count, inputs);
    node_set_int(g, "axis", axis);
    return result;
}

operand columns_of(graph *g, operand x, size_t first, size_t count) {
    operand start = wholes(g, INTS((int64_t)first)), end = wholes(g, INTS((int64_t)(first + count)));
    return OP(g, "Slice", x, start, end, wholes(g, INTS(1)));
}

operand row_sums(graph *g, operand x) {
    return OP(g, "ReduceSum", x, wholes(g, INTS(-1)));
}

operand flattened(graph *g, operand x) {
    return along(g, 1, "Flatten", OPERANDS(x));
}

operand largest_position(graph *g, operand x) {
    return along(g, 1, "ArgMax", OPERANDS(x));
}

operand indicator_columns(graph *g, operand positions, size_t width) {
    operand all = OP(g, "Range", whole(g, 0), whole(g, (int64_t)width), whole(g, 1));
    return cast(g, OP(g, "Equal", positions, all), ONNX_DOUBLE);
}

operand rows_of(graph *g, const double *values, size_t rows, size_t width, operand positions) {
    return flattened(g, OP(g, "Gather", matrix(g, values, rows, width), positions));
}

operand affine(graph *g, operand x, const double *weights, const double *biases, size_t outputs,
               size_t inputs) {
    operand all[] = {x, matrix(g, weights, outputs, inputs), biases ? vector(g, biases, outputs) : NULL};
    operand result = graph_node(g, "Gemm", biases ? 3 : 2, all);
    node_set_int(g, "transB", 1);
    return result;
}

operand as_shares(graph *g, operand x, size_t width) {
    operand total = row_sums(g, x);
    return replace(g, compare(g, total, "Equal", 0), 1 / (double)width, OP(g, "Div", x, total));
}

operand zero_column(graph *g, operand like) {
    operand rows = OP(g, "Shape", like);
    node_set_int(g, "end", 1);
    return OP(g, "Expand", number(g, 0), along(g, 0, "Concat", OPERANDS(rows, wholes(g, INTS(1)))));
}
