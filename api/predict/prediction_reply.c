/* Predictions written straight to text, as JSON or CSV. */
#include "api/predict/bad_rows.h"
#include "api/predict/explanations.h"
#include "api/predict/interval.h"
#include "core/io/columns.h"
#include "core/io/csv/csv_write.h"
#include "core/pipeline/input_warnings.h"

static const double *outputs_of(const prediction *p, size_t row) {
    return p->outputs + row * output_width(&p->pipeline->format);
}

/* A binary model without probabilities shows one score: the positive class's. */
static bool shows_one_score(const output_format *format) {
    return output_is_binary(format) && !format->probabilities;
}

static inline void write_prediction(buffer *out, const prediction *p, size_t row) {
    const output_format *format = &p->pipeline->format;
    if (output_is_class(format))
        labels_write_json(out, &format->classes, output_class(format, outputs_of(p, row), p->threshold));
    else
        buffer_number(out, p->outputs[row]);
}

static void write_outputs(buffer *out, const prediction *p, size_t row) {
    const output_format *format = &p->pipeline->format;
    if (shows_one_score(format))
        buffer_number(out, outputs_of(p, row)[format->positive]);
    else
        json_write_reals(out, outputs_of(p, row), output_width(format));
}

static inline status write_each_row(exchange *ex, const prediction *p,
                                    void (*write)(buffer *, const prediction *, size_t)) {
    buffer *out = &ex->reply;
    buffer_char(out, '[');
    for (size_t row = 0; row < p->given.rows; row++) {
        TRY(prediction_poll(ex, row));
        if (row)
            buffer_char(out, ',');
        if (prediction_is_null(p, row))
            buffer_text(out, "null");
        else
            write(out, p, row);
    }
    buffer_char(out, ']');
    return OK;
}

static bool is_plain_number(cell c, double *value) {
    return number_read(cell_text(c), value) && !cell_is_code(cell_text(c), *value);
}

/* CSV has no types, so its column is numbers only if every cell in it is. */
static bool all_numbers(const cell *cells, size_t rows) {
    double value;
    for (size_t row = 0; row < rows; row++)
        if (cells[row].kind == CELL_TEXT && cells[row].size && !is_plain_number(cells[row], &value))
            return false;
    return true;
}

static void write_kept_cell(buffer *out, cell c, bool numbers) {
    span text = cell_text(c);
    double value;
    bool bare = c.kind == CELL_LITERAL || (c.kind == CELL_TEXT && numbers);
    /* A JSON integer too long for a double goes back digit for digit. */
    bool long_integer = bare && text.size > 1 && text.data[0] != '0' && number_read(text, &value) &&
                        cell_is_code(text, value);
    if (c.kind != CELL_STRING && text.size == 0)
        buffer_text(out, "null");
    else if (bare && is_plain_number(c, &value))
        buffer_number(out, value);
    else if (long_integer || (bare && (span_is(text, "true") || span_is(text, "false"))))
        buffer_add(out, text.data, text.size);
    else
        json_write_text(out, text);
}

static status write_kept(exchange *ex, const prediction *p) {
    buffer *out = &ex->reply;
    for (const kept_column *k = p->kept; k < p->kept + p->kept_count; k++) {
        buffer_text(out, k == p->kept ? ",\"kept\":{" : ",");
        json_write_text(out, span_of(k->name));
        buffer_text(out, ":[");
        bool numbers = k->cells && all_numbers(k->cells, p->given.rows);
        for (size_t row = 0; row < p->given.rows; row++) {
            TRY(prediction_poll(ex, row));
            buffer_text(out, row ? "," : "");
            if (k->cells)
                write_kept_cell(out, k->cells[row], numbers);
            else
                column_write_json(out, k->stored, row);
        }
        buffer_text(out, k + 1 == p->kept + p->kept_count ? "]}" : "]");
    }
    return OK;
}

static status write_classes(exchange *ex, const prediction *p) {
    buffer *out = &ex->reply;
    const output_format *format = &p->pipeline->format;
    for (size_t k = 0; k < output_width(format); k++) {
        buffer_text(out, k ? "," : ",\"classes\":[");
        labels_write_json(out, &format->classes, k);
    }
    buffer_text(out, "],\"positive\":");
    if (output_is_binary(format))
        labels_write_json(out, &format->classes, format->positive);
    else
        buffer_text(out, "null");
    if (!isnan(p->threshold)) {
        buffer_text(out, ",\"threshold\":");
        buffer_number(out, p->threshold);
    }
    buffer_text(out, format->probabilities ? ",\"probabilities\":" : ",\"scores\":");
    return write_each_row(ex, p, write_outputs);
}

