#include "core/explain/dependence.h"

#include "core/base/pool.h"
#include "core/data/take.h"
#include "core/explain/boundary.h"
#include "core/explain/contributions.h"
#include "core/explain/cost.h"
#include "core/math/sort.h"

enum { MAX_RESOLUTION = 500 };

/* The grid leaves out this share of the values at each end, as scikit-learn's does. */
static const double TAIL = 0.05;

const param_spec dependence_params[] = {
    {TEXT(dependence_options, x), .required = true, .doc = "The input column to vary."},
    {WHOLE(dependence_options, resolution, 100), .range = BETWEEN(2, MAX_RESOLUTION),
     .doc = "How many values a number or date takes, unless it has fewer. A category takes its levels."},
    {WHOLE(dependence_options, max_rows, 2000), .range = BETWEEN(1, MAX_ROWS),
     .doc = "Average over a random sample of at most this many rows."},
    {WHOLE(dependence_options, random_state, 0), .range = BETWEEN(0, UINT32_MAX), .doc = "The seed."},
    {0},
};

typedef struct {
    const pipeline *pipeline;
    table sample; /* the rows to average over, bound to the model */
    size_t input, count;
    double *grid;
    double *averages; /* `count` for each output */
} dependence;

/* Cunnane's quantile, which scikit-learn uses here. */
static double sorted_quantile(const double *values, size_t count, double fraction) {
    double position = fmin(fmax(((double)count + 0.2) * fraction - 0.6, 0), (double)count - 1);
    size_t below = (size_t)position;
    return values[below] + (position - (double)below) * (values[MIN(below + 1, count - 1)] - values[below]);
}

static status grid_of_numbers(ctx *cx, const column *c, row_set rows, size_t resolution, arena *keep,
                              dependence *d) {
    SCRATCH(tmp, cx);
    double *values;
    TRY(rows_pick(cx, rows, c->values, tmp, &values));
    size_t present = drop_missing(values, rows.count);
    TRY(sort_reals(cx, values, NULL, present));
    d->grid = TRY_RAW(cx, keep, double, resolution);
    for (size_t i = 0; i < present && d->count < resolution; i++)
        if (i == 0 || values[i] > values[i - 1])
            d->grid[d->count++] = values[i];
    if (d->count < resolution)
        return OK;
    double low = sorted_quantile(values, present, TAIL), high = sorted_quantile(values, present, 1 - TAIL);
    if (low == high) { /* nearly all the rows have one value */
        low = values[0];
        high = values[present - 1];
    }
    for (size_t i = 0; i < resolution; i++)
        d->grid[i] = i + 1 == resolution ? high : low + (double)i * ((high - low) / (double)(resolution - 1));
    return OK;
}

static status grid_of_levels(ctx *cx, const column *c, arena *keep, dependence *d) {
    d->count = MIN(c->levels.count, MAX_RESOLUTION);
    d->grid = TRY_RAW(cx, keep, double, d->count);
    for (size_t level = 0; level < d->count; level++)
        d->grid[level] = (double)level;
    if (d->count < c->levels.count)
        ctx_warn(cx, "levels_left_out", "Only the first %zu levels of \"%.80s\" are given.", d->count,
                 c->name);
    return OK;
}

static status average_at(ctx *cx, void *argument, size_t point) {
    const dependence *d = argument;
    SCRATCH(tmp, cx);
    table varied = d->sample;
    size_t width = output_width(&d->pipeline->format);
    double *values = TRY_RAW(cx, tmp, double, varied.rows);
    double *outputs = TRY_RAW(cx, tmp, double, width * varied.rows);
    for (size_t i = 0; i < varied.rows; i++)
        values[i] = d->grid[point];
    varied.columns = TRY_COPY(cx, tmp, column, varied.columns, varied.count);
    varied.columns[d->input].values = values;
    TRY(pipeline_predict(cx, d->pipeline, &varied, rows_all(varied.rows), outputs));
    for (size_t k = 0; k < width; k++) {
        double sum = 0;
        for (size_t i = 0; i < varied.rows; i++)
            sum += outputs[i * width + k];
        d->averages[k * d->count + point] = sum / (double)varied.rows;
    }
    return OK;
}

static status describe(ctx *cx, const dependence *d, cJSON *into) {
    const output_format *format = &d->pipeline->format;
    column grid = d->pipeline->inputs.schema.columns[d->input];
    grid.values = d->grid;
    output_scale scale = !output_is_class(format) ? SCALE_VALUE
                         : format->probabilities  ? SCALE_PROBABILITY
                                                  : SCALE_SCORE;
    json_set_count(into, "rows", d->sample.rows);
    json_set_text(into, "feature", grid.name);
    json_set_text(into, "type", column_type_names[grid.type]);
    json_set_text(into, "scale", output_scale_names[scale]);
    if (output_is_class(format))
        format_describe(format, into);
    TRY(column_set_cells(cx, into, "x", &grid, rows_all(d->count)));
    if (output_width(format) > 2)
        return json_set_matrix(cx, into, "average", d->averages, output_width(format), d->count);
    size_t shown = output_is_binary(format) ? format->positive : 0;
    return json_set_reals(cx, into, "average", d->averages + shown * d->count, d->count);
}

status dependence_describe(ctx *cx, evaluation_set t, const dependence_options *o, cJSON *into) {
    SCRATCH(tmp, cx);
    const model_inputs *inputs = &t.pipeline->inputs;
    const column *c;
    TRY(table_find(cx, &inputs->schema, o->x, "x", &c));
    if (c->type == COLUMN_SPARSE || c->is_text)
        return fail_at(cx, "x", "\"%.80s\" has no one value to vary. Name a number, a date or a category.",
                       c->name);
    dependence d = {t.pipeline, .input = (size_t)(c - inputs->schema.columns)};
    table bound;
    TRY(inputs_bind(cx, inputs, t.data, tmp, &bound));
    TRY(c->type == COLUMN_CATEGORY
            ? grid_of_levels(cx, c, tmp, &d)
            : grid_of_numbers(cx, &bound.columns[d.input], t.rows, o->resolution, tmp, &d));
    if (d.count == 0)
        return fail_at(cx, "x", "\"%.80s\" is missing from all of these rows. Choose other rows.", c->name);
    TRY(evaluation_set_sample(cx, &t, o->max_rows, o->random_state, tmp));
    TRY(evaluation_check_cost(cx, t.pipeline, t.rows.count * d.count, "Lower ?max_rows= or ?resolution=."));
    TRY(table_view(cx, &bound, t.rows, tmp, &d.sample));
    d.averages = TRY_RAW(cx, tmp, double, d.count * output_width(&t.pipeline->format));
    TRY(parallel_for(cx, d.count, average_at, &d));
    return describe(cx, &d, into);
}
