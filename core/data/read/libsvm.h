#pragma once

#include "core/data/read/source.h"

/* Lines of "LABEL INDEX:VALUE ...", as the columns "label" and "features". `text` must outlive the source. */
status libsvm_open(ctx *, span text, arena *keep, row_source *out);
