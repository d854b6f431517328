#include "core/interchange/onnx/forms.h"

static operand calibrated(graph *g, const calibration *c, operand outputs, size_t classes) {
    if (c->method == CALIBRATE_NOTHING)
        return outputs;
    if (c->method == CALIBRATE_TEMPERATURE) {
        operand scores = c->of_probabilities ? OP(g, "Log", plus(g, outputs, LEAST_PROBABILITY)) : outputs;
        return along(g, 1, "Softmax", OPERANDS(times(g, scores, c->power)));
    }
    operand *chances = TRY_ROOM(g, operand, classes);
    for (size_t curve = 0, k = classes - score_count(classes); k < classes; curve++, k++) {
        operand output = columns_of(g, outputs, k, 1);
        if (c->method == CALIBRATE_SIGMOID)
            chances[k] = export_sigmoid(g, c->sigmoids[curve], output);
        else
            chances[k] =
                interpolated(g, output, c->curves[curve].x, c->curves[curve].y, c->curves[curve].count);
    }
    if (classes == 2)
        chances[0] = OP(g, "Sub", number(g, 1), chances[1]);
    return as_shares(g, side_by_side(g, classes, chances), classes);
}

/* As design_select. */
static status select_features(graph *g, const member *m, const graph_design *x, graph_design *out) {
    feature *features = TRY_RAW(g->cx, g->memory, feature, m->feature_count);
    column *schema = TRY_RAW(g->cx, g->memory, column, m->feature_count);
    operand *columns = TRY_RAW(g->cx, g->memory, operand, m->feature_count);
    *out = (graph_design){m->feature_count, 0, features, schema, columns};
    for (size_t j = 0; j < m->feature_count; j++) {
        TRY(archive_require(&(archive){.cx = g->cx}, m->features[j] < x->count,
                            "a member's list of features"));
        features[j] = x->features[m->features[j]];
        features[j].offset = (uint32_t)out->width;
        out->width += features[j].width;
        schema[j] = x->schema[m->features[j]];
        columns[j] = x->columns[m->features[j]];
    }
    return OK;
}

static operand export_member(graph *g, const member *m, const graph_design *x) {
    graph_design seen = *x;
    if (g->status != OK || (m->feature_count && !graph_check(g, select_features(g, m, x, &seen))))
        return NO_OPERAND;
    table schema = {.count = seen.count, .columns = (column *)seen.schema};
    if (m->steps && !graph_check(g, export_chain(g, m->steps, &schema, seen.columns, &seen)))
        return NO_OPERAND;
    return calibrated(g, &m->calibration, export_predictor(g, &m->predictor, &seen), m->predictor.classes);
}

/* As stack_design. The final member always has steps, so it reads only the columns. */
static operand export_stack(graph *g, const composite *c, const operand *outputs, const graph_design *x) {
    size_t each = score_count(c->combine.classes), made = c->combine.count * each;
    size_t count = made + (c->passthrough ? x->count : 0), first = c->combine.classes == 2;
    feature *features = TRY_ROOM(g, feature, count);
    column *schema = TRY_ROOM(g, column, count);
    operand *columns = TRY_ROOM(g, operand, count);
    for (size_t j = 0; j < count; j++) {
        schema[j] = j < made ? (column){.name = "a member's output"} : x->schema[j - made];
        columns[j] = j < made ? columns_of(g, outputs[j / each], first + j % each, 1) : x->columns[j - made];
    }
    return export_member(g, c->final, &(graph_design){count, 0, features, schema, columns});
}

operand export_composite(graph *g, const composite *c, const graph_design *x) {
    const combination *rule = &c->combine;
    operand *outputs = TRY_ROOM(g, operand, rule->count), total = NO_OPERAND;
    for (size_t i = 0; i < rule->count; i++)
        outputs[i] = export_member(g, &c->members[i], x);
    if (rule->rule == COMBINE_STACK)
        return export_stack(g, c, outputs, x);
    if (rule->rule == COMBINE_MEDIAN)
        return export_median(g, rule, side_by_side(g, rule->count, outputs));
    for (size_t i = 0; i < rule->count; i++) {
        if (rule->rule == COMBINE_VOTE || member_only_votes(&c->members[i]))
            outputs[i] = indicator_columns(g, largest_position(g, outputs[i]), rule->classes);
        operand weighted = times(g, outputs[i], rule->weights ? rule->weights[i] : 1);
        total = i ? OP(g, "Add", total, weighted) : weighted;
    }
    return rule->rule == COMBINE_VOTE
               ? along(g, 1, "Softmax", OPERANDS(times(g, total, combination_vote_scale(rule))))
               : over(g, total, combination_total_weight(rule));
}
