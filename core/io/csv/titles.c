/* Titles and notes above a table. */
#include "core/io/csv/layout_search.h"

static bool follows_gap(const head_row *r) {
    return r[-1].next != r->row.text.data;
}

/* Notes such as "Exported:,today" are not mostly empty beside a narrow table. They have labels, or are
 * shorter than the header, or are words that a blank row sets apart from it. */
static bool are_notes_above(const head_row *first, const head_row *header) {
    bool labelled = true, apart = follows_gap(header) && !follows_gap(header + 1);
    for (const head_row *r = first; r < header; r++) {
        labelled &= r->cells[0].size && (r->filled < header->filled || has_note_label(r));
        apart = apart && r->filled == header->filled && !head_count_values(r);
    }
    return labelled || apart;
}

static size_t count_titles(const csv_head *head) {
    size_t fullest = 0, titles = 0;
    for (const head_row *r = head->rows; r < head->rows + head->count; r++)
        fullest = r->row.count == head->width ? MAX(fullest, r->filled) : fullest;
    for (const head_row *r = head->rows; titles + 1 < head->count; r++, titles++) {
        bool beside_index = r->row.count == head->width && !r->cells[0].size && r->filled + 1 == fullest;
        if (2 * r->filled > fullest || beside_index)
            break;
    }
    const head_row *first = &head->rows[titles];
    for (size_t i = titles + 1; i + 1 < head->count; i++) {
        const head_row *r = &head->rows[i];
        bool notes = r->extent >= fullest && are_notes_above(first, r);
        over_values found = notes ? compare_with_below(head, i) : (over_values){0};
        if (!found.words || found.values)
            continue;
        titles = i;
        if (!has_note_label(r))
            break;
    }
    return titles;
}

/* With no header under them, mostly empty rows may be data with gaps, or a header with blank names. */
size_t first_row_of_table(const csv_head *head) {
    size_t first = count_titles(head);
    if (first > 0 && is_spanning_header(head, first - 1))
        return first - 1;
    if (first == 0 || compare_with_below(head, first).words)
        return first;
    bool has_values = compare_with_below(head, first).values > 0;
    for (; first > 0; first--) {
        const head_row *r = &head->rows[first - 1];
        bool title = r->row.count != head->width || (r->filled == 1 && head_cell_content(r, 0) == HOLDS_WORD);
        if (!has_values || (title && head_cell_content(r, 0) != HOLDS_VALUE && !r->fault))
            break;
    }
    return first;
}
