/* A sum is an exact linear fit of the target, and a product or ratio is an exact linear fit of its logarithm.
 * The terms are found by forward selection (orthogonal least squares: Chen, Billings and Luo, 1989). */
#include "core/pipeline/leak_formula.h"

#include "core/math/kernels.h"
#include "core/math/linalg.h"
#include "core/math/sort.h"

enum {
    MOST_TERMS = 24,
    MOST_TERMS_IF_WIDE =
        8,              /* with more columns than MOST_TERMS, where each term costs a pass over them all */
    MOST_COLUMNS = 512, /* searched, from the left; more would slow wide tables' training */
    MOST_PAIRED = 128,  /* up to this many columns, selection starts from the best of all pairs */
    MOST_CUT_COLUMNS = 64,
    FEWEST_CUT_ROWS = 100, /* with fewer, some pair of honest columns often separates the classes */
};

/* Shares of the target's variance that a formula may leave unexplained. One whose weights are all 1 or -1 (or
 * squares, in a product) may have been rounded. Any other could be a law of nature, unless it is exact. */
static const double ROUNDED = 1e-3, EXACT = 1e-6;

typedef struct {
    const column **items;
    size_t count;
} column_list;

static status list_number_columns(ctx *cx, const table *features, size_t most, arena *keep,
                                  column_list *out) {
    *out = (column_list){TRY_RAW(cx, keep, const column *, most)};
    for (const column *c = features->columns; c < features->columns + features->count && out->count < most;
         c++)
        if (c->type == COLUMN_NUMBER || c->type == COLUMN_DATE)
            out->items[out->count++] = c;
    return OK;
}

/* Some rows of the candidate columns, and then of the target, each centred and scaled to length 1. */
typedef struct {
    size_t rows, columns;
    double *values, *lengths;
} standardised;

static double *column_of(const standardised *s, size_t j) {
    return s->values + j * s->rows;
}

static double dot(const standardised *s, size_t a, size_t b) {
    return kernels()->dot(column_of(s, a), column_of(s, b), s->rows);
}

/* A gap counts as 0 in a sum, as it does in a spreadsheet. In a product, a gap or a zero counts as 1. */
static double standardise_column(const double *source, row_set rows, bool logs, double *out) {
    rows_gather(rows, source, 0, 0, out);
    for (size_t i = 0; logs && i < rows.count; i++)
        out[i] = out[i] == 0 ? 1 : fabs(out[i]);
    if (logs)
        kernels()->log(out, rows.count);
    value_summary all = kernels()->summarize(out, NULL, rows.count);
    double mean = all.sum / (double)rows.count;
    double length = sqrt(kernels()->deviations(out, rows.count, mean, 1).squares);
    bool varies = all.min < all.max && length > 0 && isfinite(length);
    for (size_t i = 0; i < rows.count; i++)
        out[i] = varies ? (out[i] - mean) / length : 0;
    return length;
}

static status standardise(ctx *cx, column_list columns, const double *y, row_set rows, bool logs, arena *keep,
                          standardised *out) {
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, rows.count);
    row_set usable = {.index = index};
    for (size_t i = 0; i < rows.count; i++)
        if (!logs || y[row_at(rows, i)] != 0)
            index[usable.count++] = (uint32_t)row_at(rows, i);
    *out = (standardised){usable.count, columns.count};
    out->values = TRY_RAW(cx, keep, double, usable.count * (columns.count + 1));
    out->lengths = TRY_RAW(cx, keep, double, columns.count + 1);
    for (size_t j = 0; j <= columns.count; j++)
        out->lengths[j] = standardise_column(j < columns.count ? columns.items[j]->values : y, usable, logs,
                                             column_of(out, j));
    return OK;
}

/* A column of the pair that explains most. Alone, neither side of a difference need resemble the target. */
static size_t start_of_best_pair(const standardised *s) {
    double with_target[MOST_PAIRED], best = 0;
    size_t start = SIZE_MAX;
    for (size_t a = 0; a < s->columns; a++) {
        double ya = with_target[a] = dot(s, a, s->columns);
        for (size_t b = 0; b < a; b++) {
            double r = dot(s, a, b), beyond = with_target[b] - r * ya;
            double explained = 1 - r * r > 1e-12 ? ya * ya + beyond * beyond / (1 - r * r) : 0;
            if (explained > best) {
                best = explained;
                start = a;
            }
        }
    }
    return start;
}

