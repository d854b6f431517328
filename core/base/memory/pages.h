/* Large blocks, mapped as huge pages. Faulting a block in can cost more than the work done in it, so freed
 * ones are kept for a moment as spares. Spares make way for new blocks, so that they do not add up. */
#pragma once

#include <stdatomic.h>

#include "core/base/common.h"

extern atomic_size_t pages_spare_bytes;

/* NULL if the machine has no room. */
void *pages_take(size_t size, bool zeroed);
void pages_give(void *pages, size_t size);

/* Returns to the kernel the spares that have waited for `seconds` or more. */
void pages_trim(double seconds);
