/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. The writer adds one
 * and the reader takes it off. Text that already starts that way gets one more, so that it too comes back. */
#pragma once

#include "core/base/text/text.h"

static inline bool csv_needs_guard(span text) {
    while (text.size && text.data[0] == '\'')
        text = span_from(text, 1);
    span start = span_trim(text);
    return (start.size && start.data[0] && strchr("=+-@\r\n", start.data[0])) || span_starts(text, "\t");
}

static inline span csv_unguard(span text) {
    return span_from(text, text.size && text.data[0] == '\'' && csv_needs_guard(text));
}
