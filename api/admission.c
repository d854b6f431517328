#include "api/admission.h"

#include "api/routes.h"
#include "core/base/clock.h"

/* How long a request waits for memory before it gets 503. It is long enough for a model to stop being hot.
 */
static const double MEMORY_PATIENCE = 2 * HOT_SECONDS;

/* How long a small prediction waits for memory before a job is sent back to make room. */
static const double WAIT_BEFORE_DISPLACING = 1;

/* Each retry waits this much longer than the one before, so that losing the race for memory wastes little. */
static const double RETRY_STEP = 0.01;

static bool is_prediction(const exchange *ex) {
    return ex->route->scope == SCOPE_PREDICT && ex->route->endpoint->is_quick;
}

static request_class classify(const exchange *ex) {
    if (ex->is_brief || (ex->route->endpoint->is_brief && !ex->body.size))
        return CLASS_LOOKUP;
    return is_prediction(ex)                       ? CLASS_PREDICTION
           : scope_is_for_writer(ex->route->scope) ? CLASS_CHANGE
                                                   : CLASS_EVALUATION;
}

void admission_prepare(exchange *ex) {
    ex->account.is_serving = is_prediction(ex);
}

pool *admission_pool(const exchange *ex) {
    const engine *core = exchange_engine(ex);
    return ex->admission.class == CLASS_EVALUATION ? core->evaluation_pool : core->request_pool;
}

/* The most requests that one owner may have running on one route. */
static unsigned route_limit(const exchange *ex) {
    unsigned workers = (unsigned)exchange_engine(ex)->options.workers;
    return ex->admission.class == CLASS_EVALUATION ? MAX(2, workers / 2) : workers + 2;
}

static bool is_cancelled(const exchange *ex) {
    return atomic_load(&ex->control.cancelled);
}

static double seconds_short(const exchange *ex) {
    return clock_seconds() - ex->admission.short_since;
}

static bool is_out_of_patience(const exchange *ex) {
    return seconds_short(ex) > MEMORY_PATIENCE || atomic_load(&ex->service->draining);
}

/* The functions from here to `dispatch` need the lock. */

static void append(exchange **list, exchange *ex) {
    while (*list)
        list = &(*list)->admission.next;
    ex->admission.next = NULL;
    *list = ex;
}

static void take_out(exchange **list, const exchange *ex) {
    while (*list != ex)
        list = &(*list)->admission.next;
    *list = ex->admission.next;
}

/* How many requests of its class the owner has running, or -1 if this one must wait for a slot. */
static int owner_load(const admission *a, const exchange *ex) {
    const admission_entry *own = &ex->admission;
    if (own->class == CLASS_LOOKUP)
        return 0;
    unsigned slots = engine_request_slots(exchange_engine(ex)), in_class = 0, on_route = 0;
    if (a->running_count[own->class] >= slots)
        return -1;
    for (const exchange *other = a->running; other; other = other->admission.next) {
        bool same = other->admission.owner == own->owner && other->admission.class == own->class;
        in_class += same;
        on_route += same && other->route == ex->route;
    }
    return on_route < route_limit(ex) && in_class < slots - 2 ? (int)in_class : -1;
}

/* A request that is out of patience has one last try, which words its refusal. */
static bool memory_allows(const admission *a, const exchange *ex) {
    return !ex->admission.wants_memory || is_out_of_patience(ex) ||
           (!a->retrying && clock_seconds() >= ex->admission.retry_at &&
            engine_has_room(exchange_engine(ex), &ex->account));
}

/* A new upload does not pass one of about its size that is waiting for memory, or that one might never get
 * any. */
static bool queues_behind(const exchange *ex, const exchange *starved) {
    return starved && !ex->admission.wants_memory && ex->route == starved->route &&
           ex->body.size > starved->body.size / 2;
}

