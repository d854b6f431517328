/* A trained model as it is cached, stored and exported. It holds no feature rows. */
#pragma once

#include "core/pipeline/drift_reference.h"
#include "core/pipeline/split_record.h"

typedef struct {
    pipeline pipeline;
    outcomes held_out;              /* what ROC curves and confusion matrices are drawn from */
    const double *held_out_weights; /* NULL if those rows have none */
    outcomes out_of_fold;           /* see out_of_fold.h; it has no rows unless training had to make them */
    split_record split;
    drift_reference drift;
    const cJSON *request; /* that trained it, with datasets as ids */
    const cJSON *summary; /* its document, less its name and "fitted" */
    /* Not stored: model_finish sets them. */
    struct interval_cache *intervals;
    const char *scale_warning; /* that it predicts a column which a transform changed; else NULL */
} model;

/* The last step in making a model, before threads share it. Loading takes it too. */
status model_finish(ctx *, arena *keep, model *);

/* The stored form is one sealed archive (see core/base/archive.h) with the magic "FITDMODL". */
status model_save(ctx *, const model *, buffer *out);
status model_load(ctx *, span bytes, arena *keep, model **out);

/* Adds the summary and "fitted" to `document`. */
status model_describe(ctx *, const model *, cJSON *document);

/* Sets "classes" and "positive", which are null where they do not apply. */
void format_describe(const output_format *, cJSON *into);
