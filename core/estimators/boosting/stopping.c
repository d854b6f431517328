#include "core/estimators/boosting/stopping.h"

#include "core/base/pool.h"
#include "core/math/kernels.h"

enum { AUTOMATIC_ROWS = 10000, SCORED_TRAINING_ROWS = 10000 };

const param_spec boosting_stopping_params[] = {
    {MIXED(stopping_options, early_stopping, FORM_WORD | FORM_FLAG), .words = WORDS("auto"),
     .fallback = {FORM_WORD},
     .doc = "Stop once the score no longer improves. \"auto\" does so above 10,000 rows."},
    {MIXED(stopping_options, scoring, FORM_TEXT | FORM_NULL), .fallback = {FORM_TEXT, .text = "loss"},
     .doc = "What early stopping watches: \"loss\", a metric's name, or null for accuracy or R2."},
    {MIXED(stopping_options, validation_fraction, FORM_WHOLE | FORM_REAL | FORM_NULL), .range = ABOVE(0),
     .fallback = {FORM_REAL, .number = 0.1},
     .doc = "The fraction or count of rows that early stopping holds out. Null watches the training rows."},
    {WHOLE(stopping_options, n_iter_no_change, 10), .range = AT_LEAST(1),
     .doc = "Stop after this many rounds with no gain."},
    {REAL(stopping_options, tol, 1e-7), .range = AT_LEAST(0),
     .doc = "The least rise in the score that counts as a gain."},
    {0},
};

static status find_metric(ctx *cx, const stopping_options *o, bool for_classes, metric *out) {
    const char *name = o->scoring.text ? o->scoring.text : for_classes ? "accuracy" : "r2";
    *out = METRIC_COUNT;
    return text_equal(name, "loss") ? OK : metric_find(cx, name, for_classes, out);
}

status stopping_check(ctx *cx, const stopping_options *o, estimator_kind kind) {
    if (o->validation_fraction.form == FORM_REAL && o->validation_fraction.number > 1)
        return fail_at(cx, "validation_fraction",
                       "\"validation_fraction\" must be a fraction below 1, or a whole number.");
    metric found;
    return find_metric(cx, o, kind == CLASSIFIER, &found);
}

static status hold_out(ctx *cx, early_stopper *e, samples *s, arena *keep) {
    param_value size = e->options->validation_fraction;
    size_t rows = s->x.rows.count;
    size_t wanted = (size_t)(size.form == FORM_REAL ? ceil(size.number * (double)rows) : size.number);
    if (wanted >= rows)
        return fail_at(cx, "params.validation_fraction",
                       "\"validation_fraction\" would hold out %zu rows, and there are only %zu.", wanted,
                       rows);
    fold_source source = samples_fold_source(s);
    split parts;
    TRY(inner_holdout(cx, &source, wanted, s->seed, keep, &parts));
    e->training_rows = parts.train.count;
    if (parts.test.count == 0 && !rows_are_independent(s->keys))
        ctx_warn(cx, "nothing_to_validate_on",
                 "No rows could be set aside without parting a group or a time, so early stopping watched "
                 "the training rows.");
    uint32_t *order = TRY_RAW(cx, keep, uint32_t, rows);
    for (size_t i = 0; i < rows; i++)
        order[i] = (uint32_t)(i < parts.train.count ? row_at(parts.train, i)
                                                    : row_at(parts.test, i - parts.train.count));
    return samples_pick(cx, s, (row_set){.index = order, .count = rows}, keep, s);
}

static status join_values(ctx *cx, const double *first, row_set first_rows, const double *second,
                          row_set second_rows, arena *keep, const double **out) {
    double *joined = first ? TRY_RAW(cx, keep, double, first_rows.count + second_rows.count) : NULL;
    for (size_t i = 0; joined && i < first_rows.count + second_rows.count; i++)
        joined[i] = i < first_rows.count ? first[row_at(first_rows, i)]
                    : second             ? second[row_at(second_rows, i - first_rows.count)]
                                         : 1;
    *out = joined;
    return OK;
}

/* Copies the samples, with their validation rows after them. */
static status append_validation(ctx *cx, samples *s, arena *keep) {
    const samples *v = s->validation;
    row_set own = rows_all(s->x.rows.count), added = rows_all(v->x.rows.count);
    feature *features = TRY_COPY(cx, keep, feature, s->x.features, s->x.count);
    for (size_t j = 0; j < s->x.count; j++)
        TRY(join_values(cx, features[j].values, s->x.rows, v->x.features[j].values, v->x.rows, keep,
                        &features[j].values));
    TRY(join_values(cx, s->y, own, v->y, added, keep, &s->y));
    TRY(join_values(cx, s->weights, own, v->weights, added, keep, &s->weights));
    TRY(join_values(cx, s->given_weights, own, v->weights, added, keep, &s->given_weights));
    s->x = (design){features, s->x.count, s->x.width, rows_all(own.count + added.count)};
    return OK;
}

