/* Totals and notes below a table, known by their labels. totals.c finds those that only arithmetic shows. */
#include "core/io/csv/layout_search.h"
#include "core/io/csv/totals.h"

typedef enum {
    FOOT_DATA,
    FOOT_TOTALS,  /* labelled "Total" or the like */
    FOOT_SUMMARY, /* labelled "Average" or the like, which may well be a level */
    FOOT_NOTE,    /* a sentence with nothing beside it */
} foot_kind;

/* What a row near the end of a file looks like. `label` is the cell that says so. */
static foot_kind totals_classify(const head_row *r, size_t *label) {
    for (*label = 0; *label + 1 < r->extent && head_cell_content(r, *label) != HOLDS_WORD;)
        ++*label;
    span text = cell_text(r->cells[*label]);
    bool has_value = head_count_values(r);
    if (has_value && is_totals_label(text))
        return FOOT_TOTALS;
    if (has_value &&
        is_one_of(without_colon(text), WORDS("average", "avg", "mean", "median", "min", "max", "count")))
        return FOOT_SUMMARY;
    bool sentence = head_cell_content(r, 0) == HOLDS_WORD && memchr(text.data, ' ', text.size);
    return !r->fault && r->extent == 1 && sentence ? FOOT_NOTE : FOOT_DATA;
}

/* The last line before `end` that holds data; empty if there is none. */
static span last_line(layout_search *s, const char *end) {
    while (end > s->at) {
        const char *from = end;
        while (from > s->at && !is_line_end(from[-1]))
            from--;
        row_content content = csv_row_content(between(from, end), s->head.delimiter);
        if (content == ROW_DATA || (content == ROW_FILLER && s->source->width == 1))
            return between(from, end);
        s->layout->trailing_filler |= content == ROW_FILLER && !s->ends_in_data;
        end = from - (from > s->at);
    }
    return between(s->at, s->at);
}

static void end_at_line(layout_search *s, const char *before) {
    span line = last_line(s, before);
    s->end = line.data + line.size;
}

/* "Total" is no label if it is also a level of its column. */
static status classify_line(layout_search *s, span line, foot_kind *kind) {
    csv_head last;
    TRY(csv_head_read(s->cx, line, s->head.delimiter, 1, s->keep, &last));
    size_t j = 0;
    *kind = last.count && line.data != s->at ? totals_classify(last.rows, &j) : FOOT_DATA;
    for (const head_row *r = s->head.rows; *kind == FOOT_TOTALS && r < s->head.rows + s->head.count; r++)
        if (r->row.text.data >= s->at && r->row.text.data < line.data && j < r->extent &&
            is_totals_label(cell_text(r->cells[j])))
            *kind = FOOT_DATA;
    return OK;
}

static bool has_gap_above(layout_search *s, span line) {
    span above = last_line(s, line.data);
    return above.size && line_after(above.data + above.size, s->end) != line.data;
}

/* A footer starts with totals, or with a note that is set apart, and holds nothing that looks like data. */
static status guess_footer(layout_search *s, size_t *count) {
    span line = {s->end};
    *count = 0;
    for (size_t lines = 1; lines <= LONGEST_FOOTER && s->source->width > 1; lines++) {
        foot_kind kind;
        TRY(classify_line(s, line = last_line(s, line.data), &kind));
        if (kind == FOOT_DATA)
            break;
        if (kind == FOOT_TOTALS ||
            (kind == FOOT_NOTE && has_gap_above(s, line) && !has_gap_above(s, last_line(s, line.data))))
            *count = lines;
    }
    return OK;
}

static bool has_bare_cell(const head_row *r) {
    for (size_t j = 0; j < r->extent; j++)
        if (r->cells[j].size && !r->cells[j].quoted)
            return true;
    return false;
}

/* An export marks a last row that only looks like totals by quoting all its cells. Other programs that quote
 * without need do so in the header, or in every row. */
static status find_export_mark(layout_search *s) {
    span line = last_line(s, s->end);
    if (!s->shape->has_header || s->options->format == FORMAT_XLSX || !memchr(line.data, '"', line.size))
        return OK;
    csv_head last;
    TRY(csv_head_read(s->cx, line, s->head.delimiter, 1, s->keep, &last));
    if (!last.count || last.rows->fault || has_bare_cell(last.rows))
        return OK;
    bool by_choice = false, bare_header = false, bare_data = false;
    for (size_t j = 0; j < last.rows->extent; j++)
        by_choice |= needs_no_quotes(last.rows->cells[j], s->head.delimiter);
    for (const head_row *r = s->head.rows + s->first; r < s->head.rows + s->head.count; r++)
        *(r->row.text.data < s->at ? &bare_header : &bare_data) |= has_bare_cell(r);
    s->layout->last_row_is_data = by_choice && bare_header && bare_data;
    return OK;
}

static const char *start_of_last_lines(layout_search *s, size_t count) {
    const char *from = s->end;
    for (; count && from > s->at; count--)
        from = last_line(s, from).data;
    return from;
}

status leave_out_footer(layout_search *s) {
    end_at_line(s, s->end);
    s->ends_in_data = true;
    bool given = param_is_set(s->options->footer);
    TRY(find_export_mark(s));
    if (!given && s->layout->last_row_is_data)
        return OK;
    size_t count = given ? (size_t)s->options->footer.number : s->known->shape.footer.count;
    span lines = between(start_of_last_lines(s, count), s->end);
    bool guessed = !given && !were_omitted(s->known->shape.footer, lines);
    if (guessed) {
        TRY(guess_footer(s, &count));
        lines = between(start_of_last_lines(s, count), s->end);
    }
    span first = last_line(s, line_after(lines.data, s->end));
    bool kept = guessed && s->options->predicting;
    if (count && !given)
        ctx_warn(s->cx, "totals_row", "Line %zu, \"%.*s\",%s %s footer=%zu.",
                 line_number(s->layout->start, lines.data), SPAN_EXCERPT(first),
                 count > 1 ? " with all below it," : "",
                 kept ? "looks like totals or notes, but was read as a row. To leave it out, pass"
                      : "was left out as totals or notes. If it is data, pass",
                 kept ? count : 0);
    if (count && !kept) {
        s->shape->footer = omit(count, lines);
        end_at_line(s, lines.data);
    }
    return OK;
}
