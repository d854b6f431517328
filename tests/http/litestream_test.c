/* The writer beside a connection that does what Litestream does, one step at a time. `make test-deploy` runs
 * the real program. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/serving.h"

static void run_sql(sqlite3 *connection, const char *sql) {
    ck_assert_msg(sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(connection));
}

/* Whether the checkpoint reached the end of the WAL, which would then start over. */
static bool checkpoint_completes(sqlite3 *connection) {
    int frames, moved;
    return sqlite3_wal_checkpoint_v2(connection, "main", SQLITE_CHECKPOINT_PASSIVE, &frames, &moved) ==
               SQLITE_OK &&
           moved == frames;
}

static size_t file_size(const fitd *d, const char *name) {
    struct stat file;
    return stat(format("%s/%s", d->folder, name), &file) == 0 ? (size_t)file.st_size : 0;
}

TEST(a_commit_stays_in_the_wal_until_litestream_has_finished_its_checkpoint) {
    fitd *d = fitd_start(NULL);
    sqlite3 *litestreams[] = {attach_as_litestream(d, "catalog"), attach_as_litestream(d, "datasets")};
    with_iris(d); /* after Litestream's copy, and before its checkpoint */
    for (size_t i = 0; i < COUNT_OF(litestreams); i++) {
        ck_assert(!checkpoint_completes(litestreams[i]));
        EVENTUALLY((run_sql(litestreams[i], "UPDATE _litestream_seq SET seq = seq + 1"), usleep(50000),
                    checkpoint_completes(litestreams[i])));
        sqlite3_close(litestreams[i]);
    }
}

TEST(space_is_given_back_once_litestream_has_gone) {
    fitd *d = fitd_start(NULL);
    sqlite3 *litestream = attach_as_litestream(d, "datasets");
    with_iris(with_iris(d));
    ask(d, 204, "DELETE", "/v1/datasets/iris@1", NULL);
    ck_assert_uint_gt(file_size(d, "datasets.db-wal"), 0);
    sqlite3_close(litestream);
    ask(d, 204, "DELETE", "/v1/datasets/iris@2", NULL);
    ck_assert_uint_eq(file_size(d, "datasets.db-wal"), 0);
}

/* The check's complaint, or "" if it passed. */
static const char *check_of(const fitd *d) {
    int exit_status = system(format("${FITD_BINARY:-build/fitd} check %s 2>%s", d->folder, d->log_path));
    ck_assert_int_eq(exit_status == 0, !*fitd_log(d));
    return fitd_log(d);
}

TEST(the_check_refuses_a_copy_that_is_absent_stale_or_damaged) {
    fitd *d = fitd_make(NULL);
    ASSERT_CONTAINS(check_of(d), "Cannot read");
    ck_assert(fitd_launch(d));
    fitd_stop(with_iris(d));
    ck_assert_str_eq(check_of(d), "");
    edit_database(d, "catalog", "UPDATE heartbeat SET at_ms = (unixepoch() - 3600) * 1000");
    ASSERT_CONTAINS(check_of(d), "seconds old");
    edit_database(d, "catalog", "UPDATE heartbeat SET at_ms = unixepoch() * 1000");
    ck_assert_str_eq(check_of(d), "");
    edit_database(d, "datasets",
                  "PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 'receipts_by_expiry'");
    ASSERT_CONTAINS(check_of(d), "datasets.db is damaged");
}
