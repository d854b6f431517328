#include "core/interchange/onnx/forms.h"

#include <float.h>

#include "core/interchange/onnx/steps.h"
#include "core/model/linear.h"
#include "core/model/network.h"

status export_chain(graph *g, const chain *c, const table *schema, const operand *columns,
                    graph_design *out) {
    *out = (graph_design){c->implicit.count, c->implicit.width, c->implicit.features,
                          chain_schema(c, schema, c->count)->columns};
    return export_stages(g, c, schema, columns, &out->columns);
}

operand feature_matrix(graph *g, const graph_design *x, size_t j) {
    const feature *f = &x->features[j];
    operand values = x->columns[j];
    if (f->kind == FEATURE_NUMBER && !isnan(f->fill))
        return replace(g, OP(g, "IsNaN", values), f->fill, values);
    if (f->kind != FEATURE_ONE_HOT)
        return values;
    /* Without an indicator of its own, a gap counts as an unknown level. */
    values =
        replace(g, OP(g, "IsNaN", values), f->width > f->levels ? (double)f->levels : UNSEEN_LEVEL, values);
    return OP(g, "Where", compare(g, values, "Equal", UNSEEN_LEVEL), vector(g, f->shares, f->width),
              indicator_columns(g, cast(g, values, ONNX_INT64), f->width));
}

operand design_matrix(graph *g, const graph_design *x) {
    operand *parts = TRY_ROOM(g, operand, x->count);
    size_t count = 0;
    for (size_t j = 0; j < x->count; j++)
        if (x->features[j].width)
            parts[count++] = feature_matrix(g, x, j);
    return side_by_side(g, count, parts);
}

/* Each class's own chance against the rest, scaled to add up to 1. */
static operand chances_against_rest(graph *g, link_function link, operand scores, size_t classes) {
    operand best = largest_position(g, scores), chances;
    if (link == LINK_LOGIT_EACH) {
        /* Far below zero only the scores' differences matter, and moving them up avoids 0 / 0. */
        operand highest = along(g, 1, "GatherElements", OPERANDS(scores, best));
        chances = logistic(g, OP(g, "Sub", scores, clamp(g, plus(g, highest, 100), -INFINITY, 0)));
    } else {
        chances = over(g, plus(g, clamp(g, scores, -1, 1), 1), 2);
    }
    /* Clipping and saturation make ties. The last bits settle them for the class with the best score. */
    operand nudges = plus(g, times(g, indicator_columns(g, best, classes), 2 * DBL_EPSILON), 1);
    return OP(g, "Mul", as_shares(g, chances, classes), nudges);
}

operand export_link(graph *g, link_function link, operand scores, size_t classes) {
    if (classes == 0)
        return link == LINK_LOG ? OP(g, "Exp", scores) : scores;
    if (classes == 2)
        scores = side_by_side(g, OPERANDS(OP(g, "Neg", scores), scores));
    if (link == LINK_IDENTITY)
        return scores;
    if (classes == 2 && link != LINK_MODIFIED_HUBER)
        return logistic(g, scores);
    return link == LINK_LOGIT ? along(g, 1, "Softmax", OPERANDS(scores))
                              : chances_against_rest(g, link, scores, classes);
}

/* The least value with half the weight at or below it. */
operand export_median(graph *g, const combination *c, operand choices) {
    operand sorted = OP(g, "TopK", choices, wholes(g, INTS((int64_t)c->count)));
    operand order = node_add_output(g);
    node_set_int(g, "largest", 0);
    operand through = OP(g, "CumSum", OP(g, "Gather", vector(g, c->weights, c->count), order), whole(g, 1));
    operand enough =
        cast(g, compare(g, through, "GreaterOrEqual", combination_total_weight(c) / 2), ONNX_DOUBLE);
    return along(g, 1, "GatherElements", OPERANDS(sorted, largest_position(g, enough)));
}

static operand export_linear(graph *g, const linear_model *m, const graph_design *x) {
    operand scores = affine(g, design_matrix(g, x), m->coef, m->intercept, score_count(m->classes), m->width);
    return export_link(g, m->link, scores, m->classes);
}

static operand activated(graph *g, activation kind, operand x) {
    return kind == ACTIVATION_RELU       ? clamp(g, x, 0, INFINITY)
           : kind == ACTIVATION_TANH     ? OP(g, "Tanh", x)
           : kind == ACTIVATION_LOGISTIC ? logistic(g, x)
                                         : x;
}

static operand export_network(graph *g, const network *n, const graph_design *x) {
    operand values = design_matrix(g, x);
    for (const layer *l = n->layers; l < n->layers + n->count; l++) {
        values = OP(g, "Gemm", l == n->layers ? values : activated(g, n->activation, values),
                    matrix(g, l->weights, l->inputs, l->units), vector(g, l->biases, l->units));
    }
    return export_link(g, n->link, values, n->classes);
}

static operand export_form(graph *g, const predictor *p, const graph_design *x) {
    if (!p->form)
        return plus(g, zero_column(g, x->columns[0]), 1);
    if (linear_of(p))
        return export_linear(g, p->model, x);
    if (forest_of(p))
        return export_forest(g, p->model, x);
    if (machine_of(p))
        return export_machine(g, p->model, x);
    if (bayes_of(p))
        return export_bayes(g, p->model, x);
    if (network_of(p))
        return export_network(g, p->model, x);
    if (p->form == &neighbours_form)
        return export_neighbours(g, p->model, x);
    if (composite_of(p))
        return export_composite(g, p->model, x);
    graph_check(g, fail(g->cx, E_INVALID, "ONNX cannot express the estimator %.80s.", p->record.estimator));
    return NO_OPERAND;
}

operand export_predictor(graph *g, const predictor *p, const graph_design *x) {
    if (!graph_check(g, archive_require(&(archive){.cx = g->cx}, x->width == p->width, "a list of features")))
        return NO_OPERAND;
    operand outputs = export_form(g, p, x);
    if (p->known_count == p->classes)
        return outputs;
    int64_t *sources = TRY_ROOM(g, int64_t, p->classes); /* column 0 is for the classes that it never saw */
    for (size_t k = 0; k < p->known_count; k++)
        sources[p->known[k]] = (int64_t)k + 1;
    double never = p->tags & HAS_PROBABILITIES ? 0 : p->classes == 2 ? -1 : -DBL_MAX;
    operand absent = plus(g, zero_column(g, outputs), never);
    return along(g, 1, "Gather",
                 OPERANDS(side_by_side(g, OPERANDS(absent, outputs)), wholes(g, p->classes, sources)));
}
