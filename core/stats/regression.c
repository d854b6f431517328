/* A regression table: least squares, or logit, with standard errors, p-values and intervals. */
#include "core/pipeline/job_kind.h"
#include "core/stats/logit.h"
#include "core/stats/term_fit.h"

enum { GAUSSIAN, BINOMIAL };
static const char *const family_names[] = {"gaussian", "binomial", NULL};

typedef struct {
    inference_options inference;
    problem_options problem;
    param_value family;
} regression_options;

static const param_spec column_params[] = {
    {TEXT(problem_options, target), .required = true, .doc = "The column to explain."},
    {MIXED(problem_options, features, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "The predictors, in the order of the table. By default every useful column but the target."},
    {MIXED(problem_options, exclude, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "Columns to leave out."},
    {MIXED(problem_options, positive, FORM_TEXT | FORM_REAL | FORM_FLAG | FORM_NULL),
     .doc = "For binomial, the outcome whose odds are modelled. The default is as in training."},
    {0},
};

static const param_spec specs[] = {
    {ANALYSIS_KIND_PARAM("regression")},
    {GROUP(regression_options, inference, inference_params)},
    {GROUP(regression_options, problem, column_params)},
    {MIXED(regression_options, family, FORM_WORD | FORM_NULL), .words = family_names,
     .doc = "Least squares or logit. By default binomial for a target that holds text, else gaussian."},
    {0},
};

typedef struct {
    regression_options options;
    problem problem;
    term_list terms;
    const double *signs; /* for binomial */
} regression;

static status find_problem(ctx *cx, const table *data, arena *keep, regression *r) {
    const regression_options *o = &r->options;
    const column *target;
    TRY(table_find(cx, data, o->problem.target, "target", &target));
    bool text = target->type == COLUMN_CATEGORY;
    bool binomial = param_is_set(o->family) ? o->family.word == BINOMIAL : text;
    if (text && !binomial)
        return fail_at(cx, "family", "\"%.80s\" holds text; for two outcomes, use \"family\": \"binomial\".",
                       target->name);
    problem_options wanted = o->problem;
    wanted.task = (param_value){FORM_WORD, .word = binomial ? CLASSIFIER : REGRESSOR};
    TRY(problem_build(cx, &wanted, data, NULL, keep, &r->problem));
    if (binomial && labels_count(&r->problem.classes) != 2)
        return fail_at(cx, "target", "A binomial regression needs two outcomes, but \"%.80s\" has %zu.",
                       target->name, labels_count(&r->problem.classes));
    return OK;
}

static status find_signs(ctx *cx, arena *keep, regression *r) {
    const problem *p = &r->problem;
    row_set rows = r->terms.rows;
    double *signs = TRY_RAW(cx, keep, double, rows.count);
    bool varies = false;
    for (size_t i = 0; i < rows.count; i++) {
        signs[i] = p->y[row_at(rows, i)] == (double)p->positive ? 1 : -1;
        varies |= signs[i] != signs[0];
    }
    r->signs = signs;
    return varies ? OK
                  : fail_at(cx, "target",
                            "Every complete row has the same \"%.80s\". Leave out the columns with gaps.",
                            p->target->name);
}

static status prepare(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    regression *r = *plan = TRY_NEW(cx, keep, regression, 1);
    TRY(params_parse(cx, specs, request, keep, &r->options));
    TRY(find_problem(cx, data.data, keep, r));
    const problem *p = &r->problem;
    variable *variables = TRY_RAW(cx, keep, variable, p->features.count);
    size_t count = 0;
    for (size_t j = 0; j < p->features.count; j++)
        TRY(variable_add(cx, p->data, p->features.columns[j].name, "features", p->target, variables, &count));
    TRY(terms_build(cx, &r->options.inference, p->data, p->target, variables, count, keep, &r->terms));
    TRY(terms_check_rows(cx, &r->terms));
    return p->task == CLASSIFIER ? find_signs(cx, keep, r) : OK;
}

static status run(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    const regression *r = plan;
    SCRATCH(tmp, cx);
    cJSON *result = analysis_start_result("regression", r->options.inference.dataset, out);
    json_set_text(result, "target", r->problem.target->name);
    json_set_text(result, "family", family_names[r->signs ? BINOMIAL : GAUSSIAN]);
    terms_describe(&r->terms, result);
    if (r->signs) {
        json_set(result, "positive", label_to_json(&r->problem.classes, r->problem.positive));
        TRY(logit_table(cx, &r->terms, r->signs, result));
    } else {
        term_fit fit;
        TRY(term_fit_ols(cx, &r->terms, r->terms.count, r->problem.y, tmp, &fit));
        term_fit_describe(&fit, result);
    }
    analysis_add_warnings(cx, result);
    return OK;
}

const job_kind regression_analysis = {
    .name = "regression",
    .summary = "A least-squares or logit table, with standard errors, p-values and intervals.",
    .params = specs,
    .prepare = prepare,
    .run = run,
};
