#include "core/data/split.h"

#include "core/base/random.h"
#include "core/data/labels.h"
#include "core/math/sort.h"

const param_spec split_params[] = {
    {MIXED(split_options, test_size, FORM_REAL | FORM_WHOLE | FORM_NULL), .range = AT_LEAST(0),
     .doc = "The share of rows to hold out, or from 1 up their number. A quarter if neither size is given; "
            "0 trains on everything."},
    {MIXED(split_options, train_size, FORM_REAL | FORM_WHOLE | FORM_NULL), .range = ABOVE(0),
     .doc = "The share or number of rows to train on; by default all that are not held out."},
    {WHOLE(split_options, random_state, 0), .range = BETWEEN(0, UINT32_MAX),
     .doc = "The seed of the shuffle."},
    {FLAG(split_options, shuffle, true), .doc = "If false, the last rows are held out."},
    {MIXED(split_options, stratify, FORM_FLAG | FORM_TEXT | FORM_NULL),
     .doc = "Keep the shares of a column's values the same on both sides: true for the target, or a name."},
    {0},
};

static status size_in_rows(ctx *cx, param_value size, const char *field, size_t rows,
                           double (*rounded)(double), size_t *out) {
    if (size.form == FORM_REAL && size.number > 1)
        return fail_at(cx, field, "\"%s\" must be a share below 1 or a whole number of rows, not %s.", field,
                       NUMBER_TEXT(size.number));
    *out = (size_t)(size.form == FORM_REAL ? rounded(size.number * (double)rows) : size.number);
    return OK;
}

static status choose_sizes(ctx *cx, const split_options *o, size_t rows, size_t *train, size_t *test) {
    bool has_train = param_is_set(o->train_size), has_test = param_is_set(o->test_size);
    param_value test_size = has_test ? o->test_size : (param_value){FORM_REAL, .number = 0.25};
    TRY(size_in_rows(cx, test_size, "test_size", rows, ceil, test));
    *train = rows - MIN(*test, rows);
    if (has_train)
        TRY(size_in_rows(cx, o->train_size, "train_size", rows, floor, train));
    if (has_train && !has_test)
        *test = rows - MIN(*train, rows);
    if (*train == 0 || *train + *test > rows)
        return fail_at(cx, has_train ? "train_size" : "test_size",
                       "With %zu rows, holding out %zu leaves too few to train on. Use smaller sizes; "
                       "\"test_size\": 0 trains on everything.",
                       rows, *test);
    return OK;
}

static status shuffled_split(ctx *cx, twister *random, row_set rows, arena *keep, split *out) {
    uint32_t *order = TRY_RAW(cx, keep, uint32_t, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        order[i] = (uint32_t)row_at(rows, i);
    twister_shuffle(random, order, rows.count);
    out->test.index = order;
    out->train.index = order + out->test.count;
    return OK;
}

/* Shares `draws` among strata in proportion to `sizes`: whole parts first, then the largest
 * remainders, with ties drawn at random (scikit-learn's _approximate_mode). */
static status apportion(ctx *cx, twister *random, const size_t *sizes, size_t strata, size_t draws,
                        size_t *shares) {
    SCRATCH(tmp, cx);
    double *negated_remainders = TRY_RAW(cx, tmp, double, strata);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, strata);
    size_t total = 0, left = draws;
    for (size_t k = 0; k < strata; k++)
        total += sizes[k];
    for (uint32_t k = 0; k < strata; k++) {
        double exact = (double)sizes[k] / (double)total * (double)draws;
        shares[k] = (size_t)exact;
        left -= shares[k];
        negated_remainders[k] = floor(exact) - exact;
        order[k] = k;
    }
    TRY(sort_reals(cx, negated_remainders, order, strata));
    for (size_t start = 0, end = 0; left > 0 && start < strata; start = end) {
        while (end < strata && negated_remainders[end] == negated_remainders[start])
            end++;
        twister_shuffle(random, order + start, end - start);
        for (size_t i = start; i < end && left > 0; i++, left--)
            shares[order[i]]++;
    }
    return OK;
}

/* Rows grouped by the value of a column. Missing values form the last stratum. */
typedef struct {
    labels names;
    size_t count;
    size_t *sizes;
    uint32_t *members; /* stratum by stratum, in the rows' order */
} strata;

