/* Every column is screened on a few dozen rows, and the few that pass are tested on a few thousand,
 * so the cost does not grow with the table. Classes are sampled evenly, so a rare one counts in full. */
#include "core/pipeline/leakage.h"

#include <stdlib.h>

#include "core/base/pool.h"
#include "core/data/take.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"
#include "core/pipeline/leak_formula.h"

enum {
    SCREEN_ROWS = 32,
    FORMULA_SCREEN_ROWS = 64,
    FORMULA_TEST_ROWS = 512,
    SCREENED_AT_ONCE = 256,
    TEST_ROWS = 2048,
    FEWEST_ROWS = 20,
    FEWEST_ROWS_FOR_A_CUT = 100, /* with fewer, honest classes often happen not to overlap */
    FEW_CODES = 32,
    MOST_NAMED = 3,
    MOST_TESTED = 256, /* where so many columns resemble the target, no one of them stands out */
};

static const double LEAST_CORRELATION = 0.998;
static const double EXACT_FIT = 1e-6;     /* the share of a number target's variance that may be left */
static const double MOST_MISTAKES = 0.02; /* as a share of those made without the column */
/* The distance between neighbouring classes' means, in standard deviations. Cutting one hump in two
 * gives under 4, and a noisy copy of the label far more; natural clusters lie in between. */
static const double WIDEST_CUT = 4, NARROWEST_COPY = 15;

typedef struct {
    double low, high, mean, variance;
} extent;

/* Some rows, grouped by class if there are classes, and room to examine one column of them. */
typedef struct {
    row_set rows;
    size_t classes;
    double *y;
    double *x, *paired_y, *spare;
    uint32_t *order;
    extent *extents;
} probe;

static status choose_rows(ctx *cx, const problem *p, row_set rows, size_t wanted, arena *keep, row_set *out) {
    size_t classes = labels_count(&p->classes), groups = MAX(classes, 1), count = 0;
    size_t quota = MAX(wanted / groups, 4), *taken = TRY_NEW(cx, keep, size_t, groups);
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, quota * groups);
    size_t step = classes ? 1 : MAX(rows.count / wanted, 1);
    for (size_t i = 0; i < rows.count && count < quota * groups; i += step) {
        size_t row = row_at(rows, i), group = classes ? (size_t)p->y[row] : 0;
        if (taken[group] < quota) {
            index[group * quota + taken[group]++] = (uint32_t)row;
            count++;
        }
    }
    *out = (row_set){.index = index};
    for (size_t group = 0; group < groups; out->count += taken[group++])
        memmove(index + out->count, index + group * quota, taken[group] * sizeof *index);
    return OK;
}

static status give_room(ctx *cx, arena *keep, probe *pr) {
    size_t count = pr->rows.count;
    pr->x = TRY_RAW(cx, keep, double, 3 * count);
    pr->paired_y = pr->x + count;
    pr->spare = pr->paired_y + count;
    pr->order = TRY_RAW(cx, keep, uint32_t, count);
    pr->extents = TRY_RAW(cx, keep, extent, pr->classes);
    return OK;
}

static status probe_make(ctx *cx, const problem *p, row_set rows, size_t wanted, arena *keep, probe *out) {
    *out = (probe){.classes = labels_count(&p->classes)};
    TRY(choose_rows(cx, p, rows, wanted, keep, &out->rows));
    TRY(rows_pick(cx, out->rows, p->y, keep, &out->y));
    return give_room(cx, keep, out);
}

static size_t run_end(const double *values, size_t from, size_t count) {
    size_t end = from + 1;
    while (end < count && values[end] == values[from])
        end++;
    return end;
}

static extent extent_of(const double *values, size_t count) {
    value_summary all = kernels()->summarize(values, NULL, count);
    extent e = {all.min, all.max, all.sum / (double)count};
    e.variance = kernels()->deviations(values, count, e.mean, 1).squares / (double)count;
    return e;
}

