#include "core/store/versions.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/json/json.h"
#include "core/base/pool.h"
#include "core/store/database.h"

/* Shrinking a file moves pages through the WAL, so on a full disk each step must fit the reserve. */
static const size_t SHRUNK_AT_ONCE = 16 * MIB, SHRUNK_WHEN_FULL = 256 * KIB;

enum { ERASED_AT_ONCE = 16 };

#define VERSION_COLUMNS "key, name, version, created_at, version IS promoted_version"
#define PUBLISHED " FROM versions JOIN names USING (name) "

/* Part of the stored form: 512 KiB of a model, and 4 MiB of a dataset. */
static size_t piece_bytes(const database *db) {
    return 64 * db->page_size;
}

static bool is_name(span name) {
    bool valid = name.size > 0 && name.size <= MAX_NAME && isalnum((unsigned char)name.data[0]);
    for (size_t i = 0; valid && i < name.size; i++)
        valid = isalnum((unsigned char)name.data[i]) || strchr("._-", name.data[i]);
    return valid;
}

status name_check(ctx *cx, const char *name) {
    if (!name || is_name(span_of(name)))
        return OK;
    return fail_at(cx, "name",
                   "\"%.80s\" cannot be a name. Use up to %d letters, digits, dots, dashes and underscores, "
                   "starting with a letter or digit.",
                   name, MAX_NAME);
}

status reference_parse(ctx *cx, const version_store *s, const char *text, reference *out) {
    span name = {text, strcspn(text, "@")};
    const char *version = text[name.size] ? text + name.size + 1 : NULL;
    bool numbered = version && *version && strlen(version) < 18 && !version[strspn(version, "0123456789")];
    if (!is_name(name) || (version && !numbered && !text_equal(version, "latest")))
        return fail(cx, E_NOT_FOUND, "There is no %s \"%.80s\". Refer to one as NAME, NAME@3 or NAME@latest.",
                    s->noun, text);
    *out = (reference){.kind = numbered  ? REF_NUMBERED
                               : version ? REF_LATEST
                                         : REF_BARE,
                       .version = numbered ? strtol(version, NULL, 10) : 0};
    memcpy(out->name, name.data, name.size);
    return OK;
}

status versions_new_key(ctx *cx, transaction *t, int64_t *key) {
    return sql_query(cx, t->db->writer, "INSERT INTO versions DEFAULT VALUES RETURNING key", NULL,
                     sql_take_integer, key);
}

static status insert_piece(ctx *cx, transaction *t, int64_t key, size_t record, size_t number, span piece) {
    return sql_write(cx, t, "INSERT INTO chunks VALUES (?, ?, ?, ?)",
                     SQL_VALUES(sql_integer(key), sql_integer((int64_t)record), sql_integer((int64_t)number),
                                sql_blob(piece)));
}

status versions_put_short(ctx *cx, transaction *t, int64_t key, size_t record, span bytes) {
    assert(bytes.size < piece_bytes(t->db));
    return insert_piece(cx, t, key, record, 0, bytes);
}

typedef struct {
    database *db;
    int64_t key;
    size_t record;
    span bytes;
} long_record;

static status commit_piece(ctx *cx, const long_record *r, size_t number, span piece) {
    TRY_TRANSACTION(t, cx, r->db, DEFERRED);
    TRY(insert_piece(cx, &t, r->key, r->record, number, piece));
    return transaction_commit(cx, &t);
}

static status put_piece(ctx *cx, void *argument, size_t number) {
    const long_record *r = argument;
    span piece = span_from(r->bytes, number * piece_bytes(r->db));
    piece.size = MIN(piece.size, piece_bytes(r->db));
    TRY(RETRY_IF_FULL(commit_piece(cx, r, number, piece)));
    wal_start_writeback(r->db, piece.size);
    return OK;
}

/* A transaction for each piece, so that no other writer waits long, and so that one thread can send a piece
 * to the disk while another writes the next. A short piece ends the record. */
status versions_put(ctx *cx, const version_store *s, int64_t key, size_t record, span bytes) {
    return parallel_for(cx, bytes.size / piece_bytes(s->db) + 1, put_piece,
                        &(long_record){s->db, key, record, bytes});
}