status stopper_start(ctx *cx, const stopping_options *o, size_t max_iter, samples *s, arena *keep,
                     early_stopper *out) {
    size_t rows = s->x.rows.count;
    bool active = o->early_stopping.form == FORM_WORD ? rows > AUTOMATIC_ROWS : o->early_stopping.number != 0;
    *out = (early_stopper){.options = o, .active = active, .training_rows = rows};
    if (!active)
        return OK;
    TRY(find_metric(cx, o, s->classes > 0, &out->metric));
    out->train_scores = TRY_RAW(cx, keep, double, max_iter + 1);
    if (s->validation)
        TRY(append_validation(cx, s, keep));
    else if (param_is_set(o->validation_fraction))
        TRY(hold_out(cx, out, s, keep));
    if (out->training_rows < s->x.rows.count)
        out->validation_scores = TRY_RAW(cx, keep, double, max_iter + 1);
    return OK;
}

typedef struct {
    const boosting_loss *loss;
    size_t first;
    double *losses, *weights; /* for each block */
} loss_sum;

static status sum_block(ctx *cx, void *argument, size_t from, size_t to) {
    const loss_sum *s = argument;
    size_t block = from / LOSS_BLOCK, first = s->first + from, count = to - from;
    const double *weights = s->loss->samples->weights;
    s->losses[block] = loss_total(s->loss, first, count);
    s->weights[block] = weights ? kernels()->summarize(weights + first, NULL, count).sum : (double)count;
    return OK;
}

static status score_by_loss(ctx *cx, const boosting_loss *loss, size_t first, size_t end, double *out) {
    SCRATCH(tmp, cx);
    size_t blocks = divide_up(end - first, LOSS_BLOCK);
    loss_sum s = {loss, first, TRY_RAW(cx, tmp, double, blocks), TRY_RAW(cx, tmp, double, blocks)};
    TRY(parallel_ranges(cx, end - first, LOSS_BLOCK, sum_block, &s));
    *out =
        -kernels()->summarize(s.losses, NULL, blocks).sum / kernels()->summarize(s.weights, NULL, blocks).sum;
    return OK;
}

/* Over at most `most` rows, evenly spread. */
static status score_by_metric(ctx *cx, const boosting_loss *loss, metric m, size_t first, size_t end,
                              size_t most, double *out) {
    SCRATCH(tmp, cx);
    const samples *s = loss->samples;
    size_t count = MIN(end - first, most);
    double *raw = TRY_RAW(cx, tmp, double, count * loss->scores), *actual = TRY_RAW(cx, tmp, double, count);
    double *outputs = TRY_RAW(cx, tmp, double, count * MAX(s->classes, 1));
    double *weights = s->given_weights ? TRY_RAW(cx, tmp, double, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        size_t row = first + i * (end - first) / count;
        actual[i] = s->y[row];
        if (weights)
            weights[i] = s->given_weights[row];
        for (size_t k = 0; k < loss->scores; k++)
            raw[k * count + i] = loss->raw[k * s->x.rows.count + row];
    }
    link_apply(loss_link(loss->kind), raw, count, s->classes, outputs);
    output_format format = {.positive = s->classes == 2, .probabilities = s->classes > 0};
    if (s->classes)
        format.classes = *s->labels;
    outcomes o = {&format, count, actual, outputs, .weights = weights};
    TRY(scorer_compute(cx, &o, m == METRIC_PINBALL ? (scorer){m, loss->quantile} : scorer_of(m), out));
    *out = metric_specs[m].lower_is_better ? -*out : *out;
    return OK;
}

static status score(ctx *cx, const early_stopper *e, const boosting_loss *loss, size_t first, size_t end,
                    double *out) {
    return e->metric == METRIC_COUNT
               ? score_by_loss(cx, loss, first, end, out)
               : score_by_metric(cx, loss, e->metric, first, end, first ? end : SCORED_TRAINING_ROWS, out);
}

status stopper_judge(ctx *cx, early_stopper *e, const boosting_loss *loss, bool *stop) {
    *stop = false;
    if (!e->active)
        return OK;
    e->train_scores[e->count] = NAN; /* an ensemble that gives the validation rows has no use for it */
    if (!loss->samples->validation)
        TRY(score(cx, e, loss, 0, e->training_rows, &e->train_scores[e->count]));
    if (e->validation_scores)
        TRY(score(cx, e, loss, e->training_rows, loss->samples->x.rows.count,
                  &e->validation_scores[e->count]));
    const double *scores = e->validation_scores ? e->validation_scores : e->train_scores;
    size_t patience = e->options->n_iter_no_change, newest = e->count++;
    *stop = newest >= patience;
    for (size_t back = 0; *stop && back < patience; back++)
        *stop = scores[newest - back] <= scores[newest - patience] + e->options->tol;
    return OK;
}
