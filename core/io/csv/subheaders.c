/* Rows under the header that are not yet data: units, or a survey's questions, choices and import ids. */
#include "core/io/csv/layout_search.h"

typedef enum { SUBHEADER_NONE, SUBHEADER_UNITS, SUBHEADER_LABELS } subheader_kind;

/* Whether the column's first few cells all recur, as a category's do and free text's do not. */
static bool repeats_levels(const csv_head *head, size_t first, size_t j) {
    enum { SAMPLED = 3, FEWEST_ROWS = 8 };
    if (head->count < first + FEWEST_ROWS)
        return false;
    for (const head_row *r = head->rows + first; r < head->rows + first + SAMPLED; r++)
        if (head_cell_content(r, j) != HOLDS_WORD ||
            head_count_text(head, first, j, cell_text(r->cells[j])) < 2)
            return false;
    return true;
}

static bool is_import_id(span text) {
    return span_starts(text, "{\"ImportId\"");
}

/* What SurveyMonkey and Qualtrics write under their headers. */
static bool is_survey_mark(span text) {
    return span_is(text, "Response") || span_is(text, "Open-Ended Response") || is_import_id(text);
}

static bool is_question(span text) {
    return text.size > 1 && text.data[text.size - 1] == '?';
}

/* A question over answers, and not one of a column of questions. */
static bool is_lone_question(const csv_head *head, size_t data, size_t j, span text) {
    for (const head_row *r = head->rows + data; r < head->rows + head->count; r++)
        if (j < r->extent && is_question(cell_text(r->cells[j])))
            return false;
    return is_question(text);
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
        bool bracketed = strchr("([-", text.data[0]), recurs = head_count_text(head, data, j, text);
        if (values && !words) {
            found.over_values++;
            found.long_words +=
                !bracketed && (text.size > LONGEST_UNIT || is_digit(text.data[text.size - 1]));
        } else {
            found.over_text += !bracketed;
            found.usual_levels += recurs;
            found.strange_levels += !recurs && repeats_levels(head, data, j);
        }
        found.survey_marks += !recurs && (is_survey_mark(text) || is_lone_question(head, data, j, text));
    }
    return found;
}

static subheader_kind classify_subheader(const csv_head *head, const head_row *r, size_t data) {
    enum { SIGNS_OF_LABELS = 3 };
    if (data >= head->count || r->fault || head_count_values(r))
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

/* How many rows from i on continue the header above them. */
static size_t count_subheaders(const csv_head *head, size_t i, subheader_kind *kind) {
    const head_row *r = &head->rows[i];
    *kind = SUBHEADER_LABELS;
    if (i + 1 < head->count && is_import_id(cell_text(r[1].cells[0])))
        return 2;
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
    if (!spans || head_count_values(upper))
        return false;
    contrast c = contrast_with_data(head, lower, i + 2);
    return c.survey_marks || (!head_count_values(lower) && (c.over_values || c.lacks_id));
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

/* The text of `count` rows from i on. */
static span rows_text(const csv_head *head, size_t i, size_t count) {
    span last = head->rows[i + count - 1].row.text;
    return between(head->rows[i].row.text.data, last.data + last.size);
}

size_t leave_out_subheaders(layout_search *s) {
    size_t i = s->first + 1, count = s->known->shape.units.count;
    param_value given = s->options->units;
    subheader_kind kind = SUBHEADER_UNITS;
    if (i == s->head.count || param_number_or(given, 1) == 0)
        return 0;
    bool as_before = count && count <= s->head.count - i &&
                     were_omitted(s->known->shape.units, rows_text(&s->head, i, count));
    if (!as_before && s->options->predicting && !param_is_set(given))
        return 0;
    if (!as_before)
        count = count_subheaders(&s->head, i, &kind);
    if (!count && (param_is_set(given) || is_spanning_header(&s->head, s->first))) {
        count = 1;
        kind = SUBHEADER_LABELS;
    }
    if (!count)
        return 0;
    const head_row *r = &s->head.rows[i];
    s->shape->units = omit(count, rows_text(&s->head, i, count));
    s->at = r[count - 1].next;
    if (!param_is_set(given))
        ctx_warn(s->cx, "units_row",
                 "Line %zu, \"%.*s\",%s was left out as %s. If it is data, pass units=false.", line_of(s, r),
                 SPAN_EXCERPT(r->row.text), count > 1 ? " with the row below it," : "",
                 kind == SUBHEADER_UNITS ? "a row of units or labels" : "a second row of the header");
    return count;
}
