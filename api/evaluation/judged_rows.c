#include "api/evaluation/judged_rows.h"

enum { ON_TEST, ON_TRAIN };

const param_spec judged_rows_params[] = {
    {CHOICE(rows_query, on, ON_TEST), .words = WORDS("test", "train"),
     .doc = "Judge on the held-out rows, or on the training rows, which needs their dataset and the read "
            "scope."},
    {TEXT(rows_query, dataset), .doc = "Judge on every row of this dataset instead. Needs the read scope."},
    {0},
};

bool are_held_out(rows_query q) {
    return !q.dataset && q.on == ON_TEST;
}

status judgement_start(exchange *ex, judgement *out) {
    TRY(open_model(ex, &out->entry));
    out->model = out->entry->value;
    TRY(json_keep(&ex->cx, &ex->memory, out->document = cJSON_CreateObject()));
    json_set_text(out->document, "model", out->entry->info.id);
    return OK;
}

static status check_choice(exchange *ex, const judgement *j, rows_query q) {
    if (q.dataset && q.on == ON_TRAIN)
        return fail_at(&ex->cx, "on", "Ask with either ?on=train or ?dataset=, not both.");
    if (are_held_out(q) && j->model->held_out.count == 0)
        return fail(&ex->cx, E_CONFLICT, "%s held no rows out. Ask with ?on=train or ?dataset=.",
                    j->entry->info.id);
    json_set_text(j->document, "on", q.dataset ? "dataset" : q.on == ON_TRAIN ? "train" : "test");
    return OK;
}

status judgement_rows(exchange *ex, const judgement *j, rows_query q, evaluation_set *out) {
    ctx *cx = &ex->cx;
    TRY(exchange_require(ex, SCOPE_READ));
    TRY(check_choice(ex, j, q));
    const char *ref = q.dataset ? q.dataset : evaluation_set_dataset(j->model, q.on == ON_TEST);
    const entry *dataset;
    status opened =
        ref ? collection_open(cx, &exchange_engine(ex)->datasets, ref, &ex->memory, &dataset) : E_NOT_FOUND;
    if (opened == E_NOT_FOUND)
        return fail(
            cx, E_CONFLICT,
            "This needs the dataset %.80s, which is gone or was never here. Upload the rows, and name "
            "them with ?dataset=.",
            ref ? ref : "that trained the model");
    TRY(opened);
    json_set_text(j->document, "dataset", dataset->info.id);
    return q.dataset
               ? evaluation_set_of_table(cx, j->model, dataset->value, &ex->memory, out)
               : evaluation_set_of_part(cx, j->model, dataset->value, q.on == ON_TEST, &ex->memory, out);
}

status judgement_outcomes(exchange *ex, const judgement *j, rows_query q, outcomes *out) {
    if (!are_held_out(q)) {
        evaluation_set t;
        TRY(judgement_rows(ex, j, q, &t));
        TRY(evaluation_set_score(&ex->cx, &t, &ex->memory, out));
    } else {
        TRY(check_choice(ex, j, q));
        *out = j->model->held_out;
    }
    json_set_count(j->document, "rows", out->count);
    return OK;
}

status reply_with_warnings(exchange *ex, cJSON *document) {
    json_set(document, "warnings", warnings_take(&ex->warnings));
    return reply_json(ex, document);
}
