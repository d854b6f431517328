/* The thread that keeps the NATS queue in step with the free tasks. NATS is never the record: if it has lost
 * an offer, all of them are published again. */
#include <stdlib.h>
#include <sys/random.h>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/jobs/dispatcher.h"

/* More would show an autoscaler a deeper queue, and leave more to be cleared after a cancel. */
enum { MAX_UNCLAIMED = 512 };

static const double AUDIT_SECONDS = 0.5;

/* In timeouts: how long a task waits for a larger machine to appear before the largest one so far has the
 * last word. A minute by default, which lets one start. */
enum { WAIT_FOR_LARGER = 6 };

/* In timeouts. NATS can report a dead worker only to another worker, and there may be none left. */
enum { LONGEST_SILENCE = 2 };

size_t dispatcher_tasks_on_offer(const job *j) {
    bool at_step = j->tasks.loops_finished == (j->tasks.loop ? j->tasks.loop->position + 1 : 0);
    return at_step && job_has_thread(j) && !j->ticket.away ? 0 : tasks_free(j);
}

static size_t count_on_offer(const job_queue *q) {
    size_t count = 0;
    for (const job *j = q->jobs; j; j = j->next)
        count += dispatcher_tasks_on_offer(j);
    return count;
}

static size_t count_claimed(const dispatcher *d) {
    size_t count = 0;
    for (const offer *o = d->offers; o < d->offers + d->count; o++)
        count += o->lease.job != NULL;
    return count;
}

dispatch_tally dispatch_count(job_queue *q) {
    LOCK(&q->lock);
    const dispatcher *d = q->dispatcher;
    return (dispatch_tally){count_on_offer(q), count_claimed(d), d->finished_tasks, d->trouble.code == OK};
}

/* The id of an offer to publish, or 0. */
static size_t next_to_publish(job_queue *q) {
    LOCK(&q->lock);
    dispatcher *d = q->dispatcher;
    for (offer *o = d->offers; o < d->offers + d->count; o++) {
        if (!o->published) {
            o->published = true;
            return o->id;
        }
    }
    size_t unclaimed = d->count - count_claimed(d);
    if (d->stopping || d->count == MAX_OFFERS || unclaimed >= MIN(count_on_offer(q), MAX_UNCLAIMED))
        return 0;
    d->offers[d->count++] = (offer){dispatcher_new_id(d), true};
    return d->last_id;
}

static status publish_offers(ctx *cx, job_queue *q, broker *b, double until) {
    for (size_t id; clock_seconds() < until && (id = next_to_publish(q));) {
        char text[24];
        text_format(text, sizeof text, "%zu", id);
        TRY(broker_publish(cx, b, span_of(text)));
    }
    return OK;
}

static size_t count_published(job_queue *q) {
    LOCK(&q->lock);
    size_t count = 0;
    for (size_t i = 0; i < q->dispatcher->count; i++)
        count += q->dispatcher->offers[i].published;
    return count;
}

static status start_afresh(ctx *cx, job_queue *q, broker *b) {
    TRY(broker_declare(cx, b));
    TRY(broker_purge(cx, b));
    log_line(LOG_INFO, "The queue is ready for workers.");
    LOCK(&q->lock);
    for (size_t i = 0; i < q->dispatcher->count; i++)
        q->dispatcher->offers[i].published = false;
    return OK;
}

/* A worker finishes a message only after its offer has been retired, so NATS never has fewer unless it has
 * lost some. */
static status audit(ctx *cx, job_queue *q, broker *b, bool in_step) {
    size_t held;
    if (in_step && broker_count(cx, b, &held) == OK && held >= count_published(q))
        return OK;
    return start_afresh(cx, q, b);
}

static void stop_waiting_for_the_absent(job_queue *q) {
    LOCK(&q->lock);
    dispatcher *d = q->dispatcher;
    double now = clock_seconds(), timeout = d->options.queue.timeout;
    size_t largest = d->options.trains ? q->budget->limit : 0;
    for (offer *o = d->offers; o < d->offers + d->count; o++) {
        if (o->lease.job && now - o->lease.heard > LONGEST_SILENCE * timeout)
            tasks_give_back(&o->lease, true);
        largest = MAX(largest, o->lease.capacity.memory);
    }
    for (job *j = q->jobs; j; j = j->next) {
        job_tasks *tasks = &j->tasks;
        if (largest > tasks->too_small)
            tasks->too_small_since = now;
        if (tasks->too_small && !tasks->last_resort && !job_has_ended(j) &&
            now - tasks->too_small_since > WAIT_FOR_LARGER * timeout) {
            tasks->last_resort = true;
            tasks_changed(j);
        }
    }
}

/* Notes how the last round went. False if the dispatcher is stopping. */
static bool wait_for_change(job_queue *q, const failure *trouble, double until) {
    LOCK(&q->lock);
    dispatcher *d = q->dispatcher;
    d->trouble = *trouble;
    struct timespec deadline = {(time_t)until, (long)(fmod(until, 1) * 1e9)};
    while (!d->stopping && (!d->woken || trouble->code != OK) &&
           pthread_cond_clockwait(&d->changed, &q->lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    d->woken = false;
    return !d->stopping;
}

static void *keep_in_step(void *argument) {
    job_queue *q = argument;
    pthread_setname_np(pthread_self(), "fitd-offers");
    broker b = {&q->dispatcher->options.queue, CHANNEL_TASKS};
    ctx cx = {.budget = q->budget};
    bool failing = false, in_step = false;
    for (double next_audit = 0; wait_for_change(q, in_step ? &(failure){OK} : &cx.error, next_audit);) {
        status result = OK;
        if (clock_seconds() >= next_audit) {
            stop_waiting_for_the_absent(q);
            dispatcher_end_failed_jobs(q);
            result = audit(&cx, q, &b, in_step);
            next_audit = clock_seconds() + AUDIT_SECONDS;
        }
        if (result == OK)
            result = publish_offers(&cx, q, &b, next_audit);
        in_step = broker_log_change(&cx, result, &failing);
    }
    broker_close(&b);
    return NULL;
}

status dispatch_start(ctx *cx, job_queue *q, dispatch_options options) {
    dispatcher *d = calloc(1, sizeof *d);
    if (!d)
        return fail_out_of_memory(cx, sizeof *d);
    d->options = options;
    d->other_version_at = -INFINITY;
    pthread_cond_init(&d->changed, NULL);
    /* Ids start at random, so that those of an earlier run mean nothing. They stay exact in JSON. */
    bool seeded = getrandom(&d->last_id, sizeof d->last_id, 0) == sizeof d->last_id;
    d->last_id >>= 15;
    q->dispatcher = d;
    if (seeded && pthread_create(&d->thread, NULL, keep_in_step, q) == 0)
        return OK;
    free(d);
    q->dispatcher = NULL;
    return fail(cx, E_INTERNAL, "Cannot start the thread that feeds the queue.");
}

void dispatch_stop(job_queue *q) {
    dispatcher *d = q->dispatcher;
    if (!d)
        return;
    {
        LOCK(&q->lock);
        d->stopping = true;
        dispatcher_wake(d);
    }
    pthread_join(d->thread, NULL);
    q->dispatcher = NULL;
    free(d);
}
