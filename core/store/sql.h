/* Running SQL on one SQLite connection, and wording its errors. For the files of this folder only. */
#pragma once

#include <sqlite3.h>

#include "core/base/ctx.h"
#include "core/base/text/text.h"

enum { BUSY_TIMEOUT_MS = 5000 };

status sql_connect(ctx *, const char *path, int flags, sqlite3 **out);
void sql_disconnect(sqlite3 **);

typedef struct {
    enum { SQL_END, SQL_NULL, SQL_INTEGER, SQL_TEXT, SQL_BLOB } type;
    int64_t integer;
    span bytes;
} sql_value;

#define SQL_VALUES(...) ((const sql_value[]){__VA_ARGS__, {SQL_END}})

static inline sql_value sql_integer(int64_t value) {
    return (sql_value){SQL_INTEGER, .integer = value};
}

static inline sql_value sql_text(const char *text) {
    return text ? (sql_value){SQL_TEXT, .bytes = span_of(text)} : (sql_value){SQL_NULL};
}

static inline sql_value sql_blob(span bytes) {
    return (sql_value){SQL_BLOB, .bytes = bytes};
}

/* Called for each row of a result. It must not use the database. */
typedef status (*sql_row_visitor)(ctx *, sqlite3_stmt *row, void *argument);

/* Runs one statement, of a fixed text, to its end. `values` and `visit` may be NULL. */
status sql_query(ctx *, sqlite3 *, const char *sql, const sql_value *values, sql_row_visitor visit,
                 void *argument);

/* A visitor that stores the first column in an int64_t. */
status sql_take_integer(ctx *, sqlite3_stmt *row, void *integer);

/* Several statements, with no values and no results. */
status sql_script(ctx *, sqlite3 *, const char *sql);

/* OK, or SQLite's error in words. */
status sql_check(ctx *, sqlite3 *, int result);

status fail_disk_full(ctx *);

/* Empty for SQL's null. */
static inline span sql_column_blob(sqlite3_stmt *row, int column) {
    const char *bytes = sqlite3_column_blob(row, column);
    return bytes ? (span){bytes, (size_t)sqlite3_column_bytes(row, column)} : span_of("");
}

/* NULL for SQL's null. */
static inline const char *sql_column_text(sqlite3_stmt *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}
