#include "core/jobs/fair_share.h"

#include <math.h>

/* How long a job waits for a place before it gets a trial. Less would reorder a queue that is moving anyway.
 */
static const double TRIAL_DELAY = 0.5;

/* The length of a trial. It is the most work that a long job can lose by being sent back. */
static const double TRIAL_SECONDS = 1;

/* A job like a known long one gets a trial only if it has waited less than this. A large batch of long jobs
 * so wastes little. */
static const double LATEST_DOUBTFUL_TRIAL = 3;

/* Usage fades by a factor of e in this time. More evens shares over longer spans, but keeps a heavy user
 * waiting. */
static const double USAGE_SECONDS = 1;

/* What one thread adds to its owner's usage during a turn, roughly. */
static const double TURN_USAGE = 0.05;

/* For each owner: trials at once of jobs that are alike, and places beyond its due that jobs may keep after a
 * trial. */
enum { MAX_TRIALS = 4, SPARE_PLACES = 1 };

static bool is_started(const ticket *t) {
    return t->stage != TICKET_WAITING;
}

static void set_stage(fair_share *f, ticket *t, ticket_stage stage) {
    unsigned started = (stage != TICKET_WAITING) - is_started(t);
    unsigned placed = (stage == TICKET_PLACED) - (t->stage == TICKET_PLACED);
    f->started += started;
    t->owner->started += started;
    f->placed += placed;
    t->owner->placed += placed;
    t->stage = stage;
}

static void mark_long(fair_share *f, ticket *t) {
    t->is_long = true;
    for (ticket *other = f->tickets; other; other = other->next)
        other->seems_long |= other->likeness == t->likeness;
}

void fair_share_advance(fair_share *f, double now) {
    double elapsed = now - f->now, kept = exp(-elapsed / USAGE_SECONDS);
    f->now = now;
    for (size_t i = 0; i < f->owner_count; i++)
        f->owners[i].usage *= kept;
    for (ticket *t = f->tickets; t; t = t->next) {
        t->usage *= kept;
        if (!is_started(t) || t->paused)
            continue;
        t->usage += t->threads * (1 - kept);
        t->owner->usage += t->threads * (1 - kept);
        t->run_seconds += elapsed;
        if (!t->is_long && t->run_seconds >= TRIAL_SECONDS)
            mark_long(f, t);
    }
}

/* An owner is remembered between its jobs while its usage matters, or one that sends a stream of short jobs
 * would always come first. */
static job_owner *find_owner(fair_share *f, uint64_t id) {
    job_owner *idlest = NULL;
    for (job_owner *o = f->owners; o < f->owners + f->owner_count; o++) {
        if (o->id == id)
            return o;
        if (!o->jobs && (!idlest || o->usage < idlest->usage))
            idlest = o;
    }
    if (!idlest || (idlest->usage > TURN_USAGE && f->owner_count < COUNT_OF(f->owners)))
        idlest = &f->owners[f->owner_count++];
    *idlest = (job_owner){.id = id};
    return idlest;
}

void fair_share_add(fair_share *f, ticket *t, uint64_t owner) {
    t->owner = find_owner(f, owner);
    t->queued_at = f->now;
    f->active_owners += t->owner->jobs++ == 0;
    ticket **end = &f->tickets;
    for (; *end; end = &(*end)->next)
        t->seems_long |= (*end)->seems_long && (*end)->likeness == t->likeness;
    *end = t;
}

void fair_share_requeue(fair_share *f, ticket *t) {
    set_stage(f, t, TICKET_WAITING);
}

void fair_share_remove(fair_share *f, ticket *t) {
    set_stage(f, t, TICKET_WAITING);
    f->active_owners -= --t->owner->jobs == 0;
    ticket **link = &f->tickets;
    while (*link != t)
        link = &(*link)->next;
    *link = t->next;
}

static unsigned places_due(const fair_share *f) {
    return MAX(1, f->workers / MAX(f->active_owners, 1));
}

/* The job that keeps all others from a place, if any. One that must be alone lets later jobs pass until those
 * before it are done. */
static ticket *exclusive_ticket(const fair_share *f) {
    for (ticket *t = f->tickets; t; t = t->next)
        if (t->alone && t->stage == TICKET_PLACED)
            return t;
    return f->tickets && f->tickets->alone && !f->tickets->away ? f->tickets : NULL;
}

