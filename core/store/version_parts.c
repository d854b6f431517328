/* Versions that extend another, and so share its records. */
#include "core/store/database.h"
#include "core/store/versions.h"

status versions_set_base(ctx *cx, transaction *t, int64_t key, int64_t base) {
    return sql_write(cx, t, "UPDATE versions SET base = ? WHERE key = ?",
                     SQL_VALUES(sql_integer(base), sql_integer(key)));
}

static status append_key(ctx *cx, sqlite3_stmt *row, void *list) {
    buffer_add(list, &(int64_t){sqlite3_column_int64(row, 0)}, sizeof(int64_t));
    return OK;
}

/* A base is always older, so its key is lower. Asking for that also keeps a damaged row from making a loop.
 */
status versions_list_parts(ctx *cx, const version_store *s, int64_t key, arena *keep, int64_t **keys,
                           size_t *count) {
    BUFFER(list, cx);
    TRY(sql_read(cx, s->db,
                 "WITH RECURSIVE parts (part) AS (SELECT ? UNION ALL SELECT base FROM parts JOIN versions ON "
                 "key = part "
                 "WHERE base < key) SELECT part FROM parts ORDER BY part",
                 SQL_VALUES(sql_integer(key)), append_key, &list));
    *count = list.size / sizeof **keys;
    void *items;
    TRY(buffer_keep(cx, &list, keep, &items));
    *keys = items;
    return OK;
}
