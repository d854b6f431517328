#include "core/explain/boundary.h"

#include "core/explain/cost.h"

enum { MAX_RESOLUTION = 500, MAX_GRID_OUTPUTS = 2500000, BLOCK_CELLS = 1 << 20, X = 0, Y = 1 };

#define AXIS_END(field, text) MIXED(boundary_options, field, FORM_REAL | FORM_NULL), .doc = (text)

const param_spec boundary_params[] = {
    {TEXT(boundary_options, x),
     .doc = "The feature to vary. By default the first, and then a classifier's second is y."},
    {TEXT(boundary_options, y), .doc = "A second feature to vary, which makes the curve a grid."},
    {WHOLE(boundary_options, resolution, 50), .range = BETWEEN(2, MAX_RESOLUTION),
     .doc = "How many values a number or date takes. A category takes its levels."},
    {AXIS_END(x_min, "Where x starts. By default at its smallest training value.")},
    {AXIS_END(x_max, "Where x ends. By default at its largest training value.")},
    {AXIS_END(y_min, "Where y starts.")},
    {AXIS_END(y_max, "Where y ends.")},
    {0},
};

typedef struct {
    const column *input; /* in the model's schema; NULL for the y of a curve */
    size_t position, count;
    double *values;
} axis;

static status find_axes(ctx *cx, const pipeline *p, const boundary_options *o, axis axes[static 2]) {
    const table *schema = &p->inputs.schema;
    for (size_t j = 0; j < schema->count; j++)
        if (schema->columns[j].type == COLUMN_SPARSE)
            return fail(cx, E_INVALID,
                        "A sparse table has no named columns to vary, so there is nothing to draw.");
    if (schema->count == 0)
        return fail(cx, E_INVALID, "The model has no features to vary.");
    axes[X] = axes[Y] = (axis){.count = 1};
    if (o->y)
        TRY(table_find(cx, schema, o->y, "y", &axes[Y].input));
    else if (!o->x && schema->count > 1 && output_is_class(&p->format))
        axes[Y].input = &schema->columns[1];
    if (o->x)
        TRY(table_find(cx, schema, o->x, "x", &axes[X].input));
    else
        axes[X].input = &schema->columns[axes[Y].input == schema->columns && schema->count > 1];
    if (axes[Y].input && axes[X].input == axes[Y].input)
        return fail_at(cx, "y", "x and y are both \"%.80s\". Name two features, or leave y out.",
                       axes[X].input->name);
    for (axis *a = axes; a <= axes + Y && a->input; a++)
        a->position = (size_t)(a->input - schema->columns);
    return OK;
}

static status lay_out_axis(ctx *cx, const pipeline *p, param_value from, param_value to, size_t resolution,
                           arena *keep, axis *a) {
    input_range range = p->inputs.ranges[a->position];
    double low = param_number_or(from, range.min), high = param_number_or(to, range.max);
    a->count = low == high ? 1 : resolution;
    if (a->input->is_text)
        return fail(cx, E_INVALID,
                    "\"%.80s\" is free text, which has no axis. Name other features as x and y.",
                    a->input->name);
    if (a->input->type == COLUMN_CATEGORY) {
        if (param_is_set(from) || param_is_set(to))
            return fail(cx, E_INVALID, "\"%.80s\" is a category, so its axis takes no min or max.",
                        a->input->name);
        a->count = MIN(a->input->levels.count, MAX_RESOLUTION);
        low = 0;
        high = (double)a->count - 1;
        if (a->count < a->input->levels.count)
            ctx_warn(cx, "levels_left_out", "Only the first %zu levels of \"%.80s\" are drawn.", a->count,
                     a->input->name);
    }
    if (!(low <= high) || !isfinite(high - low))
        return fail(cx, E_INVALID,
                    "\"%.80s\" has no range to draw. Give its axis a min that is below its max.",
                    a->input->name);
    a->values = TRY_RAW(cx, keep, double, a->count);
    for (size_t i = 0; i < a->count; i++)
        a->values[i] = i + 1 == a->count ? high : low + (double)i * ((high - low) / (double)(a->count - 1));
    return OK;
}

/* The grid is never written out whole: one block of typical rows is reused, with its axes refilled. */
static status predict_grid(ctx *cx, const pipeline *p, const axis axes[static 2], double *out) {
    SCRATCH(tmp, cx);
    table block = p->inputs.schema;
    size_t cells = axes[X].count * axes[Y].count, stride;
    block.rows = clamp_size(BLOCK_CELLS / block.count, 1, cells);
    block.columns = TRY_COPY(cx, tmp, column, block.columns, block.count);
    double *values;
    TRY(table_allocate_values(cx, block.rows, block.count, tmp, &values, &stride));
    for (size_t j = 0; j < block.count; j++) {
        double typical = p->inputs.ranges[j].typical;
        for (size_t i = 0; i < block.rows; i++)
            values[j * stride + i] = typical;
        block.columns[j].values = values + j * stride;
        block.columns[j].missing = isnan(typical) ? block.rows : 0;
    }
    for (size_t first = 0; first < cells; first += block.rows) {
        size_t count = MIN(block.rows, cells - first);
        for (size_t i = 0; i < count; i++) {
            values[axes[X].position * stride + i] = axes[X].values[(first + i) % axes[X].count];
            if (axes[Y].input)
                values[axes[Y].position * stride + i] = axes[Y].values[(first + i) / axes[X].count];
        }
        TRY(pipeline_predict(cx, p, &block, rows_all(count), out + first * output_width(&p->format)));
    }
    return OK;
}

