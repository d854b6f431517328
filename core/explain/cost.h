/* The limit on the work of one evaluation. An evaluation is not a job: its caller waits, and it holds a
 * thread. */
#pragma once

#include "core/pipeline/model.h"

/* Call before predicting `rows` rows in all. E_TOO_LARGE if that would take too long; `remedy` is then the
 * last sentence of the message. The estimate comes from the model's size, so other work cannot change the
 * answer. */
status evaluation_check_cost(ctx *, const pipeline *, size_t rows, const char *remedy);

/* The same for `count` other `things`, which would take one thread `nanoseconds` in all. */
status evaluation_check_time(ctx *, double nanoseconds, size_t count, const char *things, const char *remedy);

/* The same before fitting the model `fits` more times, by how long it took to train. */
status evaluation_check_refits(ctx *, const model *, size_t fits, const char *remedy);