static size_t best_next_column(const standardised *s) {
    double best = 0;
    size_t next = SIZE_MAX;
    for (size_t j = 0; j < s->columns; j++) {
        double left = dot(s, j, j), along = dot(s, j, s->columns);
        if (left > 1e-12 && along * along > best * left) {
            best = along * along / left;
            next = j;
        }
    }
    return next;
}

/* Removes column `taken`'s direction from every column, the target and itself included. */
static void project_out(const standardised *s, size_t taken) {
    double size = dot(s, taken, taken);
    for (size_t j = 0; j <= s->columns; j++)
        if (j != taken)
            kernels()->add_scaled(column_of(s, j), -dot(s, j, taken) / size, column_of(s, taken), s->rows);
    memset(column_of(s, taken), 0, s->rows * sizeof(double));
}

/* Takes columns until the target is explained exactly, and gives none unless it is at least nearly so. */
static void select_terms(const standardised *s, column_list candidates, column_list *terms) {
    size_t most = MIN(s->rows / 2, s->columns <= MOST_TERMS ? MOST_TERMS : MOST_TERMS_IF_WIDE);
    double left = 1;
    while (terms->count < most && left > EXACT * EXACT) {
        size_t next =
            !terms->count && s->columns <= MOST_PAIRED ? start_of_best_pair(s) : best_next_column(s);
        if (next == SIZE_MAX)
            break;
        project_out(s, next);
        terms->items[terms->count++] = candidates.items[next];
        left = dot(s, s->columns, s->columns);
    }
    if (left > ROUNDED)
        terms->count = 0;
}

/* Least squares on the columns that are not marked in `without`. Gives the share of the target that is left
 * unexplained. */
static double fit_terms(const standardised *s, const bool *without, double *weights) {
    double gram[MOST_TERMS * MOST_TERMS], scale[MOST_TERMS], with_target[MOST_TERMS], left = 1;
    for (size_t a = 0; a < s->columns; a++) {
        weights[a] = with_target[a] = without[a] ? 0 : dot(s, a, s->columns);
        for (size_t b = 0; b <= a; b++)
            gram[a * s->columns + b] = without[a] || without[b] ? 0 : dot(s, a, b);
    }
    cholesky factor;
    if (!cholesky_factor(&factor, s->columns, gram, scale, 1e-14))
        return 1;
    cholesky_solve(&factor, weights);
    for (size_t a = 0; a < s->columns; a++)
        left -= weights[a] * with_target[a];
    return fmax(left, 0);
}

/* Refits the terms on other rows, drops those that add nothing, and names the rest if they are a formula. */
static void confirm_terms(const standardised *s, column_list terms, bool logs, leak_formula *out) {
    bool dropped[MOST_TERMS] = {0}, plain = true;
    double weights[MOST_TERMS], full = fit_terms(s, dropped, weights);
    if (full > ROUNDED)
        return;
    for (size_t j = terms.count; j-- > 0;) {
        dropped[j] = true;
        dropped[j] = fit_terms(s, dropped, weights) <= 3 * full + 1e-11;
    }
    double left = fit_terms(s, dropped, weights);
    name_list names = {0};
    for (size_t j = 0; j < terms.count; j++) {
        if (dropped[j])
            continue;
        double weight = fabs(weights[j] * s->lengths[s->columns] / s->lengths[j]);
        plain &= fabs(weight - 1) < 0.01 || (logs && fabs(weight - 2) < 0.02);
        name_list_add(&names, terms.items[j]->name);
    }
    if (names.count >= 2 && left <= (plain ? ROUNDED : EXACT))
        *out = (leak_formula){names, logs    ? "a product or ratio"
                                     : plain ? "a sum or difference"
                                             : "a weighted sum"};
}

status leak_formula_of_number(ctx *cx, const problem *p, row_set screen, row_set test, leak_formula *out) {
    SCRATCH(tmp, cx);
    *out = (leak_formula){0};
    column_list candidates;
    TRY(list_number_columns(cx, &p->features, MOST_COLUMNS, tmp, &candidates));
    for (int logs = 0; logs < 2 && candidates.count >= 2 && !out->kind; logs++) {
        const column *chosen[MOST_TERMS];
        column_list terms = {chosen};
        standardised s;
        TRY(standardise(cx, candidates, p->y, screen, logs, tmp, &s));
        select_terms(&s, candidates, &terms);
        if (terms.count < 2)
            continue;
        TRY(standardise(cx, terms, p->y, test, logs, tmp, &s));
        confirm_terms(&s, terms, logs, out);
    }
    return OK;
}

typedef enum { SUM, DIFFERENCE, PRODUCT, RATIO, OPERATIONS } operation;

