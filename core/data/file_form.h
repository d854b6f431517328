/* How the file behind a dataset was laid out. Its models keep this too, so that they can read a request
 * that is written the same way but is too short, or too bare, to show it. */
#pragma once

#include "core/base/archive.h"

/* Lines that were left out. They are known again by a hash, since a model holds none of a file's text. */
typedef struct {
    size_t count;
    uint64_t hash;
} omitted_lines;

/* Plain data, stored as it is. */
typedef struct {
    size_t delimiter;   /* a character; 0 unless the file was CSV */
    size_t has_header;  /* 0 or 1 */
    size_t named_apart; /* 1 if the names did not come from a header */
    size_t filler_rows; /* how many rows among the data held only separators */
    omitted_lines preamble, units, footer;
} csv_shape;

/* Zeroed for a table that came from no file. */
typedef struct {
    csv_shape shape;
    const char *encoding, *na; /* as the options spell them; NULL or empty for none */
    dictionary names;          /* of every column of a CSV file, in its order */
} file_form;

status file_form_copy(ctx *, const file_form *, arena *keep, file_form *out);
status file_form_persist(archive *, file_form *);