/* Read straight into the buffer: selecting the column would gather it in memory of SQLite's first.
 * The first piece's row has the whole record's size, so the buffer grows once. */
static status append_piece(ctx *cx, sqlite3_stmt *row, void *argument) {
    buffer *bytes = argument;
    sqlite3 *connection = sqlite3_db_handle(row);
    sqlite3_blob *piece;
    TRY(sql_check(
        cx, connection,
        sqlite3_blob_open(connection, "main", "chunks", "bytes", sqlite3_column_int64(row, 0), 0, &piece)));
    int size = sqlite3_blob_bytes(piece);
    char *end = buffer_room(bytes, (size_t)MAX(size, sqlite3_column_int64(row, 1)));
    status result =
        end ? sql_check(cx, connection, sqlite3_blob_read(piece, end, size, 0)) : buffer_status(cx, bytes);
    sqlite3_blob_close(piece);
    bytes->size += result == OK ? (size_t)size : 0;
    return result;
}

status versions_get(ctx *cx, const version_store *s, int64_t key, size_t record, buffer *bytes) {
    for (int64_t piece = 0;; piece++) {
        size_t before = bytes->size;
        TRY(sql_read(
            cx, s->db,
            "SELECT rowid, iif(piece, 0, (SELECT sum(length(bytes)) FROM chunks WHERE owner = ?1 AND "
            "record = ?2)) FROM chunks WHERE owner = ?1 AND record = ?2 AND piece = ?3",
            SQL_VALUES(sql_integer(key), sql_integer((int64_t)record), sql_integer(piece)), append_piece,
            bytes));
        if (bytes->size - before < piece_bytes(s->db))
            return OK;
    }
}

static status take_version(ctx *cx, sqlite3_stmt *row, void *argument) {
    version_info *info = argument;
    *info = (version_info){.key = sqlite3_column_int64(row, 0),
                           .version = sqlite3_column_int64(row, 2),
                           .promoted = sqlite3_column_int(row, 4)};
    text_format(info->name, sizeof info->name, "%s", sql_column_text(row, 1));
    text_format(info->id, sizeof info->id, "%s@%ld", info->name, info->version);
    text_format(info->created_at, sizeof info->created_at, "%s", sql_column_text(row, 3));
    return OK;
}

static status make_up_name(ctx *cx, const version_store *s, transaction *t, int64_t key, char *name) {
    for (int64_t number = key, taken = 1; taken; number++) {
        text_format(name, MAX_NAME + 1, "%s-%ld", s->noun, number);
        TRY(sql_query(cx, t->db->writer, "SELECT count(*) FROM names WHERE name = ?",
                      SQL_VALUES(sql_text(name)), sql_take_integer, &taken));
    }
    return OK;
}

status versions_publish(ctx *cx, const version_store *s, transaction *t, int64_t key, const char *name,
                        bool promote, const cJSON *summary, version_info *out) {
    char made_up[MAX_NAME + 1], now[TIMESTAMP_SIZE];
    if (!name) {
        TRY(make_up_name(cx, s, t, key, made_up));
        name = made_up;
    }
    BUFFER(text, cx);
    json_write(&text, summary);
    TRY(buffer_status(cx, &text));
    int64_t version = 0;
    TRY(sql_query(cx, t->db->writer,
                  "INSERT INTO names VALUES (?, 1, NULL) ON CONFLICT DO UPDATE SET last_version = "
                  "last_version + 1 RETURNING last_version",
                  SQL_VALUES(sql_text(name)), sql_take_integer, &version));
    TRY(sql_write(cx, t,
                  "UPDATE versions SET name = ?, version = ?, created_at = ?, summary = ? WHERE key = ?",
                  SQL_VALUES(sql_text(name), sql_integer(version), sql_text(clock_timestamp(now)),
                             sql_text(buffer_string(&text)), sql_integer(key))));
    if (s->promotes)
        TRY(sql_write(
            cx, t, "UPDATE names SET promoted_version = ? WHERE name = ? AND (? OR promoted_version IS NULL)",
            SQL_VALUES(sql_integer(version), sql_text(name), sql_integer(promote))));
    return sql_query(cx, t->db->writer, "SELECT " VERSION_COLUMNS PUBLISHED "WHERE key = ?",
                     SQL_VALUES(sql_integer(key)), take_version, out);
}

