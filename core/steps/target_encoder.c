/* Target encoding (Micci-Barreca, 2001): a level becomes the mean target of its rows, shrunk toward the mean
 * of all. The training rows are encoded from other folds than their own, or the estimator would find each
 * row's target in its features. Pairs of columns can be encoded as one, as CatBoost does (Prokhorenkova and
 * others, 2018). */
#include "core/steps/target_encoder.h"

#include "core/base/pool.h"
#include "core/math/sort.h"

/* Pairs are sought among this many category columns: those with the most levels. */
enum { MOST_PAIRED_COLUMNS = 12, MOST_PAIRS = MOST_PAIRED_COLUMNS * (MOST_PAIRED_COLUMNS - 1) / 2 };

typedef struct {
    param_value smooth, random_state;
    size_t cv, pairs;
    bool counts, keep_columns;
    int target_type, categories;
} encoder_params;

enum { TARGET_AUTO, TARGET_CONTINUOUS };

static const param_spec specs[] = {
    {MIXED(encoder_params, smooth, FORM_REAL | FORM_WORD), .words = WORDS("auto"), .fallback = {FORM_WORD},
     .range = AT_LEAST(0),
     .doc = "How many rows' worth of the overall mean each level gets. \"auto\" gives more to a level whose "
            "rows vary more."},
    {WHOLE(encoder_params, cv, 5), .range = BETWEEN(2, 100),
     .doc = "The most folds for encoding the training rows. They follow the request's split."},
    {CHOICE(encoder_params, target_type, TARGET_AUTO),
     .words = WORDS("auto", "continuous", "binary", "multiclass"),
     .doc = "It follows from the task, so this may only confirm it."},
    {CHOICE(encoder_params, categories, 0), .words = WORDS("auto"),
     .doc = "The levels are those of the training rows."},
    {WHOLE(encoder_params, pairs, 0), .range = BETWEEN(0, MOST_PAIRS),
     .doc = "Also encode up to this many pairs of category columns: those that say most beyond what either "
            "column says."},
    {FLAG(encoder_params, counts, false),
     .doc = "Also give each level's share of the training rows, as `NAME_share`."},
    {FLAG(encoder_params, keep_columns, false),
     .doc = "Keep the columns, and name their encodings `NAME_mean`."},
    {MIXED(encoder_params, random_state, FORM_WHOLE | FORM_WORD | FORM_NULL), .words = WORDS("deprecated"),
     .range = BETWEEN(0, UINT32_MAX), .doc = "The seed of the folds. Null means 0."},
    {INERT("shuffle", FORM_FLAG | FORM_WORD), .words = WORDS("deprecated")},
    {0},
};

static size_t outputs_per_table(const target_encoder *e) {
    return e->means + e->counts;
}

static shrinkage shrinkage_of(const encoder_params *p) {
    return (shrinkage){p->smooth.form == FORM_WORD, p->smooth.number};
}

typedef struct {
    const encoder_params *params;
    const step_input *in;
    const target_encoder *encoder;
    level_table *tables;
    double *errors;
    arena *keep;
} fitting;

static status rate_table(ctx *cx, void *argument, size_t index) {
    const fitting *f = argument;
    SCRATCH(tmp, cx);
    level_table t = f->tables[index];
    uint32_t *levels;
    TRY(level_table_index(cx, &t, f->in, tmp, tmp, &levels));
    return level_means_error(cx, t.count, levels, f->in->training, &f->errors[index]);
}

/* The columns alone, and then every pair of them. Gives how many columns there are. */
static status list_pairs(ctx *cx, const step_input *in, arena *keep, level_table *tables, size_t *columns,
                         size_t *count) {
    double *sizes = TRY_RAW(cx, keep, double, in->count);
    uint32_t *order = TRY_RAW(cx, keep, uint32_t, in->count);
    for (uint32_t k = 0; k < in->count; k++) {
        sizes[k] = -(double)step_column(in, k)->levels.count;
        order[k] = k;
    }
    TRY(sort_reals(cx, sizes, order, in->count));
    *columns = *count = MIN(count_below(sizes, in->count, -1), MOST_PAIRED_COLUMNS);
    for (size_t a = 0; a < *columns; a++) {
        tables[a] = (level_table){order[a], NOT_FOUND};
        for (size_t b = 0; b < a; b++)
            tables[(*count)++] = (level_table){order[b], order[a]};
    }
    return OK;
}

