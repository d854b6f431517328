/* Weka's and OpenML's ARFF files. */
#pragma once

#include "core/io/source.h"

/* Whether its first line, comments aside, is an @relation. */
bool is_arff(span text);

/* Fills in a source whose `options` are set. `text` must outlive it. */
status arff_open(ctx *, span text, arena *keep, row_source *);
