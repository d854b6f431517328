#include "core/jobs/job_tasks.h"

#include "core/base/clock.h"
#include "core/jobs/dispatcher.h"

/* The time that a batch should take. Longer hides the round trip better; shorter shares out more evenly. */
static const double BATCH_SECONDS = 0.2;

/* Batches shrink towards the end of a loop, so that the workers finish together, but not below this. */
static const double SHORTEST_BATCH_SECONDS = 0.01;

/* Until a fit has been timed, a loop is taken to have this many more batches than twice those that are out.
 */
enum { UNTIMED_BATCHES = 8 };

static const size_t PAGE_BYTES = 8 * MIB;

static loop_state *open_loop(const job *j) {
    loop_state *loop = j->tasks.loop;
    return loop && loop->finished < loop->count ? loop : NULL;
}

static size_t batch_size(const job *j, const loop_state *loop, size_t threads) {
    if (!loop->finished)
        return threads;
    double per_second = (double)(threads * loop->finished) / fmax(loop->thread_seconds, 1e-9);
    double even_share = (double)loop->unassigned / (double)(2 * (j->tasks.held + 2));
    double size = fmin(BATCH_SECONDS * per_second, fmax(even_share, SHORTEST_BATCH_SECONDS * per_second));
    return MAX(threads, (size_t)fmin(size, MAX_LOOP_FITS));
}

size_t tasks_free(const job *j) {
    if (!j->tasks.id || job_has_ended(j) || j->tasks.error.code != OK)
        return 0;
    const loop_state *loop = open_loop(j);
    if (!loop)
        return !j->tasks.step_assigned;
    return loop->finished ? divide_up(loop->unassigned, batch_size(j, loop, 1))
                          : MIN(loop->unassigned, 2 * j->tasks.held + UNTIMED_BATCHES);
}

bool tasks_suit(const job *j, size_t memory) {
    return memory > j->tasks.too_small || (j->tasks.last_resort && memory == j->tasks.too_small);
}

void tasks_changed(job *j) {
    job_queue *q = j->queue;
    bool was_away = j->ticket.away;
    j->ticket.away = !q->dispatcher->options.trains || !tasks_free(j) || !tasks_suit(j, q->budget->limit);
    if (was_away && !j->ticket.away && j->ticket.owner)
        schedule_reconsider(q);
    dispatcher_wake(q->dispatcher);
}

static void assign_fits(loop_state *loop, size_t most, task *t) {
    while (loop->fits[loop->cursor].assigned)
        loop->cursor++;
    t->loop_size = loop->count;
    t->first = t->end = loop->cursor;
    while (t->end < MIN(loop->count, t->first + most) && !loop->fits[t->end].assigned)
        loop->fits[t->end++].assigned = true;
    loop->unassigned -= t->end - t->first;
}

void tasks_assign(job *j, capacity c, lease *out) {
    job_tasks *tasks = &j->tasks;
    double now = clock_seconds();
    task t = {dispatcher_new_id(j->queue->dispatcher), tasks->id, tasks->loops_finished,
              .last_resort = tasks->last_resort && c.memory == tasks->too_small};
    loop_state *loop = open_loop(j);
    if (loop)
        assign_fits(loop, batch_size(j, loop, c.threads), &t);
    else
        tasks->step_assigned = true;
    *out = (lease){j, t, c, now, now};
    tasks->held++;
    j->ticket.owner->tasks_held++;
    tasks->last_served = j->ticket.owner->last_served = now;
    tasks_changed(j);
}

static void end_lease(lease *l) {
    job *j = l->job;
    j->tasks.held--;
    j->ticket.owner->tasks_held--;
    j->tasks.last_served = clock_seconds();
    j->tasks.served_seconds += j->tasks.last_served - l->since;
    *l = (lease){0};
    tasks_changed(j);
}

void tasks_give_back(lease *l, bool lost) {
    job_tasks *tasks = &l->job->tasks;
    const task *t = &l->task;
    unsigned losses = t->loop_size ? 0 : (tasks->step_losses += lost);
    tasks->step_assigned = false;
    for (size_t i = t->first; i < t->end; i++) {
        fit_state *fit = &tasks->loop->fits[i];
        fit->assigned = false;
        fit->losses += lost;
        losses = MAX(losses, fit->losses);
        tasks->loop->unassigned++;
        tasks->loop->cursor = MIN(tasks->loop->cursor, i);
    }
    if (losses >= MAX_STARTS) {
        tasks->error = (failure){E_INTERNAL};
        text_format(
            tasks->error.message, sizeof tasks->error.message,
            "%d workers died or were cut off while running the same part of this job, so it was given "
            "up. It may need more memory than their machines have; check their --memory.",
            MAX_STARTS);
    }
    end_lease(l);
}

