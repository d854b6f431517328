/* What the files that work out a CSV file's layout share. */
#pragma once

#include <xxhash.h>

#include "core/io/csv/csv_layout.h"

typedef struct {
    ctx *cx;
    arena *keep;
    const read_options *options;
    const file_form *known; /* of the training file, or of the dataset in like= */
    row_source *source;
    csv_shape *shape;
    csv_layout *layout;
    const char *at, *end; /* what is not yet accounted for */
    csv_head head;
    bool ends_in_data; /* blank rows at the end are already cut off */
    size_t first;      /* the first row of `head` that is no title */
} layout_search;

static inline span between(const char *from, const char *to) {
    return (span){from, (size_t)(to - from)};
}

static inline size_t line_of(const layout_search *s, const head_row *r) {
    return line_number(s->layout->start, r->row.text.data);
}

static inline omitted_lines omit(size_t count, span text) {
    return (omitted_lines){count, XXH3_64bits(text.data, text.size)};
}

static inline bool were_omitted(omitted_lines known, span text) {
    return known.count && omit(known.count, text).hash == known.hash;
}

/* How many of a row's cells are values, and how many are words, in the columns that hold numbers or dates. */
typedef struct {
    size_t values, words;
} over_values;

/* header.c. Years and positions that name their columns count as words. */
over_values compare_with_below(const csv_head *, size_t i);

/* Sets `first` and `has_header`. Gives the names of a table that is read by position, or NULL. */
const dictionary *find_header(layout_search *, bool titles_are_known);

/* titles.c */
size_t first_row_of_table(const csv_head *);

/* subheaders.c. Whether row i, though partly blank, is the upper row of a header: each of its names spans the
 * blanks to its right, and the next row tells those columns apart. */
bool is_spanning_header(const csv_head *, size_t i);

/* Rewrites the names that span several columns as "Question - Choice". */
status join_spanning_names(ctx *, const head_row *lower, span *names, size_t count, arena *keep);

/* Leaves out the rows under the header that hold units or a survey's labels, and gives their count. */
size_t leave_out_subheaders(layout_search *);

/* footer.c. Moves `end` to the end of the last row of data. */
status leave_out_footer(layout_search *);
