#include "core/pipeline/transform.h"

#include "core/data/take.h"
#include "core/pipeline/filter.h"
#include "core/pipeline/sources.h"
#include "core/steps/chain_fit.h"

const param_spec transform_params[] = {
    {MIXED(transform_options, filter, FORM_LIST | FORM_NULL), .item_forms = FORM_OBJECT,
     .members = condition_params,
     .doc = "Conditions that a row must all meet to be kept. They are tested before the steps."},
    {STEPS_PARAM(transform_options),
     .doc = "Preprocessing, in order. It is fitted on every row that is kept."},
    {0},
};

status transform_table(ctx *cx, const transform_options *o, const table *in, arena *keep, table *out) {
    SCRATCH(tmp, cx);
    step_list steps;
    row_set rows;
    TRY(steps_parse(cx, o->steps.json, tmp, &steps));
    TRY(filter_rows(cx, o->filter.json, in, tmp, &rows));
    if (steps.count == 0)
        return table_copy(cx, in, rows, keep, out);
    table made = *in;
    chain fitted;
    TRY(chain_fit_table(cx, steps, &made, rows, tmp, &fitted));
    made.form = in->form;
    TRY(sources_trace(cx, &fitted, in, tmp, &made.sources));
    return table_copy(cx, &made, rows_all(rows.count), keep, out);
}
