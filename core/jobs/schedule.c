/* Carries out the decisions of fair_share.h on this machine: a thread of the job pool for each started job,
 * and helpers for its parallel loops. It also settles what happens when jobs run short of memory. */
#include <xxhash.h>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/jobs/dispatcher.h"

/* The length of a turn. Shorter ones start small jobs sooner, and refill the processor's caches more often.
 */
static const struct timespec TURN = {.tv_nsec = 50000000};

/* How long the oldest running job waits for memory. It is long enough for a model to stop being live. */
static const double MEMORY_PATIENCE = HOT_SECONDS + 2;

/* After this much of that wait, a younger job is sent back to make room. */
static const double WAIT_BEFORE_DISPLACING = 1;

/* A job is sent back for lack of memory at most this often, so that it does end. */
enum { MAX_MEMORY_RETRIES = 4 };

/* A job that holds less than this part of the budget is not worth sending back. */
enum { DISPLACED_DIVISOR = 32 };

/* A job that was sent back may rejoin the others after this long, if they would all fit in this part of the
 * budget. */
static const double WAIT_BEFORE_REJOINING = 1;
enum { REJOINING_DIVISOR = 2 };

static void run_job(void *argument);
static void take_turns(void *argument);

job *schedule_find(const job_queue *q, int64_t id) {
    job *j = q->jobs;
    while (j && j->record.id != id)
        j = j->next;
    return j;
}

void job_interrupt(job *j) {
    atomic_store(&j->control.cancelled, true);
    atomic_store(&j->account.patience, 0);
    if (job_has_thread(j))
        pool_set_share(j->queue->pool, &j->control, false, 0);
}

/* The functions from here to `reschedule` need the queue's lock. */

static bool is_interrupted(const job *j) {
    return atomic_load(&j->control.cancelled);
}

static void start(job_queue *q, job *j) {
    job_set_state(j, STATE_RUNNING);
    j->had_company = false;
    q->running++;
    for (job *other = q->jobs; other && q->running > 1; other = other->next)
        other->had_company |= job_has_thread(other);
    atomic_store(&j->control.cancelled, false);
    atomic_store(&j->account.patience, MEMORY_PATIENCE);
    j->work = (pool_work){.run = run_job, .argument = j};
    pool_submit(q->pool, &j->work);
}

/* Sends back the job that holds most memory, other than `spared`. One at a time: the first may be enough. */
static void displace_largest(job_queue *q, const job *spared) {
    job *largest = NULL;
    size_t most = q->budget->limit / DISPLACED_DIVISOR;
    for (job *j = q->jobs; j; j = j->next) {
        if (job_has_thread(j) && is_interrupted(j))
            return;
        if (j->state == STATE_RUNNING && j != spared && j->memory_retries < MAX_MEMORY_RETRIES &&
            account_held(&j->account) > most) {
            largest = j;
            most = account_held(&j->account);
        }
    }
    if (!largest)
        return;
    largest->displaced = true;
    atomic_store(&largest->account.needed, most);
    job_interrupt(largest);
}

/* Only the oldest running job waits for memory, so jobs never wait for each other. */
static void give_oldest_priority(job_queue *q) {
    job *oldest = NULL;
    for (job *j = q->jobs; j; j = j->next) {
        if (!oldest && j->state == STATE_RUNNING)
            oldest = j;
        atomic_store_explicit(&j->account.has_priority, j == oldest, memory_order_relaxed);
    }
    double since = oldest ? atomic_load(&oldest->account.waiting_since) : 0;
    if (since > 0 && q->policy.now - since > WAIT_BEFORE_DISPLACING)
        displace_largest(q, oldest);
}

