/* A sheet is written out as CSV text, with a line for each row, so that titles, headers, totals and types are
 * found by the same rules as in any CSV file. Numbers are bare and all else is quoted. */
#include "core/io/xlsx/xlsx.h"

#include <stdlib.h>

#include "core/io/cells/values.h"
#include "core/io/csv/csv.h"
#include "core/io/csv/formula_guard.h"
#include "core/io/xlsx/workbook.h"

/* A sheet's XML usually shrinks 5 to 20 times. The most rows and columns are Excel's own. */
enum { MOST_EXPANSION = 200, SHEET_ROWS = 1 << 20, SHEET_COLUMNS = 1 << 14 };

/* A row that holds something. Its text lacks the commas after its last cell. */
typedef struct {
    size_t number, end, width;
} filled_row;

typedef struct {
    string_reader string;
    const workbook *book;
    buffer text, rows;
    size_t row, column;      /* of the latest cell, from 1 */
    size_t row_width, width; /* the last column that holds something, in this row and in any */
    char type; /* the first letter of the cell's; 'i' for any string that is in the cell itself */
    number_format format;
    bool has_formula;
    size_t unsolved; /* formulas that were saved with no result */
} sheet_reader;

static void sheet_reader_free(sheet_reader *s) {
    buffer_free(&s->string.text);
    buffer_free(&s->text);
    buffer_free(&s->rows);
}

/* `reference` is such as "AB12". With none, the cell follows the one before. */
static status start_cell(sheet_reader *s, const char **attributes) {
    const char *reference = "", *type = "n";
    size_t style = 0, place = 0;
    for (; *attributes; attributes += 2) {
        char key = (char)(attributes[0][1] ? '\0' : attributes[0][0]);
        reference = key == 'r' ? attributes[1] : reference;
        type = key == 't' ? attributes[1] : type;
        style = key == 's' ? strtoul(attributes[1], NULL, 10) : style;
    }
    for (; *reference >= 'A' && *reference <= 'Z' && place <= SHEET_COLUMNS; reference++)
        place = 26 * place + (size_t)(*reference - 'A' + 1);
    place = place ? place : s->column + 1;
    if (!s->row || place <= s->column || place > SHEET_COLUMNS)
        return refuse_workbook(s->string.cx, "its cells are out of order, or past column XFD");
    s->column = place;
    s->type = (char)(strcmp(type, "str") == 0 ? 'i' : type[0]);
    s->format = style < s->book->format_count ? s->book->formats[style] : (number_format){0};
    s->has_formula = false;
    s->string.text.size = 0;
    return OK;
}

static status start_row(sheet_reader *s, const char *reference) {
    size_t number = *reference ? strtoul(reference, NULL, 10) : s->row + 1;
    if (number <= s->row || number > SHEET_ROWS || s->row_width)
        return refuse_workbook(s->string.cx, "its rows are out of order, or past row 1,048,576");
    s->row = number;
    s->column = 0;
    return OK;
}

static status on_start(void *state, const char *name, const char **attributes) {
    sheet_reader *s = state;
    if (name[0] == 'c' && !name[1])
        return start_cell(s, attributes);
    s->has_formula |= name[0] == 'f' && !name[1];
    string_reader_note(&s->string, name, true);
    return name[0] == 'r' && strcmp(name, "row") == 0 && !s->string.in_guide
               ? start_row(s, xml_attribute(attributes, "r"))
               : OK;
}

static void write_quoted(buffer *out, span text) {
    buffer_text(out, text.data[0] == '\'' && csv_needs_guard(text) ? "\"'" : "\"");
    span piece;
    for (span rest = text; span_split(&rest, '"', &piece);) {
        buffer_add(out, piece.data, piece.size);
        buffer_text(out, rest.data ? "\"\"" : "\"");
    }
}

static void add_commas(buffer *out, size_t count) {
    char *room = count ? buffer_room(out, count) : NULL;
    if (room) {
        memset(room, ',', count);
        out->size += count;
    }
}

/* A date is a count of days. The system that starts in 1900 has a 29 February 1900, as day 60. */
static void write_number(sheet_reader *s, double value) {
    enum {
        DAY = 86400,
        DAYS_FROM_1900 = 25569,
        DAYS_FROM_1904 = 24107,
        FALSE_LEAP_DAY = 60,
        LAST_DAY = 2957003
    };
    char scratch[CELL_TEXT_SIZE];
    bool timed = s->format.kind == SHOWN_AS_DATE || s->format.kind == SHOWN_AS_TIME;
    if (timed && value >= 0 && value <= LAST_DAY) {
        bool from_1904 = s->book->counts_from_1904;
        double seconds = round(value * DAY * 1000) / 1000,
               start = from_1904 ? DAYS_FROM_1904 : DAYS_FROM_1900 - (value < FALSE_LEAP_DAY);
        bool no_day = s->format.kind == SHOWN_AS_TIME || (value < 1 && !from_1904);
        write_quoted(&s->text, no_day ? write_time_of_day(seconds, scratch)
                                      : column_text(&(column){.type = COLUMN_DATE},
                                                    round((seconds - start * DAY) * 1000) / 1000, scratch));
    } else if (s->format.kind == SHOWN_PADDED && value >= 0 && number_is_whole(value)) {
        buffer_format(&s->text, "\"%0*.0f\"", s->format.digits, value);
    } else {
        buffer_number(&s->text, value);
    }
}

