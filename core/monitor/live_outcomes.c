#include "core/monitor/live_outcomes.h"

#include "core/catalog/promotion.h"
#include "core/store/heartbeat.h"

/* The table with one outcome for each id: the last that it gives. */
typedef struct {
    dictionary ids;
    uint32_t *id_of_row; /* NOT_FOUND for a row that is skipped */
    double *numbers;     /* NULL if the outcomes are text */
    double *codes;       /* places in `labels`; NULL until a classifier needs them */
    labels labels;
} distinct_outcomes;

static status find_distinct_ids(ctx *cx, const outcome_table *t, arena *keep, distinct_outcomes *out) {
    out->id_of_row = TRY_RAW(cx, keep, uint32_t, t->rows);
    TRY(dictionary_reserve(cx, &out->ids, keep, t->rows));
    span rest = t->ids;
    for (size_t row = 0; row < t->rows; row++) {
        span id = ids_take(&rest);
        out->id_of_row[row] = NOT_FOUND;
        if (id.size && !isnan(t->target->values[row]))
            TRY(dictionary_add(cx, &out->ids, keep, id, &out->id_of_row[row]));
    }
    return OK;
}

static status last_for_each_id(ctx *cx, const distinct_outcomes *d, const double *by_row, size_t rows,
                               arena *keep, double **out) {
    *out = TRY_RAW(cx, keep, double, d->ids.count);
    for (size_t row = 0; row < rows; row++)
        if (d->id_of_row[row] != NOT_FOUND)
            (*out)[d->id_of_row[row]] = by_row[row];
    return OK;
}

/* E_TOO_LARGE if there are too many for classes. */
static status encode_labels(ctx *cx, const outcome_table *t, arena *keep, distinct_outcomes *d) {
    if (d->codes)
        return OK;
    double *by_row = TRY_RAW(cx, keep, double, t->rows);
    TRY(labels_encode(cx, t->target, rows_all(t->rows), MAX_CLASSES, keep, &d->labels, by_row));
    return last_for_each_id(cx, d, by_row, t->rows, keep, &d->codes);
}

/* A new class among known ones is news. A table of nothing else is far more likely to be a misspelling. */
static status review_labels(ctx *cx, const outcome_table *t, const labels *given) {
    const labels *classes = &t->model->pipeline.format.classes;
    size_t strangers = 0;
    const char *example = NULL;
    for (size_t k = labels_count(given); k-- > 0;) {
        if (labels_find(classes, given->names.texts[k]) == NOT_FOUND) {
            strangers++;
            example = dictionary_text(&given->names, k);
        }
    }
    if (strangers && strangers == labels_count(given))
        return fail_at(cx, "rows",
                       "None of these outcomes, such as \"%.80s\", is one of the classes of %s, such as "
                       "\"%.80s\". Spell them as the training rows did.",
                       example, t->version->id, dictionary_text(&classes->names, 0));
    if (strangers)
        ctx_warn(cx, "unseen_label",
                 "%s never saw %zu of these labels, such as \"%.80s\". Their rows count as mistakes.",
                 t->version->id, strangers, example);
    return OK;
}

/* Leaves the report without values if the outcomes are not this version's. The summary tells, so that a name
 * with many large versions does not have them all loaded. */
static status report_for(ctx *cx, repository *models, const outcome_table *t, const version_info *logged,
                         arena *keep, distinct_outcomes *d, outcome_report *out) {
    SCRATCH(tmp, cx);
    const cJSON *summary;
    TRY(promotion_read_live(cx, models, logged->id, tmp, &summary));
    if (!text_equal(json_text(summary, "created_at"), logged->created_at))
        return OK; /* it has been deleted */
    if (may_share_target(summary, t->model->summary)) {
        bool has_classes = cJSON_IsArray(json_get(summary, "classes"));
        status encoded = has_classes ? encode_labels(cx, t, keep, d) : OK;
        TRY(encoded == E_TOO_LARGE ? OK : encoded);
        *out = (outcome_report){&d->ids, has_classes ? d->codes : d->numbers,
                                has_classes ? &d->labels.names : NULL};
    }
    if (!out->values)
        ctx_warn(cx, "other_target",
                 "%s predicts something else than %s, so it got none of these outcomes. Send its own to "
                 "/v1/models/%s/outcomes.",
                 logged->id, t->version->id, logged->id);
    return OK;
}

