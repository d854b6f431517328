#include "api/predict/interval.h"

#include "api/predict/bad_rows.h"
#include "core/pipeline/intervals.h"

status interval_run(exchange *ex, prediction *p) {
    if (!param_is_set(p->options.interval))
        return OK;
    double *lower = TRY_RAW(&ex->cx, &ex->memory, double, p->given.rows);
    double *upper = TRY_RAW(&ex->cx, &ex->memory, double, p->given.rows);
    TRY(intervals_compute(&ex->cx, p->model, p->options.interval.number, p->outputs, p->scored.count, lower,
                          upper));
    bad_rows_spread(p, lower, 1);
    bad_rows_spread(p, upper, 1);
    p->lower = lower;
    p->upper = upper;
    return OK;
}

void interval_write_json(buffer *out, const prediction *p) {
    if (!param_is_set(p->options.interval))
        return;
    buffer_text(out, ",\"interval\":");
    buffer_number(out, p->options.interval.number);
    buffer_text(out, ",\"lower\":");
    json_write_reals(out, p->lower, p->given.rows);
    buffer_text(out, ",\"upper\":");
    json_write_reals(out, p->upper, p->given.rows);
}

void interval_write_csv_heading(buffer *out, const prediction *p) {
    if (param_is_set(p->options.interval))
        buffer_text(out, "lower,upper,");
}

void interval_write_csv_row(buffer *out, const prediction *p, size_t row) {
    if (!param_is_set(p->options.interval))
        return;
    if (!prediction_is_null(p, row))
        buffer_number(out, p->lower[row]);
    buffer_char(out, ',');
    if (!prediction_is_null(p, row))
        buffer_number(out, p->upper[row]);
    buffer_char(out, ',');
}