static status check_fits(ctx *cx, const task *t, span list, arena *keep, span **out) {
    list.data = TRY_COPY(cx, keep, char, list.data, list.size);
    *out = TRY_RAW(cx, keep, span, t->end - t->first);
    for (size_t i = 0; i < t->end - t->first; i++)
        TRY(fit_list_take(cx, &list, &(*out)[i]));
    return list.size ? fail(cx, E_DAMAGED, "The outcome has more fits than the task.") : OK;
}

status tasks_check(ctx *cx, const task *t, const task_outcome *o, arena *keep, checked_outcome *out) {
    *out = (checked_outcome){o, keep};
    bool ends_step = o->kind == OUTCOME_LOOP || o->kind == OUTCOME_FINISHED;
    if (t->loop_size ? ends_step : o->kind == OUTCOME_FITS)
        return fail(cx, E_DAMAGED, "The outcome is of another kind of task.");
    if (o->kind == OUTCOME_FITS)
        return check_fits(cx, t, o->fits, keep, &out->fits);
    if (o->kind != OUTCOME_LOOP)
        return OK;
    out->loop = TRY_NEW(cx, keep, loop_state, 1);
    *out->loop = (loop_state){t->loop,          o->loop_size,
                              o->loop_size,     .progress_from = o->progress_from,
                              o->progress_span, .fits = TRY_NEW(cx, keep, fit_state, o->loop_size)};
    return OK;
}

void tasks_report_progress(job *j, double progress) {
    ctx_progress(&(ctx){.control = &j->control, .progress_span = 1}, fmin(progress, PROGRESS_BEFORE_STORING));
}

static void accept_fits(job *j, const task *t, const checked_outcome *checked) {
    loop_state *loop = j->tasks.loop;
    for (size_t i = t->first; i < t->end; i++)
        loop->fits[i].result = checked->fits[i - t->first];
    loop->finished += t->end - t->first;
    loop->thread_seconds += checked->outcome->thread_seconds;
    j->tasks.loops_finished += loop->finished == loop->count;
    tasks_report_progress(j, loop->progress_from +
                                 loop->progress_span * (double)loop->finished / (double)loop->count);
}

void tasks_accept(lease *l, const checked_outcome *checked) {
    job_tasks *tasks = &l->job->tasks;
    const task_outcome *o = checked->outcome;
    arena_absorb(&tasks->memory, checked->memory);
    if (o->kind == OUTCOME_FITS) {
        accept_fits(l->job, &l->task, checked);
    } else if (o->kind == OUTCOME_LOOP) {
        checked->loop->earlier = tasks->loop;
        tasks->loop = checked->loop;
        tasks->step_assigned = false;
        tasks->step_losses = 0;
    } else if (o->kind == OUTCOME_FAILED || (o->kind == OUTCOME_TOO_SMALL && l->task.last_resort)) {
        tasks->error = o->error;
    } else if (o->kind == OUTCOME_TOO_SMALL && l->capacity.memory > tasks->too_small) {
        tasks->too_small = l->capacity.memory;
        tasks->too_small_since = clock_seconds();
        tasks->last_resort = false;
    }
    if (o->kind == OUTCOME_FITS || o->kind == OUTCOME_LOOP)
        end_lease(l);
    else
        tasks_give_back(l, false);
}

/* A finished loop never changes, so it can be read without the lock. */
static const loop_state *find_finished_loop(job *j, size_t position) {
    LOCK(&j->queue->lock);
    const loop_state *loop = position < j->tasks.loops_finished ? j->tasks.loop : NULL;
    while (loop && loop->position != position)
        loop = loop->earlier;
    return loop;
}

status tasks_read_fits(ctx *cx, job *j, size_t position, size_t first, buffer *out) {
    const loop_state *loop = find_finished_loop(j, position);
    if (!loop)
        return fail(cx, E_INVALID, "The job has not finished that loop.");
    for (size_t i = first; i < loop->count && out->size < PAGE_BYTES && !out->refused; i++)
        fit_list_add(out, loop->fits[i].result);
    return buffer_status(cx, out);
}
