#include "core/store/job_records.h"

#include <math.h>

#include "core/base/clock.h"
#include "core/store/database.h"

enum { JOBS_REMEMBERED = 10000 };

const char *const job_status_names[] = {"queued", "running", "succeeded", "failed", "cancelled", NULL};

#define DOCUMENT_COLUMNS                                                                                     \
    "id, kind, request ->> 'name' AS name, request ->> 'dataset' AS dataset, "                               \
    "coalesce(request ->> 'target', request ->> 'y') AS target, "                                            \
    "status, created_at, started_at, finished_at, error, error_code AS code, error_field AS field, ran_on"

status job_record_insert(ctx *cx, transaction *t, job_record *job) {
    char now[TIMESTAMP_SIZE];
    TRY(sql_query(
        cx, t->db->writer,
        "INSERT INTO jobs (kind, status, keep_last, created_at, request, owner) VALUES (?, 'queued', ?, "
        "?, ?, ?) RETURNING id",
        SQL_VALUES(sql_text(job->kind), sql_integer((int64_t)job->keep_last), sql_text(clock_timestamp(now)),
                   sql_text(job->request), sql_text(job->owner)),
        sql_take_integer, &job->id));
    if (job->id <= JOBS_REMEMBERED)
        return OK;
    return sql_write(cx, t, "DELETE FROM jobs WHERE id <= ? AND finished_at IS NOT NULL",
                     SQL_VALUES(sql_integer(job->id - JOBS_REMEMBERED)));
}

static status update(ctx *cx, database *db, const char *sql, const sql_value *values) {
    TRY_TRANSACTION(t, cx, db, DEFERRED);
    TRY(sql_write(cx, &t, sql, values));
    return transaction_commit(cx, &t);
}

status job_record_start(ctx *cx, database *db, int64_t id, job_start start) {
    char now[TIMESTAMP_SIZE];
    return update(cx, db,
                  "UPDATE jobs SET status = 'running', starts = starts + ?2, "
                  "started_at = coalesce(iif(?3, started_at, NULL), ?4), "
                  "ran_on = iif(?5 IS NULL OR instr(ran_on, json_quote(?5)), ran_on, "
                  "json_insert(ran_on, '$[#]', ?5)) WHERE id = ?1 AND finished_at IS NULL",
                  SQL_VALUES(sql_integer(id), sql_integer(start.at_home), sql_integer(start.continues),
                             sql_text(clock_timestamp(now)), sql_text(start.machine)));
}

status job_record_requeue(ctx *cx, database *db, int64_t id, bool continues) {
    return update(cx, db,
                  "UPDATE jobs SET status = iif(?2, status, 'queued'), starts = starts - 1, "
                  "started_at = iif(?2, started_at, NULL) WHERE id = ?1 AND finished_at IS NULL",
                  SQL_VALUES(sql_integer(id), sql_integer(continues)));
}

status job_record_finish(ctx *cx, transaction *t, int64_t id, job_ending ending) {
    const failure *error = ending.error;
    char now[TIMESTAMP_SIZE];
    TRY(sql_write(cx, t,
                  "UPDATE jobs SET status = ?, finished_at = ?, error = ?, error_code = ?, error_field = ? "
                  "WHERE id = ?",
                  SQL_VALUES(sql_text(job_status_names[ending.status]), sql_text(clock_timestamp(now)),
                             sql_text(error ? error->message : NULL),
                             sql_text(error ? status_name(error->code) : NULL),
                             sql_text(error && error->field[0] ? error->field : NULL), sql_integer(id))));
    if (!ending.result)
        return OK;
    return sql_write(cx, t, "INSERT INTO job_results VALUES (?, ?, ?)",
                     SQL_VALUES(sql_integer(id), sql_text(ending.model), sql_text(ending.result)));
}

typedef struct {
    buffer *records;
    arena *keep;
} record_list;