/* Appends the pairs whose error is furthest below that of the better of their two columns. */
static status choose_pairs(ctx *cx, fitting f, target_encoder *e) {
    SCRATCH(tmp, cx);
    level_table tables[MOST_PAIRED_COLUMNS + MOST_PAIRS];
    double errors[COUNT_OF(tables)], changes[MOST_PAIRS];
    uint32_t order[MOST_PAIRS];
    size_t columns, count, pairs = 0;
    TRY(list_pairs(cx, f.in, tmp, tables, &columns, &count));
    f.tables = tables;
    f.errors = errors;
    TRY(parallel_for(cx, count, rate_table, &f));
    for (size_t a = 0; a < columns; a++) {
        for (size_t b = 0; b < a; b++, pairs++) {
            double change = errors[columns + pairs] - fmin(errors[a], errors[b]);
            changes[pairs] = isnan(change) ? 0 : change;
            order[pairs] = (uint32_t)(columns + pairs);
        }
    }
    TRY(sort_reals(cx, changes, order, pairs));
    for (size_t i = 0; i < MIN(pairs, f.params->pairs) && changes[i] < 0; i++)
        e->tables[e->count++] = tables[order[i]];
    return OK;
}

static status fit_table(ctx *cx, void *argument, size_t index) {
    const fitting *f = argument;
    SCRATCH(tmp, cx);
    level_table *t = &f->tables[index];
    uint32_t *levels;
    TRY(level_table_index(cx, t, f->in, tmp, f->keep, &levels));
    t->values = TRY_RAW(cx, f->keep, double, (t->count + 1) * (f->encoder->means + 1));
    return level_means(cx, t->count, levels, f->in->training, rows_all(f->in->table->rows),
                       shrinkage_of(f->params), t->values);
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const encoder_params *p = params;
    const samples *s = in->training;
    target_encoder *e = state;
    if (p->target_type != TARGET_AUTO && (p->target_type == TARGET_CONTINUOUS) != (s->classes == 0))
        return fail_at(cx, "params.target_type", "The task is %s. Leave \"target_type\" out.",
                       task_name(s->classes > 0));
    *e = (target_encoder){in->count, .means = score_count(s->classes), .counts = p->counts,
                          .keeps_columns = p->keep_columns};
    e->tables = TRY_NEW(cx, keep, level_table, in->count + p->pairs);
    if (e->means > 1)
        TRY(labels_copy(cx, s->labels, keep, &e->classes));
    for (uint32_t k = 0; k < in->count; k++)
        e->tables[k] = (level_table){k, NOT_FOUND};
    fitting f = {p, in, e, e->tables, .keep = keep};
    if (p->pairs)
        TRY(choose_pairs(cx, f, e));
    return parallel_for(cx, e->count, fit_table, &f);
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    const target_encoder *e = state;
    size_t each = outputs_per_table(e);
    *out = (step_output){.count = e->count * each, .keeps_input = e->keeps_columns};
    if (out->count > MAX_COLUMNS)
        return OK; /* the caller refuses it */
    out->columns = TRY_NEW(cx, keep, column, out->count);
    for (size_t j = 0; j < out->count; j++) {
        const level_table *t = &e->tables[j / each];
        bool paired = t->second != NOT_FOUND;
        const char *suffix = j % each == e->means ? "share"
                             : e->means > 1       ? dictionary_text(&e->classes.names, j % each)
                             : e->keeps_columns   ? "mean"
                                                  : "";
        TRY(arena_format(cx, keep, &out->columns[j].name, "%s%s%s%s%s", step_column(in, t->first)->name,
                         paired ? " & " : "", paired ? step_column(in, t->second)->name : "",
                         *suffix ? "_" : "", suffix));
    }
    return OK;
}

static void write_row(const target_encoder *e, const step_block *b, size_t table_index, size_t row,
                      const double *values) {
    for (size_t k = 0, each = outputs_per_table(e); k < each; k++)
        block_output(b, table_index * each + k)[row] = values[k];
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const target_encoder *e = state;
    for (size_t index = 0; index < e->count; index++) {
        const level_table *t = &e->tables[index];
        for (size_t i = 0; i < b->rows; i++)
            write_row(e, b, index, i, t->values + level_table_find(t, &b->in, b->first + i) * (e->means + 1));
    }
    return OK;
}

typedef struct {
    const encoder_params *params;
    const target_encoder *encoder;
    const step_block *block;
    size_t count;
    split *splits;
} crossing;

