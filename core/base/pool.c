#include "core/base/pool.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/clock.h"

enum { BACKGROUND_NICENESS = 10 };

/* Solvers open loops in quick succession; waking a sleeping thread for each would cost more. */
static const double SPIN_SECONDS = 100e-6;

typedef struct loop {
    struct loop *next;
    ctx *owner;
    memory_account *account;
    parallel_task task;
    void *argument;
    size_t count;
    bool reports_progress;
    atomic_size_t claimed, finished;
    /* The rest is guarded by the pool's lock. */
    uint64_t slots; /* a bit for each participant; bit 0 is the owner */
    size_t failed_index;
    failure *error; /* set only once failed_index is below count */
} loop;

typedef struct sleeper {
    struct sleeper *next;
    pthread_cond_t alarm;
    bool woken;
} sleeper;

struct pool {
    pool_options options;
    pthread_mutex_t lock;
    pthread_cond_t for_owners;
    sleeper *sleepers;  /* the latest first: its stack and its heap are still in the cache */
    atomic_uint events; /* counts changes, for threads that spin instead of sleeping */
    pool_work *first, *last;
    atomic_size_t queued;
    loop *loops;
    atomic_uint helpers, helper_limit;
    unsigned spinning; /* idle threads that need no waking */
    bool stopping;
    unsigned started;
    pthread_t threads[];
};

/* Call with the lock held; it is released while spinning. False if nothing happened. */
static bool spin_for_event(pool *p) {
    unsigned seen = atomic_load(&p->events);
    pthread_mutex_unlock(&p->lock);
    double until = clock_seconds() + SPIN_SECONDS;
    while (atomic_load(&p->events) == seen && clock_seconds() < until) {
    }
    pthread_mutex_lock(&p->lock);
    return atomic_load(&p->events) != seen;
}

/* With the lock held. */
static void sleep_until_woken(pool *p) {
    sleeper self = {p->sleepers, PTHREAD_COND_INITIALIZER};
    p->sleepers = &self;
    while (!self.woken)
        pthread_cond_wait(&self.alarm, &p->lock);
    pthread_cond_destroy(&self.alarm);
}

static void *worker(void *argument);

/* With the lock held. Returns an errno value. */
static int add_thread(pool *p) {
    int error = pthread_create(&p->threads[p->started], NULL, worker, p);
    p->started += !error;
    return error;
}

/* With the lock held: alerts the spinning threads, and wakes or starts up to `wanted` others. */
static void announce(pool *p, size_t wanted) {
    atomic_fetch_add(&p->events, 1);
    for (; wanted && p->sleepers; wanted--, p->sleepers = p->sleepers->next) {
        p->sleepers->woken = true;
        pthread_cond_signal(&p->sleepers->alarm);
    }
    while (wanted-- && !p->stopping && p->started < p->options.threads && add_thread(p) == 0) {
    }
}

/* How many more helpers a loop may have. It is negative if there are too many. */
static long helper_room(const pool *p, const loop *l) {
    const control *c = l->owner->control;
    long room = (long)atomic_load(&p->helper_limit) - (long)atomic_load(&p->helpers);
    if (!c)
        return room;
    long entitled = (long)atomic_load(&c->entitled_helpers) - (long)atomic_load(&c->helpers);
    return atomic_load(&c->paused) ? -1 : MAX(room, entitled);
}

/* With the lock held. */
static void call_helpers(pool *p, const loop *l) {
    size_t unclaimed = l->count - MIN(l->count, MAX(atomic_load(&l->claimed), 1));
    long free_slots = (long)p->options.width - __builtin_popcountll(l->slots);
    long wanted = MIN(MIN((long)unclaimed, free_slots), helper_room(p, l)) - (long)p->spinning;
    announce(p, (size_t)MAX(wanted, 0));
}

static void record_failure(pool *p, loop *l, size_t index, const failure *error) {
    atomic_store(&l->claimed, l->count);
    if (p)
        pthread_mutex_lock(&p->lock);
    if (index < l->failed_index) {
        l->failed_index = index;
        *l->error = *error;
    }
    if (p)
        pthread_mutex_unlock(&p->lock);
}

static bool must_leave(const pool *p, const loop *l) {
    return atomic_load(&p->queued) || helper_room(p, l) < 0;
}

