#include "core/learn/learner.h"

#include "core/base/random.h"

status learner_configure(ctx *cx, const estimator *e, const cJSON *given, arena *keep, learner_config *out) {
    void *params = TRY_NEW(cx, keep, char, e->params_size);
    TRY(params_parse(cx, e->params, given, keep, params));
    if (e->check)
        TRY(e->check(cx, params));
    cJSON *in_effect = params_in_effect(e->params, given);
    TRY(json_keep(cx, keep, in_effect));
    *out = (learner_config){.estimator = e,
                            .params = params,
                            .in_effect = in_effect,
                            .tags = e->tags_for ? e->tags_for(params) : e->tags};
    return OK;
}

/* Each class's weight, or else how many of its rows have any. */
static status total_by_class(ctx *cx, const samples *s, bool by_weight, arena *keep, double **totals) {
    *totals = TRY_NEW(cx, keep, double, s->classes);
    for (size_t i = 0; i < s->x.rows.count; i++)
        (*totals)[(size_t)s->y[i]] += by_weight ? sample_weight(s, i) : sample_weight(s, i) > 0;
    return OK;
}

static status balanced_weights(ctx *cx, const samples *s, bool by_weight, arena *keep, double **factors) {
    TRY(total_by_class(cx, s, by_weight, keep, factors));
    double total = 0, present = 0;
    for (size_t k = 0; k < s->classes; k++) {
        total += (*factors)[k];
        present += (*factors)[k] > 0;
    }
    for (size_t k = 0; k < s->classes; k++)
        (*factors)[k] = (*factors)[k] > 0 ? total / (present * (*factors)[k]) : 0;
    return OK;
}

static status listed_weights(ctx *cx, const samples *s, const cJSON *given, arena *keep, double **factors) {
    *factors = TRY_RAW(cx, keep, double, s->classes);
    for (size_t k = 0; k < s->classes; k++)
        (*factors)[k] = 1;
    const cJSON *item;
    cJSON_ArrayForEach(item, given) {
        uint32_t label = labels_find(s->labels, span_of(item->string));
        suggestion nearest = {.typed = item->string};
        if (label == NOT_FOUND)
            return fail_at(cx, "params.class_weight",
                           "\"class_weight\" names \"%.80s\", which is not a class.%s", item->string,
                           dictionary_hint(&s->labels->names, &nearest));
        (*factors)[label] = item->valuedouble;
    }
    return OK;
}

static status apply_class_weights(ctx *cx, const learner_config *config, arena *keep, samples *s) {
    const cJSON *class_weight = json_get(config->in_effect, "class_weight");
    double *factors;
    if (cJSON_IsObject(class_weight))
        TRY(listed_weights(cx, s, class_weight, keep, &factors));
    else if (text_equal(cJSON_GetStringValue(class_weight), "balanced"))
        TRY(balanced_weights(cx, s, config->estimator->balances_by_weight, keep, &factors));
    else
        return OK;
    double *weights = TRY_RAW(cx, keep, double, s->x.rows.count);
    for (size_t i = 0; i < s->x.rows.count; i++)
        weights[i] = sample_weight(s, i) * factors[(size_t)s->y[i]];
    s->weights = weights;
    return OK;
}

status samples_pick(ctx *cx, const samples *s, row_set positions, arena *keep, samples *out) {
    double *y, *weights, *given_weights;
    TRY(rows_pick(cx, positions, s->y, keep, &y));
    TRY(rows_pick(cx, positions, s->weights, keep, &weights));
    given_weights = weights;
    if (s->given_weights != s->weights)
        TRY(rows_pick(cx, positions, s->given_weights, keep, &given_weights));
    *out = *s;
    out->y = y;
    out->weights = weights;
    out->given_weights = given_weights;
    TRY(fold_keys_pick(cx, s->keys, positions, keep, &out->keys));
    return rows_compose(cx, s->x.rows, positions, keep, &out->x.rows);
}