/* Or a small job that met a passing shortage would wait for every long job before it to end. */
static void rejoin_modest_jobs(job_queue *q) {
    size_t held = 0;
    for (const job *j = q->jobs; j; j = j->next)
        held += job_has_thread(j) ? account_held(&j->account) : 0;
    for (job *j = q->jobs; j; j = j->next)
        if (j->state == STATE_QUEUED && j->memory_retries > 0 && j->memory_retries < MAX_MEMORY_RETRIES &&
            q->policy.now > j->sent_back_at + WAIT_BEFORE_REJOINING &&
            held + atomic_load(&j->account.needed) <= q->budget->limit / REJOINING_DIVISOR)
            j->ticket.alone = false;
}

static void observe(job_queue *q) {
    for (job *j = q->jobs; j; j = j->next) {
        if (!job_has_thread(j))
            continue;
        j->ticket.threads = 1 + atomic_load(&j->control.helpers);
        j->ticket.wants_more = pool_has_spare_tasks(q->pool, &j->control);
    }
    fair_share_advance(&q->policy, clock_seconds());
}

static void apply_turn(job_queue *q) {
    fair_share_divide(&q->policy);
    for (job *j = q->jobs; j; j = j->next)
        if (j->state == STATE_RUNNING && !is_interrupted(j))
            pool_set_share(q->pool, &j->control, j->ticket.paused, j->ticket.entitled - 1);
    pool_limit_helpers(q->pool, q->policy.workers - MIN(q->policy.workers, q->policy.started));
}

static void reschedule(job_queue *q) {
    if (atomic_load(&q->stopping)) /* the pool may be gone */
        return;
    for (job *j = q->jobs; j; j = j->next)
        if (j->state == STATE_RUNNING && !is_interrupted(j) && fair_share_must_stop(&q->policy, &j->ticket))
            job_interrupt(j);
    for (ticket *t; (t = fair_share_start_next(&q->policy));)
        start(q, (job *)t);
    give_oldest_priority(q);
    apply_turn(q);
    if (q->unfinished > 1 && !q->taking_turns) {
        q->taking_turns = true;
        q->turns = (pool_work){.run = take_turns, .argument = q};
        pool_submit(q->pool, &q->turns);
    }
}

void schedule_reconsider(job_queue *q) {
    observe(q);
    reschedule(q);
}

/* Runs while there is more than one job. */
static void take_turns(void *argument) {
    job_queue *q = argument;
    for (bool more = true; more;) {
        nanosleep(&TURN, NULL);
        LOCK(&q->lock);
        observe(q);
        rejoin_modest_jobs(q);
        reschedule(q);
        more = q->taking_turns = q->unfinished > 1 && !atomic_load(&q->stopping);
    }
}

void jobs_free_memory(job_queue *q) {
    LOCK(&q->lock);
    displace_largest(q, NULL);
}

static uint64_t likeness(const job *j) {
    uint64_t hash = (uintptr_t)j->kind;
    static const char *const keys[] = {"dataset", "estimator"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *text = json_text(j->request, keys[i]);
        hash = text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash;
    }
    return hash;
}

/* A job that may have to wait gives up its plan, so that a long queue holds no datasets in memory. */
void schedule_add(job **owned, uint64_t owner) {
    job *j = *owned;
    job_queue *q = j->queue;
    *owned = NULL;
    j->ticket.likeness = likeness(j);
    LOCK(&q->lock);
    job **end = &q->jobs;
    bool behind_exclusive = false;
    for (; *end; end = &(*end)->next)
        behind_exclusive |= (*end)->ticket.alone;
    j->tasks.id = q->dispatcher && !j->kind->needs_store ? dispatcher_new_id(q->dispatcher) : 0;
    if (q->unfinished++ >= q->policy.workers || behind_exclusive || j->tasks.id)
        job_drop_plan(j);
    observe(q);
    *end = j;
    fair_share_add(&q->policy, &j->ticket, owner);
    if (j->tasks.id)
        tasks_changed(j);
    reschedule(q);
}

void schedule_end(job *j) {
    job_queue *q = j->queue;
    observe(q);
    fair_share_remove(&q->policy, &j->ticket);
    reschedule(q);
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
    return true;
}

