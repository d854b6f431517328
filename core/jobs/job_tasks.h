/* The writer's account of one job's tasks (task.h): which are free, which are out, and their results.
 * It is in memory only. After a restart the job begins again, as any unfinished job does.
 * Every function needs the queue's lock, unless it says otherwise. */
#pragma once

#include "core/jobs/task.h"

struct job;

/* What a machine that asks for a task can do. */
typedef struct {
    size_t threads, memory;
} capacity;

/* A task that a machine has. */
typedef struct {
    struct job *job; /* NULL if there is none */
    task task;
    capacity capacity;
    double since, heard; /* by clock_seconds */
} lease;

typedef struct {
    span result;
    bool assigned;
    uint8_t losses; /* how many workers vanished with it */
} fit_state;

typedef struct loop_state {
    size_t position, count, unassigned, finished;
    size_t cursor; /* no fit before it is unassigned */
    double progress_from, progress_span, thread_seconds;
    fit_state *fits;
    struct loop_state *earlier;
} loop_state;

enum { REMEMBERED_RUNNERS = 64 };

/* Starts zeroed, but for `memory`. */
typedef struct {
    size_t id; /* task.job; 0 for a job that is not shared out */
    arena memory;
    loop_state *loop; /* the latest */
    size_t loops_finished, held;
    bool step_assigned;
    uint8_t step_losses;
    double served_seconds, last_served;
    size_t too_small;       /* the most memory that a machine had and found too little */
    double too_small_since; /* when that was, or when a larger machine was last heard of */
    bool last_resort;
    failure error; /* unless its code is OK, the job is about to fail with it */
    lease at_home;
    /* The rest need the queue's ending lock instead. */
    bool has_live;
    const cJSON *live;                    /* training_data.live, which every machine must see the same */
    uint64_t runners[REMEMBERED_RUNNERS]; /* hashes of names that are in the stored "ran_on" */
} job_tasks;

/* About how many more tasks could start now. */
size_t tasks_free(const struct job *);

bool tasks_suit(const struct job *, size_t memory);

/* The job must have a free task. */
void tasks_assign(struct job *, capacity, lease *out);

/* Makes the lease's task free again, and empties the lease. `lost` says that its worker vanished. */
void tasks_give_back(lease *, bool lost);

/* An outcome in the form that the job keeps. Making it needs no lock. */
typedef struct {
    const task_outcome *outcome;
    arena *memory; /* which tasks_accept empties */
    loop_state *loop;
    span *fits;
} checked_outcome;

status tasks_check(ctx *, const task *, const task_outcome *, arena *keep, checked_outcome *out);

/* Takes in any outcome but OUTCOME_FINISHED, and empties the lease. */
void tasks_accept(lease *, const checked_outcome *);

/* Gives a fit list of results of a finished loop. Call it without the lock, on a job that cannot be freed. */
status tasks_read_fits(ctx *, struct job *, size_t position, size_t first, buffer *out);

void tasks_report_progress(struct job *, double progress);

/* Tells the scheduler and the dispatcher that the job's free tasks may have changed. */
void tasks_changed(struct job *);
