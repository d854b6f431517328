#include "core/io/read.h"

#include <ctype.h>

#include "core/io/arff.h"
#include "core/io/csv/csv.h"
#include "core/io/csv/csv_cursor.h"
#include "core/io/csv/totals.h"
#include "core/io/decode.h"
#include "core/io/json/json_cursor.h"
#include "core/io/json/json_rows.h"
#include "core/io/libsvm.h"
#include "core/io/parquet/parquet.h"
#include "core/io/xlsx/xlsx.h"

/* A header may start with a bracket too, as in "[id],name". */
static bool starts_as_json(json_cursor c) {
    if (json_accept(&c, '['))
        return !isalpha((uint8_t)json_peek(&c)) || span_starts((span){c.at, (size_t)(c.end - c.at)}, "null");
    span rest = {c.at, (size_t)(c.end - c.at)};
    if (!span_starts(rest, "//"))
        return json_peek(&c) == '{';
    c.at = line_after(c.at, c.end); /* so that a comment above JSON is refused as one */
    return json_peek(&c) == '{' || json_peek(&c) == '[';
}

/* A number, then two pairs such as 3:0.5 that cannot be times of day. */
static bool starts_as_libsvm(json_cursor c) {
    span rest = {c.at, MIN((size_t)(c.end - c.at), 256)}, word, index;
    double number;
    if (!span_split(&rest, ' ', &word) || !read_number(word, NOTATION_POINT, &number))
        return false;
    for (int pairs = 0; pairs < 2; pairs++) {
        if (!span_split(&rest, ' ', &word) || !span_split(&word, ':', &index) || !word.size)
            return false;
        for (size_t i = 0; i < word.size; i++)
            word.size = (uint8_t)word.data[i] < ' ' ? i : word.size;
        if (!(span_is(index, "qid") || number_read(index, &number)) || !number_read(word, &number))
            return false;
    }
    return true;
}

static int guess_format(json_cursor c, const read_options *options) {
    const table *like = options->like;
    if (options->delimiter)
        return FORMAT_CSV;
    if (is_arff((span){c.at, (size_t)(c.end - c.at)}))
        return FORMAT_ARFF;
    if (starts_as_json(c))
        return FORMAT_JSON;
    bool sparse = like ? like->columns[like->count - 1].type == COLUMN_SPARSE : starts_as_libsvm(c);
    return sparse ? FORMAT_LIBSVM : FORMAT_CSV;
}

static status open_text(ctx *cx, span bytes, const dictionary *wanted, arena *keep, row_source *out,
                        cJSON **others) {
    TRY(decode_text(cx, bytes, out->options, keep, &out->text, &out->form.encoding));
    json_cursor start = json_cursor_over(cx, out->text, keep);
    if (!json_peek(&start))
        return fail(cx, E_MALFORMED, "The body is empty. Send a table, as in curl --data-binary @table.csv.");
    int format = out->options->format ? out->options->format : guess_format(start, out->options);
    if (format == FORMAT_JSON || format == FORMAT_JSONL)
        return json_rows_open(cx, out->text, wanted, keep, out, others);
    return (format == FORMAT_LIBSVM ? libsvm_open
            : format == FORMAT_ARFF ? arff_open
                                    : csv_open)(cx, out->text, keep, out);
}

status source_open(ctx *cx, span bytes, const read_options *options, const dictionary *wanted, arena *keep,
                   row_source *out, cJSON **others) {
    *out = (row_source){.options = options};
    *others = NULL;
    int format = options->format     ? options->format
                 : is_parquet(bytes) ? FORMAT_PARQUET
                 : is_zip(bytes)     ? FORMAT_XLSX
                                     : FORMAT_AUTO;
    if (options->sheet && format != FORMAT_XLSX)
        return fail_at(cx, "sheet",
                       "Only an .xlsx workbook has sheets, and the body is not one. Drop sheet=.");
    TRY(format == FORMAT_PARQUET ? parquet_open(cx, bytes, wanted, keep, out)
        : format == FORMAT_XLSX  ? xlsx_open(cx, bytes, keep, out)
                                 : open_text(cx, bytes, wanted, keep, out, others));
    if (options->marks_faults)
        out->faults = TRY_NEW(cx, keep, row_fault, out->rows);
    return OK;
}

/* `totals_line` is that of a last row which turned out to sum up the others, or else 0. */
static status read_once(ctx *cx, span bytes, const read_options *options, arena *keep, table *out,
                        size_t *totals_line) {
    SCRATCH(tmp, cx);
    row_source source;
    cJSON *others;
    TRY(source_open(cx, bytes, options, NULL, tmp, &source, &others));
    if (source.typed && (!source.rows || !source.width))
        return fail(cx, E_INVALID, "The file has no rows, or no columns. Send a table.");
    if (!source.rows || !source.width)
        return fail(cx, E_INVALID,
                    "The JSON holds no rows. Send a list of records, as in [{\"a\": 1, \"b\": \"x\"}].");
    TRY(columns_read(cx, &source, keep, out));
    if (source.form.shape.delimiter)
        TRY(csv_remember_gaps(cx, &source, keep, out));
    if (source.typed && source.typed->values)
        arena_absorb(keep, tmp); /* the table has the source's own columns */
    bool totals = false;
    if (source.form.shape.delimiter && !param_is_set(options->footer) && !options->predicting &&
        !csv_last_row_is_data(&source))
        totals_review(cx, &source, out, &totals);
    *totals_line = totals ? source.position_of(&source, source.rows - 1) : 0;
    return OK;
}

status table_read(ctx *cx, span bytes, const read_options *options, arena *keep, table *out) {
    SCRATCH(memory, cx);
    size_t totals_line;
    TRY(read_once(cx, bytes, options, memory, out, &totals_line));
    if (totals_line) { /* read again, so that the row leaves no trace in types, levels or warnings */
        read_options shorter = *options;
        shorter.footer = (param_value){FORM_WHOLE, .number = (double)(out->form.shape.footer.count + 1)};
        arena_free(memory);
        if (cx->warnings)
            cJSON_Delete(warnings_take(cx->warnings));
        ctx_warn(cx, "totals_row",
                 "Line %zu holds the sums of the rows above, so it was left out as totals%s. If it is data, "
                 "pass footer=0.",
                 totals_line, shorter.footer.number > 1 ? ", with the notes below it" : "");
        TRY(read_once(cx, bytes, &shorter, memory, out, &totals_line));
    }
    arena_absorb(keep, memory);
    return OK;
}
