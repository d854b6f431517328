#include "core/io/markers.h"

status markers_parse(ctx *cx, const char *na, marker_list *out) {
    span text;
    out->count = 0;
    for (span rest = na && *na ? span_of(na) : (span){0}; span_split(&rest, ',', &text); out->count++) {
        if (out->count == MAX_MARKERS)
            return fail_at(cx, "na", "na= may list at most %d values.", MAX_MARKERS);
        double *number = &out->numbers[out->count];
        out->texts[out->count] = text = trim_blanks(text);
        if (!number_read(text, number) || cell_is_code(text, *number))
            *number = NAN;
    }
    return OK;
}

size_t markers_blank(const marker_list *markers, double *values, size_t count) {
    size_t blanked = 0;
    for (size_t k = 0; k < markers->count; k++) {
        for (size_t i = 0; !isnan(markers->numbers[k]) && i < count; i++) {
            blanked += values[i] == markers->numbers[k];
            values[i] = values[i] == markers->numbers[k] ? NAN : values[i];
        }
    }
    return blanked;
}
