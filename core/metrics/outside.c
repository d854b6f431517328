#include "core/metrics/outside.h"

#include "core/io/json/json_lists.h"
#include "core/math/kernels.h"
#include "core/metrics/outside_labels.h"

#define LABEL_FORMS (FORM_TEXT | FORM_REAL | FORM_FLAG)

const param_spec outside_params[] = {
    {MIXED(outside_options, actual, FORM_LIST | FORM_NULL),
     .doc = "The true label or number of each row. Required."},
    {MIXED(outside_options, predicted, FORM_LIST | FORM_NULL),
     .doc = "The predicted label or number of each row."},
    {MIXED(outside_options, scores, FORM_LIST | FORM_NULL),
     .doc = "For each row, the positive class's score or probability, or a list with one for each class."},
    {MIXED(outside_options, positive, LABEL_FORMS | FORM_NULL),
     .doc = "Of two classes, the positive one. By default the larger number, \"yes\" or \"true\", or else "
            "the rarer."},
    {MIXED(outside_options, classes, FORM_LIST | FORM_NULL), .item_forms = LABEL_FORMS,
     .doc = "Every class, in the order of the scores. By default the labels that occur, sorted."},
    {MIXED(outside_options, task, FORM_WORD | FORM_NULL), .words = WORDS("classification", "regression"),
     .doc = "By default it follows from the values."},
    {MIXED(outside_options, threshold, FORM_REAL | FORM_NULL),
     .doc = "A row is positive if its score is at least this: by default 0.5 for probabilities, else 0."},
    {0},
};

enum { ACTUAL, PREDICTED, SCORES, LISTS };
enum { CLASSIFICATION, REGRESSION };

typedef struct {
    outside_options options;
    json_list lists[LISTS];
    size_t rows;
} request;

static status check_lists(ctx *cx, const request *r) {
    if (r->rows == 0)
        return fail_at(cx, "actual", "Send \"actual\": a list with the true label or number of each row.");
    if (!r->lists[PREDICTED].given && !r->lists[SCORES].given)
        return fail_at(cx, "predicted", "Send \"predicted\" or \"scores\" beside \"actual\".");
    for (const json_list *list = r->lists; list < r->lists + LISTS; list++) {
        if (list->given && list->rows != r->rows)
            return fail_at(cx, list->key,
                           "\"%s\" has %zu items, but \"actual\" has %zu. Send one for each row.", list->key,
                           list->rows, r->rows);
        if (list != &r->lists[SCORES] && list->given && list->width != 1)
            return fail_at(cx, list->key,
                           "\"%s\" takes one value a row. Lists for each class go in \"scores\".", list->key);
        for (size_t i = 0; i < list->rows * list->width; i++)
            if (list->cells[i].kind == CELL_NULL)
                return fail_at(cx, list->key, "Row %zu of \"%s\" is null. Leave that row out of every list.",
                               i / list->width + 1, list->key);
    }
    return OK;
}

static status read_numbers(ctx *cx, const json_list *list, arena *keep, double **out) {
    *out = TRY_RAW(cx, keep, double, list->rows * list->width);
    for (size_t i = 0; i < list->rows * list->width; i++)
        if (!number_read(cell_text(list->cells[i]), *out + i))
            return fail_at(cx, list->key, "Row %zu of \"%s\" holds \"%.*s\" where a finite number belongs.",
                           i / list->width + 1, list->key, SPAN_EXCERPT(cell_text(list->cells[i])));
    return OK;
}

static bool asks_for_classes(const request *r) {
    const outside_options *o = &r->options;
    return r->lists[SCORES].given || param_is_set(o->positive) || param_is_set(o->classes) ||
           param_is_set(o->threshold);
}

/* Numbers are labels if they are whole, repeat, and are either few or mostly predicted exactly. */
static status look_like_labels(ctx *cx, const column *both, size_t rows, bool *out) {
    enum { FEW = 20 };
    size_t exact = 0;
    *out = true;
    for (size_t i = 0; *out && i < rows; i++) {
        *out = number_is_whole(both->values[i]) && number_is_whole(both->values[rows + i]);
        exact += both->values[i] == both->values[rows + i];
    }
    if (!*out)
        return OK;
    SCRATCH(tmp, cx);
    labels distinct;
    status found = labels_encode(cx, both, rows_all(2 * rows), 2 * exact >= rows ? MAX_OUTSIDE_CLASSES : FEW,
                                 tmp, &distinct, TRY_RAW(cx, tmp, double, 2 * rows));
    *out = found == OK && labels_count(&distinct) <= MAX(2, rows - 1);
    return found == E_TOO_LARGE ? OK : found;
}

static status choose_task(ctx *cx, const request *r, const column *both, bool *classes) {
    *classes = true;
    if (param_is_set(r->options.task))
        *classes = r->options.task.word == CLASSIFICATION;
    else if (both->type == COLUMN_NUMBER && !asks_for_classes(r))
        TRY(look_like_labels(cx, both, r->rows, classes));
    if (!*classes && asks_for_classes(r))
        return fail_at(cx, "task", "Regression takes only \"actual\" and \"predicted\".");
    return OK;
}

