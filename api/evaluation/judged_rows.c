#include "api/evaluation/judged_rows.h"

#include "core/explain/cost.h"
#include "core/metrics/report.h"
#include "core/pipeline/out_of_fold.h"

static const char *const on_names[] = {"test", "train", "cv", "live", NULL};

const param_spec judged_rows_params[] = {
    {CHOICE(rows_query, on, ON_HELD_OUT), .words = on_names,
     .doc = "Judge on the held-out rows, the training rows, out-of-fold scores of the training rows, or "
            "recorded "
            "predictions whose outcomes are known. All but the first may need the read scope."},
    {TEXT(rows_query, dataset), .doc = "Judge on every row of this dataset instead. Needs the read scope."},
    {FLAG(rows_query, unseen, false),
     .doc =
         "Leave out rows that equal one that the model learnt from. Needs its dataset and the read scope."},
    {0},
};

const param_spec judged_outcomes_params[] = {
    {.name = "", .storage = STORE_GROUP, .members = judged_rows_params},
    {GROUP(rows_query, window, time_window_params)},
    {MIXED(rows_query, by, FORM_WORD | FORM_NULL), .words = WORDS("day", "week"),
     .doc = "On live: also give the results of each day or week, in UTC, under \"periods\"."},
    {0},
};

static bool has_live_options(rows_query q) {
    return time_window_is_bounded(q.window) || param_is_set(q.by);
}

bool are_held_out(rows_query q) {
    return !q.dataset && q.on == ON_HELD_OUT && !q.unseen && !has_live_options(q);
}

status judgement_start(exchange *ex, judgement *out) {
    TRY(open_model(ex, &out->entry));
    out->model = out->entry->value;
    TRY(json_keep(&ex->cx, &ex->memory, out->document = cJSON_CreateObject()));
    json_set_text(out->document, "model", out->entry->info.id);
    return OK;
}

status judgement_check_choice(exchange *ex, const judgement *j, rows_query q) {
    if (q.on != ON_LIVE && param_is_set(q.by))
        return fail_at(&ex->cx, "by", "Only live predictions have days and weeks. Add on=live.");
    TRY(time_window_check(&ex->cx, q.window, q.on == ON_LIVE));
    if (q.unseen && q.on == ON_LIVE)
        return fail_at(&ex->cx, "unseen", "Live records hold no features to compare. Drop ?unseen=true.");
    if (q.dataset && q.on != ON_HELD_OUT)
        return fail_at(&ex->cx, "on", "Ask with either ?on=%s or ?dataset=, not both.", on_names[q.on]);
    if (q.unseen && q.on != ON_HELD_OUT)
        return fail_at(&ex->cx, "unseen",
                       "The model has seen every training row. Drop ?on=%s or ?unseen=true.", on_names[q.on]);
    if (!q.dataset && q.on == ON_HELD_OUT && j->model->held_out.count == 0)
        return fail(&ex->cx, E_CONFLICT, "%s held no rows out. Ask with %s?dataset=.", j->entry->info.id,
                    evaluation_set_dataset(j->model, false) ? "?on=cv, ?on=train or " : "");
    json_set_text(j->document, "on", q.dataset ? "dataset" : on_names[q.on]);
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
    TRY(judgement_check_choice(ex, j, q));
    if (q.on == ON_LIVE)
        return fail_at(cx, "on",
                       "This route needs the rows' features, which the prediction log does not keep. Ask "
                       "with ?dataset=.");
    if (q.on == ON_OUT_OF_FOLD)
        return fail_at(
            cx, "on",
            "This route studies the model itself, and out-of-fold scores come from other fits. Ask "
            "with ?on=test or ?on=train.");
    const char *ref = q.dataset ? q.dataset : evaluation_set_dataset(j->model, q.on == ON_HELD_OUT);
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
    TRY(q.dataset
            ? evaluation_set_of_table(cx, j->model, dataset->value, &ex->memory, out)
            : evaluation_set_of_part(cx, j->model, dataset->value, q.on == ON_HELD_OUT, &ex->memory, out));
    if (q.unseen)
        return drop_seen(ex, j, out);
    return q.dataset ? warn_of_seen(ex, j, out) : OK;
}