static status drop_weightless_rows(ctx *cx, arena *keep, samples *s) {
    row_set kept;
    TRY(rows_with_weight(cx, rows_all(s->x.rows.count), s->weights, keep, &kept));
    if (kept.count == 0)
        return fail_at(cx, "weights",
                       "No training row has a weight above zero, so there is nothing to learn from.");
    return kept.count == s->x.rows.count ? OK : samples_pick(cx, s, kept, keep, s);
}

static status find_known_classes(ctx *cx, const samples *s, arena *keep, predictor *l) {
    SCRATCH(tmp, cx);
    double *totals;
    TRY(total_by_class(cx, s, true, tmp, &totals));
    uint32_t *known = TRY_RAW(cx, keep, uint32_t, s->classes);
    for (uint32_t k = 0; k < s->classes; k++)
        if (totals[k] > 0)
            known[l->known_count++] = k;
    l->known = known;
    return OK;
}

static status renumber_classes(ctx *cx, const predictor *l, arena *keep, samples *s) {
    double *renumbered = TRY_NEW(cx, keep, double, s->classes),
                                 *y = TRY_RAW(cx, keep, double, s->x.rows.count);
    labels *names = TRY_NEW(cx, keep, labels, 1);
    names->numeric = s->labels->numeric;
    for (size_t k = 0; k < l->known_count; k++) {
        uint32_t id;
        TRY(dictionary_add(cx, &names->names, keep, s->labels->names.texts[l->known[k]], &id));
        renumbered[l->known[k]] = id;
    }
    for (size_t i = 0; i < s->x.rows.count; i++)
        y[i] = renumbered[(size_t)s->y[i]];
    s->y = y;
    s->labels = names;
    s->classes_left_out = s->classes - l->known_count;
    s->original_classes = l->known;
    s->classes = l->known_count;
    s->positive = l->known_count == 2;
    s->validation = NULL; /* its classes are numbered otherwise */
    return OK;
}

status learner_fit(ctx *cx, const learner_config *config, const samples *s, arena *keep, predictor *out) {
    return learner_fit_next(cx, config, s, NULL, keep, out);
}

status learner_fit_next(ctx *cx, const learner_config *config, const samples *given, fit_series *series,
                        arena *keep, predictor *out) {
    SCRATCH(tmp, cx);
    samples s = *given;
    s.given_weights = s.weights;
    s.report = config->report;
    const estimator *e = config->estimator;
    *out = (predictor){.tags = config->tags,
                       .width = s.x.width,
                       .classes = s.classes,
                       .record = {.estimator = e->name, .solver.converged = true}};
    double random_state = json_number(config->in_effect, "random_state");
    uint32_t asked = isnan(random_state) ? 0 : (uint32_t)random_state;
    s.random_state = (uint32_t)s.seed + asked; /* only an ensemble's members come with a seed */
    s.seed = rng_stream(s.seed, asked).state;
    if (s.classes)
        TRY(apply_class_weights(cx, config, tmp, &s));
    TRY(drop_weightless_rows(cx, tmp, &s));
    if (s.classes)
        TRY(find_known_classes(cx, &s, keep, out));
    if (out->known_count == 1)
        return OK;
    if (out->known_count < s.classes)
        TRY(renumber_classes(cx, out, tmp, &s));
    if (e->form)
        TRY(predictor_start(cx, e->form, keep, out));
    TRY(series && e->fit_next ? e->fit_next(cx, config->params, &s, series, keep, out)
                              : e->fit(cx, config->params, &s, keep, out));
    /* Outputs for fewer rows or classes than the caller has would not line up with its own. */
    if (s.report && (s.classes_left_out || s.x.rows.count < given->x.rows.count))
        s.report->out_of_fold = NULL;
    return OK;
}

void warn_not_converged(ctx *cx, size_t iterations) {
    ctx_warn(cx, "not_converged",
             "The solver stopped after %zu iterations, short of the optimum. Raise \"max_iter\", add a "
             "StandardScaler step, or use a stronger penalty.",
             iterations);
}