static status read_regression(ctx *cx, const request *r, const column *both, arena *keep, outcomes *out) {
    out->actual = both->values;
    out->outputs = both->values + r->rows;
    if (both->type != COLUMN_NUMBER) {
        double *actual, *predicted;
        TRY(read_numbers(cx, &r->lists[ACTUAL], keep, &actual));
        TRY(read_numbers(cx, &r->lists[PREDICTED], keep, &predicted));
        out->actual = actual;
        out->outputs = predicted;
    }
    size_t binary = 0;
    while (binary < r->rows && (out->actual[binary] == 0 || out->actual[binary] == 1))
        binary++;
    if (binary == r->rows && !param_is_set(r->options.task))
        ctx_warn(cx, "assumed_regression",
                 "\"predicted\" was judged as a quantity. If it holds a classifier's scores, send it as "
                 "\"scores\".");
    return OK;
}

static bool are_probabilities(const double *scores, size_t rows, size_t width) {
    static const double ROUNDING = 0.02; /* allows for probabilities written with two decimals */
    value_summary all = kernels()->summarize(scores, NULL, rows * width);
    bool sound = all.min >= 0 && all.max <= 1;
    for (size_t i = 0; sound && width > 1 && i < rows; i++)
        sound = fabs(kernels()->summarize(scores + i * width, NULL, width).sum - 1) <= ROUNDING;
    return sound;
}

static status read_scores(ctx *cx, const request *r, arena *keep, output_format *format, outcomes *out) {
    size_t width = r->lists[SCORES].width, classes = output_width(format);
    if (width != classes && !(width == 1 && classes == 2))
        return fail_at(
            cx, "scores",
            "There are %zu classes, but \"scores\" has %zu a row. Send a list for each row with one "
            "score a class, and name them in \"classes\" if some never occur.",
            classes, width);
    double *scores;
    TRY(read_numbers(cx, &r->lists[SCORES], keep, &scores));
    format->probabilities = are_probabilities(scores, r->rows, width);
    out->outputs = scores;
    if (width > 1)
        return OK;
    double *pairs = TRY_RAW(cx, keep, double, 2 * r->rows);
    for (size_t i = 0; i < r->rows; i++) {
        pairs[2 * i + format->positive] = scores[i];
        pairs[2 * i + 1 - format->positive] = format->probabilities ? 1 - scores[i] : -scores[i];
    }
    out->outputs = pairs;
    return OK;
}

static status apply_threshold(ctx *cx, const request *r, arena *keep, outcomes *out) {
    const output_format *format = out->format;
    bool given = param_is_set(r->options.threshold);
    if (given && (!output_is_binary(format) || out->predicted))
        return fail_at(cx, "threshold",
                       "A threshold needs two classes, and \"scores\" without \"predicted\".");
    if (out->predicted || (!given && r->lists[SCORES].width > 1))
        return OK;
    double threshold = param_number_or(r->options.threshold, format->probabilities ? 0.5 : 0);
    double *predicted = TRY_RAW(cx, keep, double, r->rows);
    for (size_t i = 0; i < r->rows; i++)
        predicted[i] = (double)output_class(format, out->outputs + 2 * i, threshold);
    out->predicted = predicted;
    return OK;
}

static status read_classification(ctx *cx, const request *r, const column *both, arena *keep,
                                  output_format *format, outcomes *out) {
    size_t count = r->rows + r->lists[PREDICTED].rows;
    double *codes = TRY_RAW(cx, keep, double, count);
    TRY(outside_classes(cx, both, count, r->options.classes.json, r->options.positive.json, keep,
                        &format->classes, codes));
    out->actual = codes;
    out->predicted = r->lists[PREDICTED].given ? codes + r->rows : NULL;
    TRY(labels_choose_positive(cx, &format->classes, r->options.positive.json, codes, rows_all(r->rows),
                               &format->positive));
    if (r->lists[SCORES].given)
        TRY(read_scores(cx, r, keep, format, out));
    if (r->lists[SCORES].width == 1 && !format->classes.numeric && !param_is_set(r->options.positive))
        ctx_warn(cx, "assumed_positive",
                 "The scores were taken to be for \"%.80s\". If not, set \"positive\".",
                 dictionary_text(&format->classes.names, format->positive));
    return apply_threshold(cx, r, keep, out);
}

status outside_read(ctx *cx, span body, arena *keep, outcomes *out) {
    SCRATCH(tmp, cx);
    request r = {.lists = {{.key = "actual"}, {.key = "predicted"}, {.key = "scores"}}};
    cJSON *others;
    TRY(json_lists_read(cx, body, r.lists, LISTS, tmp, &others));
    TRY(params_parse(cx, outside_params, others, tmp, &r.options));
    r.rows = r.lists[ACTUAL].rows;
    TRY(check_lists(cx, &r));
    column both;
    TRY(outside_column(cx, &r.lists[ACTUAL], &r.lists[PREDICTED], keep, &both));
    output_format *format = TRY_NEW(cx, keep, output_format, 1);
    *out = (outcomes){.format = format, .count = r.rows};
    bool classes;
    TRY(choose_task(cx, &r, &both, &classes));
    return classes ? read_classification(cx, &r, &both, keep, format, out)
                   : read_regression(cx, &r, &both, keep, out);
}
