/* Reading a model from a file: one that fitd exported, LightGBM's text model, or XGBoost's JSON model. */
#pragma once

#include "core/pipeline/model.h"

/* What another library's file leaves unsaid. Each may be NULL. */
typedef struct {
    const char *target;
    const char *classes, *features; /* names with commas between them */
} model_file_names;

extern const param_spec model_file_params[];

/* Whether a file that starts with these bytes is LightGBM's or XGBoost's. */
bool is_booster_file(span start);

/* Tells the kind of file from its bytes, and distrusts them. The model borrows nothing. */
status model_file_read(ctx *, span bytes, const model_file_names *, arena *keep, model **out);
