/* From the top, a file may have: a sep= line, titles and notes, a header, a row of units, the data, and
 * totals. */
#include "core/io/csv/layout_search.h"

static const char *after_lines(const layout_search *s, size_t count) {
    const char *at = s->at;
    for (; count && at < s->end; count--)
        at = line_after(at, s->end);
    return at;
}

/* Takes `skip` lines, or the very lines that the training file started with. True if it settles the titles.
 */
static bool take_preamble(layout_search *s) {
    bool given = param_is_set(s->options->skip);
    size_t count = given ? (size_t)s->options->skip.number : s->known->shape.preamble.count;
    span lines = between(s->at, after_lines(s, count));
    if (!given && !were_omitted(s->known->shape.preamble, lines))
        return false;
    s->shape->preamble = omit(count, lines);
    s->at += lines.size;
    return true;
}

/* Excel's "sep=;" line. */
static char take_declared_delimiter(layout_search *s) {
    span line = between(s->at, s->end);
    line = span_from(line, span_starts(line, "\""));
    if (line.size < 5 || strncasecmp(line.data, "sep=", 4) != 0 || !strchr(",;|\t :", line.data[4]))
        return '\0';
    s->at = line_after(s->at, s->end);
    return line.data[4];
}

static status read_head(layout_search *s) {
    char delimiter = take_declared_delimiter(s);
    if (s->options->format == FORMAT_TSV)
        delimiter = '\t';
    if (s->options->delimiter)
        delimiter = s->options->delimiter;
    span text = between(s->at, s->end);
    TRY(delimiter ? csv_head_read(s->cx, text, delimiter, HEAD_ROWS, s->keep, &s->head)
                  : csv_head_guess(s->cx, text, (char)s->known->shape.delimiter, s->keep, &s->head));
    s->shape->delimiter = (size_t)s->head.delimiter;
    if (s->head.count == 0)
        return fail(s->cx, E_INVALID,
                    "There are no rows from line %zu on. Send a table, as in curl --data-binary @table.csv.",
                    line_number(s->layout->start, s->at));
    return OK;
}

static void leave_out_titles(layout_search *s) {
    const head_row *top = &s->head.rows[0], *r = &s->head.rows[s->first];
    size_t lines = line_of(s, r) - 1;
    s->at = r->row.text.data;
    if (s->first == 0)
        return;
    s->shape->preamble = omit(lines, between(s->layout->start, s->at));
    ctx_warn(s->cx, "title_skipped",
             "The table was taken to start on line %zu. What is above it, from \"%.*s\", was left "
             "out as a title or notes. To choose the start yourself, pass skip=LINES.",
             lines + 1, SPAN_EXCERPT(top->row.text));
}

static status name_columns(layout_search *s, const dictionary *by_position, size_t subheaders) {
    const head_row *r = &s->head.rows[s->first];
    size_t count = r->row.count;
    /* A separator may end every data row but not the header, or the other way round. */
    s->layout->most = s->shape->has_header && s->head.width == count + 1 ? count + 1 : count;
    s->layout->fewest =
        s->shape->has_header ? MAX(r->extent, subheaders ? MIN(r[1].extent, count) : 0) : count;
    s->shape->named_apart = s->options->columns || by_position || !s->shape->has_header;
    if (s->options->columns) {
        size_t given = 1;
        for (const char *c = s->options->columns; *c; c++)
            given += *c == ',';
        return source_name_from_option(s->cx, s->source,
                                       given + 1 == count && given >= r->extent ? given : count, s->keep);
    }
    if (by_position)
        return source_name_columns(s->cx, s->source, by_position->texts, by_position->count, s->keep);
    span *names = s->shape->has_header ? TRY_RAW(s->cx, s->keep, span, count) : NULL;
    for (size_t j = 0; names && j < count; j++)
        names[j] = cell_text(r->cells[j]);
    if (subheaders && is_spanning_header(&s->head, s->first))
        TRY(join_spanning_names(s->cx, r + 1, names, count, s->keep));
    TRY(source_name_columns(s->cx, s->source, names, count, s->keep));
    if (!names) {
        bool *spare = TRY_NEW(s->cx, s->keep, bool, count);
        spare[count - 1] = count > 1;
        s->source->unnamed = spare;
    }
    return OK;
}

static status read_top(layout_search *s) {
    const read_options *options = s->options;
    bool start_is_known = take_preamble(s);
    TRY(read_head(s));
    const dictionary *by_position = find_header(s, start_is_known);
    const head_row *r = &s->head.rows[s->first];
    TRY(csv_refuse(s->cx, s->layout->start, r->fault, &r->row));
    leave_out_titles(s);
    if (s->shape->has_header)
        s->at = r->next;
    size_t subheaders = s->shape->has_header ? leave_out_subheaders(s) : 0;
    TRY(name_columns(s, by_position, subheaders));
    if (r->over_row_names && !r->cells[1].quoted)
        ctx_warn(
            s->cx, "row_names",
            "Line %zu has one name too few, so the first column was taken to hold row names, as R writes "
            "them. If another name is missing, add it.",
            line_of(s, r));
    bool as_before = by_position == &s->known->names && s->known->shape.named_apart;
    if (!s->shape->has_header && !param_is_set(options->header) && !options->columns && !as_before)
        ctx_warn(s->cx, "no_header",
                 "Line %zu looks like data, so the file was taken to have no header, and its columns to "
                 "be \"%.80s\" and so on. Pass header=true if it is one, or columns=a,b to name them.",
                 line_of(s, r), dictionary_text(&s->source->names, 0));
    return quoted_columns_find(s->cx, &s->head, s->shape->has_header ? r : NULL,
                               s->first + s->shape->has_header + subheaders, s->source, s->keep,
                               &s->layout->quoted);
}

status csv_find_layout(ctx *cx, span text, arena *keep, row_source *source, csv_layout *out) {
    *out = (csv_layout){.start = text.data};
    layout_search s = {.cx = cx,
                       .keep = keep,
                       .options = source->options,
                       .known = remembered_form(source->options),
                       .source = source,
                       .shape = &source->form.shape,
                       .layout = out,
                       .at = text.data,
                       .end = text.data + text.size};
    TRY(read_top(&s));
    TRY(leave_out_footer(&s));
    out->data = between(s.at, s.end);
    out->row_bytes = s.head.rows[s.head.count - 1].row.text.size;
    bool one_line = line_after(text.data, text.data + text.size) == text.data + text.size &&
                    !is_line_end(text.data[text.size - 1]);
    if (out->data.size || (s.options->predicting && !one_line && !s.shape->named_apart))
        return OK;
    return fail(cx, E_INVALID, "There are no data rows after line %zu.%s", line_of(&s, &s.head.rows[s.first]),
                one_line ? " If you sent the file with curl -d, which strips line ends, use --data-binary."
                         : " Send a header and at least one row.");
}