status versions_promote(ctx *cx, transaction *t, const version_info *info) {
    return sql_write(cx, t, "UPDATE names SET promoted_version = ? WHERE name = ?",
                     SQL_VALUES(sql_integer(info->version), sql_text(info->name)));
}

status versions_skip_to(ctx *cx, const version_store *s, const reference *ref) {
    TRY_TRANSACTION(t, cx, s->db, DEFERRED);
    TRY(sql_write(cx, &t,
                  "INSERT INTO names VALUES (?1, ?2, NULL) ON CONFLICT DO UPDATE SET last_version = ?2",
                  SQL_VALUES(sql_text(ref->name), sql_integer(ref->version - 1))));
    return transaction_commit(cx, &t);
}

status versions_hide(ctx *cx, transaction *t, const version_info *info) {
    TRY(sql_write(cx, t, "UPDATE versions SET name = NULL, summary = NULL WHERE key = ?",
                  SQL_VALUES(sql_integer(info->key))));
    return sql_write(cx, t,
                     "UPDATE names SET promoted_version = NULL WHERE name = ? AND promoted_version = ?",
                     SQL_VALUES(sql_text(info->name), sql_integer(info->version)));
}

#define UNUSED_VERSION                                                                                       \
    "name IS NULL AND NOT EXISTS (SELECT 1 FROM versions AS later WHERE later.base = versions.key)"

/* Sets `*key` to what is left to erase: the same version, then its base, or 0. A version that has a name is
 * left alone, because the commit that published it may have succeeded and yet reported failure. */
static status erase_some(ctx *cx, const version_store *s, int64_t *key) {
    int64_t next = *key;
    TRY_TRANSACTION(t, cx, s->db, DEFERRED);
    TRY(sql_write(
        cx, &t,
        "DELETE FROM chunks WHERE rowid IN (SELECT chunks.rowid FROM chunks JOIN versions ON owner = key "
        "WHERE key = ? AND " UNUSED_VERSION " LIMIT ?)",
        SQL_VALUES(sql_integer(*key), sql_integer(ERASED_AT_ONCE))));
    if (sqlite3_changes(s->db->writer) < ERASED_AT_ONCE) {
        next = 0;
        TRY(sql_query(cx, s->db->writer,
                      "DELETE FROM versions WHERE key = ? AND " UNUSED_VERSION " RETURNING base",
                      SQL_VALUES(sql_integer(*key)), sql_take_integer, &next));
    }
    TRY(transaction_commit(cx, &t));
    *key = next;
    return OK;
}

status versions_erase(ctx *cx, const version_store *s, int64_t key) {
    while (key)
        TRY(WITH_RESERVE(s->db, erase_some(cx, s, &key)));
    return OK;
}

static status shrink_by(ctx *cx, database *db, size_t bytes) {
    char pragma[64];
    text_format(pragma, sizeof pragma, "PRAGMA incremental_vacuum(%zu)", bytes / db->page_size);
    TRY_TRANSACTION(t, cx, db, DEFERRED);
    TRY(sql_script(cx, db->writer, pragma));
    return transaction_commit(cx, &t);
}

status versions_shrink(ctx *cx, const version_store *s) {
    int64_t free_pages = 0;
    TRY(sql_read(cx, s->db, "PRAGMA freelist_count", NULL, sql_take_integer, &free_pages));
    size_t left = (size_t)free_pages * s->db->page_size;
    for (size_t step = SHRUNK_AT_ONCE; left; step = MIN(2 * step, SHRUNK_AT_ONCE)) {
        status result = shrink_by(cx, s->db, step);
        if (result == E_DISK_FULL) {
            step = SHRUNK_WHEN_FULL;
            result = WITH_RESERVE(s->db, shrink_by(cx, s->db, step));
        }
        TRY(result);
        left -= MIN(left, step);
    }
    return OK;
}

status versions_find_hidden(ctx *cx, const version_store *s, int64_t below, int64_t *key) {
    *key = 0;
    return sql_read(cx, s->db, "SELECT max(key) FROM versions WHERE " UNUSED_VERSION " AND key < ?",
                    SQL_VALUES(sql_integer(below)), sql_take_integer, key);
}

