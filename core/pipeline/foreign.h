/* Models from files that this daemon did not write. A checksum shows only that a file was not damaged on
 * the way: anyone can compute one. */
#pragma once

#include "core/pipeline/model.h"

/* model_load, which checks every length and index, and then the same distrust for the model's documents.
 * Its dataset ids mean nothing here, so they become null, and "imported" records the one it was trained on.
 */
status model_load_foreign(ctx *, span bytes, arena *keep, model **out);
