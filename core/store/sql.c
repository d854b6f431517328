#include "core/store/sql.h"

#include <errno.h>

status sql_connect(ctx *cx, const char *path, int flags, sqlite3 **out) {
    int result = sqlite3_open_v2(path, out, flags | SQLITE_OPEN_NOMUTEX, NULL);
    if (result == SQLITE_NOMEM)
        return sql_check(cx, *out, result);
    if (result != SQLITE_OK)
        return fail(cx, E_STORAGE, "Cannot open %s: %s.", path, sqlite3_errstr(result));
    sqlite3_busy_timeout(*out, BUSY_TIMEOUT_MS);
    return OK;
}

void sql_disconnect(sqlite3 **connection) {
    for (sqlite3_stmt *kept; *connection && (kept = sqlite3_next_stmt(*connection, NULL));)
        sqlite3_finalize(kept);
    sqlite3_close(*connection);
    *connection = NULL;
}

status fail_disk_full(ctx *cx) {
    return fail(cx, E_DISK_FULL,
                "The disk is full, so nothing was stored. Delete datasets or models, or enlarge it.");
}

/* SQLite calls a disk full only for ENOSPC from a plain write. Callers clear errno first. */
static status fail_by_cause(ctx *cx, sqlite3 *connection, int cause) {
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return fail_disk_full(cx);
    return fail(cx, E_STORAGE, "The database failed: %s%s%s. Check the data folder and its disk.",
                sqlite3_errmsg(connection), cause ? ", " : "", cause ? strerrordesc_np(cause) : "");
}

status sql_check(ctx *cx, sqlite3 *connection, int result) {
    switch (result & 0xff) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return OK;
    case SQLITE_FULL:
        return fail_disk_full(cx);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return fail_by_cause(cx, connection, errno);
    case SQLITE_TOOBIG:
        return fail(cx, E_TOO_LARGE,
                    "The result is larger than the gigabyte that can be stored. Ask for less.");
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return fail(cx, E_BUSY, "Another program is holding the database. Try again shortly.");
    case SQLITE_NOMEM:
        return fail(cx, E_MEMORY, "The database ran out of memory.");
    default:
        return fail_by_cause(cx, connection, 0);
    }
}

static int bind_value(sqlite3_stmt *statement, int position, const sql_value *value) {
    if (value->type == SQL_INTEGER)
        return sqlite3_bind_int64(statement, position, value->integer);
    if (value->type == SQL_TEXT)
        return sqlite3_bind_text64(statement, position, value->bytes.data, value->bytes.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    if (value->type == SQL_BLOB)
        return sqlite3_bind_blob64(statement, position, value->bytes.data, value->bytes.size, SQLITE_STATIC);
    return sqlite3_bind_null(statement, position);
}

/* Compiling a statement costs more than running it, so each stays with its connection until that closes. */
static status find_statement(ctx *cx, sqlite3 *connection, const char *sql, sqlite3_stmt **out) {
    for (*out = NULL; (*out = sqlite3_next_stmt(connection, *out));)
        if (text_equal(sqlite3_sql(*out), sql))
            return OK;
    return sql_check(cx, connection,
                     sqlite3_prepare_v3(connection, sql, -1, SQLITE_PREPARE_PERSISTENT, out, NULL));
}

static void put_back(sqlite3_stmt **statement) {
    if (!*statement)
        return;
    sqlite3_reset(*statement);
    sqlite3_clear_bindings(*statement);
}

/* Reading a column can need memory, and without it the column looks null. */
static status visit_row(ctx *cx, sqlite3_stmt *row, sql_row_visitor visit, void *argument) {
    sqlite3 *connection = sqlite3_db_handle(row);
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_TEXT)
            sqlite3_column_text(row, i);
        else if (type == SQLITE_BLOB)
            sqlite3_column_blob(row, i);
        TRY(sql_check(cx, connection, sqlite3_errcode(connection)));
    }
    return visit(cx, row, argument);
}

status sql_query(ctx *cx, sqlite3 *connection, const char *sql, const sql_value *values,
                 sql_row_visitor visit, void *argument) {
    CLEANUP(put_back) sqlite3_stmt *statement = NULL;
    errno = 0;
    TRY(find_statement(cx, connection, sql, &statement));
    for (int i = 0; values && values[i].type != SQL_END; i++)
        TRY(sql_check(cx, connection, bind_value(statement, i + 1, &values[i])));
    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW)
        if (visit)
            TRY(visit_row(cx, statement, visit, argument));
    return sql_check(cx, connection, result);
}

status sql_take_integer(ctx *cx, sqlite3_stmt *row, void *integer) {
    *(int64_t *)integer = sqlite3_column_int64(row, 0);
    return OK;
}

status sql_script(ctx *cx, sqlite3 *connection, const char *sql) {
    errno = 0;
    return sql_check(cx, connection, sqlite3_exec(connection, sql, NULL, NULL, NULL));
}
