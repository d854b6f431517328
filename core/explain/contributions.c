#include "core/explain/contributions.h"

#include <float.h>

#include "core/base/pool.h"
#include "core/explain/cost.h"
#include "core/explain/method.h"
#include "core/model/bayes/bayes.h"
#include "core/model/forest/forest.h"
#include "core/model/linear.h"

const char *const output_scale_names[] = {"value", "log_odds", "probability", "score"};

/* What turns the raw score of a linear model or a forest into its outputs. */
static link_function link_of(const predictor *p) {
    const forest *f = forest_of(p);
    if (f)
        return f->combine.rule == COMBINE_SUM    ? f->link
               : f->combine.rule == COMBINE_VOTE ? LINK_LOGIT
                                                 : LINK_IDENTITY;
    return linear_of(p) ? linear_of(p)->link : LINK_IDENTITY;
}

/* Log odds wherever a model adds up its evidence in them. */
static output_scale scale_of(const pipeline *p) {
    if (!output_is_class(&p->format))
        return SCALE_VALUE;
    if (!p->format.probabilities)
        return SCALE_SCORE;
    link_function link = link_of(&p->predictor);
    return link == LINK_LOGIT || link == LINK_LOGIT_EACH || p->predictor.form == &bayes_form
               ? SCALE_LOG_ODDS
               : SCALE_PROBABILITY;
}

/* NULL unless the output follows from one sum of terms or of trees. */
static const explanation_method *exact_method(const predictor *p) {
    if (link_of(p) == LINK_MODIFIED_HUBER && p->known_count > 2)
        return NULL;
    if (forest_of(p))
        return forest_of(p)->combine.rule == COMBINE_MEDIAN ? NULL : &tree_method;
    return linear_of(p) ? &linear_method : NULL;
}

/* Leaves `input_of` NULL if a step mixes columns, since a feature's part then has no one owner. */
static status trace_inputs(ctx *cx, explainer *e, arena *keep) {
    lineage traced;
    TRY(lineage_trace(cx, &e->pipeline->steps, e->pipeline->inputs.schema.count, keep, &traced));
    uint32_t *input_of = TRY_NEW(cx, keep, uint32_t, traced.count);
    for (size_t j = 0; j < traced.count; j++) {
        size_t count = traced.starts[j + 1] - traced.starts[j];
        if (count > 1)
            return OK;
        input_of[j] = count ? traced.inputs[traced.starts[j]] : 0; /* a constant contributes nothing */
    }
    e->input_of = input_of;
    return OK;
}

status explainer_start(ctx *cx, const pipeline *p, arena *keep, explainer *out) {
    *out = (explainer){.pipeline = p, .scale = scale_of(p), .method = exact_method(&p->predictor)};
    if (out->method)
        TRY(trace_inputs(cx, out, keep));
    if (!out->method || !out->input_of)
        out->method = &sampling_method;
    return out->method->start(cx, out, keep);
}

static double nanoseconds_for(const explainer *e, size_t rows) {
    size_t classes = labels_count(&e->pipeline->format.classes);
    size_t tiles = MIN(rows, rows / e->tile_rows + (classes > 2 ? classes : 1));
    double row_cost = e->row_cost + (double)pipeline_row_cost(e->pipeline);
    return row_cost * (double)rows + e->tile_cost * (double)tiles;
}

status explainer_check_cost(ctx *cx, const explainer *e, size_t rows, const char *remedy) {
    return evaluation_check_time(cx, nanoseconds_for(e, rows), rows, "explanations", remedy);
}

bool explaining_is_quick(ctx *cx, const pipeline *p, size_t rows, size_t nanoseconds) {
    const forest *f = forest_of(&p->predictor);
    if (f && f->trees.node_count > nanoseconds / 10) /* even starting would take long */
        return false;
    SCRATCH(tmp, cx);
    explainer e;
    return explainer_start(cx, p, tmp, &e) == OK && nanoseconds_for(&e, rows) <= (double)nanoseconds;
}

double explainer_output(const explainer *e, const double *outputs, size_t class) {
    if (e->scale != SCALE_LOG_ODDS)
        return outputs[class];
    /* Added up, the other classes keep the digits that 1 - p would lose. */
    double others = 0;
    for (size_t k = 0; k < output_width(&e->pipeline->format); k++)
        others += k == class ? 0 : outputs[k];
    /* Naive Bayes gives log odds of millions to a value that one class never had. Such a row would swamp any
     * mean, so they stop where a probability rounds to 1. */
    double least = e->pipeline->predictor.form == &bayes_form ? DBL_EPSILON : DBL_MIN;
    return log(fmax(outputs[class], least)) - log(fmax(others, least));
}

/* Whether the output, on the explainer's scale, is a curved function of the raw score. */
static bool is_curved(const pipeline *p) {
    return p->target.kind != TARGET_PLAIN || link_of(&p->predictor) == LINK_LOG ||
           link_of(&p->predictor) == LINK_MODIFIED_HUBER;
}

static double curve(const pipeline *p, double score) {
    double outputs[2];
    bool classifies = output_is_class(&p->format);
    link_apply(link_of(&p->predictor), &score, 1, classifies ? 2 : 0, outputs);
    target_transform_invert(&p->target, outputs, 1);
    return outputs[classifies];
}

