#include "core/io/csv/totals.h"

/* How many values a sum needs before it is suspect with no label, and before it cannot be chance. */
enum { SUSPECT_TERMS = 4, CERTAIN_TERMS = 8 };

bool is_totals_label(span text) {
    return is_one_of(without_colon(text), WORDS("total", "totals", "grand total", "sum", "summe", "gesamt",
                                                "gesamtergebnis", "totale", "totaal", "total général",
                                                "total general", "suma", "summa", "итого", "合计", "合計"));
}

/* How many values above the last add up to it, to within the rounding of a sheet's cents; else 0. */
static size_t count_terms(const double *values, row_set rows) {
    double sum = 0, last = values[row_at(rows, rows.count - 1)];
    size_t terms = 0;
    for (size_t i = 0; i + 1 < rows.count; i++) {
        double value = values[row_at(rows, i)];
        bool term = fabs(value) > 0;
        sum += term ? value : 0;
        terms += term;
    }
    double size = fabs(last);
    return fabs(sum - last) <= MAX(1e-9 * size, MIN(0.02, 1e-4 * size)) ? terms : 0;
}

static bool counts_as_sum(double value, size_t terms, bool labelled) {
    return terms > 2 || (terms == 2 && (labelled || value != floor(value))); /* not 1, 2, 3 */
}

static size_t count_level(const column *c, size_t rows, double id, size_t *first) {
    size_t count = 0;
    for (size_t i = 0; i < rows; i++)
        if (c->values[i] == id && count++ == 0)
            *first = i;
    return count;
}

static span level_at(const column *c, size_t row) {
    double id = c->type == COLUMN_CATEGORY ? c->values[row] : NAN;
    return isnan(id) ? span_of("") : c->levels.texts[(size_t)id];
}

/* As in "All" or "Total sales". */
static bool has_word_of_sums(span text) {
    for (span word; span_split(&text, ' ', &word);)
        if (is_totals_label(word) || is_one_of(word, WORDS("all", "overall")))
            return true;
    return false;
}

/* Such a level, of the last row alone. */
static bool labels_last_row(const column *c, size_t rows) {
    return has_word_of_sums(level_at(c, rows - 1)) &&
           count_level(c, rows, c->values[rows - 1], &(size_t){0}) == 1;
}

/* A footer is cut off by lines, and totals hold no paragraphs anyway. */
static bool ends_in_several_lines(const table *t) {
    for (const column *c = t->columns; c < t->columns + t->count; c++) {
        double id = c->type == COLUMN_CATEGORY ? c->values[t->rows - 1] : NAN;
        if (!isnan(id) && strpbrk(dictionary_text(&c->levels, (size_t)id), "\r\n"))
            return true;
    }
    return false;
}

static void warn_of_row(ctx *cx, const row_source *source, size_t row, const char *remedy) {
    ctx_warn(cx, "totals_row", "Line %zu looks like totals, but was read as a row. To leave it out, %s.",
             source->position_of(source, row), remedy);
}

/* Totals above or among the rows. A level such as "Total" that recurs is taken for data. */
static void warn_of_inner_totals(ctx *cx, const row_source *source, const table *t, const column *c) {
    for (const char *const *label = WORDS("Subtotal", "Total", "TOTAL", "Grand Total"); *label; label++) {
        uint32_t id = dictionary_find(&c->levels, span_of(*label));
        size_t first = 0, count = id == NOT_FOUND ? 0 : count_level(c, t->rows, id, &first);
        if (count == 1 || (count && **label == 'S'))
            warn_of_row(cx, source, first, "remove it from the file, or filter it out");
    }
}

void totals_review(ctx *cx, const row_source *source, const table *t, bool *last_is_totals) {
    size_t last = t->rows - 1, sums = 0, others = 0, most_terms = 0, numbers = 0;
    bool labelled = false;
    for (const column *c = t->columns; c < t->columns + t->count; c++) {
        labelled |= labels_last_row(c, t->rows);
        numbers += c->type == COLUMN_NUMBER;
    }
    bool marked = labelled || (t->columns[0].missing == 1 && isnan(t->columns[0].values[last]));
    /* A marked row may also hold averages. With no mark, every number must be a sum, so most tables cost one
     * column's pass. */
    for (const column *c = t->columns; c < t->columns + t->count && (marked || !others); c++) {
        if (c->type != COLUMN_NUMBER || !(fabs(c->values[last]) > 0))
            continue;
        size_t terms = count_terms(c->values, rows_all(t->rows));
        sums += counts_as_sum(c->values[last], terms, labelled);
        others += terms == 0;
        most_terms = MAX(most_terms, terms);
    }
    *last_is_totals = marked ? sums && (!others || (sums >= others && most_terms >= SUSPECT_TERMS))
                             : sums > 1 && !others && most_terms >= CERTAIN_TERMS;
    *last_is_totals = *last_is_totals && !ends_in_several_lines(t);
    if (*last_is_totals)
        return;
    if (!others && most_terms >= (sums > 1 ? SUSPECT_TERMS : CERTAIN_TERMS))
        warn_of_row(cx, source, last, "pass footer=1");
    if (numbers && t->columns[0].type == COLUMN_CATEGORY)
        warn_of_inner_totals(cx, source, t, t->columns);
}

bool may_end_in_totals(const table *t, row_set rows) {
    size_t last = row_at(rows, rows.count - 1);
    bool labelled = false;
    for (const column *c = t->columns; c < t->columns + t->count; c++) {
        labelled |= has_word_of_sums(level_at(c, last));
        for (size_t i = rows.count - MIN(rows.count, LONGEST_FOOTER); i < rows.count; i++)
            if (is_totals_label(level_at(c, row_at(rows, i))))
                return true;
    }
    for (const column *c = t->columns; c < t->columns + t->count; c++)
        if (c->type == COLUMN_NUMBER && fabs(c->values[last]) > 0 &&
            counts_as_sum(c->values[last], count_terms(c->values, rows), labelled))
            return true;
    return false;
}
