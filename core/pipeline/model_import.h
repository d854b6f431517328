/* Loading a model from a file that this daemon did not write. The checksum only shows that the file was not
 * damaged on the way, since anyone can compute one. */
#pragma once

#include "core/pipeline/model.h"

/* model_load, which checks every length and index, followed by checks of the model's JSON documents. */
status model_load_checked(ctx *, span bytes, arena *keep, model **out);

/* The same for an import. Its dataset ids mean nothing here, so they become null; "imported" records the one
 * it was trained on. */
status model_import(ctx *, span bytes, arena *keep, model **out);

/* Sets the members of a summary that follow from the pipeline, since that is what predicts. */
void model_restate_facts(const pipeline *, cJSON *summary);
