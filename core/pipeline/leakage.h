/* Noticing columns that give the target away: a copy, a recoding, or what it was cut or computed from. */
#pragma once

#include "core/pipeline/pipeline.h"

/* Warns of such columns among the problem's features. It reads only a sample of the training `rows`.
 * Where it finds none, but the fitted pipeline's `held_out` outcomes are exact, it names the columns used. */
status leakage_review(ctx *, const problem *, row_set rows, const pipeline *, const outcomes *held_out);
