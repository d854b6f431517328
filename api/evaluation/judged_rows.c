#include "api/evaluation/judged_rows.h"

enum { ON_TEST, ON_TRAIN };

const param_spec judged_rows_params[] = {
    {CHOICE(rows_query, on, ON_TEST), .words = WORDS("test", "train"),
     .doc = "Judge on the held-out rows, or on the training rows, which needs their dataset and the read "
            "scope."},
    {TEXT(rows_query, dataset), .doc = "Judge on every row of this dataset instead. Needs the read scope."},
    {FLAG(rows_query, unseen, false),
     .doc =
         "Leave out rows that equal one that the model learnt from. Needs its dataset and the read scope."},
    {0},
};

bool are_held_out(rows_query q) {
    return !q.dataset && q.on == ON_TEST && !q.unseen;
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
    if (q.unseen && q.on == ON_TRAIN)
        return fail_at(&ex->cx, "unseen",
                       "The model has seen every training row. Drop ?on=train or ?unseen=true.");
    if (!q.dataset && q.on == ON_TEST && j->model->held_out.count == 0)
        return fail(&ex->cx, E_CONFLICT, "%s held no rows out. Ask with ?on=train or ?dataset=.",
                    j->entry->info.id);
    json_set_text(j->document, "on", q.dataset ? "dataset" : q.on == ON_TRAIN ? "train" : "test");
    return OK;
}

static status open_by_reference(exchange *ex, const char *ref, const entry **out) {
    return ref ? repository_open(&ex->cx, &exchange_engine(ex)->datasets, ref, &ex->memory, out)
               : E_NOT_FOUND;
}

/* E_CONFLICT if there is no telling. */
static status find_seen(exchange *ex, const judgement *j, const evaluation_set *set, seen_rows *out) {
    const entry *training;
    status opened = open_by_reference(ex, evaluation_set_dataset(j->model, false), &training);
    if (opened == E_NOT_FOUND)
        return fail(
            &ex->cx, E_CONFLICT,
            "The dataset that trained %s is gone or was never here, so rows that it learnt from cannot "
            "be recognised. Judge it on a dataset of new rows only.",
            j->entry->info.id);
    TRY(opened);
    return evaluation_set_find_seen(&ex->cx, set, j->model, training->value, &ex->memory, out);
}

static status warn_of_seen(exchange *ex, const judgement *j, const evaluation_set *set) {
    seen_rows seen;
    status found = find_seen(ex, j, set, &seen);
    if (found == E_CONFLICT) {
        ctx_warn(&ex->cx, "training_rows_unknown", "%s", ex->cx.error.message);
        return OK;
    }
    TRY(found);
    if (seen.count)
        ctx_warn(
            &ex->cx, "tested_on_training_rows",
            "The model learnt from %zu of these %zu rows, so it looks better than it is on new ones. Add "
            "&unseen=true to leave them out.",
            seen.count, set->rows.count);
    return OK;
}

static status drop_seen(exchange *ex, const judgement *j, evaluation_set *set) {
    seen_rows seen;
    TRY(find_seen(ex, j, set, &seen));
    if (seen.count == set->rows.count)
        return fail(&ex->cx, E_CONFLICT,
                    "The model learnt from all %zu of these rows. Name a dataset of new rows with ?dataset=.",
                    seen.count);
    if (seen.unknown)
        ctx_warn(&ex->cx, "training_rows_unknown",
                 "No row was left out: the columns have so few values that new rows equal training rows by "
                 "chance. An identifier column in both datasets would tell them apart.");
    json_set_count(j->document, "rows_left_out", seen.count);
    return evaluation_set_drop(&ex->cx, set, seen.flags, &ex->memory);
}

status judgement_rows(exchange *ex, const judgement *j, rows_query q, evaluation_set *out) {
    ctx *cx = &ex->cx;
    TRY(exchange_require(ex, SCOPE_READ));
    TRY(check_choice(ex, j, q));
    const char *ref = q.dataset ? q.dataset : evaluation_set_dataset(j->model, q.on == ON_TEST);
    const entry *dataset;
    status opened = open_by_reference(ex, ref, &dataset);
    if (opened == E_NOT_FOUND)
        return fail(
            cx, E_CONFLICT,
            "This needs the dataset %.80s, which is gone or was never here. Upload the rows, and name "
            "them with ?dataset=.",
            ref ? ref : "that trained the model");
    TRY(opened);
    json_set_text(j->document, "dataset", dataset->info.id);
    TRY(q.dataset ? evaluation_set_of_table(cx, j->model, dataset->value, &ex->memory, out)
                  : evaluation_set_of_part(cx, j->model, dataset->value, q.on == ON_TEST, &ex->memory, out));
    if (q.unseen)
        return drop_seen(ex, j, out);
    return q.dataset ? warn_of_seen(ex, j, out) : OK;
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
