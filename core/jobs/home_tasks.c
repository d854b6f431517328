/* The writer's own threads as one more worker. They need no NATS, so jobs go on while it is down. */
#include "core/jobs/dispatcher.h"
#include "core/jobs/task_runner.h"

typedef struct {
    task_source source;
    job *job;
} home_source;

/* With the queue's lock. */
static void take_next(job *j) {
    job_queue *q = j->queue;
    if (!j->ticket.away && !job_has_ended(j))
        tasks_assign(j, (capacity){q->policy.workers, q->budget->limit}, &j->tasks.at_home);
    else
        job_interrupt(j);
}

status home_take_task(ctx *cx, job *j) {
    {
        LOCK(&j->queue->ending_lock);
        TRY(dispatcher_read_live(cx, j));
        LOCK(&j->queue->lock);
        take_next(j);
    }
    return ctx_poll(cx);
}

static status exchange(ctx *cx, task_source *source, const task_outcome *outcome) {
    job *j = ((home_source *)source)->job;
    SCRATCH(tmp, cx);
    checked_outcome checked;
    TRY(tasks_check(cx, &source->task, outcome, tmp, &checked));
    LOCK(&j->queue->lock);
    if (j->tasks.at_home.job)
        tasks_accept(&j->tasks.at_home, &checked);
    take_next(j);
    source->task = j->tasks.at_home.task;
    return OK;
}

static status read_fits(ctx *cx, task_source *source, size_t loop, size_t first, buffer *out) {
    return tasks_read_fits(cx, ((home_source *)source)->job, loop, first, out);
}

static task task_in_hand(job *j) {
    LOCK(&j->queue->lock);
    return j->tasks.at_home.task;
}

status home_run_tasks(ctx *cx, job *j, arena *model_memory, job_output *out) {
    home_source home = {{task_in_hand(j), exchange, read_fits}, j};
    return tasks_run(cx, &home.source, j->kind, j->plan, model_memory, out);
}

void home_give_back(job *j, const failure *error) {
    LOCK(&j->queue->lock);
    lease *l = &j->tasks.at_home;
    if (!l->job)
        return;
    bool too_small =
        error->code == E_MEMORY && (error->never_fits || !j->had_company) && !l->task.last_resort;
    if (too_small)
        job_interrupt(j);
    arena nothing = arena_make(j->queue->budget);
    task_outcome outcome = {too_small ? OUTCOME_TOO_SMALL : OUTCOME_RETURNED, .error = *error};
    tasks_accept(l, &(checked_outcome){&outcome, &nothing});
}