/* A row that no fold tests, such as one of the earliest, is encoded as an unseen level. */
static status cross_fit_table(ctx *cx, void *argument, size_t index) {
    const crossing *c = argument;
    const step_block *b = c->block;
    SCRATCH(tmp, cx);
    level_table t = c->encoder->tables[index];
    uint32_t *levels;
    TRY(level_table_index(cx, &t, &b->in, tmp, tmp, &levels));
    size_t stride = c->encoder->means + 1;
    double *values = TRY_RAW(cx, tmp, double, (t.count + 1) * stride);
    for (size_t i = 0; i < b->rows; i++)
        write_row(c->encoder, b, index, i, t.values + t.count * stride);
    for (const split *s = c->splits; s < c->splits + c->count; s++) {
        TRY(level_means(cx, t.count, levels, b->in.training, s->train, shrinkage_of(c->params), values));
        for (size_t i = 0; i < s->test.count; i++)
            write_row(c->encoder, b, index, row_at(s->test, i), values + levels[row_at(s->test, i)] * stride);
    }
    return OK;
}

static status apply_cross_fitted(ctx *cx, const void *params, const void *state, const step_block *b) {
    const encoder_params *p = params;
    SCRATCH(tmp, cx);
    fold_source source = samples_fold_source(b->in.training);
    folds f;
    uint32_t seed = (uint32_t)param_number_or(p->random_state, 0);
    status made = inner_folds(cx, &source, p->cv, seed, tmp, &f);
    if (made == E_INVALID && !rows_are_independent(source.keys)) { /* such as rows that are all of one time */
        source.keys = (fold_keys){0};
        made = inner_folds(cx, &source, p->cv, seed, tmp, &f);
    }
    TRY(made);
    crossing c = {p, state, b, f.count, TRY_RAW(cx, tmp, split, f.count)};
    for (size_t fold = 0; fold < f.count; fold++)
        TRY(folds_split(cx, &f, fold, tmp, &c.splits[fold]));
    return parallel_for(cx, c.encoder->count, cross_fit_table, &c);
}

static size_t sources(const void *state, size_t output, uint32_t *inputs) {
    const target_encoder *e = state;
    const level_table *t = &e->tables[output / outputs_per_table(e)];
    inputs[0] = t->first;
    if (t->second == NOT_FOUND)
        return 1;
    inputs[1] = t->second;
    return 2;
}

static status persist(archive *ar, const step_input *in, void *state) {
    target_encoder *e = state;
    TRY(archive_flag(ar, &e->counts));
    TRY(archive_flag(ar, &e->keeps_columns));
    TRY(archive_size(ar, &e->means, MAX_CLASSES));
    if (e->means > 1)
        TRY(labels_persist(ar, &e->classes));
    TRY(archive_size(ar, &e->count, in->count + MOST_PAIRS));
    TRY(archive_require(ar, e->count >= in->count && e->means == MAX(labels_count(&e->classes), 1),
                        "a target encoding"));
    TRY(archive_list(ar, &e->tables, e->count));
    for (size_t index = 0; index < e->count; index++)
        TRY(level_table_persist(ar, &e->tables[index], in, e->means + 1));
    return OK;
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const target_encoder *e = state;
    const level_table *first = e->tables;
    cJSON *pairs = json_set(fitted, "pairs", cJSON_CreateArray());
    for (const level_table *t = first + in->count; t < first + e->count; t++) {
        const char *names[] = {step_column(in, t->first)->name,
                               step_column(in, t->second == NOT_FOUND ? t->first : t->second)->name};
        json_append(pairs, cJSON_CreateStringArray(names, 2));
    }
    const double *overall = first->values + first->count * (e->means + 1);
    if (e->means > 1)
        return json_set_reals(cx, fitted, "target_mean", overall, e->means);
    json_set_number(fitted, "target_mean", *overall);
    return OK;
}

const step target_encoder_step = {
    .name = "TargetEncoder",
    .summary = "Replaces each level by the mean target of its rows. It suits columns with very many levels.",
    .differences =
        "The folds follow the request's split, and the means use the weights. `pairs`, `counts` and "
        "`keep_columns` are additions. The encodings are not listed among the fitted attributes.",
    .takes = CATEGORIES,
    .accepts = NUMBERS | CATEGORIES | DATES,
    .tags = STEP_JOINT | STEP_GAPLESS | STEP_NEEDS_TARGET,
    .version = 1,
    .params = specs,
    .params_size = sizeof(encoder_params),
    .state_size = sizeof(target_encoder),
    .fit = fit,
    .outputs = outputs,
    .apply = apply,
    .apply_cross_fitted = apply_cross_fitted,
    .persist = persist,
    .describe = describe,
    .sources = sources,
};
