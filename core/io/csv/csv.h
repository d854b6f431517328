#pragma once

#include "core/io/source.h"

/* Fills in a source whose `options` are set. `text` must outlive it. */
status csv_open(ctx *, span text, arena *keep, row_source *);
