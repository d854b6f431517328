/* Which task a worker gets, and what it is told of a job that waits. */
#include <xxhash.h>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/jobs/dispatcher.h"

/* An owner's job goes before that owner's older ones until it has had this long, so that small jobs pass. */
static const double TRIAL_SECONDS = 1;

/* A job that no machine has served for this long is being passed over. */
static const double NEGLECT_SECONDS = 1;

/* The static functions need the queue's lock, up to `record_runner`. */

static bool is_neglected(const job *j) {
    return clock_seconds() - fmax(j->tasks.last_served, j->ticket.queued_at) > NEGLECT_SECONDS;
}

static bool goes_before(const job *newer, const job *older) {
    const job_owner *a = newer->ticket.owner, *b = older->ticket.owner;
    if (a != b)
        return a->tasks_held != b->tasks_held ? a->tasks_held < b->tasks_held
                                              : a->last_served < b->last_served;
    return newer->tasks.served_seconds < TRIAL_SECONDS && older->tasks.served_seconds >= TRIAL_SECONDS &&
           (older->tasks.held || !is_neglected(older));
}

static job *choose_job(const job_queue *q, size_t memory) {
    job *best = NULL;
    for (job *j = q->jobs; j; j = j->next)
        if (dispatcher_tasks_on_offer(j) && tasks_suit(j, memory) && (!best || goes_before(j, best)))
            best = j;
    return best;
}

static bool has_less_than_another(const job_queue *q, const job_owner *owner) {
    for (size_t i = 0; i < q->policy.owner_count; i++)
        if (q->policy.owners[i].tasks_held > owner->tasks_held)
            return true;
    return false;
}

static offer *find_offer(dispatcher *d, size_t id) {
    for (offer *o = d->offers; o < d->offers + d->count; o++)
        if (o->id == id)
            return o;
    return NULL;
}

static bool is_alive(const dispatcher *d, const lease *l) {
    return l->job && clock_seconds() - l->heard < d->options.queue.timeout / 2;
}

/* An offer comes again while its worker lives if NATS has restarted, or cannot reach that worker. */
static offer *assign(job_queue *q, const task_claim *claim, bool *keep_offer) {
    dispatcher *d = q->dispatcher;
    offer *o = find_offer(d, claim->offer);
    *keep_offer = o != NULL;
    if (!o || is_alive(d, &o->lease))
        return NULL;
    if (o->lease.job) {
        log_line(LOG_WARNING, "A worker vanished with a task of job %ld.", o->lease.job->record.id);
        tasks_give_back(&o->lease, true);
    }
    job *j = choose_job(q, claim->capacity.memory);
    if (j && (!claim->beside || has_less_than_another(q, j->ticket.owner))) {
        tasks_assign(j, claim->capacity, &o->lease);
        return o;
    }
    if (!choose_job(q, SIZE_MAX)) {
        dispatcher_retire(d, o);
        *keep_offer = false;
    }
    return NULL;
}

/* With the ending lock. A full disk must not stop the work, so a failure only leaves the name for next time.
 */
static void record_runner(ctx *cx, job *j, const char *name) {
    uint64_t hash = XXH3_64bits(name, strlen(name)), *known = j->tasks.runners;
    while (known < j->tasks.runners + REMEMBERED_RUNNERS - 1 && *known && *known != hash)
        known++;
    bool continues = job_has_started(j);
    if (!continues)
        atomic_store(&j->started_at, clock_seconds());
    job_start start = {name, .continues = continues};
    if ((*known != hash || !continues) && job_record_start(cx, j->queue->catalog, j->record.id, start) == OK)
        *known = hash;
}

static status check_version(ctx *cx, job_queue *q, const char *version) {
    dispatcher *d = q->dispatcher;
    if (text_equal(version, d->options.version))
        return OK;
    LOCK(&q->lock);
    d->other_version_at = clock_seconds();
    return fail(cx, E_CONFLICT, "This worker is fitd %.32s and the writer is %s. They need the same version.",
                version, d->options.version);
}

status dispatch_claim(ctx *cx, job_queue *q, const task_claim *claim, task *out, bool *keep_offer) {
    TRY(check_version(cx, q, claim->version));
    LOCK(&q->ending_lock);
    lease granted = {0};
    {
        LOCK(&q->lock);
        const offer *o = assign(q, claim, keep_offer);
        if (o)
            granted = o->lease;
    }
    if (granted.job)
        record_runner(cx, granted.job, claim->name);
    *out = granted.task;
    return OK;
}

bool dispatcher_is_unfair(const lease *l) {
    const job *next = choose_job(l->job->queue, l->capacity.memory);
    return next && is_neglected(next) && next->ticket.owner->tasks_held < l->job->ticket.owner->tasks_held;
}

void dispatcher_recall(job *j) {
    dispatcher *d = j->queue->dispatcher;
    for (size_t i = d->count; i-- > 0;) {
        if (d->offers[i].lease.job == j) {
            tasks_give_back(&d->offers[i].lease, false);
            dispatcher_retire(d, &d->offers[i]);
        }
    }
    if (j->tasks.at_home.job)
        tasks_give_back(&j->tasks.at_home, false);
}

void dispatcher_explain_wait(const job *j, cJSON *document) {
    const dispatcher *d = j->queue->dispatcher;
    bool others_run = d->options.trains && !j->ticket.away;
    for (const offer *o = d->offers; o < d->offers + d->count; o++) {
        if (o->lease.job == j && is_alive(d, &o->lease))
            return;
        others_run |= is_alive(d, &o->lease);
    }
    if (job_has_thread(j))
        return;
    char text[sizeof d->trouble.message + 64];
    if (j->tasks.held)
        text_format(text, sizeof text, "Its worker has gone silent. Another will take over.");
    else if (j->tasks.too_small && !j->tasks.last_resort)
        text_format(text, sizeof text, "It needs a worker with more than %zu MiB of --memory.",
                    j->tasks.too_small / MIB);
    else if (others_run)
        text_format(text, sizeof text, "Every worker is busy.");
    else if (d->trouble.code != OK)
        text_format(text, sizeof text, "No worker can be reached. %s", d->trouble.message);
    else if (clock_seconds() - d->other_version_at < d->options.queue.timeout)
        text_format(text, sizeof text, "No worker of version %s has taken it; others cannot.",
                    d->options.version);
    else
        text_format(text, sizeof text,
                    "No worker has taken it. If none is running, start one with fitd work.");
    json_set_text(document, "waiting", text);
}
