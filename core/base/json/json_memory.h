/* The memory of JSON trees. Their builders cannot report a failure, so the budget never refuses a node: it
 * counts them, and refuses the next other thing. A node that the system itself refuses is a loss, which is
 * counted in the current account. That request or job must neither store nor answer what it built. */
#pragma once

#include "core/base/ctx.h"

/* What all trees hold now, to within 32 KiB for each thread. */
extern atomic_long json_bytes_held;

/* E_MEMORY if a tree of the current account has lost a node. */
status json_check_whole(ctx *);

/* cJSON's allocator. */
void *json_allocate(size_t bytes);
void json_deallocate(void *);
