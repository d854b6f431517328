#pragma once

#include "core/data/read/source.h"

/* RFC 4180 text whose first row is the header. `text` must outlive the source. */
status csv_open(ctx *, span text, arena *keep, row_source *out);
