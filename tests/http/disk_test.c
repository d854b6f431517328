/* Full, read-only and damaged disks. Each test runs on a small tmpfs if it may mount one, which only its own
 * processes see, and in a form that needs no privileges. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/support/faults.h"
#include "tests/support/outcomes.h"

enum { UNPRIVILEGED, MOUNTED, FORMS };

static const char *const FILES[] = {"",
                                    "catalog.db",
                                    "datasets.db",
                                    "catalog.db-wal",
                                    "datasets.db-wal",
                                    "catalog.db-shm",
                                    "datasets.db-shm",
                                    "predictions.db",
                                    "predictions.db-wal",
                                    "predictions.db-shm",
                                    "reserve"};

static bool mount_disk(fitd *d, size_t size) {
    d->folder = temporary_folder();
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
        mount("tmpfs", d->folder, "tmpfs", 0, format("size=%zu", size)) == 0)
        return true;
    puts("Skipped: this user may not mount a tmpfs.");
    return false;
}

static void launch(fitd *d) {
    ck_assert_msg(fitd_launch(d), "%s", fitd_log(d));
}

/* Another program takes all that is left. */
static void fill_disk(const fitd *d) {
    int file = open(format("%s/filler", d->folder), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    const char *zeros = NEW(char, 64 * KIB);
    while (write(file, zeros, 64 * KIB) > 0) {
    }
    close(file);
}

static long try_upload(fitd *d, const char *name, span table) {
    response r = send_request(d, "POST", format("/v1/datasets?name=%s", name), table, NULL);
    ck_assert_msg(r.code == 201 || (r.code == 507 && strstr(r.body.data, "disk_full")), "%s", r.body.data);
    return r.code;
}

static void upload_until_full(fitd *d, span table) {
    size_t uploads = 0;
    while (try_upload(d, "big", table) == 201)
        ck_assert_uint_lt(++uploads, 1000);
    ck_assert_uint_gt(uploads, 1);
    ck_assert_uint_eq(count_at(get(d, "/v1/datasets?name=big&limit=1000"), "items"), uploads);
}

static void assert_predicts(fitd *d) {
    ASSERT_JSON(at(ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER), "predictions"), "['setosa']");
    get(d, "/v1/models/iris/confusion?on=train");
}

/* A body this large, and of no stated length, would normally wait on the disk. */
static void assert_predicts_in_bulk(fitd *d) {
    const char *body = quoted("{'rows':[[5.1,3.5,1.4,0.2],%*s[6.3,3.3,6.0,2.5]]}", (int)(5 * MIB), "");
    response r =
        send_request(d, "POST", "/v1/models/iris/predict", span_of(body), LIST("Transfer-Encoding: chunked"));
    ASSERT_CONTAINS(r.body.data, "[\"setosa\",\"virginica\"]");
}

static void assert_recovered(fitd *d) {
    upload_sample(d, "iris");
    train(d, IRIS_TRAINING);
    ck_assert_uint_eq(count_orphans(d->folder), 0);
    assert_integrity(d->folder);
}

TEST(deleting_frees_a_disk_that_is_really_full) {
    fitd *d = fitd_make(NULL);
    size_t disk = test_size("DISK_MIB", 8) * MIB;
    if (!mount_disk(d, disk))
        return;
    launch(d);
    train(with_iris(d), IRIS_TRAINING);
    const char *job = start_endless_job(d);
    span table = noise_table(disk / 4);
    upload_until_full(d, table);
    fill_disk(d);
    ck_assert_int_eq(try_upload(d, "big", table), 507);
    fill_disk(d);
    ask(d, 507, "POST", "/v1/models", IRIS_TRAINING);
    assert_predicts_in_bulk(d);
    ask(d, 200, "POST", "/v1/models/iris@2/promote", NULL);
    fill_disk(d);
    ask(d, 200, "POST", "/v1/models/iris/rollback", NULL);
    ck_assert_uint_eq(count_at(get(d, "/v1/models/iris/history"), "items"), 3);
    ask(d, 200, "POST", format("%s/cancel", job), NULL);
    for (int killed = 1; killed >= 0; killed--) {
        (killed ? fitd_kill : fitd_stop)(d);
        fill_disk(d);
        launch(d);
        assert_predicts(d);
    }
    fill_disk(d);
    size_t before = folder_bytes(d->folder);
    ask(d, 204, "DELETE", "/v1/datasets/big@1", NULL); /* at the front, so later pages must move */
    ck_assert_uint_lt(folder_bytes(d->folder), before);
    fill_disk(d);
    ask(d, 204, "DELETE", "/v1/datasets/big?all=true", NULL);
    assert_recovered(d);
    unlink(format("%s/filler", d->folder));
    ck_assert_int_eq(try_upload(d, "big", table), 201);
}