/* Without its sign; NaN if either is constant. */
static double correlation(const double *a, const double *b, size_t count) {
    extent of_a = extent_of(a, count), of_b = extent_of(b, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (a[i] - of_a.mean) * (b[i] - of_b.mean);
    bool varied = of_a.low < of_a.high && of_b.low < of_b.high;
    return varied ? fabs(sum) / (double)count / sqrt(of_a.variance * of_b.variance) : NAN;
}

/* Sorts `spare`, and leaves each value's former place in `order`. */
static status sort_spare(ctx *cx, const probe *pr, size_t count) {
    for (uint32_t i = 0; i < count; i++)
        pr->order[i] = i;
    return sort_reals(cx, pr->spare, pr->order, count);
}

static status replace_by_ranks(ctx *cx, const probe *pr, double *values, size_t count) {
    copy_bytes(pr->spare, values, count * sizeof *values);
    TRY(sort_spare(cx, pr, count));
    for (size_t from = 0, end; from < count; from = end) {
        end = run_end(pr->spare, from, count);
        for (size_t i = from; i < end; i++)
            values[pr->order[i]] = (double)(from + end);
    }
    return OK;
}

/* Whether the `count` pairs lie on a line, or on any curve that only rises or only falls. */
static status moves_with_target(ctx *cx, const probe *pr, size_t count, bool screening, bool *found) {
    double linear = correlation(pr->x, pr->paired_y, count);
    *found = false;
    if (screening && !(linear > 0.4))
        return OK;
    TRY(replace_by_ranks(cx, pr, pr->x, count));
    TRY(replace_by_ranks(cx, pr, pr->paired_y, count));
    double ranked = correlation(pr->x, pr->paired_y, count);
    double least = screening ? 0.98 : LEAST_CORRELATION;
    /* One shared outlier is enough for a linear correlation, so the ranks must roughly agree too. */
    *found = ranked >= least || (linear >= least && ranked > 0.9);
    return OK;
}

static int by_low_end(const void *a, const void *b) {
    double first = ((const extent *)a)->low, second = ((const extent *)b)->low;
    return (first > second) - (first < second);
}

/* Whether each class has a stretch of the column to itself, in a way that nature seldom arranges. */
static bool separates_classes(const probe *pr, size_t count, bool screening) {
    size_t classes = 0, largest = 0;
    for (size_t from = 0, end; from < count; from = end) {
        end = run_end(pr->paired_y, from, count);
        pr->extents[classes++] = extent_of(pr->x + from, end - from);
        largest = MAX(largest, end - from);
    }
    qsort(pr->extents, classes, sizeof *pr->extents, by_low_end);
    double nearest = INFINITY, farthest = 0;
    for (const extent *e = pr->extents; e + 1 < pr->extents + classes; e++) {
        if (e[0].high >= e[1].low)
            return false;
        double distance = (e[1].mean - e[0].mean) / sqrt((e[0].variance + e[1].variance) / 2);
        nearest = MIN(nearest, distance);
        farthest = MAX(farthest, distance);
    }
    bool cut = farthest < WIDEST_CUT && count >= FEWEST_ROWS_FOR_A_CUT;
    return classes > 1 &&
           (screening || (2 * (count - largest) >= FEWEST_ROWS && (cut || nearest > NARROWEST_COPY)));
}

/* The squared error, or the number of mistakes, of one best guess for all of `y`. */
static double guess_loss(const probe *pr, const double *y, size_t count) {
    if (!pr->classes)
        return extent_of(y, count).variance * (double)count;
    size_t commonest = 0;
    for (size_t from = 0, end; from < count; from = end) {
        end = run_end(y, from, count);
        commonest = MAX(commonest, end - from);
    }
    return (double)(count - commonest);
}

/* Whether knowing the code in `spare` settles the target. A code seen once proves nothing. */
static status codes_settle_target(ctx *cx, const probe *pr, bool screening, bool *found) {
    size_t count = pr->rows.count;
    TRY(sort_spare(cx, pr, count)); /* stable, so each code's rows stay grouped by class */
    rows_gather((row_set){.index = pr->order, .count = count}, pr->y, NAN, 0, pr->paired_y);
    double blind = guess_loss(pr, pr->y, count), informed = 0;
    for (size_t from = 0, end; from < count; from = end) {
        end = run_end(pr->spare, from, count);
        informed += end - from > 1 || screening ? guess_loss(pr, pr->paired_y + from, end - from)
                                                : blind / (double)count;
    }
    double allowed = pr->classes ? MOST_MISTAKES : 1 - LEAST_CORRELATION * LEAST_CORRELATION;
    bool enough = !pr->classes || 2 * blind >= FEWEST_ROWS;
    *found = screening ? informed <= 0.25 * blind : enough && informed < allowed * blind;
    return OK;
}

static bool has_few_values(const double *values, size_t count, size_t most) {
    double seen[FEW_CODES];
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < distinct && seen[at] != values[i])
            at++;
        if (at == MIN(most, FEW_CODES))
            return false;
        seen[at] = values[i];
        distinct += at == distinct;
    }
    return true;
}

