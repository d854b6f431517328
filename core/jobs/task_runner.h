/* Runs a job's tasks (task.h), on the writer or on a worker. While a loop has batches for this machine, the
 * job stays stopped at that loop, so its table and folds are prepared once. */
#pragma once

#include "core/jobs/task.h"
#include "core/pipeline/job_kind.h"

/* Where tasks come from. The caller sets all but the last field. */
typedef struct task_source {
    task task; /* the one in hand */
    /* Hands in the outcome of `task`, and replaces it with the next one, which may be of any job or none. */
    status (*exchange)(ctx *, struct task_source *, const task_outcome *);
    /* Gives a fit list of some results of a finished loop, from `first` on. */
    status (*read_fits)(ctx *, struct task_source *, size_t loop, size_t first, buffer *out);
    bool moved_on; /* tasks_run stopped because `task` is not one that this run of the job can reach */
} task_source;

/* `kind->run`, for as long as the source has tasks of this job. OK means that the task in hand was the last
 * step. Any error is that of the task in hand, unless `moved_on`. */
status tasks_run(ctx *, task_source *, const job_kind *, const void *plan, arena *model_memory,
                 job_output *out);