TEST(an_append_that_fills_the_disk_changes_nothing) {
    fitd *d = fitd_make(NULL);
    if (!mount_disk(d, 8 * MIB))
        return;
    launch(d);
    span table = noise_table(2 * MIB);
    double rows = number_at(upload(d, "name=big", table), "rows"), parts = 1;
    response r;
    while ((r = send_request(d, "POST", "/v1/datasets/big/append?keep_last=1", table, NULL)).code == 201)
        ck_assert(++parts < 1000);
    ck_assert_msg(r.code == 507 && parts > 1, "%s", r.body.data);
    ASSERT_CLOSE(number_at(get(d, "/v1/datasets/big/rows?limit=1"), "total"), parts * rows, 0);
    fill_disk(d);
    ask(d, 204, "DELETE", "/v1/datasets/big?all=true", NULL);
    ck_assert_int_eq(try_upload(d, "big", table), 201);
    assert_recovered(d);
}

TEST(a_disk_with_no_room_even_for_the_reserve_still_serves) {
    fitd *d = fitd_make(NULL);
    if (!mount_disk(d, 8 * MIB))
        return;
    launch(d);
    fitd_stop(with_iris(d));
    unlink(format("%s/reserve", d->folder));
    fill_disk(d);
    launch(d);
    assert_predicts(d);
    ask(d, 507, "POST", "/v1/models", IRIS_TRAINING);
    unlink(format("%s/filler", d->folder));
    assert_recovered(d);
}

static void limit_files(const fitd *d, rlim_t bytes) {
    ck_assert_int_eq(prlimit(d->pid, RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}, NULL), 0);
}

TEST(files_that_cannot_grow_are_a_full_disk) {
    fitd *d = with_iris(fitd_start(NULL));
    span table = noise_table(2 * MIB);
    limit_files(d, 3 * MIB);
    upload_until_full(d, table);
    assert_predicts_in_bulk(d);
    ask(d, 204, "DELETE", "/v1/datasets/big@1", NULL);
    ck_assert_int_eq(try_upload(d, "big", table), 201);

    limit_files(d, 4 * KIB);
    ask(d, 507, "POST", "/v1/models", IRIS_TRAINING);
    assert_predicts(d);
    limit_files(d, RLIM_INFINITY);
    ck_assert_int_eq(try_upload(d, "big", table), 201);
    assert_recovered(d);
    size_t before = folder_bytes(d->folder);
    ask(d, 204, "DELETE", "/v1/datasets/big?all=true", NULL);
    ck_assert_uint_lt(folder_bytes(d->folder), before - 2 * MIB);
}