/* Multiplies contributions to the raw score by the curve's mean slope between the base and the row, which
 * keeps their signs and proportions. This is the rescale rule of Shrikumar, Greenside and Kundaje (2017). */
static void follow_curve(const pipeline *p, double sum, double *base, double *contributions) {
    static const double SHORTEST_CHORD = 1e-8; /* a shorter one's slope is mostly rounding error */
    double shortest = SHORTEST_CHORD * fmax(1, fabs(*base));
    double chord = copysign(fmax(fabs(sum), shortest), sum), start = curve(p, *base);
    double slope = (curve(p, *base + chord) - start) / chord;
    for (size_t j = 0; j < p->inputs.schema.count; j++)
        contributions[j] *= slope;
    *base = start;
}

/* Takes one row's results from the method's terms to the explainer's scale. False if they overflowed. */
static bool finish_row(const explainer *e, double total, double *base, double *contributions) {
    const pipeline *p = e->pipeline;
    double sum = 0;
    for (size_t j = 0; j < p->inputs.schema.count; j++)
        sum += contributions[j];
    if (e->method != &sampling_method && is_curved(p))
        follow_curve(p, sum, base, contributions);
    /* With more than two classes, the odds also depend on the rivals' scores. The base carries those. */
    if (e->method != &sampling_method && e->scale == SCALE_LOG_ODDS && p->predictor.known_count > 2)
        *base = total - sum;
    return isfinite(sum) && isfinite(*base);
}

typedef struct {
    size_t class;
    row_set positions; /* among the rows to explain */
} tile_plan;

typedef struct {
    const explainer *explainer;
    const table *bound;
    row_set rows;
    const double *outputs;
    double *base, *contributions;
    tile_plan *tiles;
    size_t tile_count;
} explaining;

static void add_tiles(explaining *w, size_t class, row_set positions) {
    for (size_t first = 0; first < positions.count; first += w->explainer->tile_rows)
        w->tiles[w->tile_count++] = (tile_plan){class, rows_slice(positions, first, w->explainer->tile_rows)};
}

/* Rows are sorted by their predicted class, so that a tile needs only that class's part of the model. */
static status plan_tiles(ctx *cx, explaining *w, arena *keep) {
    const output_format *format = &w->explainer->pipeline->format;
    size_t classes = output_width(format), rows = w->rows.count;
    w->tiles = TRY_RAW(cx, keep, tile_plan, rows / w->explainer->tile_rows + classes);
    if (classes <= 2) {
        add_tiles(w, output_is_binary(format) ? format->positive : 0, rows_all(rows));
        return OK;
    }
    uint32_t *order = TRY_RAW(cx, keep, uint32_t, rows), *predicted = TRY_RAW(cx, keep, uint32_t, rows);
    size_t *next = TRY_NEW(cx, keep, size_t, classes + 1);
    for (size_t i = 0; i < rows; i++) {
        predicted[i] = (uint32_t)output_class(format, w->outputs + i * classes, NAN);
        next[predicted[i] + 1]++;
    }
    for (size_t k = 0; k < classes; k++) {
        add_tiles(w, k, (row_set){.index = order + next[k], .count = next[k + 1]});
        next[k + 1] += next[k];
    }
    for (uint32_t i = 0; i < rows; i++)
        order[next[predicted[i]]++] = i;
    return OK;
}

static status explain_tile(ctx *cx, void *argument, size_t index) {
    const explaining *w = argument;
    const explainer *e = w->explainer;
    SCRATCH(tmp, cx);
    row_set positions = w->tiles[index].positions;
    size_t inputs = e->pipeline->inputs.schema.count, width = output_width(&e->pipeline->format);
    double *totals = TRY_RAW(cx, tmp, double, positions.count), base;
    double *found = TRY_NEW(cx, tmp, double, inputs * positions.count);
    explained_tile tile = {.bound = w->bound, .class = w->tiles[index].class, .totals = totals};
    TRY(rows_compose(cx, w->rows, positions, tmp, &tile.rows));
    for (size_t i = 0; i < positions.count; i++)
        totals[i] = explainer_output(e, w->outputs + row_at(positions, i) * width, tile.class);
    TRY(e->method->explain(cx, e, &tile, &base, found));
    for (size_t i = 0; i < positions.count; i++) {
        size_t at = row_at(positions, i);
        w->base[at] = base;
        if (!finish_row(e, totals[i], &w->base[at], found + i * inputs))
            return fail(cx, E_NUMERIC, "The explanation of row %zu overflowed; its values are far too large.",
                        row_at(tile.rows, i) + 1);
        copy_bytes(w->contributions + at * inputs, found + i * inputs, inputs * sizeof *found);
    }
    return OK;
}

status explain_rows(ctx *cx, const explainer *e, const table *bound, row_set rows, const double *outputs,
                    double *base, double *contributions) {
    SCRATCH(tmp, cx);
    explaining work = {e, bound, rows, outputs, base, contributions};
    TRY(plan_tiles(cx, &work, tmp));
    return parallel_for(cx, work.tile_count, explain_tile, &work);
}
