/* One pass counts each row's entries and a second reads them into place. */
#include "core/io/sparse_cells.h"

#include <stdlib.h>

#include "core/base/pool.h"
#include "core/io/cells/decimal.h"

typedef struct {
    const row_source *source;
    size_t position;
    const column *like;
    size_t *starts;
    uint32_t *indices; /* as written */
    double *values;
} sparse_reading;

static uint32_t first_index(const column *c) {
    return c && c->notation == NOTATION_ONE_BASED;
}

static bool is_full_list(cell c) {
    return c.kind == CELL_NESTED && c.data[0] == '[';
}

static inline bool is_gap(char c, bool json) {
    return (unsigned char)c <= ' ' ||
           (json && (c == ',' || c == '"' || (c | ' ') == '{' || (c | ' ') == '}'));
}

/* Skips gaps, then takes what precedes the next gap or colon. */
static inline span take_token(span *rest, bool json) {
    const char *at = rest->data, *end = at + rest->size;
    while (at < end && is_gap(*at, json))
        at++;
    const char *start = at;
    while (at < end && *at != ':' && !is_gap(*at, json))
        at++;
    *rest = (span){at, (size_t)(end - at)};
    return (span){start, (size_t)(at - start)};
}

static size_t count_entries(cell c) {
    size_t count = 0;
    if (is_full_list(c))
        for (span rest = cell_text(c); take_token(&rest, true).size;)
            count++;
    else
        for (size_t i = 0; i < c.size; i++)
            count += c.data[i] == ':';
    return count;
}

static bool take_index(span *rest, bool json, span within, double *index) {
    if (decimal_read(take_token(rest, json), '.', within, index) != 0 || *index < 0)
        return false;
    while (json && rest->size && is_gap(rest->data[0], json))
        *rest = span_from(*rest, 1);
    if (!rest->size || rest->data[0] != ':')
        return false;
    *rest = span_from(*rest, 1);
    return true;
}

static bool take_value(span *rest, bool json, span within, double *value) {
    span text = take_token(rest, json);
    return decimal_read(text, '.', within, value) != NOT_PLAIN ||
           number_read(span_from(text, text.size > 1 && text.data[0] == '+'), value);
}

typedef struct {
    uint32_t index;
    double value;
} entry;

static int compare_entries(const void *a, const void *b) {
    uint32_t left = ((const entry *)a)->index, right = ((const entry *)b)->index;
    return (left > right) - (left < right);
}

static status sort_row(ctx *cx, const sparse_reading *r, size_t row) {
    SCRATCH(tmp, cx);
    size_t first = r->starts[row], count = r->starts[row + 1] - first;
    entry *entries = TRY_RAW(cx, tmp, entry, count);
    for (size_t k = 0; k < count; k++)
        entries[k] = (entry){r->indices[first + k], r->values[first + k]};
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t k = 0; k < count; k++) {
        if (k && entries[k].index == entries[k - 1].index)
            return fail(cx, E_INVALID, "Index %u is given twice in %s %zu; keep one.", entries[k].index,
                        r->source->unit, r->source->position_of(r->source, row));
        r->indices[first + k] = entries[k].index;
        r->values[first + k] = entries[k].value;
    }
    return OK;
}

static status refuse_entry(ctx *cx, const sparse_reading *r, size_t row, span from) {
    from = span_trim(from);
    return fail(cx, E_INVALID,
                "In %s %zu, expected INDEX:VALUE, with a whole index and a number, at \"%.*s\".",
                r->source->unit, r->source->position_of(r->source, row), (int)MIN(from.size, 24), from.data);
}

static status read_row(ctx *cx, const sparse_reading *r, size_t row, cell c) {
    bool json = c.kind == CELL_NESTED, full = is_full_list(c), ascending = true;
    size_t first = r->starts[row], count = r->starts[row + 1] - first;
    if (full && r->like && count != r->like->sparse.width)
        return fail_at(cx, "rows",
                       "Row %zu has %zu values, but the model takes %zu. Send them all, or "
                       "{\"INDEX\": value} for those that are not zero.",
                       row + 1, count, r->like->sparse.width);
    span rest = cell_text(c), within = r->source->text;
    for (size_t at = first; at < first + count; at++) {
        span from = rest;
        double index = (double)(at - first + first_index(r->like));
        if (!(full || take_index(&rest, json, within, &index)) ||
            !take_value(&rest, json, within, &r->values[at]))
            return refuse_entry(cx, r, row, from);
        if (index >= MAX_SPARSE_WIDTH)
            return fail(cx, E_TOO_LARGE,
                        "Index %.0f in %s %zu is past the limit of %d. Renumber the features.", index,
                        r->source->unit, r->source->position_of(r->source, row), MAX_SPARSE_WIDTH - 1);
        r->indices[at] = (uint32_t)index;
        ascending &= at == first || r->indices[at - 1] < r->indices[at];
    }
    span left = rest;
    if (take_token(&rest, json).size || rest.size)
        return refuse_entry(cx, r, row, left);
    return ascending ? OK : sort_row(cx, r, row);
}