LOOP_TEST(a_full_disk_drops_records_but_fails_no_prediction, FORMS) {
    fitd *d = fitd_make(NULL);
    if (_i == MOUNTED && !mount_disk(d, 8 * MIB))
        return;
    launch(d);
    predict_with_ids(with_churn(d), customers(0, 100));
    send_outcomes(d, customers(0, 50));
    /* A write that meets a full disk truncates the WALs and tries again. A clean stop empties them first, so
     * that there is no room to win back. */
    fitd_stop(d);
    launch(d);
    if (_i == MOUNTED)
        fill_disk(d);
    else
        limit_files(d, 256 * KIB);
    predict_with_ids(d, customers(100, 40000));
    EVENTUALLY(series_value(d, "fitd_prediction_records_dropped_total") == 40000);
    assert_matches(get(d, "/v1/models/churn/roc?on=live"),
                   parse(quoted("{'rows':50,'recorded':100,'dropped':40000}")), 0, "live");
    if (_i == MOUNTED) {
        unlink(format("%s/filler", d->folder));
    } else {
        limit_files(d, 4 * KIB);
        post_table(d, 507, "/v1/models/churn/outcomes?id=id", customers(50, 50));
        ck_assert_uint_eq(live_count(d, "churn", "rows"), 50);
        limit_files(d, RLIM_INFINITY);
    }
    predict_with_ids(d, customers(50000, 10000));
    send_outcomes(d, customers(50000, 10000));
    fitd_kill(d);
    launch(d);
    assert_matches(get(d, "/v1/models/churn/roc?on=live"), parse(quoted("{'rows':10050,'dropped':40000}")), 0,
                   "later");
    if (_i == MOUNTED)
        fill_disk(d);
    ask(d, 204, "DELETE", "/v1/models/churn?all=true", NULL);
    ck_assert_str_eq(query_database(d->folder, "predictions", "SELECT count(*) FROM block_records"), "0");
    assert_integrity(d->folder);
}

static void set_writable(const fitd *d, int form, bool writable) {
    if (form == MOUNTED)
        ck_assert_int_eq(mount(NULL, d->folder, NULL, MS_REMOUNT | (writable ? 0 : MS_RDONLY), NULL), 0);
    for (size_t i = 0; form == UNPRIVILEGED && i < COUNT_OF(FILES); i++)
        chmod(format("%s/%s", d->folder, FILES[i]), writable ? 0700 : 0500);
}

LOOP_TEST(a_read_only_disk_serves_until_it_takes_writes_again, 2 * FORMS) {
    int form = _i / 2;
    bool killed = _i % 2; /* which leaves the last changes in the log */
    fitd *d = fitd_make(NULL);
    if (form == MOUNTED && !mount_disk(d, 32 * MIB))
        return;
    if (geteuid() == 0) /* or the daemon would ignore permissions */
        ck_assert_int_eq(prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE), 0);
    launch(d);
    (killed ? fitd_kill : fitd_stop)(with_iris(d));
    set_writable(d, form, false);
    launch(d);
    assert_predicts(d);
    assert_predicts_in_bulk(d);
    ASSERT_CONTAINS(text_at(ask(d, 500, "POST", "/v1/models", IRIS_TRAINING), "error"), "read-only");
    ASSERT_CONTAINS(text_at(ask(d, 500, "DELETE", "/v1/datasets/iris@1", NULL), "error"), "read-only");
    set_writable(d, form, true);
    assert_recovered(d);
}

TEST(a_damaged_model_is_that_models_error_alone) {
    const char *const *damages = LIST(
        "UPDATE chunks SET bytes = substr(bytes, 1, 100)",
        "UPDATE chunks SET bytes = CAST(replace(bytes, 'setosa', 'setosb') AS BLOB)", "DELETE FROM chunks");
    fitd *d = with_iris(fitd_start(NULL));
    for (size_t i = 0; damages[i]; i++)
        train(d, IRIS_TRAINING);
    fitd_stop(d);
    for (size_t i = 0; damages[i]; i++)
        edit_database(
            d, "catalog",
            format("%s WHERE owner = (SELECT key FROM versions WHERE version = %zu)", damages[i], i + 2));
    launch(d);
    for (size_t i = 0; damages[i]; i++) {
        const char *id = format("iris@%zu", i + 2);
        ASSERT_CONTAINS(
            text_at(ask(d, 500, "POST", format("/v1/models/%s/predict", id), ONE_FLOWER), "error"), id);
        ask(d, 500, "POST", format("/v1/models/%s/promote", id), NULL);
        assert_predicts(d);
        get(d, "/v1/models");
        ask(d, 204, "DELETE", format("/v1/models/%s", id), NULL);
    }
    assert_recovered(d);
}