/* Reads the column as codes, into `spare`: its levels, its few values, or else whether it is filled in. */
static bool read_codes(const probe *pr, const column *c) {
    size_t count = pr->rows.count, filled = 0;
    rows_gather(pr->rows, c->values, INFINITY, 0, pr->spare);
    if (c->type == COLUMN_CATEGORY || has_few_values(pr->spare, count, 2 * pr->classes))
        return true;
    for (size_t i = 0; i < count; i++) {
        pr->spare[i] = isfinite(pr->spare[i]) && pr->spare[i] != 0;
        filled += pr->spare[i] != 0;
    }
    return pr->classes == 2 && filled < count;
}

static status examine(ctx *cx, const probe *pr, const column *c, bool screening, bool *found) {
    *found = false;
    if (read_codes(pr, c))
        TRY(codes_settle_target(cx, pr, screening, found));
    if (*found || c->type == COLUMN_CATEGORY)
        return OK;
    size_t count = 0;
    for (size_t i = 0; i < pr->rows.count; i++) {
        pr->x[count] = c->values[pr->rows.index[i]];
        pr->paired_y[count] = pr->y[i];
        count += !isnan(pr->x[count]);
    }
    if (2 * count < pr->rows.count)
        return OK;
    if (!pr->classes)
        return moves_with_target(cx, pr, count, screening, found);
    *found = separates_classes(pr, count, screening);
    return OK;
}

typedef struct {
    probe probe;
    const column *columns;
    bool *suspect;
} column_screen;

/* A few scattered rows of each column are too few for the processor to read ahead by itself. */
static void prefetch_rows(const column *c, row_set rows) {
    for (size_t i = 0; c->type != COLUMN_SPARSE && i < rows.count; i++)
        __builtin_prefetch(&c->values[rows.index[i]]);
}

static status screen_some(ctx *cx, void *argument, size_t first, size_t end) {
    column_screen s = *(const column_screen *)argument;
    SCRATCH(tmp, cx);
    TRY(give_room(cx, tmp, &s.probe));
    for (size_t j = first; j < end; j++) {
        if (j + 1 < end)
            prefetch_rows(&s.columns[j + 1], s.probe.rows);
        if (s.columns[j].type != COLUMN_SPARSE)
            TRY(examine(cx, &s.probe, &s.columns[j], true, &s.suspect[j]));
    }
    return OK;
}

static status review_formulas(ctx *cx, const problem *p, row_set rows, bool *named) {
    SCRATCH(tmp, cx);
    row_set screen, test;
    leak_formula found;
    TRY(choose_rows(cx, p, rows, FORMULA_SCREEN_ROWS, tmp, &screen));
    TRY(choose_rows(cx, p, rows, FORMULA_TEST_ROWS, tmp, &test));
    TRY((p->task == CLASSIFIER ? leak_formula_of_classes : leak_formula_of_number)(cx, p, screen, test,
                                                                                   &found));
    *named = found.kind != NULL;
    if (found.kind)
        ctx_warn(cx, "target_leak",
                 "\"%.80s\" is %s of these %zu columns, which together give it away: %s. If one will not be "
                 "known when you predict, it is a leak: list it in \"exclude\".",
                 p->target->name, found.kind, found.columns.count, name_list_text(&found.columns));
    return OK;
}

