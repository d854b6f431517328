/* What a workbook's sheets share: their list, the strings, and the number formats (ECMA-376, part 1). */
#pragma once

#include "core/io/xlsx/xml.h"

/* How a cell's number format shows it. Formats that only round or decorate are all SHOWN_AS_NUMBER. */
typedef struct {
    enum { SHOWN_AS_NUMBER, SHOWN_AS_DATE, SHOWN_AS_TIME, SHOWN_PADDED } kind;
    int digits; /* of a padded one, such as the postal code 00000 */
} number_format;

typedef struct {
    const char *name, *path;
    bool hidden;
} sheet_entry;

typedef struct {
    xml_archive archive;
    bool counts_from_1904;
    sheet_entry *sheets; /* without those that hold only a chart */
    span *strings;
    number_format *formats; /* by the cell's style */
    size_t sheet_count, string_count, format_count;
} workbook;

status workbook_open(ctx *, span bytes, size_t limit, arena *keep, workbook *);

/* Gathers a string, which may come in several runs and have phonetic guides that are no part of it. */
typedef struct {
    ctx *cx;
    buffer text;
    bool gathering, in_guide;
} string_reader;

/* Call it where each element starts and ends. A formula's or a number's <v> is gathered too. */
void string_reader_note(string_reader *, const char *element, bool starts);

/* An xml_handlers `text`, for a state that starts with a string_reader. */
status string_reader_add(void *reader, span piece);

/* The string, with escapes such as _x000D_ undone. It is valid until more is gathered. */
span string_reader_take(string_reader *);
