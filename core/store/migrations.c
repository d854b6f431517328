/* Applies migrations/NNNN_DATABASE_what.sql, where DATABASE is catalog, datasets, both of those, or
 * predictions. A database's user_version is the last number that it has seen. */
#include <stdlib.h>

#include "core/base/embedded.h"
#include "core/store/database.h"

extern const embedded_file embedded_migrations[];

static int64_t number_of(const embedded_file *file) {
    return strtol(file->name, NULL, 10);
}

int64_t migrations_latest(void) {
    int64_t latest = 0;
    for (const embedded_file *file = embedded_migrations; file->name; file++)
        latest = number_of(file);
    return latest;
}

status migrations_mark(ctx *cx, transaction *t, int64_t version) {
    char pragma[64];
    text_format(pragma, sizeof pragma, "PRAGMA user_version = %ld", version);
    return sql_script(cx, t->db->writer, pragma);
}

static status apply(ctx *cx, database *db, const char *name, const embedded_file *file) {
    span target = span_of(strchr(file->name, '_') + 1);
    TRY_TRANSACTION(t, cx, db, DURABLE);
    if (span_starts(target, name) || (span_starts(target, "both") && !text_equal(name, "predictions")))
        TRY(sql_script(cx, db->writer, file->contents.data));
    TRY(migrations_mark(cx, &t, number_of(file)));
    return transaction_commit(cx, &t);
}

status migrations_apply(ctx *cx, database *db, const char *name, int64_t version) {
    for (const embedded_file *file = embedded_migrations; file->name; file++)
        if (number_of(file) > version)
            TRY(WITH_RESERVE(db, apply(cx, db, name, file)));
    return OK;
}
