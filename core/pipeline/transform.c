#include "core/pipeline/transform.h"

#include "core/data/filter.h"
#include "core/data/take.h"
#include "core/math/kernels.h"
#include "core/pipeline/sources.h"

const param_spec transform_params[] = {
    {MIXED(transform_options, filter, FORM_LIST | FORM_NULL), .item_forms = FORM_OBJECT,
     .members = condition_params,
     .doc = "Conditions that a row must all meet to be kept. They are tested before the steps."},
    {STEPS_PARAM(transform_options),
     .doc = "Preprocessing, in order. It is fitted on every row that is kept."},
    {0},
};

static status check_finite(ctx *cx, const table *t) {
    for (const column *c = t->columns; c < t->columns + t->count; c++) {
        value_summary s = kernels()->summarize(c->values, NULL, c->type == COLUMN_NUMBER ? t->rows : 0);
        if (s.count && (isinf(s.min) || isinf(s.max)))
            return refuse_overflow(cx, c);
    }
    return OK;
}

status transform_table(ctx *cx, const transform_options *o, const table *in, arena *keep, table *out) {
    SCRATCH(tmp, cx);
    step_list steps;
    row_set rows;
    TRY(steps_parse(cx, o->steps.json, tmp, &steps));
    TRY(filter_rows(cx, o->filter.json, in, tmp, &rows));
    if (steps.count == 0)
        return table_copy(cx, in, rows, keep, out);
    working_table w;
    chain fitted;
    TRY(working_table_start(cx, in, rows, tmp, &w));
    TRY(chain_fit(cx, steps, (chain_purpose){NUMBERS, SIZE_MAX}, &w, tmp, tmp, &fitted));
    TRY(check_finite(cx, &w.table));
    w.table.form = in->form;
    TRY(sources_trace(cx, &fitted, in, tmp, &w.table.sources));
    return table_copy(cx, &w.table, rows_all(rows.count), keep, out);
}
