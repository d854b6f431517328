/* The scheduling policy, against a simulated clock and simulated jobs. */
#include "core/jobs/fair_share.h"

#include <math.h>

#include "core/base/random.h"
#include "tests/support/test.h"

static const double TURN = 0.05;

enum { OWNERS = 4 };

typedef struct {
    ticket ticket;
    uint64_t owner;
    bool parallel;
    double work, done; /* in thread-seconds */
    bool ended;
} simulated_job;

static fair_share policy;
static double served[OWNERS], wasted;

static simulated_job *submit(uint64_t owner, double work, bool parallel, uint64_t likeness) {
    simulated_job *j = NEW(simulated_job, 1);
    *j = (simulated_job){{.likeness = likeness}, owner, parallel, work};
    fair_share_add(&policy, &j->ticket, owner);
    return j;
}

static bool is_running(const ticket *t) {
    return t->stage != TICKET_WAITING && !t->paused;
}

static void decide(void) {
    for (ticket *t = policy.tickets; t; t = t->next) {
        if (fair_share_must_stop(&policy, t)) {
            wasted += ((simulated_job *)t)->done;
            ((simulated_job *)t)->done = 0;
            fair_share_requeue(&policy, t);
        }
    }
    while (fair_share_start_next(&policy)) {
    }
    for (ticket *t = policy.tickets; t; t = t->next) {
        t->threads = 1;
        t->wants_more = ((simulated_job *)t)->parallel;
    }
    fair_share_divide(&policy);
}

static void run_for(double seconds) {
    for (double end = policy.now + seconds; policy.now < end;) {
        decide();
        unsigned busy = 0;
        for (ticket *t = policy.tickets; t; t = t->next) {
            simulated_job *j = (simulated_job *)t;
            t->threads = j->parallel ? t->entitled : 1;
            busy += is_running(t) * t->threads;
            j->done += is_running(t) * t->threads * TURN;
            served[j->owner] += is_running(t) * t->threads * TURN;
        }
        if (busy > policy.workers || (policy.tickets && !busy))
            ck_abort_msg("%u threads are busy on %u workers", busy, policy.workers);
        fair_share_advance(&policy, policy.now + TURN);
        for (ticket *t = policy.tickets; t; t = t->next) {
            simulated_job *j = (simulated_job *)t;
            if ((j->ended = j->done >= j->work))
                fair_share_remove(&policy, t);
        }
    }
}

LOOP_TEST(a_small_job_ends_within_two_seconds_behind_any_backlog, 40) {
    rng random = {_i};
    policy.workers = 1 + rng_below(&random, 8);
    for (size_t count = 1 + rng_below(&random, 300); count--;)
        submit(rng_below(&random, 2), 1e6, rng_below(&random, 2), rng_below(&random, 3));
    run_for(_i % 2 ? 10 * rng_uniform(&random) : 0);
    const simulated_job *small = submit(rng_below(&random, 3), 0.01, false, 99);
    run_for(2);
    ck_assert(small->ended);
}

LOOP_TEST(owners_get_equal_shares_however_many_jobs_they_send, 4) {
    policy.workers = (unsigned[]){1, 2, 3, 12}[_i];
    for (size_t i = 0; i < 50; i++)
        submit(0, 1e6, false, 0);
    run_for(10);
    for (uint64_t owner = 1; owner < 3; owner++)
        submit(owner, 1e6, true, owner);
    memset(served, 0, sizeof served);
    run_for(60);
    for (uint64_t owner = 0; owner < 3; owner++)
        ASSERT_CLOSE(served[owner], 60.0 * policy.workers / 3, 0.1);
}

LOOP_TEST(a_long_job_ends_beside_an_endless_stream_of_short_ones, 2) {
    policy.workers = 1;
    const simulated_job *patient = submit(0, 10, false, 0);
    for (size_t i = 0; i < 400; i++) {
        submit(_i, 0.2, false, 1);
        run_for(0.2);
    }
    ck_assert(patient->ended);
}

TEST(a_batch_of_long_jobs_wastes_little_on_trials) {
    policy.workers = 2;
    for (size_t i = 0; i < 100; i++)
        submit(0, 3, false, 0);
    run_for(160);
    ck_assert_ptr_null(policy.tickets);
    ck_assert_double_lt(wasted, 6);
}

TEST(a_job_that_must_be_alone_shares_only_with_trials) {
    policy.workers = 4;
    simulated_job *alone = submit(0, 20, false, 0);
    alone->ticket.alone = true;
    const simulated_job *later = submit(1, 5, false, 1), *small = submit(1, 0.1, false, 2);
    run_for(15);
    ck_assert(small->ended && later->done == 0 && alone->done > 14);
    run_for(15);
    ck_assert(alone->ended && later->ended);
}