/* Runs tasks until none is left or, for a thread that `gives_way`, until it must leave. */
static void run_tasks(pool *p, loop *l, unsigned slot, bool gives_way) {
    const ctx *owner = l->owner;
    USE_ACCOUNT(l->account);
    ctx cx;
    memcpy(&cx, owner, offsetof(ctx, error));
    cx.depth += p != NULL;
    cx.slot = slot;
    cx.sharer = NULL;
    cx.progress_span = l->count == 1 ? owner->progress_span : 0;
    size_t index;
    while (!(gives_way && must_leave(p, l)) && (index = atomic_fetch_add(&l->claimed, 1)) < l->count) {
        status result = ctx_poll(&cx);
        if (result == OK)
            result = l->task(&cx, l->argument, index);
        if (result != OK) {
            cx.error.code = result;
            record_failure(p, l, index, &cx.error);
        } else if (l->reports_progress) {
            ctx_progress(owner, (double)(atomic_fetch_add(&l->finished, 1) + 1) / (double)l->count);
        }
    }
}

/* The outermost loop with tasks and a slot to spare. An owner that waits takes only loops nested
 * deeper in its own job, so it is never held up by another job's task. */
static loop *find_loop(const pool *p, const ctx *waiter) {
    loop *found = NULL;
    for (loop *l = p->loops; l; l = l->next) {
        bool open = atomic_load(&l->claimed) < l->count &&
                    (unsigned)__builtin_popcountll(l->slots) < p->options.width;
        bool allowed = waiter ? waiter->control && l->owner->control == waiter->control &&
                                    l->owner->depth > waiter->depth
                              : helper_room(p, l) > 0;
        if (open && allowed && (!found || l->owner->depth <= found->owner->depth))
            found = l;
    }
    return found;
}

/* With the lock held. */
static void count_helper(pool *p, control *c, int change) {
    if (c)
        atomic_fetch_add(&c->helpers, (unsigned)change);
    if (!c || !atomic_load(&c->paused))
        atomic_fetch_add(&p->helpers, (unsigned)change);
}

/* With the lock held. A thread that does not give way is one that the same work already has. */
static void help(pool *p, loop *l, bool gives_way) {
    unsigned slot = (unsigned)__builtin_ctzll(~l->slots);
    l->slots |= (uint64_t)1 << slot;
    count_helper(p, l->owner->control, gives_way);
    pthread_mutex_unlock(&p->lock);
    run_tasks(p, l, slot, gives_way);
    pthread_mutex_lock(&p->lock);
    count_helper(p, l->owner->control, -gives_way);
    l->slots &= ~((uint64_t)1 << slot);
    announce(p, 0);
    pthread_cond_broadcast(&p->for_owners);
}

/* With the lock held. */
static void run_first_work(pool *p) {
    pool_work work = *p->first;
    p->first = work.next;
    atomic_fetch_sub(&p->queued, 1);
    pthread_mutex_unlock(&p->lock);
    work.run(work.argument);
    pthread_mutex_lock(&p->lock);
}

/* With the lock held. */
static bool spin_while_idle(pool *p) {
    p->spinning++;
    bool changed = spin_for_event(p);
    p->spinning--;
    return changed;
}

static void *worker(void *argument) {
    pool *p = argument;
    pthread_setname_np(pthread_self(), p->options.name);
    if (p->options.background) /* on Linux, niceness belongs to the thread */
        setpriority(PRIO_PROCESS, (id_t)gettid(),
                    getpriority(PRIO_PROCESS, (id_t)getpid()) + BACKGROUND_NICENESS);
    LOCK(&p->lock);
    bool just_helped = false;
    while (p->first || !p->stopping) {
        loop *l = p->first ? NULL : find_loop(p, NULL);
        if (l)
            help(p, l, true);
        else if (p->first)
            run_first_work(p);
        else if (!just_helped || !spin_while_idle(p))
            sleep_until_woken(p);
        just_helped = l != NULL;
    }
    return NULL;
}

static int add_first_threads(pool *p) {
    LOCK(&p->lock);
    int error = 0;
    while (!error && p->started < (p->options.background ? 1 : p->options.threads))
        error = add_thread(p);
    return error;
}

