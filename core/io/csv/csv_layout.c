/* From the top, a file may have: a sep= line, titles and notes, a header, a row of units, the data, and
 * totals. */
#include "core/io/csv/csv_layout.h"

#include <xxhash.h>

#include "core/io/cells/values.h"
#include "core/io/csv/header_rows.h"
#include "core/io/csv/totals.h"

typedef struct {
    ctx *cx;
    arena *keep;
    const read_options *options;
    const file_form *known;
    row_source *source;
    csv_shape *shape;
    csv_layout *layout;
    const char *at, *end; /* what is not yet accounted for */
    csv_head head;
    bool ends_in_data; /* blank rows at the end are already cut off */
    size_t first;      /* the first row of `head` that is no title */
} survey;

static span between(const char *from, const char *to) {
    return (span){from, (size_t)(to - from)};
}

static size_t line_of(const survey *s, const head_row *r) {
    return line_number(s->layout->start, r->row.text.data);
}

static omitted_lines omit(size_t count, span text) {
    return (omitted_lines){count, XXH3_64bits(text.data, text.size)};
}

static bool were_omitted(omitted_lines known, span text) {
    return known.count && omit(known.count, text).hash == known.hash;
}

static const char *after_lines(const survey *s, size_t count) {
    const char *at = s->at;
    for (; count && at < s->end; count--)
        at = line_after(at, s->end);
    return at;
}

/* Takes `skip` lines, or the very lines that the training file started with. True if it settles the titles.
 */
