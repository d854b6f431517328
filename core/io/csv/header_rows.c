#include "core/io/csv/header_rows.h"

#include "core/io/cells/values.h"

static double number_at(const head_row *r, size_t j) {
    double value;
    return j < r->extent && read_number(cell_text(r->cells[j]), NOTATION_POINT, &value) ? value : NAN;
}

static bool is_year(const head_row *r, size_t j) {
    double value = number_at(r, j);
    return value >= 1700 && value <= 2200 && r->cells[j].size == 4;
}

/* Years in order, over columns that hold something else. */
static size_t count_years(const csv_head *head, size_t i) {
    enum { WIDEST_STEP = 50, LEAST_OF_A_SERIES = 4 };
    const head_row *r = &head->rows[i];
    size_t years = 0, rises = 0, cells_below = 0, years_below = 0;
    double previous = 0;
    for (size_t j = 0; j < r->extent; j++) {
        if (head_cell_content(r, j) != HOLDS_VALUE)
            continue;
        double year = number_at(r, j);
        if (!is_year(r, j) || (years && (year == previous || fabs(year - previous) > WIDEST_STEP)))
            return 0;
        rises += years++ && year > previous;
        previous = year;
        for (const head_row *below = r + 1; below < head->rows + head->count; below++) {
            cells_below += !isnan(number_at(below, j));
            years_below += is_year(below, j);
        }
    }
    bool ordered = rises == 0 || rises + 1 == years;
    bool stand_out =
        years >= LEAST_OF_A_SERIES ? 2 * years_below <= cells_below : !years_below && cells_below;
    return ordered && stand_out ? years : 0;
}

/* 0, 1, 2 and so on. A few such cells could be data, unless there are fractions below them. */
static size_t count_positions(const csv_head *head, size_t i) {
    enum { FEWEST = 2, BEYOND_CHANCE = 6 };
    const head_row *r = &head->rows[i];
    size_t count = 0;
    bool fractions = true, next_counts_too = true;
    for (size_t j = 0; j < r->extent; j++) {
        if (head_cell_content(r, j) != HOLDS_VALUE)
            continue;
        if (!span_is(cell_text(r->cells[j]), NUMBER_TEXT((double)count)))
            return 0;
        fractions &= j < r[1].extent && memchr(r[1].cells[j].data, '.', r[1].cells[j].size);
        next_counts_too &= count++ == 0 || number_at(r + 1, j) == number_at(r + 1, j - 1) + 1;
    }
    return (count > FEWEST && fractions) || (count >= BEYOND_CHANCE && !next_counts_too) ? count : 0;
}

size_t count_series_names(const csv_head *head, size_t i) {
    return i + 1 < head->count ? MAX(count_years(head, i), count_positions(head, i)) : 0;
}

static bool holds_no_value(const head_row *r) {
    for (size_t j = 0; j < r->extent; j++)
        if (head_cell_content(r, j) == HOLDS_VALUE)
            return false;
    return !r->fault;
}

static size_t count_in_column(const csv_head *head, size_t first, size_t j, span text) {
    size_t count = 0;
    for (const head_row *r = head->rows + first; r < head->rows + head->count; r++)
        count += j < r->extent && span_equal(cell_text(r->cells[j]), text);
    return count;
}

/* Whether the column's first few cells all recur, as a category's do and free text's do not. */
static bool repeats_levels(const csv_head *head, size_t first, size_t j) {
    enum { SAMPLED = 3, FEWEST_ROWS = 8 };
    if (head->count < first + FEWEST_ROWS)
        return false;
    for (const head_row *r = head->rows + first; r < head->rows + first + SAMPLED; r++)
        if (head_cell_content(r, j) != HOLDS_WORD ||
            count_in_column(head, first, j, cell_text(r->cells[j])) < 2)
            return false;
    return true;
}

/* What SurveyMonkey and Qualtrics write under their headers. */
static bool is_survey_mark(span text) {
    return span_is(text, "Response") || span_is(text, "Open-Ended Response") ||
           span_starts(text, "{\"ImportId\"");
}

/* How a row's cells compare with the data below them. */
typedef struct {
    size_t over_values;    /* words over columns of numbers or dates */
    size_t long_words;     /* those of them that are no plausible unit */
    size_t over_text;      /* other words, but for bracketed ones */
    size_t strange_levels; /* words that a column of recurring levels never has again */
    size_t usual_levels;   /* words that recur below */
    size_t survey_marks;
    bool lacks_id; /* the first cell is blank, over numbers or dates */
} contrast;

