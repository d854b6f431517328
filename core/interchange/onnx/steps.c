#include "core/interchange/onnx/steps.h"

#include <float.h>

#include "core/steps/category_codes.h"
#include "core/steps/cut.h"
#include "core/steps/pca.h"
#include "core/steps/polynomial_features.h"
#include "core/steps/select_k_best.h"
#include "core/steps/simple_imputer.h"
#include "core/steps/soft_clip.h"
#include "core/steps/zero_as_missing.h"

/* The same operations in the same order, so that a tree after it sees the very same numbers. */
static operand rescaled(graph *g, const rescaling *r, operand x) {
    return clamp(g, plus(g, over(g, plus(g, x, -r->centre), r->divisor), r->offset), r->low, r->high);
}

static status export_scaler(graph *g, const step_export *e) {
    *e->outputs = rescaled(g, &((const scaler *)e->state)->rescaling, *e->inputs);
    return OK;
}

static status export_imputer(graph *g, const step_export *e) {
    const imputer *s = e->state;
    operand x = *e->inputs, missing = OP(g, "IsNaN", x);
    if (!isnan(s->marker))
        missing = OP(g, "Or", missing, compare(g, x, "Equal", s->marker));
    if (s->indicates)
        e->outputs[!isnan(s->fill)] = cast(g, missing, ONNX_DOUBLE);
    if (*s->new_level)
        x = OP(g, "Add", x, cast(g, compare(g, x, "GreaterOrEqual", s->fill), ONNX_DOUBLE));
    if (!isnan(s->fill))
        *e->outputs = replace(g, missing, s->fill, x);
    return OK;
}

static operand required_above(graph *g, operand x, double limit) {
    return refuse_where(g, compare(g, x, "LessOrEqual", limit), "a value is too low to have a logarithm", x);
}

static status export_log1p(graph *g, const step_export *e) {
    *e->outputs = log_one_plus(g, required_above(g, *e->inputs, -1));
    return OK;
}

static status export_power(graph *g, const step_export *e) {
    const power_state *s = e->state;
    power_curve sides[2];
    power_curves(s, sides);
    operand x = *e->inputs, negative = compare(g, x, "Less", s->box_cox ? 1 : 0), bent[2];
    operand size =
        s->box_cox ? OP(g, "Abs", OP(g, "Log", required_above(g, x, 0))) : log_one_plus(g, OP(g, "Abs", x));
    for (size_t side = 0; side < 2; side++) {
        power_curve c = sides[side];
        operand exponent = times(g, plus(g, size, -c.pivot), c.power);
        bent[side] = plus(g, times(g, exp_minus_one(g, exponent), c.gain / c.power), c.offset);
    }
    *e->outputs = rescaled(g, &s->rescaling, OP(g, "Where", negative, bent[1], bent[0]));
    return OK;
}

operand export_power_inverse(graph *g, const power_state *s, operand x) {
    power_curve sides[2];
    power_curves(s, sides);
    const rescaling *r = &s->rescaling;
    operand bent = plus(g, times(g, plus(g, x, -r->offset), r->divisor), r->centre), values[2];
    for (size_t side = 0; side < 2; side++) {
        power_curve c = sides[side];
        operand growth = clamp(g, times(g, plus(g, bent, -c.offset), c.power / c.gain), -1, INFINITY);
        operand size = clamp(g, plus(g, over(g, log_one_plus(g, growth), c.power), c.pivot), 0, log(DBL_MAX));
        double sign = side ? -1 : 1;
        values[side] =
            s->box_cox ? OP(g, "Exp", times(g, size, sign)) : times(g, exp_minus_one(g, size), sign);
    }
    return OP(g, "Where", compare(g, bent, "Less", sides[s->pivot >= 0].offset), values[1], values[0]);
}

static status export_soft_clip(graph *g, const step_export *e) {
    double limit = ((const soft_clip *)e->state)->limit, largest = 1e100 * limit; /* whose square is finite */
    operand x = clamp(g, *e->inputs, -largest, largest);
    *e->outputs = OP(g, "Div", x, OP(g, "Sqrt", plus(g, squared(g, over(g, x, limit)), 1)));
    return OK;
}

static status export_polynomial(graph *g, const step_export *e) {
    for (size_t k = 0; k < e->output_count; k++) {
        uint32_t factors[MAX_DEGREE];
        size_t degree = polynomial_factors(e->state, k, factors);
        e->outputs[k] = degree ? e->inputs[factors[0]] : plus(g, zero_column(g, *e->inputs), 1);
        for (size_t d = 1; d < degree; d++)
            e->outputs[k] = OP(g, "Mul", e->outputs[k], e->inputs[factors[d]]);
    }
    return OK;
}

static status export_pca(graph *g, const step_export *e) {
    const projection *p = e->state;
    operand x = side_by_side(g, p->width, e->inputs);
    x = replace(g, OP(g, "IsNaN", x), 0, OP(g, "Sub", x, vector(g, p->means, p->width)));
    x = affine(g, x, p->components, NULL, p->count, p->width);
    for (size_t k = 0; k < p->count; k++)
        e->outputs[k] = times(g, columns_of(g, x, k, 1), projection_scale(p, k));
    return OK;
}

