/* Which jobs run when. They start in order, one for each worker. One that ran out of memory beside others,
 * or that was running at more than one crash, runs alone: only then is the blame sure to be its own. */
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/jobs/job.h"

static void run_job(void *argument);

static size_t worker_count(const job_queue *q) {
    return parallel_width(&(ctx){.pool = q->pool});
}

job *schedule_find(const job_queue *q, int64_t id) {
    job *j = q->jobs;
    while (j && j->record.id != id)
        j = j->next;
    return j;
}

/* With the queue's lock. */
static void start(job_queue *q, job *j) {
    job_set_state(j, STATE_RUNNING);
    j->had_company = false;
    q->running++;
    q->running_alone = j->alone;
    for (job *other = q->jobs; other && q->running > 1; other = other->next)
        other->had_company |= job_has_thread(other);
    j->work = (pool_work){.run = run_job, .argument = j};
    pool_submit(q->pool, &j->work);
}

/* With the queue's lock. A job that must be alone lets later ones pass until those before it are done. */
static void dispatch(job_queue *q) {
    if (atomic_load(&q->stopping)) /* the pool may be gone */
        return;
    bool earlier_running = false;
    for (job *j = q->jobs; j && q->running < worker_count(q) && !q->running_alone; j = j->next) {
        bool waiting = j->state == STATE_QUEUED;
        if (waiting && (!j->alone || q->running == 0))
            start(q, j);
        else if (waiting && !earlier_running)
            return;
        earlier_running |= job_has_thread(j);
    }
}

/* One that must wait gives up its plan, so a long queue holds no datasets in memory. */
void schedule_add(job **owned) {
    job *j = *owned;
    job_queue *q = j->queue;
    *owned = NULL;
    LOCK(&q->lock);
    if (q->unfinished++ >= worker_count(q) || q->running_alone)
        job_drop_plan(j);
    j->queued_at = clock_seconds();
    job **end = &q->jobs;
    while (*end)
        end = &(*end)->next;
    *end = j;
    dispatch(q);
}

static bool unlink_unless_running(job *j) {
    job_queue *q = j->queue;
    LOCK(&q->lock);
    if (job_has_thread(j))
        return false;
    job **link = &q->jobs;
    while (*link != j)
        link = &(*link)->next;
    *link = j->next;
    dispatch(q);
    return true;
}

void schedule_retire(job *j) {
    if (unlink_unless_running(j))
        job_free(&j);
}

static bool wait_to_run_alone(job *j, const failure *error) {
    LOCK(&j->queue->lock);
    if (error->code != E_MEMORY || error->never_fits || !j->had_company)
        return false;
    j->alone = true;
    atomic_store(&j->started_at, 0);
    return true;
}

/* With the ending lock. */
static void end_or_put_back(ctx *cx, job *j) {
    job_queue *q = j->queue;
    failure error = cx->error;
    bool started = job_has_started(j);
    if ((error.code == E_CANCELLED && atomic_load(&q->stopping)) || wait_to_run_alone(j, &error)) {
        if (started)
            status_ignore(WITH_RESERVE(q->catalog, job_record_requeue(cx, q->catalog, j->record.id)));
        return;
    }
    log_line(LOG_INFO, "Job %ld failed: %s", j->record.id, error.message);
    bool stored = job_store_failure(cx, q->catalog, j->record.id, JOB_FAILED, error) == OK;
    job_mark_ended(j, JOB_FAILED, stored ? NULL : &error);
}

static void give_up_worker(job *j) {
    job_queue *q = j->queue;
    LOCK(&q->lock);
    if (job_has_thread(j))
        job_set_state(j, j->state == STATE_STOPPING ? STATE_ENDED : STATE_QUEUED);
    q->running_alone = false;
    q->running--;
    dispatch(q);
}

static status attempt(ctx *cx, job *j) {
    double start = clock_seconds();
    TRY(ctx_poll(cx));
    TRY(RETRY_IF_FULL(job_record_start(cx, j->queue->catalog, j->record.id)));
    atomic_store(&j->started_at, start);
    status result = job_perform(cx, j);
    if (result == OK)
        log_line(LOG_INFO, "Job %ld succeeded in %.3f s.", j->record.id, clock_seconds() - start);
    return result == OK || json_check_whole(cx) == OK ? result : E_MEMORY;
}

static void run_job(void *argument) {
    job *j = argument;
    job_queue *q = j->queue;
    ctx cx = {.budget = q->budget,
              .pool = q->pool,
              .control = &j->control,
              .warnings = &j->warnings,
              .progress_span = 0.99,
              .json_losses = atomic_load(&json_losses)};
    cx.error.code = attempt(&cx, j);
    job_drop_plan(j);
    LOCK(&q->ending_lock);
    if (!job_has_ended(j))
        end_or_put_back(&cx, j);
    bool done = j->state == STATE_STOPPING;
    give_up_worker(j);
    if (done)
        schedule_retire(j);
}