static ticket *next_for_place(const fair_share *f) {
    ticket *best = exclusive_ticket(f);
    if (best)
        return !is_started(best) && f->placed == 0 ? best : NULL;
    for (ticket *t = f->tickets; t; t = t->next)
        if (!is_started(t) && !t->alone && !t->away && (!best || t->owner->placed < best->owner->placed))
            best = t;
    return best && (f->placed < f->workers || best->owner->placed < places_due(f)) ? best : NULL;
}

static bool is_like_one_on_trial(const fair_share *f, const ticket *t) {
    for (const ticket *other = f->tickets; other; other = other->next)
        if (other->stage == TICKET_ON_TRIAL && other->likeness == t->likeness)
            return true;
    return false;
}

static bool deserves_trial(const fair_share *f, const ticket *t) {
    double waited = f->now - t->queued_at;
    unsigned trials = t->owner->started - t->owner->placed;
    if (is_started(t) || t->alone || t->away || t->is_long || waited < TRIAL_DELAY)
        return false;
    if (t->seems_long)
        return trials == 0 && waited < LATEST_DOUBTFUL_TRIAL;
    return trials < MAX_TRIALS || !is_like_one_on_trial(f, t);
}

/* The newest goes first, so that a backlog of any length does not delay it. */
static ticket *next_for_trial(const fair_share *f) {
    ticket *best = NULL;
    for (ticket *t = f->tickets; t; t = t->next)
        if (deserves_trial(f, t) && (!best || t->seems_long <= best->seems_long))
            best = t;
    return best;
}

ticket *fair_share_start_next(fair_share *f) {
    if (f->started >= f->workers + MAX_EXTRA_JOBS)
        return NULL;
    ticket *placed = next_for_place(f), *t = placed ? placed : next_for_trial(f);
    if (!t)
        return NULL;
    set_stage(f, t, placed ? TICKET_PLACED : TICKET_ON_TRIAL);
    /* Just ahead of its owner's other jobs. From zero, a stream of new jobs would starve them. */
    t->usage = t->owner->usage / t->owner->started;
    t->threads = 1;
    t->wants_more = t->paused = false;
    return t;
}

/* A spare place is not given past a job that was sent back, which might otherwise never get one. */
static bool may_keep_spare_place(const fair_share *f, const ticket *t) {
    for (const ticket *earlier = f->tickets; earlier != t; earlier = earlier->next)
        if (earlier->owner == t->owner && !is_started(earlier) && earlier->is_long && !earlier->away)
            return false;
    return !exclusive_ticket(f) && t->owner->placed < places_due(f) + SPARE_PLACES;
}

bool fair_share_must_stop(fair_share *f, ticket *t) {
    if (t->stage != TICKET_ON_TRIAL || !t->is_long)
        return false;
    if (!may_keep_spare_place(f, t))
        return true;
    set_stage(f, t, TICKET_PLACED);
    return false;
}

static double owner_rank(const ticket *t) {
    return t->owner->usage + t->owner->granted * TURN_USAGE;
}

static unsigned threads_wanted(const fair_share *f, const ticket *t) {
    return MIN(f->workers, MAX(t->threads, t->wants_more ? t->entitled : 1));
}

/* The paused job that is most due a turn. */
static ticket *next_for_turn(const fair_share *f) {
    ticket *best = NULL;
    for (ticket *t = f->tickets; t; t = t->next)
        if (is_started(t) && t->paused &&
            (!best || (t->owner == best->owner ? t->usage < best->usage : owner_rank(t) < owner_rank(best))))
            best = t;
    return best;
}

void fair_share_divide(fair_share *f) {
    for (ticket *t = f->tickets; t; t = t->next) {
        t->paused = is_started(t);
        t->owner->granted = 0;
        t->entitled = MAX(1, places_due(f) / MAX(t->owner->started, 1));
    }
    unsigned idle = f->workers;
    for (ticket *t; (t = next_for_turn(f)) && threads_wanted(f, t) <= idle;) {
        t->paused = false;
        t->owner->granted += threads_wanted(f, t);
        idle -= threads_wanted(f, t);
    }
}
