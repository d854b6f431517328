#include "core/data/split.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "core/base/random.h"
#include "core/data/bins.h"
#include "core/data/labels.h"
#include "core/data/runs.h"
#include "core/math/sort.h"

static const double DEFAULT_TEST_SHARE = 0.25;

typedef struct {
    const char *column;
    param_value bins;
} binned_options;

static const param_spec binned_params[] = {
    {TEXT(binned_options, column), .required = true, .doc = "A number or date column."},
    {BINS_PARAM(binned_options),
     .doc = "The edges of right-closed bins, with null for an open end; or a number of equally full bins."},
    {0},
};

const param_spec split_params[] = {
    {MIXED(split_options, test_size, FORM_REAL | FORM_WHOLE | FORM_NULL), .range = AT_LEAST(0),
     .doc = "The share of rows to hold out, or from 1 up their number. A quarter if neither size is given; "
            "0 trains on everything."},
    {MIXED(split_options, train_size, FORM_REAL | FORM_WHOLE | FORM_NULL), .range = ABOVE(0),
     .doc = "The share or number of rows to train on; by default all that are not held out."},
    {PARAM_FIELD(split_options, random_state, size_t), .storage = STORE_SIZE, .forms = FORM_WHOLE | FORM_NULL,
     .fallback = {FORM_WHOLE, .number = 0}, .range = BETWEEN(0, UINT32_MAX),
     .doc = "The seed of the shuffle. Null means 0."},
    {FLAG(split_options, shuffle, true), .doc = "If false, the last rows are held out."},
    {MIXED(split_options, stratify, FORM_FLAG | FORM_TEXT | FORM_OBJECT | FORM_NULL),
     .members = binned_params,
     .doc = "Keep the shares of a column's values the same on both sides: true for the target, a name, or "
            "{column, bins}."},
    {TEXT(split_options, group),
     .doc = "A column whose rows stay together on one side. The sizes then count its values, not rows."},
    {TEXT(split_options, hash),
     .doc = "A column of ids, or \"$row\". A row is held out when the CRC-32 of its id is below test_size * "
            "2^32, so it keeps its side as the table grows."},
    {TEXT(split_options, time), .doc = "A date or number column. The latest rows are held out, and rows with "
                                       "the same time stay on one side."},
    {TEXT(split_options, test_dataset), .doc = "Another dataset to test on, instead of holding rows out."},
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

/* `unit` is what is being shared out: "rows" or "groups". */
static status choose_sizes(ctx *cx, const split_options *o, const char *unit, size_t rows, size_t *train,
                           size_t *test) {
    bool has_train = param_is_set(o->train_size), has_test = param_is_set(o->test_size);
    param_value test_size = has_test ? o->test_size : (param_value){FORM_REAL, .number = DEFAULT_TEST_SHARE};
    TRY(size_in_rows(cx, test_size, "test_size", rows, ceil, test));
    *train = rows - MIN(*test, rows);
    if (has_train)
        TRY(size_in_rows(cx, o->train_size, "train_size", rows, floor, train));
    if (has_train && !has_test)
        *test = rows - MIN(*train, rows);
    if (*train == 0 || *train + *test > rows)
        return fail_at(cx, has_train ? "train_size" : "test_size",
                       "With %zu %s, holding out %zu leaves too few to train on. Use smaller sizes; "
                       "\"test_size\": 0 trains on everything.",
                       rows, unit, *test);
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

static inline size_t stratum_of(double code, size_t named) {
    return isnan(code) ? named : (uint32_t)code;
}

static status find_strata(ctx *cx, const column *by, size_t table_rows, row_set rows, arena *keep,
                          strata *out) {
    double *codes = TRY_RAW(cx, keep, double, table_rows);
    TRY(labels_encode(cx, by, rows, SIZE_MAX, keep, &out->names, codes));
    size_t named = labels_count(&out->names);
    out->sizes = TRY_NEW(cx, keep, size_t, named + 1);
    size_t *next = TRY_NEW(cx, keep, size_t, named + 1);
    for (size_t i = 0; i < rows.count; i++)
        out->sizes[stratum_of(codes[row_at(rows, i)], named)]++;
    out->count = named + (out->sizes[named] > 0);
    for (size_t k = 1; k <= named; k++)
        next[k] = next[k - 1] + out->sizes[k - 1];
    out->members = TRY_RAW(cx, keep, uint32_t, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        out->members[next[stratum_of(codes[row_at(rows, i)], named)]++] = (uint32_t)row_at(rows, i);
    return OK;
}

static status check_strata(ctx *cx, const strata *s, const column *by, const split *sizes) {
    for (size_t k = 0; k < s->count; k++)
        if (s->sizes[k] < 2)
            return fail_at(cx, "stratify",
                           "Only one row has \"%.80s\" in column \"%.80s\", so it cannot be on both "
                           "sides. Stratify by wider \"bins\", or split without \"stratify\".",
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

/* Edges at evenly spaced quantiles. Ties leave some bins empty, and so fewer strata. */
static status find_quantile_edges(ctx *cx, const column *c, row_set rows, arena *keep, bins *b) {
    double *sorted, *edges = TRY_RAW(cx, keep, double, b->count + 1);
    TRY(rows_pick(cx, rows, c->values, keep, &sorted));
    size_t present = drop_missing(sorted, rows.count);
    TRY(sort_reals(cx, sorted, NULL, present));
    for (size_t k = 1; k < b->count; k++)
        edges[k] = present ? sorted[k * (present - 1) / b->count] : 0;
    edges[0] = -INFINITY;
    edges[b->count] = INFINITY;
    b->edges = edges;
    return OK;
}

/* A column of bin numbers, counted from 1. */
static status bin_column(ctx *cx, const cJSON *given, const table *data, row_set rows, arena *keep,
                         const column **out) {
    binned_options o;
    const column *source;
    bins b;
    TRY(params_parse(cx, binned_params, given, keep, &o));
    TRY(table_find(cx, data, o.column, "column", &source));
    if (source->type != COLUMN_NUMBER && source->type != COLUMN_DATE)
        return fail_at(cx, "column", "Only numbers and dates have bins. Use \"stratify\": \"%.80s\".",
                       source->name);
    TRY(bins_read(cx, o.bins, keep, &b));
    if (!b.edges)
        TRY(find_quantile_edges(cx, source, rows, keep, &b));
    double *values = TRY_RAW(cx, keep, double, data->rows);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        values[row] = 1 + bins_find(&b, source->values[row]);
        if (isnan(values[row]) && !isnan(source->values[row]))
            return fail_at(cx, "bins",
                           "Row %zu has %s in \"%.80s\", which is in no bin. Use null for an open end.",
                           row + 1, NUMBER_TEXT(source->values[row]), source->name);
    }
    column *binned = TRY_NEW(cx, keep, column, 1);
    binned->values = values;
    *out = binned;
    return arena_format(cx, keep, &binned->name, "bin of %s", source->name);
}

static bool is_stratified(const split_options *o) {
    return param_is_set(o->stratify) && (o->stratify.form != FORM_FLAG || o->stratify.number != 0);
}

static status find_stratifier(ctx *cx, const split_options *o, const table *data, row_set rows,
                              const column *target, arena *keep, const column **out) {
    if (!o->shuffle)
        return fail_at(cx, "stratify", "A stratified split must shuffle; drop \"stratify\" or \"shuffle\".");
    if (o->stratify.form == FORM_TEXT)
        return table_find(cx, data, o->stratify.text, "stratify", out);
    if (o->stratify.form == FORM_OBJECT)
        return under_field(cx, "stratify", bin_column(cx, o->stratify.json, data, rows, keep, out));
    *out = target;
    return target ? OK
                  : fail_at(cx, "stratify", "There is no target here, so \"stratify\" must name a column.");
}

/* `by` is NULL, or the column to stratify by. */
static status random_split(ctx *cx, const split_options *o, const char *unit, const column *by,
                           size_t table_rows, row_set rows, arena *keep, split *out) {
    TRY(choose_sizes(cx, o, unit, rows.count, &out->train.count, &out->test.count));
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
    TRY(find_strata(cx, by, table_rows, rows, tmp, &s));
    TRY(check_strata(cx, &s, by, out));
    return stratified_split(cx, &random, &s, keep, out);
}

typedef enum { NEITHER, TRAIN, TEST } side;

/* `sides` has an entry for each row of the table. */
static status split_by_side(ctx *cx, const uint8_t *sides, row_set rows, arena *keep, split *out) {
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, rows.count + 1);
    for (side wanted = TRAIN; wanted <= TEST; wanted++) {
        size_t count = 0;
        for (size_t i = 0; i < rows.count; i++) {
            index[count] = (uint32_t)row_at(rows, i);
            count += sides[row_at(rows, i)] == wanted;
        }
        *(wanted == TRAIN ? &out->train : &out->test) = (row_set){.index = index, .count = count};
        index += count;
    }
    return OK;
}

static status group_split(ctx *cx, const split_options *o, const table *data, row_set rows, arena *keep,
                          split *out) {
    SCRATCH(tmp, cx);
    const column *by;
    strata groups;
    split chosen = {0};
    TRY(table_find(cx, data, o->group, "group", &by));
    TRY(find_strata(cx, by, data->rows, rows, tmp, &groups));
    TRY(random_split(cx, o, "groups", NULL, groups.count, rows_all(groups.count), tmp, &chosen));
    uint8_t *of_group = TRY_NEW(cx, tmp, uint8_t, groups.count),
                                *sides = TRY_RAW(cx, tmp, uint8_t, data->rows);
    for (size_t i = 0; i < chosen.train.count; i++)
        of_group[row_at(chosen.train, i)] = TRAIN;
    for (size_t i = 0; i < chosen.test.count; i++)
        of_group[row_at(chosen.test, i)] = TEST;
    for (size_t k = 0, at = 0; k < groups.count; k++)
        for (size_t i = 0; i < groups.sizes[k]; i++)
            sides[groups.members[at++]] = of_group[k];
    return split_by_side(cx, sides, rows, keep, out);
}

static uint32_t hash_of_whole(long long id) {
    return crc32_gzip_refl(0, (const uint8_t *)&id, sizeof id);
}

/* A plain integer is one that is spelled as it would be printed. */
static uint32_t hash_of_cell(const column *c, double value) {
    if (c->type == COLUMN_NUMBER && number_is_whole(value))
        return hash_of_whole((long long)value);
    char scratch[CELL_TEXT_SIZE], printed[NUMBER_TEXT_SIZE];
    span text = column_text(c, value, scratch);
    long long id = strtoll(text.data, NULL, 10);
    *charconv_write_whole(printed, printed + sizeof printed - 1, id) = '\0';
    return span_is(text, printed) ? hash_of_whole(id)
                                  : crc32_gzip_refl(0, (const uint8_t *)text.data, text.size);
}

static status hash_split(ctx *cx, const split_options *o, const table *data, row_set rows, arena *keep,
                         split *out) {
    enum { ROWS_PER_POLL = 16384 };
    double share = param_number_or(o->test_size, DEFAULT_TEST_SHARE);
    if (share >= 1 || param_is_set(o->train_size))
        return fail_at(cx, share >= 1 ? "test_size" : "train_size",
                       "A split by hash takes only \"test_size\", as a share below 1.");
    const column *ids = NULL;
    if (!text_equal(o->hash, ROW_NUMBER))
        TRY(table_find(cx, data, o->hash, "hash", &ids));
    SCRATCH(tmp, cx);
    uint8_t *sides = TRY_RAW(cx, tmp, uint8_t, data->rows);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        if (ids && (ids->type == COLUMN_SPARSE || isnan(ids->values[row])))
            return fail_at(cx, "hash",
                           "Row %zu has no id in \"%.80s\". Use a column that every row has, or \"$row\".",
                           row + 1, ids->name);
        if (i % ROWS_PER_POLL == 0)
            TRY(ctx_poll(cx));
        uint32_t hash = ids ? hash_of_cell(ids, ids->values[row]) : hash_of_whole((long long)row);
        sides[row] = (double)hash < share * 0x1p32 ? TEST : TRAIN;
    }
    TRY(split_by_side(cx, sides, rows, keep, out));
    if (out->train.count == 0)
        return fail_at(cx, "hash",
                       "Every row's id puts it in the test set. Lower \"test_size\", or use another id.");
    if (out->test.count == 0 && share > 0)
        ctx_warn(cx, "empty_test_set", "No row's id puts it in the test set, so nothing was held out.");
    return OK;
}

status split_read_times(ctx *cx, const table *data, const char *name, row_set rows, arena *keep,
                        const double **out) {
    if (text_equal(name, ROW_NUMBER)) {
        double *numbers = TRY_RAW(cx, keep, double, data->rows);
        for (size_t row = 0; row < data->rows; row++)
            numbers[row] = (double)row;
        *out = numbers;
        return OK;
    }
    const column *times;
    TRY(table_find(cx, data, name, "time", &times));
    if (times->type != COLUMN_NUMBER && times->type != COLUMN_DATE)
        return fail_at(cx, "time", "Times must be dates or numbers, but \"%.80s\" is a %s column.",
                       times->name, column_type_names[times->type]);
    for (size_t i = 0; times->missing && i < rows.count; i++)
        if (isnan(times->values[row_at(rows, i)]))
            return fail_at(
                cx, "time",
                "Row %zu has no time in \"%.80s\", so it is neither earlier nor later than the rest. "
                "Fill it in, or filter such rows out.",
                row_at(rows, i) + 1, times->name);
    *out = times->values;
    return OK;
}

/* Both sides are in order of time. A "train_size" takes the latest rows before the held-out ones. */
static status time_split(ctx *cx, const split_options *o, const table *data, row_set rows, arena *keep,
                         split *out) {
    const double *times;
    size_t train, test;
    runs moments;
    TRY(split_read_times(cx, data, o->time, rows, keep, &times));
    TRY(choose_sizes(cx, o, "rows", rows.count, &train, &test));
    TRY(runs_build(cx, times, rows, keep, &moments));
    if (test > 0 && moments.count < 2)
        return fail_at(cx, "time",
                       "Every row has the same time in \"%.80s\", so none is later than the rest.", o->time);
    size_t cut = test ? run_starting_near(&moments, rows.count - test, 1, moments.count - 1) : moments.count;
    size_t end = moments.starts[cut];
    size_t start = moments.starts[run_starting_near(&moments, rows.count - test - train, 0, cut - 1)];
    TRY(runs_rows(cx, &moments, rows, keep, &rows));
    *out = (split){rows_slice(rows, start, end - start), rows_slice(rows, end, rows.count)};
    return OK;
}

bool split_is_plain(const split_options *o) {
    return !o->group && !o->hash && !o->time && !o->test_dataset && !is_stratified(o);
}

static status check_one_method(ctx *cx, const split_options *o) {
    bool sized = param_is_set(o->test_size) || param_is_set(o->train_size);
    const char *given[] = {o->test_dataset ? "test_dataset" : NULL, o->hash ? "hash" : NULL,
                           o->group ? "group" : NULL, o->time ? "time" : NULL,
                           is_stratified(o) ? "stratify" : NULL};
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (first && given[i])
            return fail_at(cx, given[i], "\"%s\" and \"%s\" are different ways to split; keep one.", first,
                           given[i]);
        first = first ? first : given[i];
    }
    if (o->test_dataset && sized)
        return fail_at(cx, "test_dataset", "With \"test_dataset\" no rows are held out; drop the sizes.");
    return OK;
}

status split_rows(ctx *cx, const split_options *o, const table *data, row_set rows, const column *target,
                  arena *keep, split *out) {
    *out = (split){.train = rows};
    TRY(check_one_method(cx, o));
    if (o->test_dataset)
        return OK;
    if (o->hash)
        return hash_split(cx, o, data, rows, keep, out);
    if (o->time)
        return time_split(cx, o, data, rows, keep, out);
    if (o->group)
        return group_split(cx, o, data, rows, keep, out);
    SCRATCH(tmp, cx);
    const column *by = NULL;
    if (is_stratified(o))
        TRY(find_stratifier(cx, o, data, rows, target, tmp, &by));
    *out = (split){0};
    return random_split(cx, o, "rows", by, data->rows, rows, keep, out);
}

status rows_with_weight(ctx *cx, row_set rows, const double *weights, arena *keep, row_set *out) {
    *out = rows;
    size_t count = 0;
    for (size_t i = 0; weights && i < rows.count; i++)
        count += weights[row_at(rows, i)] > 0;
    if (!weights || count == rows.count)
        return OK;
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, count + 1);
    for (size_t i = 0, at = 0; i < rows.count; i++) {
        index[at] = (uint32_t)row_at(rows, i);
        at += weights[index[at]] > 0;
    }
    *out = (row_set){.index = index, .count = count};
    return OK;
}
