/* The scheduling policy: which jobs start, which go back to the queue, and which have the workers right now.
 * It only decides. It has no threads, locks or clock, and does not know where the work runs.
 *
 * - Places. There is a place for each worker, and each owner is due an equal number, at least one. An owner's
 *   jobs take its places in order.
 * - Trials. Nobody knows how long a job takes until it runs, so one that finds no place is soon started
 * anyway. A small job ends within its trial. A long one keeps a spare place or goes back to the queue.
 * - Turns. When the started jobs want more threads than there are workers, the owners that have had least
 * lately run, and the other jobs are paused.
 *
 * docs/limits.md states the same for users. */
#pragma once

#include "core/base/common.h"

enum { MAX_UNFINISHED_JOBS = 1000 };

/* How many jobs may be started beyond one for each worker. */
enum { MAX_EXTRA_JOBS = 64 };

typedef struct {
    uint64_t id;
    double usage; /* the threads that its jobs have had lately, on average */
    unsigned jobs, placed, started, granted;
    /* For sharing out other machines (claims.c). */
    unsigned tasks_held;
    double last_served;
} job_owner;

typedef enum { TICKET_WAITING, TICKET_ON_TRIAL, TICKET_PLACED } ticket_stage;

/* What the policy knows of one job. Starts zeroed. */
typedef struct ticket {
    /* The caller sets these. */
    uint64_t likeness; /* equal for jobs that probably take about as long */
    bool alone;        /* no other job may have a place while it has one */
    bool away;         /* what is left of it is for other machines, so it is not to be started */
    unsigned threads;  /* that it has now, paused or not */
    bool wants_more;   /* it has tasks for more threads */

    /* fair_share_divide sets these. */
    bool paused;
    unsigned entitled; /* the threads that it may have even when none is idle */

    struct ticket *next;
    job_owner *owner;
    ticket_stage stage;
    double queued_at, run_seconds, usage;
    bool is_long, seems_long; /* it has outlasted a trial; a job like it has */
} ticket;

/* The caller sets `workers` and zeroes the rest. */
typedef struct {
    unsigned workers;
    double now;
    ticket *tickets; /* oldest first */
    job_owner owners[MAX_UNFINISHED_JOBS + 1];
    size_t owner_count;
    unsigned active_owners, placed, started;
} fair_share;

/* Charges the time since the last call to the jobs that were running. Call it before the others. */
void fair_share_advance(fair_share *, double now);

/* There may be up to MAX_UNFINISHED_JOBS owners with tickets. */
void fair_share_add(fair_share *, ticket *, uint64_t owner);
void fair_share_remove(fair_share *, ticket *);

/* Makes a started job wait again, at its old position in the queue. */
void fair_share_requeue(fair_share *, ticket *);

/* The next job to start, which then counts as started. NULL if there is none for now. */
ticket *fair_share_start_next(fair_share *);

/* True if the job's trial is over and it cannot stay. The caller must stop it, and then requeue it. */
bool fair_share_must_stop(fair_share *, ticket *);

/* Gives the next turn: sets `paused` and `entitled` for every started job. */
void fair_share_divide(fair_share *);
