/* `fitd work`: a process with no data folder that runs the writer's tasks (core/jobs/dispatch.h). */
#pragma once

#include "core/catalog/cache.h"
#include "core/jobs/broker.h"
#include "core/jobs/task_runner.h"
#include "server/writer_client.h"

typedef struct {
    broker_settings queue;
    writer_address writer;
    const char *name;
    size_t threads, memory;
} worker_options;

/* Works until `stop_event`, an eventfd, can be read. The tasks in hand are then given back. */
status worker_run(ctx *, worker_options, int stop_event);

/* The rest is for the worker's own files. */

/* A worker mostly runs one task on all its threads. It takes more if that leaves threads idle, or if the
 * writer asks it to for an owner who is waiting. */
typedef enum { TAKE_NOTHING, TAKE_ANY, TAKE_FOR_FAIRNESS } appetite;

enum { MAX_RUNNERS = 18 };

/* A thread that takes one task at a time. */
typedef struct {
    task_source source; /* first, so that a pointer to it is a pointer to the runner */
    struct worker *worker;
    pthread_t thread;
    broker broker;
    writer_client client;
    control control;
    bool queue_failing, writer_failing;
    /* The rest need the worker's lock. */
    appetite appetite;
    broker_message *message; /* of the task in hand */
    size_t task_id;
    bool handing_in;  /* the writer may have forgotten the task because it has the outcome */
    bool had_company; /* another task has run beside this job */
} runner;

typedef struct worker {
    worker_options options;
    const char *escaped_name;
    budget budget;
    pool *pool;
    cache tables;
    pthread_mutex_t table_lock; /* so that a table is fetched once */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool stopping;
    double crowded_until; /* tasks lacked memory side by side, so it takes only one until then */
    size_t runner_count;
    runner runners[MAX_RUNNERS];
} worker;

/* Runs the job of the task in hand, with any more of its tasks that come. Afterwards the runner may have a
 * task of another job in hand. */
void runner_run_job(runner *);

/* Sends the outcome of the task in hand. Unless the writer refuses it, the runner then has no task. */
status runner_hand_in(ctx *, runner *, const task_outcome *);

/* Lets go of the task in hand without an outcome. The queue gives it to someone else. */
void runner_abandon(runner *);

/* Waits a short while for a task. False, at once, if the runner should take none. */
bool runner_take_task(runner *);

/* Whether other tasks ran beside this one. If so, the worker takes only one at a time for a while. */
bool runner_blames_crowding(runner *);
