/* kill -9 at random moments. `make test-kills` is the long run. */
#include "tests/support/actor.h"
#include "tests/support/outcomes.h"

enum { ACTORS = 3 };

static void *act_until_killed(void *a) {
    while (actor_act(a)) {
    }
    return NULL;
}

static void kill_within(fitd *d, rng *random, size_t microseconds) {
    usleep((useconds_t)rng_below(random, microseconds));
    fitd_kill(d);
}

static void kill_among(fitd *d, actor *actors, rng *random) {
    pthread_t threads[ACTORS];
    for (size_t i = 0; i < ACTORS; i++)
        pthread_create(&threads[i], NULL, act_until_killed, &actors[i]);
    kill_within(d, random, test_size("KILL_WITHIN_MS", 120) * 1000);
    for (size_t i = 0; i < ACTORS; i++)
        pthread_join(threads[i], NULL);
}

static void audit(fitd *d, actor *actors) {
    EVENTUALLY(text_equal(
        query_database(d->folder, "catalog", "SELECT id FROM jobs WHERE finished_at IS NULL"), ""));
    for (actor *a = actors; a < actors + ACTORS; a++) {
        actor_audit(a);
        ck_assert_msg(!a->line.complaint[0], "%s", a->line.complaint);
    }
    EVENTUALLY(count_orphans(d->folder) == 0);
    ck_assert_str_eq(query_database(d->folder, "catalog", "SELECT error FROM jobs WHERE status = 'failed'"),
                     "");
    assert_integrity(d->folder);
}

TEST(what_was_acknowledged_survives_kills) {
    fitd *d = fitd_start(NULL);
    rng random = {test_size("FAULT_SEED", 1)};
    actor *actors = NEW(actor, ACTORS);
    for (size_t i = 0; i < ACTORS; i++) {
        actors[i] = (actor){{d}, i, {rng_below(&random, SIZE_MAX)}, .most_rows = i ? 5000 : 200000};
        actor_act_until_it_has_a_model(&actors[i]); /* or a slow machine would have nothing to lose */
    }
    size_t kills = test_size("KILLS", 5), changes = 0;
    for (size_t kill = 0; kill < kills; kill++) {
        kill_among(d, actors, &random);
        ck_assert_msg(fitd_launch(d), "%s", fitd_log(d));
        audit(d, actors);
    }
    for (actor *a = actors; a < actors + ACTORS; a++) {
        changes += a->line.codes[201] + a->line.codes[202] + a->line.codes[204];
        line_close(&a->line);
    }
    report("KILLS", "%zu kills among %zu acknowledged uploads, jobs and deletions", kills, changes);
}

/* Kills the daemon at some moment of a report of outcomes, and says whether that was acknowledged. */
static bool report_and_kill(fitd *d, span table, rng *random, size_t microseconds) {
    int connection =
        begin_raw(d, format("POST /v1/models/churn/outcomes?id=id HTTP/1.1\r\nHost: localhost\r\n"
                            "Content-Length: %zu\r\n\r\n%s",
                            table.size, table.data));
    kill_within(d, random, microseconds);
    char head[16] = "";
    bool acknowledged = read(connection, head, sizeof head - 1) > 0 && strstr(head, " 200");
    close(connection);
    return acknowledged;
}

TEST(outcomes_survive_kills_once_acknowledged_and_are_never_half_stored) {
    enum { ROWS = 2500 };
    fitd *d = with_churn(fitd_start(NULL));
    ask(d, 200, "POST", "/v1/models/churn@2/shadow", NULL);
    rng random = {test_size("FAULT_SEED", 1)};
    size_t kills = test_size("KILLS", 4), stored = 0, acknowledged = 0, window = 30000, round = 0;
    for (; round < kills || !acknowledged; round++) {
        span table = customers(round * ROWS, ROWS);
        predict_with_ids(d, table);
        bool answered = report_and_kill(d, table, &random, window);
        window = answered ? window / 2 + 1 : window * 2; /* so that about half of the kills come in time */
        acknowledged += answered;
        ck_assert_msg(fitd_launch(d), "%s", fitd_log(d));
        size_t now = live_count(d, "churn@1", "rows");
        ck_assert_msg(now == stored + ROWS || (now == stored && !answered), "%zu rows after %zu", now,
                      stored);
        ck_assert_uint_eq(live_count(d, "churn@2", "rows"), stored = now);
    }
    assert_integrity(d->folder);
    report("KILLS", "%zu kills during reports of outcomes, %zu of them acknowledged", round, acknowledged);
}