status prediction_reply_json(exchange *ex, const prediction *p) {
    buffer *out = &ex->reply;
    buffer_text(out, "{\"model\":");
    json_write_text(out, span_of(p->model_id));
    buffer_text(out, ",\"predictions\":");
    TRY(write_each_row(ex, p, write_prediction));
    if (output_is_class(&p->pipeline->format))
        TRY(write_classes(ex, p));
    interval_write_json(out, p);
    if (p->explanations)
        TRY(explanations_write_json(ex, p));
    TRY(write_kept(ex, p));
    reply_warnings(ex);
    buffer_char(out, '}');
    return OK;
}

typedef struct {
    const prediction *prediction;
    size_t next_row;
} csv_progress;

static void write_csv_row(buffer *out, const prediction *p, size_t row) {
    const output_format *format = &p->pipeline->format;
    for (const kept_column *k = p->kept; k < p->kept + p->kept_count; k++) {
        char scratch[CELL_TEXT_SIZE];
        if (k->cells || k->stored->values)
            csv_write_text(out, k->cells ? cell_text(k->cells[row])
                                         : column_text(k->stored, k->stored->values[row], scratch));
        buffer_char(out, ',');
    }
    if (prediction_is_null(p, row)) {
        for (size_t k = 0; k <= (shows_one_score(format) ? 1 : labels_count(&format->classes)); k++)
            buffer_char(out, ',');
        return;
    }
    if (output_is_class(format))
        csv_write_text(out,
                       format->classes.names.texts[output_class(format, outputs_of(p, row), p->threshold)]);
    else
        buffer_number(out, p->outputs[row]);
    buffer_char(out, ',');
    for (size_t k = 0; k < labels_count(&format->classes); k++) {
        if (shows_one_score(format) && k != format->positive)
            continue;
        buffer_number(out, outputs_of(p, row)[k]);
        buffer_char(out, ',');
    }
}

static status continue_csv(exchange *ex) {
    csv_progress *progress = ex->state;
    const prediction *p = progress->prediction;
    BUFFER(input_warnings, &ex->cx);
    for (; progress->next_row < p->given.rows && ex->reply.size < REPLY_PIECE; progress->next_row++) {
        write_csv_row(&ex->reply, p, progress->next_row);
        interval_write_csv_row(&ex->reply, p, progress->next_row);
        if (p->explanations)
            explanations_write_cells(&ex->reply, p, progress->next_row);
        input_warnings.size = 0;
        if (prediction_is_null(p, progress->next_row))
            bad_row_write_reason(&input_warnings, p, progress->next_row);
        else if (ex->warnings.items)
            input_warnings_write_row(&input_warnings, p->pipeline, &p->given, &p->bound, progress->next_row);
        if (p->model->scale_warning)
            buffer_text(&input_warnings, input_warnings.size ? "; transformed scale" : "transformed scale");
        csv_write_text(&ex->reply, buffer_span(&input_warnings));
        buffer_char(&ex->reply, '\n');
    }
    return buffer_status(&ex->cx, &input_warnings);
}

status prediction_reply_csv(exchange *ex, prediction *p) {
    const output_format *format = &p->pipeline->format;
    buffer *out = &ex->reply;
    for (const kept_column *k = p->kept; k < p->kept + p->kept_count; k++) {
        csv_write_text(out, span_of(k->name));
        buffer_char(out, ',');
    }
    buffer_text(out, shows_one_score(format) ? "prediction,score," : "prediction,");
    for (size_t k = 0; !shows_one_score(format) && k < labels_count(&format->classes); k++) {
        const char *heading;
        TRY(arena_format(&ex->cx, &ex->memory, &heading, "%s_%s",
                         format->probabilities ? "probability" : "score",
                         dictionary_text(&format->classes.names, k)));
        csv_write_text(out, span_of(heading));
        buffer_char(out, ',');
    }
    interval_write_csv_heading(out, p);
    if (p->explanations)
        TRY(explanations_write_headings(ex, p));
    buffer_text(out, "warning\n");
    if (!isnan(p->threshold))
        reply_header(ex, "X-Fitd-Threshold",
                     number_string(TRY_RAW(&ex->cx, &ex->memory, char, NUMBER_TEXT_SIZE), p->threshold));
    reply_csv_stream(ex, continue_csv, TRY_COPY(&ex->cx, &ex->memory, csv_progress, &(csv_progress){p}, 1));
    return OK;
}
