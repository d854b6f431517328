/* Judging paired outcomes. comparison_rows.c finds them. */
#include "core/monitor/comparison.h"

static const output_format *format_of(const comparison *c, size_t side) {
    return &c->models[side]->pipeline.format;
}

/* A loss that reads the whole prediction tells models apart with far fewer rows than accuracy does. */
static scorer default_scorer(ctx *cx, const comparison *c) {
    if (output_is_class(format_of(c, 0))) {
        if (c->pairs.sides[0].all_labels || c->pairs.sides[1].all_labels)
            return scorer_of(METRIC_ACCURACY); /* a label that a model never saw has no probability */
        return scorer_of(format_of(c, 0)->probabilities && format_of(c, 1)->probabilities ? METRIC_LOG_LOSS
                                                                                          : METRIC_ROC_AUC);
    }
    SCRATCH(tmp, cx);
    scorer purpose = model_purpose(cx, c->models[1], tmp);
    return purpose.metric == METRIC_R2 ? scorer_of(METRIC_MSE) : purpose;
}

static bool depends_on_positive(metric m) {
    return m == METRIC_PRECISION || m == METRIC_RECALL || m == METRIC_F1 || m == METRIC_JACCARD ||
           m == METRIC_AVERAGE_PRECISION || metric_specs[m].two_classes;
}

static bool have_same_positive(const output_format *a, const output_format *b) {
    if (!output_is_binary(a) || !output_is_binary(b))
        return output_is_binary(a) == output_is_binary(b);
    return labels_find(&b->classes, a->classes.names.texts[a->positive]) == b->positive;
}

status comparison_check(ctx *cx, const comparison *c) {
    const char *targets[] = {json_text(c->models[0]->summary, "target"),
                             json_text(c->models[1]->summary, "target")};
    if (output_is_class(format_of(c, 0)) != output_is_class(format_of(c, 1)))
        return fail_at(cx, "models", "One of %s and %s predicts a class and the other a number.", c->ids[0],
                       c->ids[1]);
    if (!may_share_target(c->models[0]->summary, c->models[1]->summary))
        return fail_at(cx, "models", "%s predicts \"%.80s\" and %s \"%.80s\". Compare models of one target.",
                       c->ids[0], targets[0], c->ids[1], targets[1]);
    scorer scoring;
    TRY(scorer_find(cx, c->scoring, default_scorer(cx, c), &scoring));
    const metric_spec *spec = &metric_specs[scoring.metric];
    for (size_t side = 0; side < 2; side++)
        if (spec->input == FROM_PROBABILITIES && !format_of(c, side)->probabilities)
            return fail_at(cx, "scoring", "%s gives no probabilities, which %s needs. Use roc_auc.",
                           c->ids[side], spec->name);
    if (depends_on_positive(scoring.metric) && !have_same_positive(format_of(c, 0), format_of(c, 1)))
        return fail_at(cx, "scoring",
                       "The two have different positive classes, so their %s is not the same measure. Use "
                       "log_loss, roc_auc or accuracy.",
                       spec->name);
    return OK;
}

static void warn_if_undecidable(ctx *cx, const comparison *c, metric m, const paired_difference *d) {
    for (size_t side = 0; side < 2; side++)
        if (isnan(d->scores[side]))
            ctx_warn(cx, "undefined_metric", "%s has no %s on these rows. %s", c->ids[side],
                     metric_specs[m].name, undefined_text(metric_reason(&c->pairs.sides[side], m)));
    if (!isnan(d->mean) && isnan(d->low))
        ctx_warn(cx, "too_few_rows", "There are too few %s to say how sure the difference is.",
                 c->pairs.groups ? "groups" : "rows");
}

status comparison_describe(ctx *cx, const comparison *c, cJSON *into, int *winner) {
    scorer scoring;
    paired_difference d;
    TRY(scorer_find(cx, c->scoring, default_scorer(cx, c), &scoring));
    TRY(paired_difference_compute(cx, &c->pairs, scoring, c->confidence, c->seed, &d));
    warn_if_undecidable(cx, c, scoring.metric, &d);
    *winner = paired_difference_winner(&d, scoring.metric);
    json_set_text(into, "scoring", metric_specs[scoring.metric].name);
    json_set_count(into, "rows", c->pairs.sides[0].count);
    json_set_count(into, "rows_left_out", c->rows_left_out);
    json_set_text(into, "group", c->group);
    json_set_count(into, "time_blocks", c->time_blocks);
    json_set_number(into, "confidence", c->confidence);
    cJSON *models = json_set(into, "models", cJSON_CreateArray());
    for (size_t side = 0; side < 2; side++) {
        cJSON *item = json_append(models, cJSON_CreateObject());
        json_set_text(item, "id", c->ids[side]);
        json_set_number(item, "score", d.scores[side]);
    }
    cJSON *difference = json_set(into, "difference", cJSON_CreateObject());
    json_set_number(difference, "mean", d.mean);
    json_set_number(difference, "ci_low", d.low);
    json_set_number(difference, "ci_high", d.high);
    json_set_text(into, "better", *winner < 0 ? NULL : c->ids[*winner]);
    return OK;
}
