#include "core/data/csv_write.h"

#include "core/base/number.h"

static bool looks_like_formula(span text) {
    double number;
    span start = span_trim(text);
    bool risky = (start.size && strchr("=+-@\r\n", start.data[0])) || span_starts(text, "\t");
    return risky && !number_read(text, &number);
}

void csv_write_text(buffer *out, span text) {
    bool quoted = span_trim(text).size != text.size;
    /* A spreadsheet may split on semicolons or tabs too, which would start a new cell unguarded. */
    for (size_t i = 0; i < text.size && !quoted; i++)
        quoted = strchr(",\";\t\r\n", text.data[i]) != NULL;
    if (quoted)
        buffer_char(out, '"');
    if (looks_like_formula(text))
        buffer_char(out, '\'');
    span piece;
    for (span rest = text; span_split(&rest, '"', &piece);) {
        buffer_add(out, piece.data, piece.size);
        if (rest.data)
            buffer_text(out, "\"\"");
    }
    if (quoted)
        buffer_char(out, '"');
}
