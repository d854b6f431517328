/* Noticing columns that give the target away: a copy, a recoding, or what it was cut or computed from. */
#pragma once

#include "core/pipeline/problem.h"

/* Warns of such columns among the problem's features. It reads only a sample of `rows`. */
status leakage_review(ctx *, const problem *, row_set rows);
