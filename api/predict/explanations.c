#include "api/predict/explanations.h"

#include "api/predict/bad_rows.h"
#include "core/base/pool.h"
#include "core/explain/reasons.h"
#include "core/io/csv/csv_write.h"

/* Numbers that one parallel task writes as text, and the tasks whose text is held at a time. */
enum { TASK_NUMBERS = 8192, TASKS_AT_ONCE = 32 };

typedef struct explanations {
    explainer explainer;
    size_t width;          /* contributions for each row */
    double *base;          /* for each row; NULL for reasons */
    double *contributions; /* NaN in a bad row */
    uint32_t *inputs;      /* for reasons: whose each contribution is */
} explanations;

status explanations_start(exchange *ex, prediction *p) {
    explanations *e = p->explanations = TRY_NEW(&ex->cx, &ex->memory, explanations, 1);
    TRY(explainer_start(&ex->cx, p->pipeline, &ex->memory, &e->explainer));
    TRY(explainer_check_cost(&ex->cx, &e->explainer, p->scored.count, "Send fewer rows at a time."));
    bool all = p->options.explain.form == FORM_FLAG;
    e->width = all ? p->bound.count : MIN((size_t)p->options.explain.number, p->bound.count);
    e->contributions = TRY_RAW(&ex->cx, &ex->memory, double, e->width * p->given.rows);
    if (all)
        e->base = TRY_RAW(&ex->cx, &ex->memory, double, p->given.rows);
    else
        e->inputs = TRY_RAW(&ex->cx, &ex->memory, uint32_t, e->width * p->given.rows);
    return OK;
}

status explanations_compute(exchange *ex, prediction *p, const double *outputs) {
    explanations *e = p->explanations;
    if (e->base) {
        TRY(explain_rows(&ex->cx, &e->explainer, &p->bound, p->scored, outputs, e->base, e->contributions));
        bad_rows_spread(p, e->base, 1);
    } else {
        TRY(reasons_find(&ex->cx, &e->explainer, &p->bound, p->scored, outputs, e->width, e->inputs,
                         e->contributions));
        for (size_t i = p->scored.count; p->scored.index && i-- > 0;)
            memmove(e->inputs + row_at(p->scored, i) * e->width, e->inputs + i * e->width,
                    e->width * sizeof *e->inputs);
    }
    bad_rows_spread(p, e->contributions, e->width);
    return OK;
}

/* A level that the model never saw is known only as the request spelled it. A sparse row is not repeated. */
static void write_value(buffer *out, const prediction *p, size_t input, size_t row) {
    const column *c = &p->bound.columns[input];
    if (c->type == COLUMN_CATEGORY && c->values[row] < 0)
        c = inputs_source(&p->pipeline->inputs, &p->given, input);
    if (c && c->type != COLUMN_SPARSE)
        column_write_json(out, c, row);
    else
        buffer_text(out, "null");
}

static void write_reasons(buffer *out, const prediction *p, size_t row) {
    const explanations *e = p->explanations;
    for (size_t k = 0, at = row * e->width; k < e->width; k++, at++) {
        buffer_text(out, k ? "},{\"feature\":" : "[{\"feature\":");
        json_write_text(out, span_of(p->pipeline->inputs.schema.columns[e->inputs[at]].name));
        buffer_text(out, ",\"value\":");
        write_value(out, p, e->inputs[at], row);
        buffer_text(out, ",\"contribution\":");
        json_write_number(out, e->contributions[at]);
    }
    buffer_text(out, "}]");
}

static void write_rows(buffer *out, const prediction *p, size_t first, size_t end) {
    const explanations *e = p->explanations;
    for (size_t row = first; row < end; row++) {
        buffer_add(out, ",", row > 0);
        if (prediction_is_null(p, row))
            buffer_text(out, "null");
        else if (e->base)
            json_write_reals(out, e->contributions + row * e->width, e->width);
        else
            write_reasons(out, p, row);
    }
}

typedef struct {
    const prediction *prediction;
    size_t first, task_rows;
    buffer texts[TASKS_AT_ONCE];
} row_writing;

static void free_texts(row_writing *w) {
    for (size_t i = 0; i < TASKS_AT_ONCE; i++)
        buffer_free(&w->texts[i]);
}

