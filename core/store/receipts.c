#include "core/store/receipts.h"

#include "core/store/database.h"

enum { RECEIPT_SECONDS = 24 * 3600 };

status receipt_write(ctx *cx, transaction *t, const receipt *r, int64_t number, span content) {
    TRY(sql_write(cx, t, "DELETE FROM receipts WHERE expires_at <= unixepoch()", NULL));
    return sql_write(cx, t, "INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, unixepoch() + ?, ?, ?)",
                     SQL_VALUES(sql_text(r->key), sql_integer((int64_t)r->part), sql_text(r->fingerprint),
                                sql_integer(RECEIPT_SECONDS), sql_integer(number), sql_blob(content)));
}

typedef struct {
    const receipt *wanted;
    int64_t *number;
    buffer *content;
} receipt_search;

static status take_receipt(ctx *cx, sqlite3_stmt *row, void *argument) {
    const receipt_search *search = argument;
    if (!text_equal(sql_column_text(row, 0), search->wanted->fingerprint))
        return fail_at(
            cx, "Idempotency-Key",
            "This Idempotency-Key was already used for a different request. Give each its own key.");
    if (sqlite3_column_int64(row, 1) != (int64_t)search->wanted->part)
        return OK;
    *search->number = sqlite3_column_int64(row, 2);
    const void *content = sqlite3_column_blob(row, 3);
    buffer_add(search->content, content, content ? (size_t)sqlite3_column_bytes(row, 3) : 0);
    return buffer_status(cx, search->content);
}

status receipt_read(ctx *cx, database *db, const receipt *r, int64_t *number, buffer *content) {
    return sql_read(
        cx, db,
        "SELECT fingerprint, part, number, content FROM receipts WHERE key = ? AND expires_at > unixepoch()",
        SQL_VALUES(sql_text(r->key)), take_receipt, &(receipt_search){r, number, content});
}
