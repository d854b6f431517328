/* The fitted forms as ONNX. Each gives the [rows, outputs] tensor that the form's `predict` fills. */
#pragma once

#include "core/interchange/onnx/formulas.h"
#include "core/model/bayes/bayes.h"
#include "core/model/composite.h"
#include "core/model/forest/forest.h"
#include "core/model/kernel/machine.h"
#include "core/model/neighbours/neighbours.h"

/* A design matrix: a column, as steps.h describes them, for each feature. */
typedef struct {
    size_t count, width;
    const feature *features;
    const column *schema;
    const operand *columns;
} graph_design;

/* The chain's stages and its implicit steps. */
status export_chain(graph *, const chain *, const table *schema, const operand *columns, graph_design *out);

/* Feature j's matrix columns, with gaps filled and levels coded as design_fill does. */
operand feature_matrix(graph *, const graph_design *, size_t j);

/* The whole matrix. */
operand design_matrix(graph *, const graph_design *);

operand export_predictor(graph *, const predictor *, const graph_design *);

/* link_apply. */
operand export_link(graph *, link_function, operand scores, size_t classes);

/* The weighted median of each row of `choices`. */
operand export_median(graph *, const combination *, operand choices);

/* The chance that a sigmoid gives. */
static inline operand export_sigmoid(graph *g, sigmoid s, operand x) {
    return logistic(g, plus(g, times(g, x, -s.a), -s.b));
}

operand export_forest(graph *, const forest *, const graph_design *);
operand export_machine(graph *, const machine *, const graph_design *);
operand export_bayes(graph *, const bayes_model *, const graph_design *);
operand export_neighbours(graph *, const neighbours *, const graph_design *);
operand export_composite(graph *, const composite *, const graph_design *);