static exchange *choose(const admission *a) {
    exchange *best = NULL;
    const exchange *starved = NULL;
    int least = 0;
    for (exchange *ex = a->waiting; ex; ex = ex->admission.next) {
        if (is_cancelled(ex))
            return ex;
        if (!starved && ex->admission.wants_memory && ex->admission.class == CLASS_CHANGE)
            starved = ex;
        int load = owner_load(a, ex);
        if (load < 0 || (best && load >= least) || queues_behind(ex, starved) || !memory_allows(a, ex))
            continue;
        if (load == 0)
            return ex;
        best = ex;
        least = load;
    }
    return best;
}

/* A cancelled request only has to word its failure, which counts as a lookup. */
static void dispatch(admission *a) {
    for (exchange *ex; (ex = choose(a));) {
        take_out(&a->waiting, ex);
        atomic_fetch_sub(&a->waiting_count, 1);
        append(&a->running, ex);
        admission_entry *own = &ex->admission;
        own->class = is_cancelled(ex) ? CLASS_LOOKUP : own->class;
        own->has_slot = true;
        a->running_count[own->class]++;
        a->retrying |= own->wants_memory;
        pool_submit(own->class == CLASS_LOOKUP ? exchange_engine(ex)->lookup_pool : admission_pool(ex),
                    &ex->work);
    }
}

void admission_enter(exchange *ex, void (*run)(void *)) {
    admission *a = &ex->service->admission;
    admission_entry *own = &ex->admission;
    own->class = ex->after_wait ? CLASS_LOOKUP : classify(ex);
    own->owner = exchange_owner(ex);
    /* A large prediction may be a doomed one, so it evicts hot models only when it has tried without. */
    ex->account.evicts_hot = is_prediction(ex) && (own->class == CLASS_LOOKUP || own->wants_memory);
    ex->work = (pool_work){.run = run, .argument = ex};
    if (own->class == CLASS_LOOKUP && !own->wants_memory) {
        pool_submit(exchange_engine(ex)->lookup_pool, &ex->work);
        return;
    }
    LOCK(&a->lock);
    append(&a->waiting, ex);
    atomic_fetch_add(&a->waiting_count, 1);
    dispatch(a);
}

void admission_retry(exchange *ex, void (*run)(void *)) {
    ex->admission.wants_memory = true;
    admission_enter(ex, run);
}

void admission_leave(exchange *ex) {
    admission *a = &ex->service->admission;
    admission_entry *own = &ex->admission;
    if (!own->has_slot)
        return;
    LOCK(&a->lock);
    take_out(&a->running, ex);
    a->running_count[own->class]--;
    a->retrying &= !own->wants_memory;
    own->has_slot = own->wants_memory = false;
    dispatch(a);
}

bool admission_should_retry(exchange *ex, status result) {
    admission_entry *own = &ex->admission;
    if (result != E_MEMORY || ex->cx.error.never_fits || !atomic_load(&ex->account.needed) ||
        atomic_load(&ex->account.json_losses) || is_cancelled(ex))
        return false;
    if (own->retries == 0)
        own->short_since = clock_seconds();
    own->retry_at = clock_seconds() + RETRY_STEP * own->retries++;
    return !is_out_of_patience(ex);
}

status admission_refusal(ctx *cx, status result) {
    if (result != E_MEMORY || cx->error.never_fits)
        return result;
    return fail(
        cx, E_BUSY,
        "Other work, or models that are being served, hold the memory that this needs. Try again shortly. "
        "If it keeps happening, start fitd with a larger --memory.");
}

void admission_tend(service *s) {
    admission *a = &s->admission;
    if (!atomic_load(&a->waiting_count))
        return;
    bool serving_starves = false;
    {
        LOCK(&a->lock);
        dispatch(a);
        for (const exchange *ex = a->waiting; ex && !a->retrying; ex = ex->admission.next)
            serving_starves |= ex->admission.class == CLASS_LOOKUP && is_prediction(ex) &&
                               seconds_short(ex) > WAIT_BEFORE_DISPLACING;
    }
    if (serving_starves)
        jobs_free_memory(&s->engine->jobs);
}