status judgement_out_of_fold(exchange *ex, const judgement *j, outcomes *out) {
    *out = j->model->out_of_fold;
    if (out->count)
        return OK;
    const entry *dataset;
    TRY(exchange_require(ex, SCOPE_READ));
    status opened = open_by_reference(ex, evaluation_set_dataset(j->model, false), &dataset);
    if (opened == E_NOT_FOUND)
        return fail(
            &ex->cx, E_CONFLICT,
            "Out-of-fold scores need the dataset that trained %s, which is gone or was never here. Train "
            "the model again; or judge it on held-out rows or a ?dataset=, and give any threshold as a "
            "number.",
            j->entry->info.id);
    TRY(opened);
    TRY(evaluation_check_refits(
        &ex->cx, j->model, OUT_OF_FOLD_FITS,
        "Use a job instead: training with a \"threshold\" rule stores these scores, and a "
        "cross_validation analysis gives their metrics."));
    json_set_text(j->document, "dataset", dataset->info.id);
    return out_of_fold_of_model(&ex->cx, j->model, dataset->value, &ex->memory, out);
}

static status score_rows(exchange *ex, const judgement *j, rows_query q, outcomes *out) {
    evaluation_set t;
    TRY(judgement_rows(ex, j, q, &t));
    TRY(evaluation_check_cost(&ex->cx, t.pipeline, t.rows.count, "Judge on a smaller dataset."));
    TRY(evaluation_set_score(&ex->cx, &t, &ex->memory, out));
    return outcomes_weigh(&ex->cx, out, t.rows, t.weights, t.data->rows, &ex->memory);
}

static outcomes weighted_held_out(const model *m) {
    outcomes o = m->held_out;
    o.weights = m->held_out_weights;
    return o;
}

status judgement_weighted_outcomes(exchange *ex, const judgement *j, rows_query q, outcomes *out) {
    TRY(judgement_check_choice(ex, j, q));
    if (are_held_out(q))
        *out = weighted_held_out(j->model);
    else
        TRY(q.on == ON_OUT_OF_FOLD ? judgement_out_of_fold(ex, j, out) : score_rows(ex, j, q, out));
    json_set_count(j->document, "rows", out->count);
    return OK;
}

status judgement_outcomes(exchange *ex, const judgement *j, rows_query q, outcomes *out) {
    TRY(judgement_weighted_outcomes(ex, j, q, out));
    out->weights = NULL;
    return OK;
}

status judgement_rescore(exchange *ex, const judgement *j, const output_format *format, cJSON *report) {
    ctx *cx = &ex->cx;
    scorer purpose = model_purpose(cx, j->model, &ex->memory);
    outcomes train, test = weighted_held_out(j->model);
    judgement unreported = {j->entry, j->model};
    status scored = exchange_scope(ex) < SCOPE_READ
                        ? E_FORBIDDEN
                        : score_rows(ex, &unreported, (rows_query){ON_TRAINING_ROWS}, &train);
    train.format = test.format = format;
    if (scored == E_FORBIDDEN || scored == E_CONFLICT || scored == E_TOO_LARGE)
        report_forget_decisions("train", "The training rows could not be scored again at this threshold.",
                                report);
    else
        TRY(scored == OK ? report_set_part(cx, &train, purpose, "train",
                                           test.count ? NULL : "the training rows", report)
                         : scored);
    return test.count ? report_set_part(cx, &test, purpose, "test", "the held-out rows", report) : OK;
}

status reply_with_warnings(exchange *ex, cJSON *document) {
    json_set(document, "warnings", warnings_take(&ex->warnings));
    return reply_json(ex, document);
}
