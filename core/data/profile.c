#include "core/data/profile.h"

#include <float.h>
#include <utf8proc.h>

#include "core/base/pool.h"
#include "core/base/text/scripts.h"
#include "core/math/kernels.h"

enum { VALUES_PER_TASK = 65536 };

typedef struct {
    const table *table;
    row_set rows;
    column_visitor visitor;
    column_profile *profiles;
} profiling;

static void profile_numbers(const double *values, row_set rows, column_profile *out) {
    value_summary s = kernels()->summarize(values + rows.first, rows.index, rows.count);
    out->missing = rows.count - s.count;
    if (s.count == 0)
        return;
    out->min = s.min;
    out->max = s.max;
    /* Kept inside the range, the mean is exact for a constant column and survives an overflow. */
    out->mean = fmin(fmax(s.sum / (double)s.count, s.min), s.max);
}

static void profile_levels(const column *c, row_set rows, column_profile *out) {
    for (size_t i = 0; i < rows.count; i++) {
        double level = c->values[row_at(rows, i)];
        if (level >= 0)
            out->level_counts[(size_t)level]++;
        else
            out->missing += level != NO_LEVEL;
    }
}

static double lowest_entry(const sparse_matrix *m, size_t first_row, size_t end_row) {
    size_t first = m->starts[first_row];
    return fmin(kernels()->summarize(m->values + first, NULL, m->starts[end_row] - first).min, 0);
}

typedef struct {
    const double *values;
    atomic_bool found;
} negative_search;

static status find_negative(ctx *cx, void *argument, size_t first, size_t end) {
    negative_search *s = argument;
    if (!atomic_load(&s->found) && kernels()->any_outside(s->values + first, end - first, 0, INFINITY))
        atomic_store(&s->found, true);
    return OK;
}

/* Only how far it goes below zero. Counts never do, which one sweep over all rows shows fastest. */
static status profile_sparse(ctx *cx, const sparse_matrix *m, row_set rows, column_profile *out) {
    negative_search search = {m->values + m->starts[0]};
    TRY(parallel_ranges(cx, m->starts[m->rows] - m->starts[0], VALUES_PER_TASK, find_negative, &search));
    bool has_negatives = atomic_load(&search.found);
    out->min = 0;
    for (size_t i = 0; has_negatives && i < rows.count; i++)
        out->min = fmin(out->min, lowest_entry(m, row_at(rows, i), row_at(rows, i) + 1));
    return OK;
}

static status profile_some(ctx *cx, void *argument, size_t first, size_t end) {
    const profiling *p = argument;
    for (size_t j = first; j < end; j++) {
        const column *c = &p->table->columns[j];
        if (c->type == COLUMN_CATEGORY)
            profile_levels(c, p->rows, &p->profiles[j]);
        else if (c->type == COLUMN_SPARSE)
            TRY(profile_sparse(cx, &c->sparse, p->rows, &p->profiles[j]));
        else
            profile_numbers(c->values, p->rows, &p->profiles[j]);
        if (p->visitor.visit)
            TRY(p->visitor.visit(cx, p->visitor.argument, j));
    }
    return OK;
}

status profile_columns(ctx *cx, const table *t, row_set rows, arena *keep, column_profile **out) {
    return profile_columns_and_visit(cx, t, rows, (column_visitor){0}, keep, out);
}

status profile_columns_and_visit(ctx *cx, const table *t, row_set rows, column_visitor visitor, arena *keep,
                                 column_profile **out) {
    profiling p = {t, rows, visitor, TRY_RAW(cx, keep, column_profile, t->count)};
    for (size_t j = 0; j < t->count; j++) {
        p.profiles[j] = (column_profile){.min = NAN, .max = NAN, .mean = NAN};
        if (t->columns[j].type == COLUMN_CATEGORY)
            p.profiles[j].level_counts = TRY_NEW(cx, keep, size_t, t->columns[j].levels.count);
    }
    *out = p.profiles;
    return parallel_ranges(cx, t->count, divide_up(VALUES_PER_TASK, MAX(rows.count, 1)), profile_some, &p);
}

/* The corrected two-pass method (Chan, Golub and LeVeque, 1983), in units of the range so that no
 * square overflows. */
moments moments_of(const double *values, size_t count) {
    column_profile first = {.min = NAN, .max = NAN, .mean = NAN};
    profile_numbers(values, rows_all(count), &first);
    moments m = {count - first.missing, first.min, first.max, first.mean, first.max - first.min};
    if (!(m.min < m.max))
        return m;
    double present = (double)m.count, unit = ldexp(1, ilogb(fmax(m.max / 2 - m.min / 2, DBL_MIN)));
    deviation_sums sums = kernels()->deviations(values, count, m.mean, 1 / unit);
    double drift = sums.sum / present;
    m.mean += drift * unit;
    m.deviation = sqrt(fmax(sums.squares / present - drift * drift, 0)) * unit;
    return m;
}

bool moments_constant(moments m) {
    return !(m.deviation > 4 * DBL_EPSILON * fabs(m.mean));
}

typedef struct {
    double all, uncapitalised;
} word_counts;

/* A word is a stretch between spaces that has a letter. A letter of an unspaced script is part of one. */
static void count_words(span text, word_counts *counts) {
    static const double WORDS_PER_IDEOGRAPH = 0.5, WORDS_PER_UNSPACED_LETTER = 0.3;
    bool in_word = false;
    for (utf8proc_ssize_t length; text.size; text = span_from(text, (size_t)length)) {
        int32_t c;
        length = utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &c);
        if (length < 0)
            return;
        utf8proc_category_t category = utf8proc_category(c);
        in_word &= c > ' ' && category != UTF8PROC_CATEGORY_ZS && c != 0x0F0B; /* Tibetan's divider */
        if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_LO)
            continue;
        double words = script_is_ideographic(c) ? WORDS_PER_IDEOGRAPH
                       : script_is_unspaced(c)  ? WORDS_PER_UNSPACED_LETTER
                                                : !in_word;
        counts->all += words;
        counts->uncapitalised += category == UTF8PROC_CATEGORY_LU ? 0 : words;
        in_word = true;
    }
}

/* Names and addresses run to four words or so, nearly all with a capital. A sentence that short has few. */
bool column_is_prose(const column *c) {
    enum { FEW_LEVELS = 20, SAMPLED = 128, BYTES_READ = 400 };
    static const double MANY_WORDS = 5, FEWEST_WORDS = 3, FEWEST_UNCAPITALISED = 2;
    if (c->type != COLUMN_CATEGORY || c->levels.count <= FEW_LEVELS)
        return false;
    word_counts words = {0};
    double texts = 0;
    for (size_t id = 0; id < c->levels.count; id += divide_up(c->levels.count, SAMPLED), texts++)
        count_words((span){c->levels.texts[id].data, MIN(c->levels.texts[id].size, BYTES_READ)}, &words);
    return words.all >= MANY_WORDS * texts ||
           (words.all >= FEWEST_WORDS * texts && words.uncapitalised >= FEWEST_UNCAPITALISED * texts);
}