status pool_start(ctx *cx, pool_options options, pool **out) {
    pool *p = calloc(1, sizeof *p + options.threads * sizeof(pthread_t));
    if (!p)
        return fail_out_of_memory(cx, sizeof *p);
    p->options = options;
    p->options.width = MIN(options.width, POOL_MAX_WIDTH);
    p->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_init(&p->for_owners, NULL);
    atomic_init(&p->helper_limit, UINT_MAX);
    int error = add_first_threads(p);
    if (error) {
        pool_stop(p);
        return fail(cx, E_INTERNAL, "Cannot start %u threads: %s.", options.threads, strerror(error));
    }
    *out = p;
    return OK;
}

void pool_stop(pool *p) {
    if (!p)
        return;
    {
        LOCK(&p->lock);
        p->stopping = true;
        announce(p, SIZE_MAX);
    }
    for (unsigned i = 0; i < p->started; i++)
        pthread_join(p->threads[i], NULL);
    free(p);
}

void pool_submit(pool *p, pool_work *work) {
    LOCK(&p->lock);
    work->next = NULL;
    *(p->first ? &p->last->next : &p->first) = work;
    p->last = work;
    atomic_fetch_add(&p->queued, 1);
    announce(p, 1);
}

void pool_limit_helpers(pool *p, unsigned limit) {
    LOCK(&p->lock);
    atomic_store(&p->helper_limit, limit);
    for (const loop *l = p->loops; l; l = l->next)
        call_helpers(p, l);
}

void pool_set_share(pool *p, control *c, bool paused, unsigned entitled_helpers) {
    LOCK(&p->lock);
    atomic_store(&c->entitled_helpers, entitled_helpers);
    if (paused == atomic_load(&c->paused))
        return;
    unsigned helpers = atomic_load(&c->helpers);
    atomic_fetch_add(&p->helpers, paused ? -helpers : helpers);
    control_set_paused(c, paused);
}

bool pool_has_spare_tasks(pool *p, const control *c) {
    LOCK(&p->lock);
    for (const loop *l = p->loops; l; l = l->next)
        if (l->owner->control == c && atomic_load(&l->claimed) < l->count)
            return true;
    return false;
}

static void open_loop(pool *p, loop *l) {
    LOCK(&p->lock);
    l->next = p->loops;
    p->loops = l;
    call_helpers(p, l);
    pthread_cond_broadcast(&p->for_owners);
}

static void close_loop(pool *p, loop *l) {
    LOCK(&p->lock);
    while (l->slots != 1) {
        loop *nested = find_loop(p, l->owner);
        if (nested)
            help(p, nested, false);
        else if (!spin_for_event(p))
            pthread_cond_wait(&p->for_owners, &p->lock);
    }
    loop **link = &p->loops;
    while (*link != l)
        link = &(*link)->next;
    *link = l->next;
}

static status run_loop(ctx *cx, size_t count, parallel_task task, void *argument, bool reports_progress) {
    loop l = {.owner = cx,
              .account = account_current(),
              .task = task,
              .argument = argument,
              .count = count,
              .reports_progress = reports_progress,
              .slots = 1,
              .failed_index = count,
              .error = &cx->error};
    pool *p = count > 1 && parallel_width(cx) > 1 ? cx->pool : NULL;
    if (p)
        open_loop(p, &l);
    run_tasks(p, &l, 0, false);
    if (p)
        close_loop(p, &l);
    return l.failed_index < count ? cx->error.code : OK;
}

status parallel_for(ctx *cx, size_t count, parallel_task task, void *argument) {
    return run_loop(cx, count, task, argument, false);
}

status parallel_steps(ctx *cx, size_t count, parallel_task task, void *argument) {
    return run_loop(cx, count, task, argument, true);
}

typedef struct {
    size_t count, per_task;
    range_task task;
    void *argument;
} ranges;

static status run_range(ctx *cx, void *argument, size_t index) {
    const ranges *r = argument;
    size_t first = index * r->per_task;
    return r->task(cx, r->argument, first, first + MIN(r->per_task, r->count - first));
}

status parallel_ranges(ctx *cx, size_t count, size_t per_task, range_task task, void *argument) {
    return parallel_for(cx, divide_up(count, per_task), run_range,
                        &(ranges){count, per_task, task, argument});
}

unsigned parallel_width(const ctx *cx) {
    return cx->pool ? cx->pool->options.width : 1;
}