void schedule_retire(job *j) {
    if (unlink_unless_running(j))
        job_free(&j);
}

/* A job that was interrupted has not failed. One that lacked memory beside others tries again alone, since
 * only then is the blame sure to be its own. */
static bool deserves_another_attempt(job *j, const failure *error) {
    LOCK(&j->queue->lock);
    bool crowded = error->code == E_MEMORY && !error->never_fits && j->had_company &&
                   j->memory_retries < MAX_MEMORY_RETRIES;
    j->displaced |= crowded;
    return crowded || is_interrupted(j);
}

/* Whether the job goes on without its thread, on other machines or from the fits that it has finished. */
static bool goes_on_elsewhere(job *j) {
    LOCK(&j->queue->lock);
    return j->tasks.loop || j->tasks.held;
}

/* Needs the ending lock. */
static void end_or_put_back(ctx *cx, job *j) {
    job_queue *q = j->queue;
    failure error = cx->error;
    if (deserves_another_attempt(j, &error)) {
        bool continues = goes_on_elsewhere(j);
        if (!continues)
            atomic_store(&j->started_at, 0);
        if (j->start_recorded)
            status_ignore(
                WITH_RESERVE(q->catalog, job_record_requeue(cx, q->catalog, j->record.id, continues)));
        return;
    }
    log_line(LOG_INFO, "Job %ld failed: %s", j->record.id, error.message);
    bool stored = job_store_failure(cx, q->catalog, j->record.id, JOB_FAILED, error) == OK;
    job_mark_ended(j, JOB_FAILED, stored ? NULL : &error);
}

static void give_up_thread(job *j) {
    job_queue *q = j->queue;
    LOCK(&q->lock);
    q->running--;
    if (j->state == STATE_STOPPING)
        job_set_state(j, STATE_ENDED);
    if (j->state != STATE_RUNNING)
        return;
    observe(q);
    job_set_state(j, STATE_QUEUED);
    j->ticket.alone |= j->displaced;
    j->memory_retries += j->displaced;
    j->displaced = false;
    j->sent_back_at = q->policy.now;
    fair_share_requeue(&q->policy, &j->ticket);
    if (j->tasks.id)
        tasks_changed(j);
    reschedule(q);
}

static status attempt(ctx *cx, job *j) {
    USE_ACCOUNT(&j->account);
    atomic_store(&j->account.needed, 0);
    double start = clock_seconds();
    j->start_recorded = false;
    TRY(j->tasks.id ? home_take_task(cx, j) : ctx_poll(cx));
    job_start here = {j->queue->name, .at_home = true, .continues = job_has_started(j)};
    TRY(RETRY_IF_FULL(job_record_start(cx, j->queue->catalog, j->record.id, here)));
    j->start_recorded = true;
    if (!here.continues)
        atomic_store(&j->started_at, start);
    status result = job_perform(cx, j);
    if (result == OK)
        log_line(LOG_INFO, "Job %ld succeeded in %.3f s.", j->record.id,
                 clock_seconds() - atomic_load(&j->started_at));
    return result == OK || json_check_whole(cx) == OK ? result : E_MEMORY;
}

static void run_job(void *argument) {
    job *j = argument;
    job_queue *q = j->queue;
    ctx cx = {.budget = q->budget,
              .pool = q->pool,
              .control = &j->control,
              .warnings = &j->warnings,
              .progress_span = PROGRESS_BEFORE_STORING};
    cx.error.code = attempt(&cx, j);
    job_drop_plan(j);
    atomic_store(&j->account.json_losses, 0);
    LOCK(&q->ending_lock);
    if (j->tasks.id)
        home_give_back(j, &cx.error);
    if (!job_has_ended(j))
        end_or_put_back(&cx, j);
    bool done = j->state == STATE_STOPPING;
    give_up_thread(j);
    if (done)
        schedule_retire(j);
}