static status append_record(ctx *cx, sqlite3_stmt *row, void *argument) {
    const record_list *list = argument;
    job_record job = {.id = sqlite3_column_int64(row, 0),
                      .keep_last = (size_t)sqlite3_column_int64(row, 1),
                      .starts = (size_t)sqlite3_column_int64(row, 2)};
    TRY(arena_format(cx, list->keep, &job.kind, "%s", sql_column_text(row, 3)));
    TRY(arena_format(cx, list->keep, &job.request, "%s", sql_column_text(row, 4)));
    TRY(arena_format(cx, list->keep, &job.owner, "%s", sql_column_text(row, 5)));
    buffer_add(list->records, &job, sizeof job);
    return OK;
}

status job_records_unfinished(ctx *cx, database *db, arena *keep, job_record **out, size_t *count) {
    BUFFER(records, cx);
    TRY(sql_read(cx, db,
                 "SELECT id, keep_last, starts, kind, request, coalesce(owner, '') FROM jobs "
                 "WHERE finished_at IS NULL ORDER BY id",
                 NULL, append_record, &(record_list){&records, keep}));
    *count = records.size / sizeof **out;
    void *items;
    TRY(buffer_keep(cx, &records, keep, &items));
    *out = items;
    return OK;
}

/* Every column is a text member of the same name, except that "request", "result" and "ran_on" are already
 * JSON. */
static status append_document(ctx *cx, sqlite3_stmt *row, void *items) {
    cJSON *json = json_append(items, cJSON_CreateObject());
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        const char *name = sqlite3_column_name(row, i), *text = sql_column_text(row, i);
        if (!name || (!text && sqlite3_errcode(sqlite3_db_handle(row)) == SQLITE_NOMEM))
            return fail_out_of_memory(cx, sizeof *json);
        if (text && (text_equal(name, "request") || text_equal(name, "result") || text_equal(name, "ran_on")))
            json_set(json, name, cJSON_CreateRaw(text));
        else
            json_set_text(json, name, text);
    }
    json_set_number(json, "progress", text_equal(json_text(json, "status"), job_status_names[JOB_SUCCEEDED]));
    return OK;
}

status job_record_read(ctx *cx, database *db, int64_t id, cJSON **out) {
    JSON_OWNED *found = cJSON_CreateArray();
    TRY(sql_read(cx, db,
                 "SELECT " DOCUMENT_COLUMNS ", json_remove(request, '$.\"" JOB_OWNER_KEY
                 "\"') AS request, result, model "
                 "FROM jobs LEFT JOIN job_results ON job = id WHERE id = ?",
                 SQL_VALUES(sql_integer(id)), append_document, found));
    TRY(json_check_whole(cx));
    *out = cJSON_DetachItemFromArray(found, 0);
    return *out ? OK
                : fail(cx, E_NOT_FOUND, "There is no such job. GET /v1/jobs lists the last %d.",
                       JOBS_REMEMBERED);
}

status job_records_page(ctx *cx, database *db, page p, const char *const *kinds, cJSON *items,
                        int64_t *next) {
    BUFFER(wanted, cx);
    for (const char *const *kind = kinds; kind && *kind; kind++)
        buffer_format(&wanted, " %s ", *kind);
    TRY(buffer_status(cx, &wanted));
#define MATCHING                                                                                             \
    " FROM jobs WHERE id < ?1 AND (?2 IS NULL OR request ->> 'name' = ?2) "                                  \
    "AND (?4 IS NULL OR instr(?4, ' ' || kind || ' ')) ORDER BY id DESC "
    const sql_value *values =
        SQL_VALUES(sql_integer(p.before ? p.before : INT64_MAX), sql_text(p.name),
                   sql_integer((int64_t)p.limit), sql_text(kinds ? buffer_string(&wanted) : NULL));
    TRY(sql_read(cx, db, "SELECT " DOCUMENT_COLUMNS ", NULL AS result" MATCHING "LIMIT ?3", values,
                 append_document, items));
    *next = 0;
    return sql_read(cx, db, "SELECT id + 1" MATCHING "LIMIT 1 OFFSET ?3", values, sql_take_integer, next);
}
