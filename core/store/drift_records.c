#include "core/store/drift_records.h"

#include "core/store/database.h"

typedef struct {
    drift_record_visitor visit;
    void *argument;
} visitor;

static status visit_counts(ctx *cx, sqlite3_stmt *row, void *argument) {
    const visitor *v = argument;
    const char *bytes = sqlite3_column_blob(row, 0);
    return v->visit(cx, (span){bytes, bytes ? (size_t)sqlite3_column_bytes(row, 0) : 0}, v->argument);
}

status drift_records_read(ctx *cx, database *db, int64_t model, drift_period from, drift_record_visitor visit,
                          void *argument) {
    return sql_read(cx, db, "SELECT counts FROM drift_counts WHERE model = ? AND length = ? AND start >= ?",
                    SQL_VALUES(sql_integer(model), sql_integer(from.length), sql_integer(from.start)),
                    visit_counts, &(visitor){visit, argument});
}

status drift_record_read(ctx *cx, transaction *t, int64_t model, drift_period p, drift_record_visitor visit,
                         void *argument) {
    return sql_query(cx, t->db->writer,
                     "SELECT counts FROM drift_counts WHERE model = ? AND length = ? AND start = ?",
                     SQL_VALUES(sql_integer(model), sql_integer(p.length), sql_integer(p.start)),
                     visit_counts, &(visitor){visit, argument});
}

status drift_record_write(ctx *cx, transaction *t, int64_t model, drift_period p, span counts) {
    return sql_write(
        cx, t,
        "INSERT INTO drift_counts SELECT key, ?2, ?3, ?4 FROM versions "
        "WHERE key = ?1 AND name IS NOT NULL ON CONFLICT DO UPDATE SET counts = ?4",
        SQL_VALUES(sql_integer(model), sql_integer(p.length), sql_integer(p.start), sql_blob(counts)));
}

status drift_records_expire(ctx *cx, transaction *t, drift_period before) {
    return sql_write(cx, t, "DELETE FROM drift_counts WHERE length = ? AND start < ?",
                     SQL_VALUES(sql_integer(before.length), sql_integer(before.start)));
}

static status append_state(ctx *cx, sqlite3_stmt *row, void *list) {
    version_state state = {sqlite3_column_int64(row, 0), .promoted = sqlite3_column_int(row, 2)};
    const char *id = sql_column_text(row, 1);
    if (!id)
        return fail_out_of_memory(cx, ID_SIZE);
    text_format(state.id, sizeof state.id, "%s", id);
    buffer_add(list, &state, sizeof state);
    return OK;
}

status version_states_read(ctx *cx, database *db, buffer *out) {
    TRY(sql_read(cx, db,
                 "SELECT key, name || '@' || version, version IS promoted_version "
                 "FROM versions JOIN names USING (name) ORDER BY key",
                 NULL, append_state, out));
    return buffer_status(cx, out);
}
