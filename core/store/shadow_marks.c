#include "core/store/shadow_marks.h"

#include "core/store/database.h"

static status store_mark(ctx *cx, database *catalog, const version_info *info, bool is_shadow) {
    TRY_TRANSACTION(t, cx, catalog, DURABLE);
    TRY(sql_write(cx, &t, "UPDATE versions SET shadow = ? WHERE key = ?",
                  SQL_VALUES(sql_integer(is_shadow), sql_integer(info->key))));
    return transaction_commit(cx, &t);
}

status shadow_marks_set(ctx *cx, database *catalog, const version_info *info, bool is_shadow) {
    return WITH_RESERVE(catalog, store_mark(cx, catalog, info, is_shadow));
}

static status append_shadow(ctx *cx, sqlite3_stmt *row, void *infos) {
    version_info info = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    text_format(info.name, sizeof info.name, "%s", sql_column_text(row, 2));
    text_format(info.id, sizeof info.id, "%s@%ld", info.name, info.version);
    text_format(info.created_at, sizeof info.created_at, "%s", sql_column_text(row, 3));
    buffer_add(infos, &info, sizeof info);
    return buffer_status(cx, infos);
}

status shadow_marks_list(ctx *cx, database *catalog, const char *name, buffer *infos) {
    return sql_read(cx, catalog,
                    "SELECT key, version, name, created_at FROM versions INDEXED BY shadows "
                    "WHERE shadow AND name = coalesce(?, name) ORDER BY name, version",
                    SQL_VALUES(sql_text(name)), append_shadow, infos);
}

bool shadow_marks_include(const buffer *infos, const version_info *version) {
    for (size_t i = 0; i < infos->size / sizeof *version; i++)
        if (((const version_info *)infos->data)[i].key == version->key)
            return true;
    return false;
}
