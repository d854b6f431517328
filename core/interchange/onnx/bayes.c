#include "core/interchange/onnx/forms.h"

static operand softmax(graph *g, operand log_likelihoods) {
    return along(g, 1, "Softmax", OPERANDS(log_likelihoods));
}

/* A number adds -(scale (x - theta))^2. Any other column adds only what that gains over x = 0, which is
 * -scale^2 x (x - 2 theta). Both are -scale^2 (x - a) (x - b). */
static operand gaussian_score(graph *g, const gaussian_model *m, const graph_design *x, operand values,
                              size_t k) {
    const double *theta = m->theta + k * m->width, *scale = m->scale + k * m->width;
    double *a = TRY_ROOM(g, double, m->width), *b = TRY_ROOM(g, double, m->width);
    double *weights = TRY_ROOM(g, double, m->width);
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        for (size_t j = f->offset; j < f->offset + f->width; j++) {
            a[j] = f->kind == FEATURE_NUMBER ? theta[j] : 0;
            b[j] = 2 * theta[j] - a[j];
            weights[j] = -scale[j] * scale[j];
        }
    }
    operand products = OP(g, "Mul", OP(g, "Sub", values, vector(g, a, m->width)),
                          OP(g, "Sub", values, vector(g, b, m->width)));
    return affine(g, products, weights, m->intercept + k, 1, m->width);
}

static operand export_gaussian(graph *g, const gaussian_model *m, const graph_design *x) {
    operand values = design_matrix(g, x), *scores = TRY_ROOM(g, operand, m->classes);
    for (size_t k = 0; k < m->classes; k++)
        scores[k] = gaussian_score(g, m, x, values, k);
    return softmax(g, side_by_side(g, m->classes, scores));
}

/* Whether each column is present. An unknown level keeps its shares, and a sparse zero is never present. */
static operand presence_matrix(graph *g, double threshold, const graph_design *x) {
    operand *parts = TRY_ROOM(g, operand, x->count);
    for (size_t j = 0; j < x->count; j++) {
        operand values = feature_matrix(g, x, j);
        if (x->features[j].kind == FEATURE_ONE_HOT) {
            parts[j] = times(g, values, 1 > threshold);
            continue;
        }
        parts[j] = cast(g, compare(g, values, "Greater", threshold), ONNX_DOUBLE);
        if (x->features[j].kind == FEATURE_SPARSE && threshold < 0)
            parts[j] = replace(g, compare(g, values, "Equal", 0), 0, parts[j]);
    }
    return side_by_side(g, x->count, parts);
}

static operand export_counts(graph *g, const count_model *m, const graph_design *x) {
    size_t classes = m->classes.count;
    operand values = isnan(m->threshold) ? design_matrix(g, x) : presence_matrix(g, m->threshold, x);
    return export_link(g, LINK_LOGIT,
                       affine(g, values, m->coef, m->intercept, score_count(classes), m->width), classes);
}

/* A gap or an unknown category picks a last row of zeros. */
static operand category_scores(graph *g, const category_table *t, size_t classes, operand values) {
    double *by_category = TRY_ROOM(g, double, (t->categories + 1) * classes), count = (double)t->categories;
    for (size_t category = 0; category < t->categories; category++)
        for (size_t k = 0; k < classes; k++)
            by_category[category * classes + k] = t->log_prob[k * t->categories + category];
    operand known = OP(g, "And", compare(g, values, "GreaterOrEqual", 0), compare(g, values, "Less", count));
    operand position = cast(g, OP(g, "Where", known, values, number(g, count)), ONNX_INT64);
    return rows_of(g, by_category, t->categories + 1, classes, position);
}

static operand export_categorical(graph *g, const categorical_model *m, const graph_design *x) {
    size_t classes = m->classes.count;
    operand scores = vector(g, m->classes.class_log_prior, classes);
    for (size_t j = 0; j < x->count; j++)
        if (x->features[j].width == 1)
            scores = OP(g, "Add", scores,
                        category_scores(g, &m->tables[x->features[j].offset], classes, x->columns[j]));
    return softmax(g, scores);
}

operand export_bayes(graph *g, const bayes_model *m, const graph_design *x) {
    return m->kind == BAYES_GAUSSIAN      ? export_gaussian(g, &m->gaussian, x)
           : m->kind == BAYES_CATEGORICAL ? export_categorical(g, &m->categorical, x)
                                          : export_counts(g, &m->counts, x);
}