static contrast contrast_with_data(const csv_head *head, const head_row *r, size_t data) {
    enum { LONGEST_UNIT = 12 };
    contrast found = {0};
    for (size_t j = 0; j < r->extent; j++) {
        size_t values, words;
        span text = cell_text(r->cells[j]);
        head_count_contents(head, data, j, &values, &words);
        found.lacks_id |= j == 0 && !text.size && values && !words;
        if (head_cell_content(r, j) != HOLDS_WORD)
            continue;
        bool bracketed = strchr("([-", text.data[0]), recurs = count_in_column(head, data, j, text);
        if (values && !words) {
            found.over_values++;
            found.long_words +=
                !bracketed && (text.size > LONGEST_UNIT || is_digit(text.data[text.size - 1]));
        } else {
            found.over_text += !bracketed;
            found.usual_levels += recurs;
            found.strange_levels += !recurs && repeats_levels(head, data, j);
        }
        found.survey_marks += !recurs && is_survey_mark(text);
    }
    return found;
}

static subheader_kind classify_subheader(const csv_head *head, const head_row *r, size_t data) {
    enum { SIGNS_OF_LABELS = 3 };
    if (data >= head->count || !holds_no_value(r))
        return SUBHEADER_NONE;
    contrast c = contrast_with_data(head, r, data);
    if (c.survey_marks > 1 || (c.survey_marks && (c.lacks_id || c.over_values)))
        return SUBHEADER_LABELS;
    if (c.over_values > 1 || (c.over_values == 1 && !c.long_words && !c.over_text))
        return SUBHEADER_UNITS;
    size_t signs = c.strange_levels + c.lacks_id + c.over_values + c.long_words;
    return !c.usual_levels && c.strange_levels && signs >= SIGNS_OF_LABELS ? SUBHEADER_LABELS
                                                                           : SUBHEADER_NONE;
}

size_t count_subheaders(const csv_head *head, size_t i, subheader_kind *kind) {
    const head_row *r = &head->rows[i];
    /* Two rows that are alike are more likely data whose values are all unknown. */
    if (classify_subheader(head, r, i + 2) && (*kind = classify_subheader(head, r + 1, i + 2)) &&
        r->filled > 1 &&
        !span_equal(cell_text(r->cells[r->extent - 1]), cell_text(r[1].cells[r[1].extent - 1])))
        return 2;
    *kind = classify_subheader(head, r, i + 1);
    return *kind != SUBHEADER_NONE;
}

bool is_spanning_header(const csv_head *head, size_t i) {
    const head_row *upper = &head->rows[i], *lower = upper + 1;
    if (i + 1 >= head->count || upper->filled < 2 || upper->row.count != lower->row.count ||
        upper->next != lower->row.text.data || lower->cells[0].size || has_note_label(upper))
        return false;
    bool spans = false;
    for (size_t j = 0; j < MAX(upper->extent, lower->extent); j++) {
        if (!upper->cells[j].size && !lower->cells[j].size)
            return false;
        spans |= !upper->cells[j].size;
    }
    if (!spans || !holds_no_value(upper))
        return false;
    contrast c = contrast_with_data(head, lower, i + 2);
    return c.survey_marks || (holds_no_value(lower) && c.over_values);
}

status join_spanning_names(ctx *cx, const head_row *lower, span *names, size_t count, arena *keep) {
    span spanning = {""};
    for (size_t j = 0; j < MIN(count, lower->extent); j++) {
        bool shared = !names[j].size || (j + 1 < MIN(count, lower->extent) && !names[j + 1].size);
        spanning = names[j].size ? trim_blanks(names[j]) : spanning;
        if (!shared || !lower->cells[j].size)
            continue;
        if (spanning.size > MAX_NAME_BYTES)
            break; /* it is refused with the other names that are too long */
        const char *joined;
        TRY(arena_format(cx, keep, &joined, "%.*s - %.*s", (int)spanning.size, spanning.data,
                         (int)lower->cells[j].size, lower->cells[j].data));
        names[j] = span_of(joined);
    }
    return OK;
}
