#pragma once

#include "core/base/buffer.h"

/* One text cell, quoted if it must be. Text that a spreadsheet would run as a formula gets a
 * leading apostrophe; a plain number such as -1.5 does not. */
void csv_write_text(buffer *, span text);
