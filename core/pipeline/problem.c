#include "core/pipeline/problem.h"

#include "core/io/cells/values.h"
#include "core/pipeline/features.h"

const param_spec problem_params[] = {
    {TEXT(problem_options, target), .required = true, .doc = "The column to predict."},
    {MIXED(problem_options, features, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "The columns to learn from. By default every useful one but the target and the weight, group and "
            "hash columns."},
    {MIXED(problem_options, exclude, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "Columns to leave out."},
    {TEXT(problem_options, weights), .doc = "A column of sample weights."},
    {MIXED(problem_options, task, FORM_WORD | FORM_NULL), .words = WORDS("classification", "regression"),
     .doc = "By default it follows from the estimator, or else from the target."},
    {MIXED(problem_options, positive, FORM_TEXT | FORM_REAL | FORM_FLAG | FORM_NULL),
     .doc = "Of two classes, the one that precision, recall and thresholds are about. By default the larger "
            "number, \"yes\" or \"true\", or else the rarer class. A new version keeps the live one's."},
    {THRESHOLD_RULE_PARAM(problem_options)},
    {MIXED(problem_options, target_transform, FORM_WORD | FORM_NULL), .words = target_transform_names,
     .doc = "A regressor learns the target on this scale. Predictions and metrics stay in the target's own "
            "units."},
    {0},
};

/* A number column with at most this many values can pass for class labels. */
enum { FEW_VALUES = 20 };

status rows_with_target(ctx *cx, const column *target, size_t rows, arena *keep, row_set *out) {
    *out = rows_all(rows);
    if (target->missing == 0)
        return OK;
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, rows);
    *out = (row_set){.index = index};
    for (uint32_t row = 0; row < rows; row++)
        if (!isnan(target->values[row]))
            index[out->count++] = row;
    ctx_warn(cx, "rows_without_target", "%zu of %zu rows have no \"%.80s\" and were left out.",
             target->missing, rows, target->name);
    return OK;
}

static status find_rows_with_target(ctx *cx, arena *keep, problem *p) {
    if (p->target->type == COLUMN_SPARSE || p->target->missing == p->data->rows)
        return fail_at(cx, "target", "Column \"%.80s\" has no values to predict.", p->target->name);
    return rows_with_target(cx, p->target, p->data->rows, keep, &p->rows);
}

static bool all_whole(const problem *p) {
    for (size_t i = 0; i < p->rows.count; i++)
        if (!number_is_whole(p->target->values[row_at(p->rows, i)]))
            return false;
    return true;
}

/* Numbers are classes if they are two, or few, whole and each seen several times on average. */
static status infer_task(ctx *cx, problem *p) {
    p->task = p->target->type == COLUMN_CATEGORY ? CLASSIFIER : REGRESSOR;
    if (p->target->type != COLUMN_NUMBER)
        return OK;
    SCRATCH(tmp, cx);
    labels distinct;
    status found = labels_encode(cx, p->target, p->rows, FEW_VALUES, tmp, &distinct,
                                 TRY_RAW(cx, tmp, double, p->data->rows));
    if (found == E_TOO_LARGE)
        return OK;
    TRY(found);
    size_t count = labels_count(&distinct);
    if (count == 2 || (count > 2 && 3 * count <= p->rows.count && all_whole(p)))
        p->task = CLASSIFIER;
    return OK;
}

/* A few cells such as "<1.0" make a column of measurements text, and each measurement would become a class.
 */
static status refuse_stray_text(ctx *cx, const problem *p, bool as_classes) {
    const dictionary *levels = &p->target->levels;
    SCRATCH(tmp, cx);
    bool *is_text = TRY_RAW(cx, tmp, bool, levels->count);
    size_t numbers = 0, fractions = 0, text_rows = 0, first_text = 0;
    for (size_t level = 0; level < levels->count; level++) {
        double value;
        is_text[level] = !cell_to_number(levels->texts[level], &value) || isnan(value);
        numbers += !is_text[level];
        fractions += !is_text[level] && !number_is_whole(value);
    }
    bool quantity = !as_classes && (numbers > FEW_VALUES || (fractions > 2 && 3 * numbers > p->rows.count));
    if (numbers == levels->count || (!quantity && p->task == CLASSIFIER))
        return OK;
    for (size_t i = p->rows.count; i-- > 0;) {
        if (is_text[(size_t)p->target->values[row_at(p->rows, i)]]) {
            text_rows++;
            first_text = row_at(p->rows, i);
        }
    }
    if (!text_rows || 2 * numbers <= levels->count)
        return OK;
    return fail_at(
        cx, "target",
        "\"%.80s\" is mostly numbers, but %zu of its %zu cells are text, such as \"%.80s\" in row %zu. "
        "Replace them with numbers or leave them empty, and upload the file again.%s",
        p->target->name, text_rows, p->rows.count,
        dictionary_text(levels, (size_t)p->target->values[first_text]), first_text + 1,
        p->task == REGRESSOR ? "" : " If the values are classes, add \"task\": \"classification\".");
}

static status choose_task(ctx *cx, const problem_options *o, const estimator *chosen, problem *p) {
    if (chosen && param_is_set(o->task) && o->task.word != (int)chosen->kind)
        return fail_at(cx, "task", "%s is not for %s. Drop \"task\", or choose another estimator.",
                       chosen->name, o->task.text);
    bool stated = chosen || param_is_set(o->task);
    if (stated)
        p->task = chosen ? chosen->kind : (estimator_kind)o->task.word;
    else if (param_is_set(o->target_transform) && o->target_transform.word != TARGET_PLAIN)
        p->task = REGRESSOR;
    else
        TRY(infer_task(cx, p));
    if (p->target->type == COLUMN_CATEGORY)
        TRY(refuse_stray_text(cx, p, param_is_set(o->task) && p->task == CLASSIFIER));
    if (p->task == REGRESSOR && p->target->type == COLUMN_CATEGORY)
        return fail_at(
            cx, "target",
            "Regression needs a number to predict, but \"%.80s\" holds text such as \"%.80s\". Use a "
            "classifier.",
            p->target->name, dictionary_text(&p->target->levels, p->target->levels.count - 1));
    return OK;
}

static status encode_classes(ctx *cx, arena *keep, problem *p) {
    double *codes = TRY_RAW(cx, keep, double, p->data->rows);
    for (size_t row = 0; p->target->missing && row < p->data->rows; row++)
        codes[row] = NAN;
    bool continuous = p->target->type == COLUMN_NUMBER && !all_whole(p);
    size_t most = continuous ? FEW_VALUES : MAX_CLASSES;
    status found = labels_encode(cx, p->target, p->rows, most, keep, &p->classes, codes);
    if (found == E_TOO_LARGE)
        return fail_at(cx, "target",
                       "\"%.80s\" has more than %zu different values, too many for classes. To predict a "
                       "quantity, use a regressor.",
                       p->target->name, most);
    TRY(found);
    if (labels_count(&p->classes) < 2)
        return fail_at(cx, "target",
                       "Every row has \"%.80s\" in \"%.80s\", and a classifier needs at least two classes.",
                       dictionary_text(&p->classes.names, 0), p->target->name);
    p->y = codes;
    return OK;
}

/* Checks the weights of `rows`, and leaves out those that have none. */
static status weights_read(ctx *cx, const column *weights, arena *keep, row_set *rows) {
    if (weights->type != COLUMN_NUMBER)
        return fail_at(cx, "weights", "Weights must be numbers, but \"%.80s\" is a %s column.", weights->name,
                       column_type_names[weights->type]);
    for (size_t i = 0; i < rows->count; i++) {
        double weight = weights->values[row_at(*rows, i)];
        if (!(weight >= 0))
            return fail_at(
                cx, "weights", "Every weight must be zero or more, but in row %zu \"%.80s\" is %s.",
                row_at(*rows, i) + 1, weights->name, isnan(weight) ? "missing" : NUMBER_TEXT(weight));
    }
    TRY(rows_with_weight(cx, *rows, weights->values, keep, rows));
    return rows->count
               ? OK
               : fail_at(cx, "weights", "No row has a weight above zero in \"%.80s\", so none counts.",
                         weights->name);
}

status weights_find(ctx *cx, const table *data, const char *name, arena *keep, row_set *rows,
                    const double **out) {
    uint32_t j = name ? dictionary_match(&data->names, span_of(name)) : NOT_FOUND;
    *out = NULL;
    if (j == NOT_FOUND)
        return OK;
    row_set counted = *rows;
    status read = weights_read(cx, &data->columns[j], keep, &counted);
    if (read == E_INVALID) {
        ctx_warn(cx, "weights_ignored", "Every row of the scored dataset counts once. %s", cx->error.message);
        return OK;
    }
    *out = data->columns[j].values;
    *rows = counted;
    return read;
}

static status read_output_options(ctx *cx, const problem_options *o, row_set counted, problem *p) {
    p->threshold = o->threshold;
    TRY(threshold_rule_check(cx, &p->threshold, &(output_format){p->classes}));
    if (param_is_set(o->target_transform))
        p->target_transform = (target_transform_kind)o->target_transform.word;
    if (p->target_transform != TARGET_PLAIN && p->task == CLASSIFIER)
        return fail_at(cx, "target_transform",
                       "Classes cannot be transformed. Drop \"target_transform\", or ask for a regression.");
    return target_transform_check(cx, p->target_transform, p->target->name, p->y, counted);
}

status problem_build(ctx *cx, const problem_options *o, const table *data, const estimator *chosen,
                     arena *keep, problem *out) {
    *out = (problem){.data = data};
    TRY(table_find(cx, data, o->target, "target", &out->target));
    TRY(find_rows_with_target(cx, keep, out));
    TRY(choose_task(cx, o, chosen, out));
    out->y = out->target->values;
    if (out->task == CLASSIFIER)
        TRY(encode_classes(cx, keep, out));
    row_set counted = out->rows;
    if (o->weights) {
        const column *weights;
        TRY(table_find(cx, data, o->weights, "weights", &weights));
        TRY(weights_read(cx, weights, keep, &counted));
        out->weights = weights->values;
        out->weights_name = weights->name;
    }
    TRY(labels_choose_positive(cx, &out->classes, o->positive.json, out->y, counted, &out->positive));
    TRY(read_output_options(cx, o, counted, out));
    return features_choose(cx, o, keep, out);
}

/* Groups are numbered in the order of their labels, and rows with none form the last. */
static status number_groups(ctx *cx, const problem *p, const char *name, const char *field, arena *keep,
                            fold_keys *out, size_t *named) {
    SCRATCH(tmp, cx);
    const column *by;
    labels names;
    double *numbers = TRY_NEW(cx, keep, double, p->data->rows);
    TRY(table_find(cx, p->data, name, field, &by));
    TRY(labels_encode(cx, by, p->rows, SIZE_MAX, tmp, &names, numbers));
    *named = labels_count(&names);
    for (size_t row = 0; row < p->data->rows; row++)
        numbers[row] = isnan(numbers[row]) ? (double)*named : numbers[row];
    *out = (fold_keys){.groups = numbers, .group_name = by->name};
    return OK;
}

status problem_follow_split(ctx *cx, const split_options *o, arena *keep, problem *p) {
    fold_keys *keys = &p->keys;
    size_t named;
    if (o->group) {
        TRY(number_groups(cx, p, o->group, "group", keep, keys, &named));
        if (!o->shuffle) /* the last groups are held out, so their order serves as time */
            *keys = (fold_keys){keys->groups, keys->groups, keys->group_name, keys->group_name};
    } else if (o->hash && !text_equal(o->hash, ROW_NUMBER)) {
        /* Rows that share an id share a side, so ids that repeat are groups. */
        TRY(number_groups(cx, p, o->hash, "hash", keep, keys, &named));
        if (named == p->rows.count)
            *keys = (fold_keys){0};
    } else if (o->time || (!o->shuffle && !o->hash)) {
        keys->time_name = o->time ? o->time : ROW_NUMBER;
        return split_read_times(cx, p->data, keys->time_name, p->rows, keep, &keys->times);
    }
    return OK;
}

static status code_test_classes(ctx *cx, const problem *p, const column *target, arena *keep, test_set *out) {
    SCRATCH(tmp, cx);
    double *y = TRY_COPY(cx, keep, double, target->values, out->data->rows);
    labels found;
    TRY(labels_encode(cx, target, out->rows, SIZE_MAX, tmp, &found, y));
    const char *lacking;
    TRY(labels_recode(cx, &found, &p->classes, out->rows, y, &lacking));
    if (lacking)
        return fail_at(cx, "",
                       "The test dataset has \"%.80s\" in \"%.80s\", which is not a class of the "
                       "training dataset. Correct it, or filter those rows out.",
                       lacking, target->name);
    out->y = y;
    return OK;
}

static status find_in_test_set(ctx *cx, const table *data, const column *wanted, const column **out) {
    if (table_find(cx, data, wanted->name, "", out) != OK)
        return fail_at(cx, "", "The test dataset has no column \"%.80s\", which training uses.",
                       wanted->name);
    return OK;
}

status problem_test_set(ctx *cx, const problem *p, const table *data, arena *keep, test_set *out) {
    problem other = {.data = data};
    const column *found;
    for (size_t j = 0; j < p->features.count; j++)
        TRY(find_in_test_set(cx, data, &p->features.columns[j], &found));
    TRY(find_in_test_set(cx, data, p->target, &other.target));
    TRY(find_rows_with_target(cx, keep, &other));
    *out = (test_set){data, other.target->values, other.rows};
    TRY(weights_find(cx, data, p->weights_name, keep, &out->rows, &out->weights));
    if (p->task == CLASSIFIER)
        return code_test_classes(cx, p, other.target, keep, out);
    if (other.target->type != p->target->type)
        return fail_at(cx, "", "\"%.80s\" is a %s in training, but a %s in the test dataset.",
                       p->target->name, column_type_names[p->target->type],
                       column_type_names[other.target->type]);
    return target_transform_check(cx, p->target_transform, p->target->name, out->y, out->rows);
}
