#pragma once

#include "core/io/source.h"

/* Lines of "LABEL INDEX:VALUE ...", as the columns "label" and "features". Fills in a source whose
 * `options` are set. `text` must outlive it. */
status libsvm_open(ctx *, span text, arena *keep, row_source *out);
