#include "core/selection/cv.h"

enum { DEFAULT_FOLDS = 5 };

const param_spec cv_params[] = {
    {WHOLE(cv_options, n_splits, DEFAULT_FOLDS), .range = BETWEEN(2, MAX_FOLDS), .doc = "How many folds."},
    {MIXED(cv_options, shuffle, FORM_FLAG | FORM_NULL),
     .doc = "By default, rows are shuffled for a holdout or if \"random_state\" is given."},
    {MIXED(cv_options, random_state, FORM_WHOLE | FORM_NULL), .range = BETWEEN(0, UINT32_MAX),
     .doc = "The seed of the shuffle; 0 by default."},
    {MIXED(cv_options, stratify, FORM_FLAG | FORM_NULL),
     .doc = "Keep the classes' shares in every fold. True by default for a classifier's folds, but not for "
            "groups, times or a holdout."},
    {MIXED(cv_options, test_size, FORM_REAL | FORM_WHOLE | FORM_NULL), .range = ABOVE(0),
     .doc = "Hold out this share or number of rows once, in place of folds."},
    {TEXT(cv_options, group), .doc = "A column whose rows stay in one fold; by default that of \"split\"."},
    {TEXT(cv_options, time), .doc = "A date or number column, or \"$row\": each fold learns from earlier "
                                    "rows than it tests. By default that of \"split\"."},
    {WHOLE(cv_options, gap, 0), .range = AT_LEAST(0),
     .doc = "With times, how many rows to leave out before each fold's test rows."},
    {0},
};

static bool is_true(param_value flag) {
    return param_is_set(flag) && flag.number != 0;
}

/* The first setting that forward folds cannot have; NULL if there is none. */
static const char *setting_against_time(const cv_options *o) {
    if (o->group)
        return "group";
    if (is_true(o->stratify))
        return "stratify";
    if (param_is_set(o->shuffle))
        return is_true(o->shuffle) ? "shuffle" : NULL;
    return param_is_set(o->random_state) ? "random_state" : NULL;
}

status cv_parse(ctx *cx, param_value cv, cv_options *out) {
    const cJSON *given = cv.form == FORM_OBJECT ? cv.json : NULL, *member;
    TRY(under_field(cx, "cv", params_parse(cx, cv_params, given, NULL, out)));
    out->given = param_is_set(cv);
    if (cv.form == FORM_WHOLE)
        out->n_splits = (size_t)cv.number;
    cJSON_ArrayForEach(member, given) {
        if (cv_is_holdout(out) && text_same_name(member->string, "n_splits"))
            return fail_at(cx, "cv.n_splits", "\"test_size\" asks for one holdout, so drop \"n_splits\".");
    }
    if (cv_is_holdout(out) && out->gap)
        return fail_at(cx, "cv.gap",
                       "\"gap\" is for folds, and \"test_size\" asks for one holdout; drop one.");
    if (out->time && setting_against_time(out))
        return fail_at(cx, "cv.time", "Folds by \"time\" keep the rows in order, so drop \"%s\".",
                       setting_against_time(out));
    return OK;
}

/* A "cv" inherits the split's time column unless it asks for something else. An unshuffled split makes the
 * folds run forward only if there is no "cv" or it has a gap, because a plain number of folds is KFold. */
static status choose_keys(ctx *cx, const cv_options *o, const problem *p, const split_options *outer,
                          row_set rows, arena *keep, fold_keys *out) {
    if (o->time) {
        *out = (fold_keys){.time_name = o->time};
        return split_read_times(cx, p->data, o->time, rows, keep, &out->times);
    }
    *out = p->keys;
    if (setting_against_time(o) || (o->given && !o->gap && !outer->time))
        *out = (fold_keys){.groups = p->keys.groups, .group_name = p->keys.group_name};
    if (o->gap && !out->times)
        return fail_at(cx, "gap", "\"gap\" is for folds that run forward in time. Add \"time\".");
    return OK;
}

static status hold_out(ctx *cx, const cv_options *o, const problem *p, const fold_source *s, fold_plan plan,
                       arena *keep, folds *out) {
    split *only = TRY_NEW(cx, keep, split, 1);
    *out = (folds){.count = 1, .splits = only, .plan = plan, .keys = s->keys};
    TRY(rows_with_weight(cx, s->rows, s->weights, keep, &out->rows));
    split_options once = {.test_size = o->test_size,
                          .stratify = o->stratify,
                          .random_state = plan.seed,
                          .shuffle = plan.shuffled,
                          .group = s->keys.group_name,
                          .time = s->keys.time_name};
    return split_rows(cx, &once, p->data, out->rows, p->target, keep, only);
}

static status make_folds(ctx *cx, const cv_options *o, const problem *p, const split_options *outer,
                         row_set rows, arena *keep, folds *out) {
    fold_source s = problem_fold_source(p, rows);
    TRY(choose_keys(cx, o, p, outer, rows, keep, &s.keys));
    if (s.keys.times && !o->given)
        return inner_folds(cx, &s, o->n_splits, 0, keep, out);
    bool holdout = cv_is_holdout(o);
    bool usually_shuffled = !s.keys.times && (!o->given || param_is_set(o->random_state) || holdout);
    bool usually_stratified = s.classes && rows_are_independent(s.keys) && !holdout;
    fold_plan plan = {.count = o->n_splits,
                      .gap = o->gap,
                      .shuffled = param_is_set(o->shuffle) ? is_true(o->shuffle) : usually_shuffled,
                      .stratified = param_is_set(o->stratify) ? is_true(o->stratify) : usually_stratified,
                      .seed = (uint32_t)param_number_or(o->random_state, 0)};
    if (plan.stratified && !s.classes)
        return fail_at(cx, "stratify", "\"stratify\" is only for a classifier; drop it.");
    return holdout ? hold_out(cx, o, p, &s, plan, keep, out) : folds_make(cx, &s, plan, keep, out);
}

status cv_folds(ctx *cx, const cv_options *o, const problem *p, const split_options *outer, row_set rows,
                arena *keep, folds *out) {
    cx->error.field[0] = '\0';
    return under_field(cx, "cv", make_folds(cx, o, p, outer, rows, keep, out));
}