static status review_single_columns(ctx *cx, const problem *p, row_set rows, bool *any) {
    SCRATCH(tmp, cx);
    column_screen screen = {.columns = p->features.columns,
                            .suspect = TRY_NEW(cx, tmp, bool, p->features.count)};
    TRY(probe_make(cx, p, rows, SCREEN_ROWS, tmp, &screen.probe));
    TRY(parallel_ranges(cx, p->features.count, SCREENED_AT_ONCE, screen_some, &screen));
    probe test = {0};
    size_t named = 0, tested = 0;
    for (size_t j = 0; j < p->features.count && named < MOST_NAMED && tested < MOST_TESTED; j++) {
        const column *c = &p->features.columns[j];
        bool found = screen.suspect[j];
        if (!found)
            continue;
        if (tested++ == 0)
            TRY(probe_make(cx, p, rows, TEST_ROWS, tmp, &test));
        TRY(examine(cx, &test, c, false, &found));
        named += found;
        if (found)
            ctx_warn(
                cx, "target_leak",
                "\"%.80s\" alone gives \"%.80s\" away almost perfectly. If it will not be known when you "
                "predict, it is a leak: list it in \"exclude\".",
                c->name, p->target->name);
    }
    *any = named > 0;
    return OK;
}

static double mean_squared_gap(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum / (double)count;
}

/* Names each input whose values, moved on by one row, change the predictions by more than `noticeable`. */
static status name_used_inputs(ctx *cx, const pipeline *fitted, const table *sample, double noticeable,
                               name_list *out) {
    SCRATCH(tmp, cx);
    size_t rows = sample->rows;
    double *before = TRY_RAW(cx, tmp, double, 3 * rows), *after = before + rows, *moved = after + rows;
    TRY(pipeline_predict(cx, fitted, sample, rows_all(rows), before));
    for (column *c = sample->columns; c < sample->columns + MIN(sample->count, MOST_TESTED); c++) {
        const double *values = c->values;
        if (c->type == COLUMN_SPARSE)
            continue;
        for (size_t i = 0; i < rows; i++)
            moved[i] = values[(i + 1) % rows];
        c->values = moved;
        /* Values that no real row combines may be more than a step can take, which also shows a use. */
        status predicted = pipeline_predict(cx, fitted, sample, rows_all(rows), after);
        TRY(predicted == E_NUMERIC || predicted == E_INVALID ? OK : predicted);
        c->values = values;
        if (predicted != OK || mean_squared_gap(before, after, rows) > noticeable)
            name_list_add(out, c->name);
    }
    return OK;
}

/* Finds what no simple formula shows, such as a price plus a fee that depends on a category. Classifiers are
 * left alone, since honest ones are often right about every held-out row. */
static status review_exact_fit(ctx *cx, const problem *p, row_set rows, const pipeline *fitted,
                               const outcomes *o) {
    if (p->task == CLASSIFIER || o->count < FEWEST_ROWS)
        return OK;
    size_t count = MIN(o->count, TEST_ROWS);
    double allowed = EXACT_FIT * extent_of(o->actual, count).variance;
    if (!(mean_squared_gap(o->actual, o->outputs, count) < allowed &&
          mean_squared_gap(o->actual, o->outputs, o->count) < allowed))
        return OK;
    SCRATCH(tmp, cx);
    table bound, sample;
    name_list used = {0};
    TRY(choose_rows(cx, p, rows, FORMULA_SCREEN_ROWS, tmp, &rows));
    TRY(inputs_bind(cx, &fitted->inputs, p->data, tmp, &bound));
    TRY(table_view(cx, &bound, rows, tmp, &sample));
    TRY(name_used_inputs(cx, fitted, &sample, 10 * allowed, &used));
    if (used.count)
        ctx_warn(
            cx, "target_leak",
            "The held-out predictions are exact, so \"%.80s\" seems to be computed from %s. If one will not "
            "be known when you predict, it is a leak: list it in \"exclude\".",
            p->target->name, name_list_text(&used));
    return OK;
}

status leakage_review(ctx *cx, const problem *p, row_set rows, const pipeline *fitted,
                      const outcomes *held_out) {
    /* A model of one column is meant to get everything from it. */
    if (rows.count < FEWEST_ROWS || p->features.count < 2)
        return OK;
    bool named;
    TRY(review_single_columns(cx, p, rows, &named));
    if (!named)
        TRY(review_formulas(cx, p, rows, &named));
    return named ? OK : review_exact_fit(cx, p, rows, fitted, held_out);
}