/* Counts until there is somewhere to put the entries. */
static status visit_part(ctx *cx, void *argument, size_t part) {
    const sparse_reading *r = argument;
    const row_source *source = r->source;
    SCRATCH(tmp, cx);
    const cell *cells;
    TRY(source->scan(cx, source, part, tmp, &cells));
    for (size_t row = source->part_starts[part]; row < source->part_starts[part + 1]; row++) {
        cell c = cells[(row - source->part_starts[part]) * source->width + r->position];
        if (c.kind == CELL_ABSENT)
            return fail_at(cx, "rows", "Row %zu has no \"%.80s\". Send it as {\"INDEX\": value, ...}.",
                           row + 1, dictionary_text(&source->names, r->position));
        if (r->values)
            TRY(read_row(cx, r, row, c));
        else
            r->starts[row + 1] = count_entries(c);
    }
    return OK;
}

static void number_from_first(uint32_t *indices, size_t count, column *out) {
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (size_t at = 0; at < count; at++) {
        lowest = MIN(lowest, indices[at]);
        highest = MAX(highest, indices[at]);
    }
    uint32_t first = count && lowest > 0;
    for (size_t at = 0; at < count; at++)
        indices[at] -= first;
    out->notation = first ? NOTATION_ONE_BASED : NOTATION_UNKNOWN;
    out->sparse.width = highest + 1 - first;
}

status sparse_read(ctx *cx, const row_source *source, size_t position, const column *like, arena *keep,
                   column *out) {
    sparse_reading r = {source, position, like, TRY_NEW(cx, keep, size_t, source->rows + 1)};
    TRY(parallel_for(cx, source->parts, visit_part, &r));
    for (size_t row = 0; row < source->rows; row++)
        r.starts[row + 1] += r.starts[row];
    size_t count = r.starts[source->rows];
    r.indices = TRY_RAW(cx, keep, uint32_t, count);
    r.values = TRY_RAW(cx, keep, double, count);
    TRY(parallel_for(cx, source->parts, visit_part, &r));
    *out = (column){
        .name = out->name, .type = COLUMN_SPARSE, .sparse = {source->rows, 0, r.starts, r.indices, r.values}};
    number_from_first(r.indices, count, out);
    if (!like)
        return OK;
    column written = *out, wanted = *like;
    if (source->options->appending)
        wanted.sparse.width =
            MAX(like->sparse.width, written.sparse.width + first_index(&written) - first_index(like));
    out->notation = like->notation;
    return sparse_align(cx, &written, &wanted, keep, &out->sparse);
}

status sparse_align(ctx *cx, const column *given, const column *like, arena *keep, sparse_matrix *out) {
    const sparse_matrix from = given->sparse;
    size_t width = like->sparse.width;
    *out = from;
    out->width = width;
    if (first_index(given) == first_index(like) && from.width <= width)
        return OK;
    size_t *starts = TRY_NEW(cx, keep, size_t, from.rows + 1), count = from.starts[from.rows], kept = 0;
    uint32_t *indices = TRY_RAW(cx, keep, uint32_t, count);
    double *values = TRY_RAW(cx, keep, double, count);
    for (size_t row = 0; row < from.rows; starts[++row] = kept) {
        for (size_t at = from.starts[row]; at < from.starts[row + 1]; at++) {
            if (from.indices[at] + first_index(given) < first_index(like))
                return fail_at(cx, "rows",
                               "Row %zu has index 0, but the training file had none, so indices "
                               "start at 1. Number the features as that file did.",
                               row + 1);
            indices[kept] = from.indices[at] + first_index(given) - first_index(like);
            values[kept] = from.values[at];
            kept += indices[kept] < width;
        }
    }
    if (kept < count)
        ctx_warn(cx, "unseen_feature",
                 "%zu values were left out: their indices are past %zu, the last in training.", count - kept,
                 width - 1 + first_index(like));
    *out = (sparse_matrix){from.rows, width, starts, indices, values};
    return OK;
}