static status write_some_rows(ctx *cx, void *argument, size_t first, size_t end) {
    row_writing *w = argument;
    buffer *kept = &w->texts[first / w->task_rows];
    /* A copy, since neighbouring buffers share a cache line. */
    buffer text = {cx->budget, kept->data, .capacity = kept->capacity};
    write_rows(&text, w->prediction, w->first + first, w->first + end);
    *kept = text;
    return buffer_status(cx, kept);
}

/* For a linear model or small trees, writing the numbers takes longer than finding them. */
static status write_rows_in_parallel(exchange *ex, const prediction *p) {
    CLEANUP(free_texts) row_writing w = {p, .task_rows = divide_up(TASK_NUMBERS, p->explanations->width)};
    for (; w.first < p->given.rows; w.first += TASKS_AT_ONCE * w.task_rows) {
        size_t rows = MIN(TASKS_AT_ONCE * w.task_rows, p->given.rows - w.first);
        TRY(parallel_ranges(&ex->cx, rows, w.task_rows, write_some_rows, &w));
        for (size_t i = 0; i < divide_up(rows, w.task_rows); i++)
            buffer_add(&ex->reply, w.texts[i].data, w.texts[i].size);
        TRY(buffer_status(&ex->cx, &ex->reply));
    }
    return OK;
}

status explanations_write_json(exchange *ex, const prediction *p) {
    const explanations *e = p->explanations;
    buffer *out = &ex->reply;
    buffer_format(out, ",%s\"scale\":\"%s\"", e->base ? "\"explanations\":{" : "",
                  output_scale_names[e->explainer.scale]);
    if (e->base) {
        buffer_text(out, ",\"features\":");
        table_write_names(out, &p->pipeline->inputs.schema);
        buffer_text(out, ",\"base\":");
        json_write_reals(out, e->base, p->given.rows);
    }
    buffer_text(out, e->base ? ",\"contributions\":[" : ",\"reasons\":[");
    TRY(write_rows_in_parallel(ex, p));
    buffer_text(out, e->base ? "]}" : "]");
    return OK;
}

void explanations_write_tensor(buffer *out, buffer *packed, const prediction *p, bool base) {
    const explanations *e = p->explanations;
    const double *values = base ? e->base : e->contributions;
    size_t count = p->given.rows * (base ? 1 : e->width);
    buffer_format(out, "{\"name\":\"%s\",\"datatype\":\"FP64\",\"shape\":", base ? "base" : "contributions");
    json_write_reals(out, (double[]){(double)p->given.rows, (double)e->width}, base ? 1 : 2);
    buffer_format(out, ",\"parameters\":{\"scale\":\"%s\"", output_scale_names[e->explainer.scale]);
    if (packed) {
        buffer_add(packed, values, count * sizeof *values);
        buffer_format(out, ",\"binary_data_size\":%zu}}", count * sizeof *values);
        return;
    }
    buffer_text(out, "},\"data\":");
    json_write_reals(out, values, count);
    buffer_char(out, '}');
}

status explanations_write_headings(exchange *ex, const prediction *p) {
    const explanations *e = p->explanations;
    buffer *out = &ex->reply;
    reply_header(ex, "X-Fitd-Scale", output_scale_names[e->explainer.scale]);
    for (size_t k = 1; !e->base && k <= e->width; k++)
        buffer_format(out, "reason_%zu,contribution_%zu,", k, k);
    buffer_text(out, e->base ? "base," : "");
    for (size_t j = 0; e->base && j < e->width; j++) {
        const char *heading;
        TRY(arena_format(&ex->cx, &ex->memory, &heading, "contribution_%s",
                         p->pipeline->inputs.schema.columns[j].name));
        csv_write_text(out, span_of(heading));
        buffer_char(out, ',');
    }
    return OK;
}

static void write_cell(buffer *out, double value) {
    if (!isnan(value))
        buffer_number(out, value);
    buffer_char(out, ',');
}

void explanations_write_cells(buffer *out, const prediction *p, size_t row) {
    const explanations *e = p->explanations;
    if (e->base)
        write_cell(out, e->base[row]);
    for (size_t at = row * e->width; at < (row + 1) * e->width; at++) {
        if (!e->base && !prediction_is_null(p, row))
            csv_write_text(out, span_of(p->pipeline->inputs.schema.columns[e->inputs[at]].name));
        buffer_add(out, ",", !e->base);
        write_cell(out, e->contributions[at]);
    }
}
