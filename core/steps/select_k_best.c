/* A number column that is selected passes through untouched. A sparse column competes with each of its own
 * columns, and is narrowed to those that win. */
#include "core/steps/select_k_best.h"

#include "core/math/sort.h"
#include "core/model/steps/implicit.h"

typedef struct {
    int score_func;
    param_value k;
    const selection *by_column; /* from `prepare` */
} selection_params;

static const param_spec specs[] = {
    {CHOICE(selection_params, score_func, TEST_F_CLASSIF),
     .words = WORDS("f_classif", "f_regression", "chi2"),
     .doc = "The test that ranks the columns. chi2 is for counts, such as a text's, and a class."},
    {MIXED(selection_params, k, FORM_WHOLE | FORM_WORD), .words = WORDS("all"), .range = AT_LEAST(1),
     .fallback = {FORM_WHOLE, .number = 10}, .doc = "How many columns to keep."},
    {0},
};

/* Sets `places` to 0 for the `k` best. As in scikit-learn, the later of equal columns wins. */
static status mark_best(ctx *cx, selection *columns, size_t count, double k, arena *keep) {
    size_t total = 0;
    for (size_t j = 0; j < count; j++)
        total += columns[j].scores.count;
    if (total > INT32_MAX)
        return fail(cx, E_TOO_LARGE, "SelectKBest takes at most %d columns.", INT32_MAX);
    double *keys = TRY_RAW(cx, keep, double, total);
    uint32_t *order = TRY_RAW(cx, keep, uint32_t, total),
                              *places = TRY_RAW(cx, keep, uint32_t, total), at = 0;
    for (selection *c = columns; c < columns + count; c++) {
        c->places = places + at;
        for (size_t i = 0; i < c->scores.count; i++, at++) {
            keys[at] = isnan(c->scores.scores[i]) ? -1 : c->scores.scores[i];
            order[at] = at;
        }
    }
    TRY(sort_reals(cx, keys, order, total));
    for (size_t rank = 0; rank < total; rank++)
        places[order[rank]] = (double)(total - rank) <= k ? 0 : NOT_FOUND;
    return OK;
}

static status prepare(ctx *cx, void *params, const step_input *in, arena *keep) {
    selection_params *p = params;
    if (!in->training->classes && p->score_func == TEST_CHI2)
        return fail_at(cx, "params.score_func", "chi2 needs classes. For a quantity, use f_regression.");
    feature_test test = in->training->classes ? (feature_test)p->score_func : TEST_F_REGRESSION;
    feature_scores *scores = TRY_RAW(cx, keep, feature_scores, in->total);
    TRY(feature_scores_compute(cx, test, in->table, in->chosen, in->total, in->training, keep, scores));
    selection *columns = TRY_NEW(cx, keep, selection, in->total);
    for (size_t j = 0; j < in->total; j++)
        columns[j].scores = scores[j];
    p->by_column = columns;
    return mark_best(cx, columns, in->total, param_number_or(p->k, INFINITY), keep);
}

static void number_selected(selection *s) {
    for (size_t i = 0; i < s->scores.count; i++)
        s->places[i] = s->places[i] == NOT_FOUND ? NOT_FOUND : (uint32_t)s->selected++;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    selection *s = state;
    *s = ((const selection_params *)params)->by_column[in->position];
    s->scores.scores = TRY_COPY(cx, keep, double, s->scores.scores, s->scores.count);
    s->places = TRY_COPY(cx, keep, uint32_t, s->places, s->scores.count);
    number_selected(s);
    return OK;
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    const selection *s = state;
    const column *c = step_column(in, 0);
    *out = (step_output){.keeps_input = s->selected == s->scores.count};
    if (out->keeps_input || s->selected == 0)
        return OK;
    *out = (step_output){TRY_NEW(cx, keep, column, 1), .count = 1};
    *out->columns = (column){.name = c->name, .type = COLUMN_SPARSE, .sparse.width = s->selected};
    for (size_t i = 0; i < s->scores.count; i++) {
        char number[NUMBER_TEXT_SIZE];
        if (s->places[i] != NOT_FOUND)
            TRY(dictionary_add(cx, &out->columns->levels, keep, sparse_column_label(c, i, number),
                               &(uint32_t){0}));
    }
    return OK;
}

static status apply_sparse(ctx *cx, const void *state, const step_input *in, arena *keep,
                           sparse_matrix *out) {
    const selection *s = state;
    const sparse_matrix *m = &step_column(in, 0)->sparse;
    size_t rows = in->table->rows, *starts = TRY_NEW(cx, keep, size_t, rows + 1), count = 0;
    for (size_t at = m->starts[0]; at < m->starts[rows]; at++)
        count += s->places[m->indices[at]] != NOT_FOUND;
    uint32_t *indices = TRY_RAW(cx, keep, uint32_t, count + 1);
    double *values = TRY_RAW(cx, keep, double, count + 1);
    for (size_t row = 0, end = 0; row < rows; starts[++row] = end) {
        for (size_t at = m->starts[row]; at < m->starts[row + 1]; at++) {
            values[end] = m->values[at];
            indices[end] = s->places[m->indices[at]];
            end += indices[end] != NOT_FOUND;
        }
    }
    *out = (sparse_matrix){rows, s->selected, starts, indices, values};
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    selection *s = state;
    const column *c = step_column(in, 0);
    size_t count = c->type == COLUMN_SPARSE ? c->sparse.width : 1;
    TRY(archive_whole(ar, &s->scores.test, TEST_CHI2));
    TRY(archive_size(ar, &s->scores.groups, MAX_CLASSES));
    TRY(archive_size(ar, &s->scores.rows, MAX_ROWS));
    TRY(archive_array(ar, &s->scores.scores, count));
    TRY(archive_array(ar, &s->places, count));
    if (ar->loading) {
        s->scores.count = count;
        number_selected(s);
    }
    return OK;
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const selection *s = state;
    if (step_column(in, 0)->type != COLUMN_SPARSE) {
        json_set_number(fitted, "scores", s->scores.scores[0]);
        json_set_number(fitted, "pvalues", feature_p_value(&s->scores, 0));
        return OK;
    }
    SCRATCH(tmp, cx);
    double *p_values = TRY_RAW(cx, tmp, double, s->scores.count);
    for (size_t i = 0; i < s->scores.count; i++)
        p_values[i] = feature_p_value(&s->scores, i);
    TRY(json_set_reals(cx, fitted, "scores", s->scores.scores, s->scores.count));
    return json_set_reals(cx, fitted, "pvalues", p_values, s->scores.count);
}

const step select_k_best_step = {
    .name = "SelectKBest",
    .summary = "Keeps the k columns that are most related to the target, each judged alone. It also chooses "
               "among a sparse column's own columns, such as a text's terms.",
    .differences =
        "score_func is a name, and for a regressor f_classif means f_regression. Rows count by their "
        "weights, and a gap leaves its row out of that column's test. Categories pass through "
        "unless an encoder comes first.",
    .takes = NUMBERS | SPARSE_COLUMNS,
    .accepts = NUMBERS | DATES | SPARSE_COLUMNS,
    .tags = STEP_NEEDS_TARGET,
    .version = 1,
    .params = specs,
    .params_size = sizeof(selection_params),
    .state_size = sizeof(selection),
    .prepare = prepare,
    .fit = fit,
    .outputs = outputs,
    .apply_sparse = apply_sparse,
    .persist = persist,
    .describe = describe,
};
