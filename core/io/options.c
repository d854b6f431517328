#include "core/io/options.h"

#include <ctype.h>

static status parse_delimiter(ctx *cx, const param_value *value, arena *keep, void *field) {
    static const char *const names[] = {",comma", ";semicolon", "\ttab", "\t\\t", "|pipe", " space"};
    const char *text = value->text;
    if (!text)
        return OK;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(text, names[i] + 1) == 0)
            text = names[i];
    bool named = text != value->text;
    if (!named && (strlen(text) != 1 || isalnum((unsigned char)text[0]) || strchr("\"\r\n", text[0])))
        return fail_at(cx, "delimiter",
                       "delimiter must be one punctuation mark, or comma, semicolon, tab, pipe or space.");
    *(char *)field = text[0];
    return OK;
}

static status parse_decimal(ctx *cx, const param_value *value, arena *keep, void *field) {
    if (value->form == FORM_WORD)
        *(notation *)field = value->word % 2 ? NOTATION_COMMA : NOTATION_POINT;
    return OK;
}

static status parse_date_order(ctx *cx, const param_value *value, arena *keep, void *field) {
    if (value->form == FORM_WORD)
        *(notation *)field = value->word ? NOTATION_MONTH_FIRST : NOTATION_DAY_FIRST;
    return OK;
}

const param_spec read_params[] = {
    {CHOICE(read_options, format, FORMAT_AUTO),
     .words = WORDS("auto", "csv", "tsv", "json", "jsonl", "libsvm", "arff", "parquet", "xlsx"),
     .doc = "The body's format. By default it is told from the bytes."},
    {TEXT(read_options, sheet),
     .doc =
         "A workbook's sheet, by its name or its place from 1. By default the first visible one with data."},
    {TEXT(read_options, encoding),
     .doc = "The text's encoding as iconv names it, such as windows-1252. By default the charset of "
            "Content-Type, or UTF-8."},
    {PARAM_FIELD(read_options, delimiter, char), .forms = FORM_TEXT | FORM_NULL, .parse = parse_delimiter,
     .doc = "What separates CSV cells: one character, or comma, semicolon, tab, pipe or space."},
    {PARAM_FIELD(read_options, decimal, notation), .forms = FORM_WORD | FORM_NULL, .parse = parse_decimal,
     .words = WORDS(".", ",", "point", "comma"),
     .doc = "The decimal mark. The other mark then groups thousands."},
    {PARAM_FIELD(read_options, date_order, notation), .forms = FORM_WORD | FORM_NULL,
     .parse = parse_date_order, .words = WORDS("dmy", "mdy"),
     .doc = "Whether 01/02/2024 starts with the day or the month."},
    {MIXED(read_options, header, FORM_FLAG | FORM_NULL), .doc = "Whether the first row names the columns."},
    {MIXED(read_options, units, FORM_FLAG | FORM_NULL),
     .doc = "Whether the row under the header holds units or labels, and is to be left out."},
    {MIXED(read_options, skip, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(0),
     .doc = "How many lines to leave out at the top."},
    {MIXED(read_options, footer, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(0),
     .doc = "How many lines to leave out at the bottom, blank ones aside. 0 keeps a row that looks like "
            "totals."},
    {TEXT(read_options, columns), .doc = "Names for all the columns, in order, with commas between."},
    {TEXT(read_options, na), .doc = "More cell values that mean missing, with commas between."},
    {0},
};