static status find_strata(ctx *cx, const column *by, size_t table_rows, row_set rows, arena *keep,
                          strata *out) {
    double *codes = TRY_RAW(cx, keep, double, table_rows);
    TRY(labels_encode(cx, by, rows, SIZE_MAX, keep, &out->names, codes));
    size_t named = labels_count(&out->names);
    out->sizes = TRY_NEW(cx, keep, size_t, named + 1);
    size_t *next = TRY_NEW(cx, keep, size_t, named + 1);
    for (size_t i = 0; i < rows.count; i++) {
        double *code = &codes[row_at(rows, i)];
        *code = isnan(*code) ? (double)named : *code;
        out->sizes[(size_t)*code]++;
    }
    out->count = named + (out->sizes[named] > 0);
    for (size_t k = 1; k <= named; k++)
        next[k] = next[k - 1] + out->sizes[k - 1];
    out->members = TRY_RAW(cx, keep, uint32_t, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        out->members[next[(size_t)codes[row_at(rows, i)]]++] = (uint32_t)row_at(rows, i);
    return OK;
}

static status check_strata(ctx *cx, const strata *s, const column *by, const split *sizes) {
    for (size_t k = 0; k < s->count; k++)
        if (s->sizes[k] < 2)
            return fail_at(cx, "stratify",
                           "Only one row has \"%.80s\" in column \"%.80s\", so it cannot be on both "
                           "sides. Split without \"stratify\".",
                           k < labels_count(&s->names) ? dictionary_text(&s->names.names, k) : "", by->name);
    if (MIN(sizes->train.count, sizes->test.count) < s->count)
        return fail_at(cx, "stratify",
                       "Column \"%.80s\" has %zu values, but one side would have only %zu rows. "
                       "Change \"test_size\", or split without \"stratify\".",
                       by->name, s->count, MIN(sizes->train.count, sizes->test.count));
    return OK;
}

static status stratified_split(ctx *cx, twister *random, const strata *s, arena *keep, split *out) {
    SCRATCH(tmp, cx);
    size_t *to_train = TRY_RAW(cx, tmp, size_t, s->count), *to_test = TRY_RAW(cx, tmp, size_t, s->count);
    size_t *left = TRY_RAW(cx, tmp, size_t, s->count);
    TRY(apportion(cx, random, s->sizes, s->count, out->train.count, to_train));
    for (size_t k = 0; k < s->count; k++)
        left[k] = s->sizes[k] - to_train[k];
    TRY(apportion(cx, random, left, s->count, out->test.count, to_test));

    uint32_t *train = TRY_RAW(cx, keep, uint32_t, out->train.count),
             *test = TRY_RAW(cx, keep, uint32_t, out->test.count);
    uint32_t *members = s->members;
    for (size_t k = 0, in_train = 0, in_test = 0; k < s->count; members += s->sizes[k++]) {
        twister_shuffle(random, members, s->sizes[k]);
        memcpy(train + in_train, members, to_train[k] * sizeof *train);
        memcpy(test + in_test, members + to_train[k], to_test[k] * sizeof *test);
        in_train += to_train[k];
        in_test += to_test[k];
    }
    twister_shuffle(random, train, out->train.count);
    twister_shuffle(random, test, out->test.count);
    out->train.index = train;
    out->test.index = test;
    out->stratified = true;
    return OK;
}

/* NULL when the split is not stratified. */
static status find_stratifier(ctx *cx, const split_options *o, const table *data, const column *target,
                              const column **out) {
    *out = NULL;
    if (o->stratify.form == FORM_TEXT) {
        TRY(table_find(cx, data, o->stratify.text, "stratify", out));
    } else if (o->stratify.form == FORM_FLAG && o->stratify.number != 0) {
        if (!target)
            return fail_at(cx, "stratify", "There is no target here, so \"stratify\" must name a column.");
        *out = target;
    }
    if (*out && !o->shuffle)
        return fail_at(cx, "stratify", "A stratified split must shuffle; drop \"stratify\" or \"shuffle\".");
    return OK;
}

status split_rows(ctx *cx, const split_options *o, const table *data, row_set rows, const column *target,
                  arena *keep, split *out) {
    *out = (split){0};
    const column *by;
    TRY(find_stratifier(cx, o, data, target, &by));
    TRY(choose_sizes(cx, o, rows.count, &out->train.count, &out->test.count));
    if (!o->shuffle || out->train.count == rows.count) {
        out->test = rows_slice(rows, out->train.count, out->test.count);
        out->train = rows_slice(rows, 0, out->train.count);
        return OK;
    }
    twister random;
    twister_seed(&random, (uint32_t)o->random_state);
    if (!by)
        return shuffled_split(cx, &random, rows, keep, out);
    SCRATCH(tmp, cx);
    strata s;
    TRY(find_strata(cx, by, data->rows, rows, tmp, &s));
    TRY(check_strata(cx, &s, by, out));
    return stratified_split(cx, &random, &s, keep, out);
}