static status end_cell(sheet_reader *s) {
    ctx *cx = s->string.cx;
    span text = s->type == 'i' ? string_reader_take(&s->string) : span_trim(buffer_span(&s->string.text));
    double value = 0;
    s->unsolved += !text.size && s->has_formula && s->type != 'i';
    bool numeric = text.size && (s->type == 'n' || s->type == 's') && number_read(text, &value);
    if (text.size && s->type == 's') {
        if (!numeric || !(value >= 0 && value < (double)s->book->string_count))
            return refuse_workbook(cx, "a cell refers to a string that it lacks");
        text = s->book->strings[(size_t)value];
    }
    if (!text.size)
        return OK;
    if (s->column <= s->row_width)
        return refuse_workbook(cx, "one cell is inside another");
    add_commas(&s->text, s->column - MAX(s->row_width, 1));
    s->row_width = s->column;
    if (numeric && s->type == 'n')
        write_number(s, value);
    else
        write_quoted(&s->text, s->type != 'b'
                                   ? text
                                   : span_of(span_is(text, "1") || span_is(text, "true") ? "true" : "false"));
    size_t limit = s->book->archive.limit;
    return s->text.size > limit ? refuse_unpacked_size(cx, "workbook", limit) : buffer_status(cx, &s->text);
}

static status on_end(void *state, const char *name) {
    sheet_reader *s = state;
    if (name[0] == 'c' && !name[1])
        return end_cell(s);
    string_reader_note(&s->string, name, false);
    if (name[0] != 'r' || strcmp(name, "row") != 0 || !s->row_width)
        return OK;
    buffer_add(&s->rows, &(filled_row){s->row, s->text.size, s->row_width}, sizeof(filled_row));
    s->width = MAX(s->width, s->row_width);
    s->row_width = s->column = 0;
    return buffer_status(s->string.cx, &s->rows);
}

/* Gives every row the full width, and writes the empty ones above and among them. */
static status write_lines(ctx *cx, const sheet_reader *s, size_t file_size, arena *keep, span *out) {
    const filled_row *row = (const filled_row *)s->rows.data;
    size_t lines = row[s->rows.size / sizeof *row - 1].number, from = 0;
    TRY(check_cell_count(cx, "workbook", lines, s->width, file_size));
    char *start = TRY_RAW(cx, keep, char, s->text.size + lines * s->width), *at = start;
    for (size_t line = 1; line <= lines; line++) {
        size_t commas = s->width - 1;
        if (row->number == line) {
            at = mempcpy(at, s->text.data + from, row->end - from);
            from = row->end;
            commas = s->width - row++->width;
        }
        at = (char *)memset(at, ',', commas) + commas;
        *at++ = '\n';
    }
    *out = (span){start, (size_t)(at - start)};
    return OK;
}

/* Leaves `out` as it is if the sheet is empty. */
static status read_sheet(ctx *cx, workbook *book, const sheet_entry *sheet, size_t file_size, arena *keep,
                         span *out) {
    buffer empty = {.budget = cx->budget};
    CLEANUP(sheet_reader_free) sheet_reader s = {{cx, empty}, book, empty, empty};
    TRY(xml_read(&book->archive, sheet->path, &(xml_handlers){on_start, on_end, string_reader_add}, &s));
    if (s.unsolved)
        ctx_warn(cx, "formulas_without_values",
                 "Sheet \"%.80s\" has %zu formulas that were saved without their results, so those cells are "
                 "missing. Open the workbook in a spreadsheet program, and save it again.",
                 sheet->name, s.unsolved);
    return s.rows.size ? write_lines(cx, &s, file_size, keep, out) : OK;
}

/* By its name, in any case; failing that, by its place, from 1. */
static status find_sheet(ctx *cx, const workbook *book, const char *wanted, arena *tmp, size_t *index) {
    name_list names = {0};
    span name;
    TRY(tidy_text(cx, span_of(wanted), tmp, &name));
    for (*index = 0; *index < book->sheet_count; ++*index) {
        if (is_one_of(name, WORDS(book->sheets[*index].name)))
            return OK;
        name_list_add(&names, book->sheets[*index].name);
    }
    double place;
    if (!number_read(name, &place) || !number_is_whole(place) || place < 1 ||
        place > (double)book->sheet_count)
        return fail_at(cx, "sheet", "The workbook has no sheet \"%.80s\". It has %s.", wanted,
                       name_list_text(&names));
    *index = (size_t)place - 1;
    return OK;
}

status xlsx_open(ctx *cx, span bytes, arena *keep, row_source *out) {
    SCRATCH(tmp, cx);
    workbook book;
    const char *wanted = out->options->sheet;
    TRY(workbook_open(cx, bytes, unpacked_limit(out->options, bytes.size, MOST_EXPANSION), tmp, &book));
    size_t first = 0;
    if (wanted)
        TRY(find_sheet(cx, &book, wanted, tmp, &first));
    for (size_t i = first; i < (wanted ? first + 1 : book.sheet_count) && !out->text.size; i++)
        if (wanted || !book.sheets[i].hidden)
            TRY(read_sheet(cx, &book, &book.sheets[i], bytes.size, keep, &out->text));
    if (!out->text.size)
        return fail_at(cx, "sheet", "%s. Name a sheet that holds a table with sheet=.",
                       wanted ? "That sheet is empty" : "The workbook's visible sheets are empty");
    read_options *options = TRY_COPY(cx, keep, read_options, out->options, 1);
    options->delimiter = ',';
    options->format = FORMAT_XLSX;
    out->options = options;
    return csv_open(cx, out->text, keep, out);
}
