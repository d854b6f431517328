/* What a request may say about how its body is to be read. Each option overrides a guess. */
#pragma once

#include "core/base/json/params.h"
#include "core/base/memory/spool.h"
#include "core/data/table.h"

enum {
    FORMAT_AUTO,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_JSONL,
    FORMAT_LIBSVM,
    FORMAT_ARFF,
    FORMAT_PARQUET,
    FORMAT_XLSX
};

/* Zeroed, everything is guessed. */
typedef struct {
    int format;
    const char *encoding, *na, *columns, *types, *sheet;
    char delimiter;
    notation decimal, date_order;
    param_value header, units, skip, footer;

    /* The rest is not from the query. */
    const table *like;    /* the columns to read, with their types and the form of their file */
    bool predicting;      /* other columns are ignored, and no row is left out on a guess */
    bool appending;       /* a sparse column may be wider than that of `like` */
    bool marks_faults;    /* a row that cannot be read is marked in the source's `faults`, and not refused */
    const spool *body;    /* optional: what holds the text. Pages are let go once they have been read */
    size_t most_unpacked; /* optional: a limit on the bytes that a Parquet file or a workbook unpacks to */
} read_options;

/* For a GROUP row. `types` is not among them, since only an upload takes it. */
extern const param_spec read_params[];

/* The form of the file that `like` came from, or an empty one. */
static inline const file_form *remembered_form(const read_options *options) {
    static const file_form none;
    return options->like ? &options->like->form : &none;
}

static inline const char *na_in_effect(const read_options *options) {
    return options->na ? options->na : remembered_form(options)->na;
}
