#include "tests/support/serving.h"

#include <math.h>
#include <stdlib.h>

fitd *with_iris(fitd *d) {
    upload_sample(d, "iris");
    train(d, IRIS_TRAINING);
    return d;
}

bool job_is(fitd *d, const char *job, const char *state) {
    return text_equal(text_at(get(d, job), "status"), state);
}

const char *start_endless_job(fitd *d) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "x,y\n");
    for (size_t i = 0; i < 1000; i++)
        buffer_format(&csv, "0.%03zu,%zu\n", i, i % 7);
    upload(d, "name=noise", buffer_span(&csv));
    const cJSON *accepted = ask(d, 202, "POST", "/v1/models", ENDLESS_TRAINING);
    const char *job = format("/v1/jobs/%s", text_at(accepted, "id"));
    EVENTUALLY(job_is(d, job, "running"));
    return job;
}

double series_value(fitd *d, const char *series) {
    const char *line = quoted("\n%s ", series);
    const char *found = strstr(send_request(d, "GET", "/metrics", (span){0}, NULL).body.data, line);
    return found ? strtod(found + strlen(line), NULL) : NAN;
}

long status_of(fitd *d, const char *method, const char *path) {
    return send_request(d, method, path, (span){0}, NULL).code;
}

void edit_database(const fitd *d, const char *name, const char *sql) {
    sqlite3 *connection;
    ck_assert_int_eq(sqlite3_open(format("%s/%s.db", d->folder, name), &connection), SQLITE_OK);
    ck_assert_msg(sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(connection));
    sqlite3_close(connection);
}

sqlite3 *attach_as_litestream(const fitd *d, const char *name) {
    sqlite3 *connection;
    ck_assert_int_eq(sqlite3_open(format("%s/%s.db", d->folder, name), &connection), SQLITE_OK);
    sqlite3_busy_timeout(connection, 40000);
    const char *sql = "CREATE TABLE _litestream_seq (id, seq); INSERT INTO _litestream_seq VALUES (1, 1)";
    ck_assert_int_eq(sqlite3_exec(connection, sql, NULL, NULL, NULL), SQLITE_OK);
    return connection;
}

void copy_catalog(const fitd *writer, const fitd *replica) {
    const char *to = replica->folder;
    ck_assert_int_eq(system(format("mkdir -p %s && sqlite3 -readonly %s/catalog.db \"VACUUM INTO '%s/next'\" "
                                   "&& mv %s/next %s/catalog.db",
                                   to, writer->folder, to, to, to)),
                     0);
}