static bool take_preamble(survey *s) {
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
static char take_declared_delimiter(survey *s) {
    span line = between(s->at, s->end);
    line = span_from(line, span_starts(line, "\""));
    if (line.size < 5 || strncasecmp(line.data, "sep=", 4) != 0 || !strchr(",;|\t :", line.data[4]))
        return '\0';
    s->at = line_after(s->at, s->end);
    return line.data[4];
}

static status read_head(survey *s) {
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

/* What row i holds in the columns that have numbers or dates below it. */
typedef struct {
    size_t values, words;
} over_values;

static over_values compare_with_below(const csv_head *head, size_t i) {
    over_values found = {.words = count_series_names(head, i)};
    if (found.words)
        return found;
    for (size_t j = 0; j < head->rows[i].extent; j++) {
        size_t values, words;
        head_count_contents(head, i + 1, j, &values, &words);
        cell_content content = values > words ? head_cell_content(&head->rows[i], j) : HOLDS_NOTHING;
        if (content == HOLDS_VALUE && !head_cell_is_number(&head->rows[i], j) &&
            head_cell_is_number(&head->rows[i + 1], j))
            content = HOLDS_WORD; /* a date that names a column of numbers */
        found.values += content == HOLDS_VALUE;
        found.words += content == HOLDS_WORD;
    }
    return found;
}

static bool follows_gap(const head_row *r) {
    return r[-1].next != r->row.text.data;
}

/* Notes such as "Exported:,today" are not mostly empty beside a narrow table. They have labels, or are
 * shorter than the header, or are words that a blank row sets apart from it. */
static bool are_notes_above(const head_row *first, const head_row *header) {
    bool labelled = true, apart = follows_gap(header) && !follows_gap(header + 1);
    for (const head_row *r = first; r < header; r++) {
        labelled &= r->cells[0].size && (r->filled < header->filled || has_note_label(r));
        apart &= r->filled == header->filled;
        for (size_t j = 0; apart && j < r->extent; j++)
            apart = head_cell_content(r, j) != HOLDS_VALUE;
    }
    return labelled || apart;
}

static size_t count_titles(const csv_head *head) {
    size_t fullest = 0, titles = 0;
    for (const head_row *r = head->rows; r < head->rows + head->count; r++)
        fullest = r->row.count == head->width ? MAX(fullest, r->filled) : fullest;
    for (const head_row *r = head->rows; titles + 1 < head->count; r++, titles++) {
        bool beside_index = r->row.count == head->width && !r->cells[0].size && r->filled + 1 == fullest;
        if (2 * r->filled > fullest || beside_index)
            break;
    }
    const head_row *first = &head->rows[titles];
    for (size_t i = titles + 1; i + 1 < head->count; i++) {
        const head_row *r = &head->rows[i];
        bool notes = r->extent >= fullest && are_notes_above(first, r);
        over_values found = notes ? compare_with_below(head, i) : (over_values){0};
        if (!found.words || found.values)
            continue;
        titles = i;
        if (!has_note_label(r))
            break;
    }
    return titles;
}

/* With no header under them, mostly empty rows may be data with gaps, or a header with blank names. */
static size_t first_row_of_table(const csv_head *head) {
    size_t first = count_titles(head);
    if (first > 0 && is_spanning_header(head, first - 1))
        return first - 1;
    if (first == 0 || compare_with_below(head, first).words)
        return first;
    bool has_values = compare_with_below(head, first).values > 0;
    for (; first > 0; first--) {
        const head_row *r = &head->rows[first - 1];
        bool title = r->row.count != head->width || (r->filled == 1 && head_cell_content(r, 0) == HOLDS_WORD);
        if (!has_values || (title && head_cell_content(r, 0) != HOLDS_VALUE && !r->fault))
            break;
    }
    return first;
}

static size_t count_known_names(const dictionary *names, const head_row *r) {
    size_t count = 0;
    for (size_t j = 0; j < r->extent; j++)
        count += dictionary_match(names, trim_blanks(cell_text(r->cells[j]))) != NOT_FOUND;
    return count;
}

/* The row with the most of the expected names. Without them all, it counts only if names were ever in a
 * header. */
static bool find_header_by_names(survey *s, size_t rows) {
    const table *like = s->options->like;
    size_t most = 0, best = 0;
    for (size_t i = 0; i < rows && most < like->count; i++) {
        size_t count = count_known_names(&like->names, &s->head.rows[i]);
        best = count > most ? i : best;
        most = MAX(most, count);
    }
    bool found = most >= like->count || (!s->known->shape.named_apart && most && best <= s->first);
    s->first = found ? best : s->first;
    return found;
}

/* The names that a request's cells take by position: the training file's, or else the features. */
static const dictionary *names_by_position(const survey *s) {
    const head_row *r = &s->head.rows[s->first];
    const dictionary *choices[] = {&s->known->names, &s->options->like->names};
    for (size_t spare = 0; spare < 2; spare++)
        for (size_t i = 0; i < COUNT_OF(choices); i++)
            if (choices[i]->count >= MAX(r->extent, 1) && choices[i]->count + spare == r->row.count)
                return choices[i];
    return NULL;
}

static over_values compare_with_types(const table *like, const dictionary *names, const head_row *r) {
    over_values found = {0};
    for (size_t j = 0; j < names->count; j++) {
        uint32_t id = dictionary_find(&like->names, names->texts[j]);
        if (id == NOT_FOUND)
            continue;
        const column *c = &like->columns[id];
        bool level = dictionary_find(&c->levels, cell_text(r->cells[j])) != NOT_FOUND;
        cell_content content = c->type == COLUMN_CATEGORY ? HOLDS_NOTHING : head_cell_content(r, j);
        found.values += level || content == HOLDS_VALUE;
        found.words += content == HOLDS_WORD;
    }
    return found;
}

/* Sets `has_header`, and gives the names of a table that is read by position. */
static const dictionary *guess_header_like(survey *s, size_t rows) {
    const csv_shape *known = &s->known->shape;
    param_value given = s->options->header;
    bool denied = param_is_set(given) && given.number == 0;
    if ((s->shape->has_header = !denied && find_header_by_names(s, rows)))
        return NULL;
    const dictionary *names = names_by_position(s);
    over_values found =
        names ? compare_with_types(s->options->like, names, &s->head.rows[s->first]) : (over_values){0};
    bool was_bare = known->named_apart && !known->has_header;
    s->shape->has_header =
        param_is_set(given) ? !denied : !names || !(found.values || (was_bare && !found.words));
    return !s->shape->has_header || (known->named_apart && known->has_header) ? names : NULL;
}

static bool starts_with_given_name(const survey *s, const head_row *r) {
    span rest = span_of(s->options->columns), name;
    return span_split(&rest, ',', &name) && name.size == r->cells[0].size &&
           strncasecmp(name.data, r->cells[0].data, name.size) == 0;
}

static size_t count_repeats_below(const csv_head *head, const head_row *top) {
    size_t repeats = 0;
    for (size_t j = 0; j < top->extent; j++) {
        bool repeated = false;
        for (const head_row *r = top + 1; r < head->rows + head->count && !repeated; r++)
            repeated = j < r->extent && top->cells[j].size &&
                       span_equal(cell_text(r->cells[j]), cell_text(top->cells[j]));
        repeats += repeated;
    }
    return repeats;
}

static void guess_header(survey *s) {
    const head_row *r = &s->head.rows[s->first];
    if (param_is_set(s->options->header)) {
        s->shape->has_header = s->options->header.number != 0;
        return;
    }
    over_values found = compare_with_below(&s->head, s->first);
    bool by_default = !s->options->columns || starts_with_given_name(s, r);
    s->shape->has_header = found.words || (!found.values && by_default);
    bool lone_year = count_series_names(&s->head, s->first) == 1;
    if (s->shape->has_header && (lone_year || found.values > found.words ||
                                 (!found.words && 2 * count_repeats_below(&s->head, r) > r->filled)))
        ctx_warn(s->cx, "header_assumed",
                 "Line %zu was taken as the header, though it looks much like the rows below. "
                 "If it is data, pass header=false.",
                 line_of(s, r));
}

static void leave_out_titles(survey *s) {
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

static status name_columns(survey *s, const dictionary *by_position, size_t subheaders) {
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

/* The text of `count` rows from i on. */
static span rows_text(const csv_head *head, size_t i, size_t count) {
    span last = head->rows[i + count - 1].row.text;
    return between(head->rows[i].row.text.data, last.data + last.size);
}

/* Leaves out the rows under the header that hold units or a survey's labels, and gives their count. */
static size_t leave_out_subheaders(survey *s) {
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

/* The last line before `end` that holds data; empty if there is none. */
static span last_line(survey *s, const char *end) {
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

static void end_at_line(survey *s, const char *before) {
    span line = last_line(s, before);
    s->end = line.data + line.size;
}

/* "Total" is no label if it is also a level of its column. */
static status classify_line(survey *s, span line, foot_kind *kind) {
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

static bool has_gap_above(survey *s, span line) {
    span above = last_line(s, line.data);
    return above.size && line_after(above.data + above.size, s->end) != line.data;
}

/* A footer starts with totals, or with a note that is set apart, and holds nothing that looks like data. */
static status guess_footer(survey *s, size_t *count) {
    enum { LONGEST_FOOTER = 12 };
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

static const char *start_of_last_lines(survey *s, size_t count) {
    const char *from = s->end;
    for (; count && from > s->at; count--)
        from = last_line(s, from).data;
    return from;
}

static status leave_out_footer(survey *s) {
    end_at_line(s, s->end);
    s->ends_in_data = true;
    bool given = param_is_set(s->options->footer);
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

static status refuse_row(survey *s, const head_row *r) {
    return r->fault ? csv_refuse(s->cx, s->layout->start, r->fault, &r->row) : OK;
}

static status read_top(survey *s) {
    const read_options *options = s->options;
    bool start_is_known = take_preamble(s);
    TRY(read_head(s));
    bool named_first =
        options->like && count_known_names(&options->like->names, s->head.rows) >= options->like->count;
    s->first = start_is_known || named_first ? 0 : first_row_of_table(&s->head);
    const dictionary *by_position = NULL;
    if (options->like && !options->columns)
        by_position = guess_header_like(s, start_is_known ? 1 : s->head.count);
    else
        guess_header(s);
    const head_row *r = &s->head.rows[s->first];
    TRY(refuse_row(s, r));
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
    survey s = {.cx = cx,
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