static status attach(ctx *cx, prediction_log *log, const version_info *logged, outcome_report *reports,
                     size_t count, bool *matched) {
    LOCK(&log->write_lock);
    log->last_report = MAX(log->last_report + 1, heartbeat_clock());
    log->next_trim = 0;
    TRY_TRANSACTION(t, cx, log->db, DURABLE);
    for (size_t i = 0; i < count; i++)
        reports[i].report = log->last_report;
    TRY(outcome_records_attach(cx, &t, logged, reports, count, prediction_log_oldest_ms(log), matched));
    TRY(json_check_whole(cx));
    return transaction_commit(cx, &t);
}

static void count_rows(const outcome_table *t, const distinct_outcomes *d, const bool *matched,
                       outcome_tally *out) {
    *out = (outcome_tally){0};
    span rest = t->ids;
    for (size_t row = 0; row < t->rows; row++) {
        span id = ids_take(&rest);
        if (d->id_of_row[row] == NOT_FOUND)
            out->skipped++;
        else if (matched[d->id_of_row[row]])
            out->matched++;
        else if (out->unmatched++ < UNMATCHED_EXAMPLES)
            out->unmatched_ids[out->unmatched - 1] = id;
    }
}

status live_outcomes_store(ctx *cx, shadows *s, const outcome_table *t, outcome_tally *out) {
    prediction_log *log = s->log;
    SCRATCH(tmp, cx);
    distinct_outcomes d = {0};
    TRY(find_distinct_ids(cx, t, tmp, &d));
    if (t->target->type != COLUMN_CATEGORY)
        TRY(last_for_each_id(cx, &d, t->target->values, t->rows, tmp, &d.numbers));
    if (output_is_class(&t->model->pipeline.format)) {
        TRY(encode_labels(cx, t, tmp, &d));
        TRY(review_labels(cx, t, &d.labels));
    }
    shadows_flush(s);
    TRY(prediction_log_flush(cx, log));
    version_info *logged;
    size_t count;
    TRY(prediction_records_versions(cx, log->db, t->version->name, tmp, &logged, &count));
    outcome_report *reports = TRY_NEW(cx, tmp, outcome_report, count);
    for (size_t i = 0; i < count; i++)
        TRY(report_for(cx, log->models, t, &logged[i], tmp, &d, &reports[i]));
    bool *matched = TRY_NEW(cx, tmp, bool, d.ids.count);
    TRY(RETRY_IF_FULL(attach(cx, log, logged, reports, count, matched)));
    count_rows(t, &d, matched, out);
    return OK;
}

/* Numbers the outcomes as the model numbers its classes. Other labels that occur come after those. */
static status number_as_classes(ctx *cx, stored_pairs *p, arena *keep, outcomes *o) {
    const labels *classes = &o->format->classes;
    labels *all = TRY_NEW(cx, keep, labels, 1);
    TRY(labels_copy(cx, classes, keep, all));
    uint32_t *numbers = TRY_RAW(cx, keep, uint32_t, p->labels.count);
    for (size_t k = 0; k < p->labels.count; k++)
        numbers[k] = labels_find(classes, p->labels.texts[k]);
    for (size_t i = 0; i < p->count; i++) {
        size_t k = (size_t)p->values[i];
        if (numbers[k] == NOT_FOUND) {
            all->numeric &= number_read(p->labels.texts[k], &(double){0});
            TRY(dictionary_add(cx, &all->names, keep, p->labels.texts[k], &numbers[k]));
        }
        p->values[i] = numbers[k];
    }
    size_t strangers = labels_count(all) - labels_count(classes);
    o->all_labels = strangers ? all : NULL;
    if (strangers)
        ctx_warn(cx, "unseen_label",
                 "The model never saw %zu of the outcomes' labels, such as \"%.80s\". Their rows count as "
                 "mistakes.",
                 strangers, dictionary_text(&all->names, labels_count(classes)));
    return OK;
}

status live_outcomes_read(ctx *cx, prediction_log *log, const entry *model_entry, pairs_request request,
                          arena *keep, live_outcomes *out) {
    const output_format *format = &((const model *)model_entry->value)->pipeline.format;
    stored_pairs *p = &out->stored;
    TRY(prediction_log_read(cx, log, &model_entry->info, output_width(format), request, keep, p));
    out->outcomes = (outcomes){format, p->count, p->values, p->outputs};
    if (p->dropped)
        ctx_warn(cx, "dropped_records",
                 "%zu predictions of %s could not be recorded, so these results leave them out.", p->dropped,
                 model_entry->info.id);
    return output_is_class(format) ? number_as_classes(cx, p, keep, &out->outcomes) : OK;
}