status versions_resolve(ctx *cx, const version_store *s, const reference *ref, version_info *out) {
    out->key = 0;
    TRY(sql_read(cx, s->db,
                 "SELECT " VERSION_COLUMNS PUBLISHED
                 "WHERE name = ?1 AND version = coalesce(iif(?2, ?3, NULL), "
                 "iif(?4, promoted_version, NULL), (SELECT max(version) FROM versions WHERE name = ?1))",
                 SQL_VALUES(sql_text(ref->name), sql_integer(ref->kind == REF_NUMBERED),
                            sql_integer(ref->version), sql_integer(ref->kind == REF_BARE)),
                 take_version, out));
    if (out->key)
        return OK;
    if (ref->kind == REF_NUMBERED)
        return fail(cx, E_NOT_FOUND, "There is no %s \"%s@%ld\". GET /v1/%ss lists them.", s->noun, ref->name,
                    ref->version, s->noun);
    return fail(cx, E_NOT_FOUND, "There is no %s \"%s\". GET /v1/%ss lists them.", s->noun, ref->name,
                s->noun);
}

static status append_version(ctx *cx, sqlite3_stmt *row, void *list) {
    version_info info;
    TRY(take_version(cx, row, &info));
    buffer_add(list, &info, sizeof info);
    return OK;
}

status versions_list(ctx *cx, const version_store *s, const char *name, arena *keep, version_info **out,
                     size_t *count) {
    BUFFER(list, cx);
    TRY(sql_read(cx, s->db, "SELECT " VERSION_COLUMNS PUBLISHED "WHERE name = ? ORDER BY version DESC",
                 SQL_VALUES(sql_text(name)), append_version, &list));
    *count = list.size / sizeof **out;
    void *items;
    TRY(buffer_keep(cx, &list, keep, &items));
    *out = items;
    return OK;
}

cJSON *version_to_json(const version_store *s, const version_info *info) {
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "id", info->id);
    json_set_text(json, "name", info->name);
    json_set_number(json, "version", (double)info->version);
    json_set_text(json, "created_at", info->created_at);
    if (s->promotes)
        json_set_flag(json, "promoted", info->promoted);
    return json;
}

/* A page ends once it holds this much, since one wide table's document can be a megabyte. */
static const size_t FULL_PAGE = 2 * MIB;

typedef struct {
    const version_store *store;
    buffer *out;
    size_t limit, written;
    int64_t last_key, next;
} document_writer;

static status write_document(ctx *cx, sqlite3_stmt *row, void *argument) {
    document_writer *w = argument;
    if (w->written == w->limit || (w->written && w->out->size >= FULL_PAGE)) {
        w->next = w->last_key;
        return OK;
    }
    version_info info;
    TRY(take_version(cx, row, &info));
    w->last_key = info.key;
    JSON_OWNED *identity = version_to_json(w->store, &info);
    TRY(json_check_whole(cx));
    buffer_text(w->out, w->written++ ? "," : "");
    const char *summary = sql_column_text(row, 5);
    json_write_joined(w->out, identity, span_of(summary ? summary : "{}"));
    return buffer_status(cx, w->out);
}

status versions_write_document(ctx *cx, const version_store *s, int64_t key, buffer *out) {
    document_writer w = {.store = s, .out = out, .limit = 1};
    TRY(sql_read(cx, s->db, "SELECT " VERSION_COLUMNS ", summary" PUBLISHED "WHERE key = ?",
                 SQL_VALUES(sql_integer(key)), write_document, &w));
    return w.written ? OK : fail(cx, E_NOT_FOUND, "The %s has just been deleted.", s->noun);
}

status versions_write_page(ctx *cx, const version_store *s, page p, buffer *out, int64_t *next) {
    document_writer w = {.store = s, .out = out, .limit = p.limit};
    TRY(sql_read(cx, s->db,
                 "SELECT " VERSION_COLUMNS ", summary" PUBLISHED
                 "WHERE key < ?1 AND (?2 IS NULL OR name = ?2) ORDER BY key DESC LIMIT ?3",
                 SQL_VALUES(sql_integer(p.before ? p.before : INT64_MAX), sql_text(p.name),
                            sql_integer((int64_t)p.limit + 1)),
                 write_document, &w));
    *next = w.next;
    return OK;
}
