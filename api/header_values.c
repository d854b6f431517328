#include "api/header_values.h"

#include "core/base/text/number.h"

span header_parameter(span header, const char *name) {
    size_t length = strlen(name);
    span piece;
    for (span rest = header; span_split(&rest, ';', &piece);) {
        piece = span_trim(piece);
        if (piece.size <= length || piece.data[length] != '=' || strncasecmp(piece.data, name, length) != 0)
            continue;
        span value =
            span_from(piece, length + 1 + (piece.size > length + 1 && piece.data[length + 1] == '"'));
        for (size_t i = 0; i < value.size; i++)
            value.size = strchr("\"\r\n", value.data[i]) ? i : value.size;
        return value;
    }
    return (span){0};
}

typedef enum { MATCHES_NOT, MATCHES_ANY, MATCHES_KIND, MATCHES_EXACTLY } closeness;

typedef struct {
    double weight;
    closeness match;
    size_t position;
} preference;

static closeness match_range(span range, const char *type) {
    size_t kind = strcspn(type, "/") + 1;
    if (range.size == strlen(type) && strncasecmp(range.data, type, range.size) == 0)
        return MATCHES_EXACTLY;
    if (range.size == kind + 1 && range.data[kind] == '*' && strncasecmp(range.data, type, kind) == 0)
        return MATCHES_KIND;
    return span_is(range, "*/*") ? MATCHES_ANY : MATCHES_NOT;
}

/* The closest range that covers the type gives its weight. */
static preference preference_for(span header, const char *type) {
    preference best = {0};
    span item, range;
    for (size_t position = 0; span_split(&header, ',', &item); position++) {
        span_split(&item, ';', &range);
        preference p = {.match = match_range(span_trim(range), type), .position = position};
        span weight = header_parameter(item, "q");
        if (!weight.data || !number_read(weight, &p.weight))
            p.weight = 1;
        best = p.match > best.match ? p : best;
    }
    return best;
}

bool accept_prefers(span header, const char *type, const char *usual) {
    preference a = preference_for(header, type), b = preference_for(header, usual);
    if (a.weight != b.weight || a.weight <= 0)
        return a.weight > b.weight;
    return a.match != b.match ? a.match > b.match : a.position < b.position;
}