/* The other daemon's versions, in a folder that has seen only the first migration. */
static fitd *with_first_schema(const fitd *source) {
    fitd *d = fitd_make(NULL);
    d->folder = temporary_folder();
    for (const char *const *name = LIST("catalog", "datasets"); *name; name++)
        edit_database(
            d, *name,
            format("PRAGMA page_size = %s; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; %s;"
                   "PRAGMA user_version = 1; ATTACH '%s/%s.db' AS new;"
                   "INSERT INTO names SELECT * FROM new.names;"
                   "INSERT INTO versions SELECT key, name, version, created_at, summary FROM new.versions;"
                   "INSERT INTO chunks SELECT * FROM new.chunks",
                   query_database(source->folder, *name, "PRAGMA page_size"),
                   read_file("migrations/0001_both_shelf.sql").data, source->folder, *name));
    return d;
}

static void spawn_until_writing(fitd *d) {
    const char *reserve = format("%s/reserve", d->folder), *catalog = format("%s/catalog.db", d->folder);
    const char *sign = access(catalog, F_OK) == 0 ? reserve : catalog;
    fitd_spawn(d);
    for (double deadline = clock_seconds() + 40; access(sign, F_OK) != 0 && clock_seconds() < deadline;)
        usleep(100);
}

TEST(a_folder_survives_kills_while_it_is_created_or_upgraded) {
    fitd *source = with_iris(fitd_start(NULL));
    const char *expected = json_string(ask(source, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER));
    fitd_stop(source);
    rng random = {test_size("FAULT_SEED", 1)};
    size_t kills = test_size("KILLS", 8) / 2, early = 0, window = 8000;
    for (size_t kill = 0; kill < kills; kill++) {
        bool upgrade = kill % 2;
        fitd *d = upgrade ? with_first_schema(source) : fitd_make(NULL);
        spawn_until_writing(d);
        kill_within(d, &random, window);
        /* The window follows the disk's speed, so that most kills land inside it. */
        bool in_time = !strstr(fitd_log(d), "listening");
        window = in_time ? window + window / 16 : window - window / 4;
        early += in_time;
        ck_assert_msg(fitd_launch(d), "%s", fitd_log(d));
        if (!upgrade)
            with_iris(d);
        ck_assert_str_eq(json_string(ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER)), expected);
        train(d, IRIS_TRAINING);
        assert_integrity(d->folder);
        ck_assert(upgrade || text_equal(query_database(d->folder, "datasets", "PRAGMA auto_vacuum"), "2"));
        fitd_stop(d);
    }
    report("KILLS", "%zu kills at start-up, %zu of them before it was over", kills, early);
}

TEST(a_job_that_keeps_killing_the_daemon_is_failed_and_its_neighbour_is_not) {
    fitd *d = fitd_start(LIST("--workers", "2"));
    const char *killer = start_endless_job(d), *innocent = start_endless_job(d);
    for (size_t crashes = 0; crashes < 5; crashes++) {
        EVENTUALLY(job_is(d, killer, "running") && job_is(d, innocent, crashes < 2 ? "running" : "queued"));
        fitd_kill(d);
        ck_assert(fitd_launch(d));
    }
    ck_assert(job_is(d, killer, "failed"));
    ASSERT_CONTAINS(text_at(get(d, killer), "error"), "died 5 times");
    EVENTUALLY(job_is(d, innocent, "running"));
}
