/* Giving outcomes to the records of the prediction log. */
#include <stdlib.h>

#include "core/store/prediction_blocks.h"

/* The latest record of one id. */
typedef struct {
    int64_t block, at_ms; /* the block is 0 until one is found */
    uint32_t slot, id;
} record_place;

typedef struct {
    const outcome_report *report;
    int64_t oldest_ms;
    uint64_t *hashes;     /* of each id */
    record_place *latest; /* for each id */
    buffer *candidates;   /* the keys of the blocks that may hold one of the ids */
} id_search;

static status test_filter(ctx *cx, sqlite3_stmt *row, void *argument) {
    const id_search *s = argument;
    int64_t key = sqlite3_column_int64(row, 0);
    span filter = sql_column_blob(row, 1);
    TRY(require_sound_block(cx, filter.size == FILTER_WORDS * sizeof(uint64_t)));
    for (size_t i = 0; i < s->report->ids->count; i++) {
        uint64_t word, bits = filter_bits(s->hashes[i]);
        memcpy(&word, filter.data + filter_word(s->hashes[i]) * sizeof word, sizeof word);
        if ((word & bits) == bits) {
            buffer_add(s->candidates, &key, sizeof key);
            break;
        }
    }
    return OK;
}

/* Blocks come oldest first, so of two records with the same time the later to arrive wins. */
static status search_block(ctx *cx, sqlite3_stmt *row, void *argument) {
    const id_search *s = argument;
    int64_t block = sqlite3_column_int64(row, 0);
    span times = sql_column_blob(row, 1), ids = sql_column_blob(row, 2);
    TRY(require_sound_block(cx, times.size <= BLOCK_RECORDS * sizeof(int64_t)));
    for (uint32_t slot = 0; slot < times.size / sizeof(int64_t); slot++) {
        uint32_t id = dictionary_find(s->report->ids, ids_take(&ids));
        int64_t at_ms = time_at(times, slot);
        if (id != NOT_FOUND && at_ms >= s->oldest_ms && at_ms >= s->latest[id].at_ms)
            s->latest[id] = (record_place){block, at_ms, slot, id};
    }
    return OK;
}

static int compare_blocks(const void *a, const void *b) {
    int64_t first = ((const record_place *)a)->block, second = ((const record_place *)b)->block;
    return (first > second) - (first < second);
}

/* The places of the ids that the version has, in the order of their blocks. */
static status find_latest(ctx *cx, transaction *t, int64_t version, id_search s, arena *keep,
                          record_place **out, size_t *found) {
    size_t count = s.report->ids->count;
    BUFFER(candidates, cx);
    s.candidates = &candidates;
    s.hashes = TRY_RAW(cx, keep, uint64_t, count);
    *out = s.latest = TRY_NEW(cx, keep, record_place, count);
    for (size_t id = 0; id < count; id++)
        s.hashes[id] = id_hash(s.report->ids->texts[id]);
    TRY(sql_query(cx, t->db->writer, "SELECT key, filter FROM blocks WHERE version = ? ORDER BY key",
                  SQL_VALUES(sql_integer(version)), test_filter, &s));
    TRY(buffer_status(cx, &candidates));
    for (size_t i = 0; i < candidates.size / sizeof(int64_t); i++)
        TRY(sql_query(cx, t->db->writer, "SELECT key, times, ids FROM block_records WHERE key = ?",
                      SQL_VALUES(sql_integer(((const int64_t *)candidates.data)[i])), search_block, &s));
    *found = 0;
    for (size_t id = 0; id < count; id++)
        if (s.latest[id].block)
            s.latest[(*found)++] = s.latest[id];
    qsort(s.latest, *found, sizeof *s.latest, compare_blocks);
    return OK;
}

static status store_labels(ctx *cx, transaction *t, int64_t version, const dictionary *labels, arena *keep,
                           int64_t **keys) {
    *keys = TRY_NEW(cx, keep, int64_t, labels->count);
    for (size_t k = 0; k < labels->count; k++)
        TRY(sql_query(cx, t->db->writer,
                      "INSERT INTO labels (version, label) VALUES (?1, ?2) "
                      "ON CONFLICT DO UPDATE SET label = ?2 RETURNING key",
                      SQL_VALUES(sql_integer(version), sql_text(dictionary_text(labels, k))),
                      sql_take_integer, &(*keys)[k]));
    return OK;
}

typedef struct {
    size_t count;
    stored_outcome slots[BLOCK_RECORDS];
} block_outcomes;

static status take_outcomes(ctx *cx, sqlite3_stmt *row, void *argument) {
    block_outcomes *o = argument;
    span bytes = sql_column_blob(row, 0);
    TRY(require_sound_block(cx, bytes.size <= sizeof o->slots));
    copy_bytes(o->slots, bytes.data, bytes.size);
    o->count = bytes.size / sizeof *o->slots;
    return OK;
}

/* `places` are all in one block. */
static status update_block(ctx *cx, transaction *t, const outcome_report *r, const int64_t *label_keys,
                           const record_place *places, size_t count) {
    block_outcomes o = {0};
    TRY(sql_query(cx, t->db->writer, "SELECT outcomes FROM block_outcomes WHERE key = ?",
                  SQL_VALUES(sql_integer(places->block)), take_outcomes, &o));
    for (const record_place *p = places; p < places + count; p++) {
        double value = r->values[p->id];
        o.slots[p->slot] =
            (stored_outcome){label_keys ? (double)label_keys[(size_t)value] : value, r->report};
        o.count = MAX(o.count, (size_t)p->slot + 1);
    }
    span bytes = {(const char *)o.slots, o.count * sizeof *o.slots};
    return sql_write(cx, t,
                     "INSERT INTO block_outcomes VALUES (?1, ?2) ON CONFLICT DO UPDATE SET outcomes = ?2",
                     SQL_VALUES(sql_integer(places->block), sql_blob(bytes)));
}

status outcome_records_attach(ctx *cx, transaction *t, const version_info *logged, const outcome_report *r,
                              int64_t oldest_ms, bool *matched) {
    SCRATCH(tmp, cx);
    record_place *places;
    size_t found;
    int64_t *label_keys = NULL;
    TRY(find_latest(cx, t, logged->key, (id_search){r, oldest_ms}, tmp, &places, &found));
    if (found && r->labels)
        TRY(store_labels(cx, t, logged->key, r->labels, tmp, &label_keys));
    for (size_t first = 0, end = 0; first < found; first = end) {
        for (; end < found && places[end].block == places[first].block; end++)
            matched[places[end].id] = true;
        TRY(update_block(cx, t, r, label_keys, places + first, end - first));
    }
    return OK;
}