static double combine(operation how, double a, double b) {
    return how == SUM ? a + b : how == DIFFERENCE ? a - b : how == PRODUCT ? a * b : a / b;
}

typedef struct {
    const column *a, *b;
    operation how;
} column_pair;

static double pair_value(column_pair pair, size_t row) {
    return combine(pair.how, pair.a->values[row], pair.b->values[row]);
}

/* Whether the first class lies wholly to one side of the last. Most pairs fail within a few rows. */
static bool parts_outer_classes(column_pair pair, const double *y, row_set rows) {
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    size_t ends[2] = {row_at(rows, 0), row_at(rows, rows.count - 1)};
    for (size_t i = 0; i < rows.count; i++) {
        size_t side = i % 2, row = row_at(rows, side ? rows.count - 1 - i / 2 : i / 2);
        double value = pair_value(pair, row);
        if (y[row] != y[ends[side]] || isnan(value))
            continue;
        low[side] = MIN(low[side], value);
        high[side] = MAX(high[side], value);
        if (high[0] >= low[1] && high[1] >= low[0])
            return false;
    }
    return true;
}

/* Sorted values change class at `edge`. Rows crowd up to a cut from both sides, whereas natural clusters thin
 * out towards one another: so compare the stretch that the nearest rows span with the classes' own spread. */
static bool is_crowded(const double *sorted, size_t from, size_t edge, size_t end) {
    size_t below = edge - from, above = end - edge, near = MAX(5, MIN(below, above) / 12);
    if (MIN(below, above) < 3 * near)
        return false;
    double spread = sorted[from + 3 * below / 4] - sorted[from + below / 4] + sorted[edge + 3 * above / 4] -
                    sorted[edge + above / 4];
    double nearest = sorted[edge + near - 1] - sorted[edge - near];
    double wider =
        sorted[edge + 3 * near - 1] - sorted[edge - 3 * near]; /* thrice `nearest` if rows are even */
    return nearest < 0.3 * spread && nearest < 0.52 * wider;
}

/* Whether each class has one stretch of the pair's values to itself, and they meet as at a cut. */
static status is_cut_from(ctx *cx, const problem *p, column_pair pair, row_set rows, bool *out) {
    SCRATCH(tmp, cx);
    double *values = TRY_RAW(cx, tmp, double, rows.count);
    uint32_t *classes = TRY_RAW(cx, tmp, uint32_t, rows.count);
    size_t count = 0, stretches = 1;
    for (size_t i = 0; i < rows.count; i++) {
        values[count] = pair_value(pair, row_at(rows, i));
        classes[count] = (uint32_t)p->y[row_at(rows, i)];
        count += isfinite(values[count]) != 0;
    }
    TRY(sort_reals(cx, values, classes, count));
    *out = false;
    for (size_t from = 0, edge = 0, end = 1; end <= count; end++) {
        if (end < count && classes[end] == classes[end - 1])
            continue;
        if (end < count && (values[end] == values[end - 1] || ++stretches > labels_count(&p->classes))) {
            *out = false;
            return OK;
        }
        *out |= count >= FEWEST_CUT_ROWS && is_crowded(values, from, edge, end);
        from = edge;
        edge = end;
    }
    return OK;
}

status leak_formula_of_classes(ctx *cx, const problem *p, row_set screen, row_set test, leak_formula *out) {
    enum { MOST_TESTED = 32 }; /* where more pairs part the classes, they are simply far apart */
    static const char *const kinds[OPERATIONS] = {"cut from the sum", "cut from the difference",
                                                  "cut from the product", "cut from the ratio"};
    SCRATCH(tmp, cx);
    *out = (leak_formula){0};
    column_list columns;
    TRY(list_number_columns(cx, &p->features, MOST_CUT_COLUMNS, tmp, &columns));
    for (size_t b = 1, tested = 0; b < columns.count; b++) {
        for (size_t k = 0; k < b * OPERATIONS && tested < MOST_TESTED; k++) {
            column_pair pair = {columns.items[k / OPERATIONS], columns.items[b], k % OPERATIONS};
            bool found;
            if (!parts_outer_classes(pair, p->y, screen) || !parts_outer_classes(pair, p->y, test))
                continue;
            tested++;
            TRY(is_cut_from(cx, p, pair, test, &found));
            if (!found)
                continue;
            name_list_add(&out->columns, pair.a->name);
            name_list_add(&out->columns, pair.b->name);
            out->kind = kinds[pair.how];
            return OK;
        }
    }
    return OK;
}
