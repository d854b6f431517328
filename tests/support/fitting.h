/* Tables and models without a daemon. All are kept in test_memory. */
#pragma once

#include "core/base/random.h"
#include "core/pipeline/training.h"
#include "tests/support/test.h"

const table *table_from_csv(const char *text);

/* One of core/data/samples. */
const table *sample_table(const char *name);

double normal_draw(rng *);

/* A seeded table with a signal in it. Its columns are x0, x1... (from 0 to 4), then "y". */
typedef struct {
    size_t rows, columns;
    size_t classes; /* 0 makes "y" a quantity */
    uint64_t seed;
    bool untidy;   /* adds gaps, and a category column "colour" */
    bool positive; /* a quantity is moved above zero */
} synthetic;

/* Whether the estimator refuses a target of zero or less. */
bool needs_positive_target(const estimator *);

const char *synthetic_csv(synthetic);
const table *synthetic_table(synthetic);

/* `request` is a training request with ' for ", and needs no "dataset". */
status try_fit(ctx *, const table *, const char *request, arena *keep, model **out);
const model *fit(const table *, const char *request);

/* Its document, as a client would parse it. */
const cJSON *document_of(const model *);

/* output_width values for each row of the table. */
const double *outputs_for(const model *, const table *);

span stored_form(const model *);

/* A table whose rows `write` makes, from a seeded stream. */
typedef void (*row_writer)(buffer *, rng *, size_t row);
const table *made_table(const char *header, size_t rows, row_writer write);
