#include "core/store/promotions.h"

#include "core/base/clock.h"
#include "core/base/json/json.h"
#include "core/store/database.h"

status promotions_record(ctx *cx, transaction *t, const version_info *info, promotion p) {
    char now[TIMESTAMP_SIZE];
    return sql_write(cx, t,
                     "INSERT INTO promotions (name, version, at, owner, reason, forced) "
                     "VALUES (?, ?, ?, nullif(?, ''), ?, ?)",
                     SQL_VALUES(sql_text(info->name), sql_integer(info->version),
                                sql_text(clock_timestamp(now)), sql_text(p.owner), sql_text(p.reason),
                                sql_integer(p.forced)));
}

status promotions_previous(ctx *cx, database *db, const char *name, int64_t *version) {
    *version = 0;
    return sql_read(cx, db, "SELECT version FROM promotions WHERE name = ? ORDER BY id DESC LIMIT 1 OFFSET 1",
                    SQL_VALUES(sql_text(name)), sql_take_integer, version);
}

typedef struct {
    cJSON *items;
    size_t room;
    int64_t last_id, next;
} history_page;

static status append_promotion(ctx *cx, sqlite3_stmt *row, void *argument) {
    history_page *p = argument;
    if (p->room == 0) {
        p->next = p->last_id;
        return OK;
    }
    p->room--;
    p->last_id = sqlite3_column_int64(row, 0);
    cJSON *item = json_append(p->items, cJSON_CreateObject());
    int column = 1;
    for (const char *const *key = (const char *const[]){"model", "at", "owner", "reason", NULL}; *key; key++)
        json_set_text(item, *key, sql_column_text(row, column++));
    json_set_flag(item, "forced", sqlite3_column_int(row, column));
    return OK;
}

status promotions_page(ctx *cx, database *db, page wanted, cJSON *items, int64_t *next) {
    history_page p = {items, wanted.limit};
    TRY(sql_read(cx, db,
                 "SELECT id, name || '@' || version, at, owner, reason, forced FROM promotions "
                 "WHERE name = ? AND id < ? ORDER BY id DESC LIMIT ?",
                 SQL_VALUES(sql_text(wanted.name), sql_integer(wanted.before ? wanted.before : INT64_MAX),
                            sql_integer((int64_t)wanted.limit + 1)),
                 append_promotion, &p));
    *next = p.next;
    return OK;
}