/* Whole columns are kept or dropped by the stage. Only part of a sparse one is an output. */
static status export_selection(graph *g, const step_export *e) {
    const selection *s = e->state;
    if (!e->output_count)
        return OK;
    int64_t *kept = TRY_NEW(g->cx, g->memory, int64_t, s->selected);
    for (size_t i = 0; i < s->scores.count; i++)
        if (s->places[i] != NOT_FOUND)
            kept[s->places[i]] = (int64_t)i;
    *e->outputs = along(g, 1, "Gather", OPERANDS(*e->inputs, wholes(g, s->selected, kept)));
    return OK;
}

static status export_cut(graph *g, const step_export *e) {
    const cutter *s = e->state;
    size_t count = s->bins.count;
    double *levels = TRY_RAW(g->cx, g->memory, double, count + 2); /* by how many edges are below the value */
    levels[0] = levels[count + 1] = NAN;
    for (size_t bin = 0; bin < count; bin++)
        levels[bin + 1] = s->level_of[bin];
    operand x = *e->inputs;
    *e->outputs =
        OP(g, "Gather", vector(g, levels, count + 2), count_of_lower(g, x, s->bins.edges, count + 1));
    if (s->include_lowest)
        *e->outputs = replace(g, compare(g, x, "Equal", s->bins.edges[0]), levels[1], *e->outputs);
    return OK;
}

static status export_category_codes(graph *g, const step_export *e) {
    const category_codes *s = e->state;
    operand x = *e->inputs,
            levels = cast(g, position_among(g, truncated(g, x), s->codes, s->count), ONNX_DOUBLE);
    *e->outputs = OP(g, "Where", OP(g, "IsNaN", x), x, levels);
    return OK;
}

static status export_zero_as_missing(graph *g, const step_export *e) {
    operand x = *e->inputs;
    *e->outputs = replace(g, compare(g, OP(g, "Abs", x), "LessOrEqual", LARGEST_ZERO), NAN, x);
    return OK;
}

static const struct {
    const char *step;
    status (*export)(graph *, const step_export *);
} exporters[] = {
    {"SimpleImputer", export_imputer},
    {"StandardScaler", export_scaler},
    {"MinMaxScaler", export_scaler},
    {"RobustScaler", export_scaler},
    {"PowerTransformer", export_power},
    {"Log1p", export_log1p},
    {"SoftClip", export_soft_clip},
    {"PolynomialFeatures", export_polynomial},
    {"QuantileTransformer", export_quantiles},
    {"PCA", export_pca},
    {"SelectKBest", export_selection},
    {"Cut", export_cut},
    {"OneHotEncoder", export_encoder},
    {"OrdinalEncoder", export_encoder},
    {"DummyEncoder", export_encoder},
    {"EffectEncoder", export_encoder},
    {"TargetEncoder", export_target_encoder},
    {"DateParts", export_date_parts},
    {"TfidfVectorizer", export_tfidf},
    {"CategoryCodes", export_category_codes},
    {"ZeroAsMissing", export_zero_as_missing},
};

static status export_part(graph *g, const step_export *e) {
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (text_equal(exporters[i].step, e->step->name))
            return exporters[i].export(g, e);
    return fail(g->cx, E_INVALID, "ONNX cannot express the step %s. Train the model without it.",
                e->step->name);
}

/* Replaces the columns by the stage's result. */
static status export_stage(graph *g, const stage *s, const table *schema, const operand **columns) {
    operand *chosen = TRY_RAW(g->cx, g->memory, operand, s->chosen_count);
    operand *result = TRY_RAW(g->cx, g->memory, operand, s->schema.count);
    for (size_t k = 0; k < s->chosen_count; k++)
        chosen[k] = (*columns)[s->chosen[k]];
    for (size_t j = 0; j < s->schema.count; j++)
        result[j] = s->carried[j] == NOT_FOUND ? NO_OPERAND : (*columns)[s->carried[j]];
    for (size_t k = 0; k < s->part_count; k++) {
        const stage_part *part = &s->parts[k];
        operand *made = TRY_RAW(g->cx, g->memory, operand, part->made_count);
        TRY(export_part(g, &(step_export){s->step, part->state, stage_input(s, schema, k), chosen + k,
                                          part->made_count, made}));
        TRY(g->status);
        for (size_t output = 0; output < part->made_count; output++)
            result[part->places[output]] = made[output];
    }
    *columns = result;
    return OK;
}

status export_stages(graph *g, const chain *c, const table *schema, const operand *columns,
                     const operand **out) {
    *out = columns;
    for (size_t i = 0; i < c->count; i++)
        TRY(export_stage(g, &c->stages[i], chain_schema(c, schema, i), out));
    return OK;
}
