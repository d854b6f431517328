/* Mixed work from many connections, at a steady pace. `make test-soak` is the long run. */
#include "tests/support/actor.h"

enum {
    CONNECTIONS = 256,
    ACTORS = 8,
    SAMPLES = 40,
    EVALUATIONS = 4,
    PREDICTION_PAUSE = 500000,
    CHANGE_PAUSE = 250000
};

typedef struct {
    actor *actors;
    size_t number;
    caller_line line;
    rng random;
    atomic_bool *over;
    pthread_t thread;
} soaker;

static void *soak(void *argument) {
    soaker *s = argument;
    bool acts = s->number < ACTORS;
    while (!atomic_load(s->over)) {
        if (acts)
            actor_act(&s->actors[s->number]);
        else
            predict_with(&s->line, &s->actors[rng_below(&s->random, ACTORS)]);
        usleep((useconds_t)rng_below(&s->random, acts ? CHANGE_PAUSE : PREDICTION_PAUSE));
    }
    return NULL;
}

typedef struct {
    const char *paths[8];
    size_t count;
} heavy_jobs;

static void submit_heavy_job(fitd *d, heavy_jobs *jobs, const char *route, const char *request) {
    ck_assert_uint_lt(jobs->count, COUNT_OF(jobs->paths));
    jobs->paths[jobs->count++] = format("/v1/jobs/%s", text_at(ask(d, 202, "POST", route, request), "id"));
}

/* On a slow machine an actor's job can outlast its trial, and then waits behind these. Some have failed
 * already. The newest goes first, so that none takes the place of another. */
static void end_heavy_jobs(fitd *d, const heavy_jobs *jobs) {
    for (size_t i = jobs->count; i-- > 0;)
        EVENTUALLY(status_of(d, "POST", format("%s/cancel", jobs->paths[i])) != 503);
    EVENTUALLY(job_is(d, jobs->paths[0], "cancelled"));
}

/* Other users' heavy work: jobs that never end, jobs that cannot fit, and slow evaluations whose
 * clients hang up. */
static void prepare_heavy_work(fitd *d, heavy_jobs *jobs) {
    upload(d, "name=heavy", noise_table(200 * KIB));
    train(d, "{'name':'heavy','dataset':'heavy','target':'y','estimator':'SVR'}");
    jobs->paths[jobs->count++] = start_endless_job(d);
    for (size_t i = 0; i < 3; i++)
        submit_heavy_job(d, jobs, "/v1/analyses",
                         "{'kind':'search','dataset':'noise','target':'y','estimator':'SGDRegressor',"
                         "'params':{'max_iter':1e9,'tol':null},'grid':{'alpha':[0.1,0.2]}}");
}

static void add_heavy_work(fitd *d, heavy_jobs *jobs, int evaluations[static EVALUATIONS]) {
    for (size_t i = 0; i < EVALUATIONS; i++)
        evaluations[i] = begin_raw(
            d, "GET /v1/models/heavy/boundary?x=a&y=b&resolution=300 HTTP/1.1\r\nHost: localhost\r\n\r\n");
    submit_heavy_job(
        d, jobs, "/v1/models",
        "{'dataset':'heavy','target':'y','estimator':'ExtraTreesRegressor','params':{'n_estimators':2000}}");
}

static actor *actors_with_models(fitd *d) {
    actor *actors = NEW(actor, ACTORS);
    for (size_t i = 0; i < ACTORS; i++) {
        actor *a = &actors[i];
        *a = (actor){{d}, i, {test_size("FAULT_SEED", 1) * ACTORS + i}, .most_rows = 50000};
        actor_act_until_it_has_a_model(a);
    }
    return actors;
}

typedef struct {
    size_t resident, descriptors, disk;
} usage;

/* The peaks of a stretch of the run. */
static usage watch(const fitd *d, double seconds) {
    usage peak = {0};
    for (size_t i = 0; i < SAMPLES; i++) {
        usleep((useconds_t)(seconds * 1e6 / SAMPLES));
        usage now = {process_bytes(d, "VmRSS"), process_descriptors(d), folder_bytes(d->folder)};
        peak = (usage){MAX(peak.resident, now.resident), MAX(peak.descriptors, now.descriptors),
                       MAX(peak.disk, now.disk)};
    }
    report("SOAK_SECONDS", "%.0f s: at most %.1f MiB resident, %zu descriptors, %.1f MiB on disk", seconds,
           (double)peak.resident / MIB, peak.descriptors, (double)peak.disk / MIB);
    return peak;
}

static void finish(soaker *soakers, actor *actors) {
    size_t requests = 0, busy = 0, jobs = 0;
    for (size_t i = 0; i < CONNECTIONS; i++)
        pthread_join(soakers[i].thread, NULL);
    for (size_t i = 0; i < CONNECTIONS; i++) {
        caller_line *line = i < ACTORS ? &actors[i].line : &soakers[i].line;
        if (i < ACTORS)
            actor_audit(&actors[i]);
        ck_assert_msg(!line->complaint[0] && !line->codes[NO_REPLY], "%zu unanswered. %s",
                      line->codes[NO_REPLY], line->complaint);
        for (size_t code = 0; code < HTTP_CODES; code++)
            requests += line->codes[code];
        busy += line->codes[503];
        jobs += line->codes[202];
        line_close(line);
    }
    report("SOAK_SECONDS", "%zu requests, %zu of them jobs; %zu were told to retry", requests, jobs, busy);
}

TEST(mixed_work_from_many_connections_stays_right_and_flat) {
    fitd *d = fitd_start(LIST("--memory", "48M"));
    size_t idle_descriptors = process_descriptors(d);
    actor *actors = actors_with_models(d);
    heavy_jobs jobs = {0};
    prepare_heavy_work(d, &jobs);
    soaker *soakers = NEW(soaker, CONNECTIONS);
    atomic_bool over = false;
    for (size_t i = 0; i < CONNECTIONS; i++) {
        soakers[i] = (soaker){actors, i, {d}, {i}, &over};
        ck_assert_int_eq(pthread_create(&soakers[i].thread, NULL, soak, &soakers[i]), 0);
    }
    double seconds = (double)test_size("SOAK_SECONDS", 1);
    usage quarters[4];
    for (size_t i = 0; i < COUNT_OF(quarters); i++) {
        int evaluations[EVALUATIONS];
        add_heavy_work(d, &jobs, evaluations);
        quarters[i] = watch(d, seconds / 4);
        for (size_t k = 0; k < EVALUATIONS; k++)
            close(evaluations[k]);
    }
    atomic_store(&over, true);
    end_heavy_jobs(d, &jobs);
    finish(soakers, actors);
    report("SOAK_SECONDS", "%.1f MiB resident at the peak", (double)process_bytes(d, "VmHWM") / MIB);

    ck_assert_msg(SANITIZED || process_bytes(d, "VmHWM") <= 64 * MIB,
                  "%zu KiB were resident under --memory 48M", process_bytes(d, "VmHWM") / KIB);

    /* A short run is still warming up. */
    size_t slack = seconds < 60 ? 64 * MIB : quarters[1].resident / 5;
    ck_assert(SANITIZED || quarters[3].resident < quarters[1].resident + slack);
    ck_assert_uint_le(quarters[3].descriptors, idle_descriptors + CONNECTIONS + ACTORS + 4 * EVALUATIONS + 4);
    EVENTUALLY(process_descriptors(d) <= idle_descriptors + 4); /* a reader opens its log on first use */
    EVENTUALLY(count_orphans(d->folder) == 0);
    assert_integrity(d->folder);
}
