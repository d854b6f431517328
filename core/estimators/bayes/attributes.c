/* The fitted attributes of the naive Bayes classifiers, as scikit-learn lays them out. */
#include "core/estimators/bayes/counting.h"

static status class_tally_describe(ctx *cx, const class_tally *t, cJSON *fitted) {
    TRY(json_set_reals(cx, fitted, "class_count", t->class_count, t->count));
    return json_set_reals(cx, fitted, "class_log_prior", t->class_log_prior, t->count);
}

static status describe_gaussian(ctx *cx, const gaussian_model *m, cJSON *fitted) {
    json_set_number(fitted, "epsilon", m->epsilon);
    TRY(json_set_reals(cx, fitted, "class_count", m->class_count, m->classes));
    TRY(json_set_reals(cx, fitted, "class_prior", m->class_prior, m->classes));
    TRY(json_set_matrix(cx, fitted, "theta", m->theta, m->classes, m->width));
    return json_set_matrix(cx, fitted, "var", m->var, m->classes, m->width);
}

static status describe_counts(ctx *cx, const count_model *m, cJSON *fitted) {
    SCRATCH(tmp, cx);
    size_t classes = m->classes.count;
    double *logs = TRY_RAW(cx, tmp, double, classes * m->width);
    for (size_t k = 0; k < classes; k++)
        counts_log_probabilities(m, k, logs + k * m->width);
    TRY(class_tally_describe(cx, &m->classes, fitted));
    TRY(json_set_matrix(cx, fitted, "feature_count", m->feature_count, classes, m->width));
    return json_set_matrix(cx, fitted, "feature_log_prob", logs, classes, m->width);
}

static status describe_tables(ctx *cx, const categorical_model *m, bool logs, cJSON *fitted) {
    BUFFER(text, cx);
    buffer_char(&text, '[');
    for (const category_table *t = m->tables; t < m->tables + m->width; t++) {
        buffer_text(&text, t == m->tables ? "[" : ",[");
        for (size_t k = 0; k < m->classes.count; k++) {
            buffer_text(&text, k ? "," : "");
            json_write_reals(&text, (logs ? t->log_prob : t->counts) + k * t->categories, t->categories);
        }
        buffer_char(&text, ']');
    }
    buffer_char(&text, ']');
    return json_set_raw(cx, fitted, logs ? "feature_log_prob" : "category_count", &text);
}

static status describe_categorical(ctx *cx, const categorical_model *m, cJSON *fitted) {
    SCRATCH(tmp, cx);
    double *sizes = TRY_RAW(cx, tmp, double, m->width);
    for (size_t j = 0; j < m->width; j++)
        sizes[j] = (double)m->tables[j].categories;
    TRY(class_tally_describe(cx, &m->classes, fitted));
    TRY(json_set_reals(cx, fitted, "n_categories", sizes, m->width));
    TRY(describe_tables(cx, m, false, fitted));
    return describe_tables(cx, m, true, fitted);
}

status bayes_describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const bayes_model *m = p->model;
    return m->kind == BAYES_GAUSSIAN      ? describe_gaussian(cx, &m->gaussian, fitted)
           : m->kind == BAYES_CATEGORICAL ? describe_categorical(cx, &m->categorical, fitted)
                                          : describe_counts(cx, &m->counts, fitted);
}
