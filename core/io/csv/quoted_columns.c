#include "core/io/csv/quoted_columns.h"

#include "core/io/markers.h"

static const char *const GAP_WORDS[] = {"NA", "NULL", "\\N", "NaN", "nan"};

bool needs_no_quotes(cell c, char delimiter) {
    for (size_t i = 0; i < c.size; i++)
        if (c.data[i] == '"' || c.data[i] == delimiter || is_line_end(c.data[i]))
            return false;
    return c.size > 0;
}

/* R leaves these bare as well. */
static bool is_logical(cell c) {
    return span_is(cell_text(c), "TRUE") || span_is(cell_text(c), "FALSE");
}

static bool quotes_its_text(const csv_head *head, const head_row *header, size_t first, size_t j) {
    bool by_choice = header && j < header->extent && header->cells[j].quoted &&
                     needs_no_quotes(header->cells[j], head->delimiter);
    for (const head_row *r = head->rows + first; r < head->rows + head->count; r++) {
        if (j >= r->extent)
            continue;
        cell c = r->cells[j];
        if (!c.quoted && !is_logical(c) && head_cell_content(r, j) == HOLDS_WORD)
            return false;
        by_choice |= c.quoted && needs_no_quotes(c, head->delimiter);
    }
    return by_choice;
}

/* A model that learnt NA as a level, from a file that had no gaps there, goes on reading it as one. */
static bool was_level(const row_source *source, size_t j) {
    const table *like = source->options->like;
    uint32_t id = like ? dictionary_find(&like->names, source->names.texts[j]) : NOT_FOUND;
    return id != NOT_FOUND && !like->columns[id].missing &&
           dictionary_find(&like->columns[id].levels, span_of("NA")) != NOT_FOUND;
}

status quoted_columns_find(ctx *cx, const csv_head *head, const head_row *header, size_t first,
                           const row_source *source, arena *keep, quoted_columns *out) {
    const char *top = head->rows[0].row.text.data;
    if (!memchr(top, '"', (size_t)(head->rows[head->count - 1].next - top)))
        return OK;
    out->positions = TRY_RAW(cx, keep, size_t, source->width);
    for (size_t j = 0; j < source->width; j++)
        if (quotes_its_text(head, header, first, j) && !was_level(source, j))
            out->positions[out->count++] = j;
    return OK;
}

void quoted_columns_blank_gaps(quoted_columns *q, cell *row) {
    for (size_t k = 0; k < q->count; k++) {
        cell *c = &row[q->positions[k]];
        if (c->quoted || !c->size || c->data[0] <= '9')
            continue;
        for (size_t word = 0; word < COUNT_OF(GAP_WORDS); word++) {
            if (!span_is(cell_text(*c), GAP_WORDS[word]))
                continue;
            c->size = 0;
            if (!(q->words_seen >> word & 1))
                atomic_fetch_or(&q->words_seen, 1U << word);
        }
    }
}

status quoted_columns_remember(ctx *cx, const quoted_columns *q, arena *keep, table *t) {
    for (size_t word = 0; word < COUNT_OF(GAP_WORDS); word++) {
        const char *na = t->form.na ? t->form.na : "";
        bool new_gap = q->words_seen >> word & 1;
        size_t listed = 0;
        span marker;
        for (span rest = span_of(na); span_split(&rest, ',', &marker); listed++)
            new_gap &= !span_is(marker, GAP_WORDS[word]);
        for (size_t j = 0; new_gap && j < t->count; j++)
            new_gap = dictionary_find(&t->columns[j].levels, span_of(GAP_WORDS[word])) == NOT_FOUND;
        if (new_gap && listed < MAX_MARKERS)
            TRY(arena_format(cx, keep, &t->form.na, "%s%s%s", na, *na ? "," : "", GAP_WORDS[word]));
    }
    return OK;
}