status column_set_cells(ctx *cx, cJSON *into, const char *key, const column *c, row_set rows) {
    BUFFER(text, cx);
    buffer_char(&text, '[');
    for (size_t i = 0; i < rows.count; i++) {
        buffer_text(&text, i ? "," : "");
        column_write_json(&text, c, row_at(rows, i));
    }
    buffer_char(&text, ']');
    return json_set_raw(cx, into, key, &text);
}

static status describe_axis(ctx *cx, const axis *a, const char *key, cJSON *into) {
    cJSON *json = json_set(into, key, a->input ? cJSON_CreateObject() : cJSON_CreateNull());
    if (!a->input)
        return OK;
    column steps = *a->input;
    steps.values = a->values;
    json_set_text(json, "name", steps.name);
    json_set_text(json, "type", column_type_names[steps.type]);
    return column_set_cells(cx, json, "values", &steps, rows_all(a->count));
}

static status describe_held(ctx *cx, const model_inputs *inputs, const axis axes[static 2], cJSON *into) {
    BUFFER(text, cx);
    buffer_char(&text, '{');
    for (size_t j = 0; j < inputs->schema.count; j++) {
        const column *input = &inputs->schema.columns[j];
        if (input == axes[X].input || input == axes[Y].input)
            continue;
        column held = *input;
        held.values = &inputs->ranges[j].typical;
        buffer_text(&text, text.size > 1 ? "," : "");
        json_write_text(&text, span_of(held.name));
        buffer_char(&text, ':');
        column_write_json(&text, &held, 0);
    }
    buffer_char(&text, '}');
    return json_set_raw(cx, into, "held", &text);
}

typedef void (*cell_writer)(buffer *, const output_format *, const double *outputs);

static void write_prediction(buffer *out, const output_format *format, const double *outputs) {
    if (output_is_class(format))
        labels_write_json(out, &format->classes, output_class(format, outputs, NAN));
    else
        json_write_number(out, outputs[0]);
}

static void write_outputs(buffer *out, const output_format *format, const double *outputs) {
    if (output_is_binary(format) && !format->probabilities)
        json_write_number(out, outputs[format->positive]);
    else
        json_write_reals(out, outputs, output_width(format));
}

static status set_grid(ctx *cx, cJSON *into, const char *key, const axis axes[static 2],
                       const output_format *format, const double *outputs, cell_writer write) {
    BUFFER(text, cx);
    buffer_text(&text, axes[Y].input ? "[[" : "[");
    for (size_t i = 0; i < axes[X].count * axes[Y].count; i++) {
        buffer_text(&text, i == 0 ? "" : i % axes[X].count ? "," : "],[");
        write(&text, format, outputs + i * output_width(format));
    }
    buffer_text(&text, axes[Y].input ? "]]" : "]");
    return json_set_raw(cx, into, key, &text);
}

status boundary_describe(ctx *cx, const pipeline *p, const boundary_options *o, cJSON *into) {
    SCRATCH(tmp, cx);
    const output_format *format = &p->format;
    axis axes[2];
    TRY(find_axes(cx, p, o, axes));
    TRY(lay_out_axis(cx, p, o->x_min, o->x_max, o->resolution, tmp, &axes[X]));
    if (axes[Y].input)
        TRY(lay_out_axis(cx, p, o->y_min, o->y_max, o->resolution, tmp, &axes[Y]));
    size_t count = axes[X].count * axes[Y].count * output_width(format);
    if (count > MAX_GRID_OUTPUTS)
        return fail_at(cx, "resolution",
                       "This grid has %zu scores, and the limit is %d. Lower the resolution.", count,
                       MAX_GRID_OUTPUTS);
    TRY(evaluation_check_cost(cx, p, axes[X].count * axes[Y].count, "Lower the resolution."));
    double *outputs = TRY_RAW(cx, tmp, double, count);
    TRY(predict_grid(cx, p, axes, outputs));
    TRY(describe_axis(cx, &axes[X], "x", into));
    TRY(describe_axis(cx, &axes[Y], "y", into));
    TRY(describe_held(cx, &p->inputs, axes, into));
    TRY(set_grid(cx, into, "predictions", axes, format, outputs, write_prediction));
    if (!output_is_class(format))
        return OK;
    format_describe(format, into);
    return set_grid(cx, into, format->probabilities ? "probabilities" : "scores", axes, format, outputs,
                    write_outputs);
}

status boundary_list_points(ctx *cx, const evaluation_set *t, const boundary_options *o, cJSON *into) {
    axis axes[2];
    TRY(find_axes(cx, t->pipeline, o, axes));
    for (size_t a = X; a <= Y && axes[a].input; a++) {
        const column *given = inputs_source(&t->pipeline->inputs, t->data, axes[a].position);
        if (!given || given->type == COLUMN_SPARSE)
            return fail_at(cx, "dataset", "This dataset lacks the column \"%.80s\".", axes[a].input->name);
        TRY(column_set_cells(cx, into, a == X ? "x" : "y", given, t->rows));
    }
    const labels *classes = t->all_labels ? t->all_labels : &t->pipeline->format.classes;
    BUFFER(text, cx);
    buffer_char(&text, '[');
    for (size_t i = 0; i < t->rows.count; i++) {
        double actual = t->y[row_at(t->rows, i)];
        buffer_text(&text, i ? "," : "");
        if (labels_count(classes))
            labels_write_json(&text, classes, (size_t)actual);
        else
            json_write_number(&text, actual);
    }
    buffer_char(&text, ']');
    return json_set_raw(cx, into, "actual", &text);
}
