/* Giving outcomes to the records of the prediction log. */
#include <stdlib.h>

#include "core/store/prediction_blocks.h"

/* The latest record of one id. */
typedef struct {
    int64_t block, at_ms; /* the block is 0 until one is found */
    int64_t report;       /* that settled it, or 0 */
    uint32_t slot, id;
} record_place;

/* One version's latest records, in the order of their blocks. */
typedef struct {
    record_place *places;
    size_t count;
} found_records;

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
            s->latest[id] = (record_place){block, at_ms, .slot = slot, .id = id};
    }
    return OK;
}

static int compare_blocks(const void *a, const void *b) {
    int64_t first = ((const record_place *)a)->block, second = ((const record_place *)b)->block;
    return (first > second) - (first < second);
}

static status find_latest(ctx *cx, transaction *t, int64_t version, id_search s, arena *keep,
                          found_records *out) {
    SCRATCH(tmp, cx);
    size_t count = s.report->ids->count;
    BUFFER(candidates, cx);
    s.candidates = &candidates;
    s.hashes = TRY_RAW(cx, tmp, uint64_t, count);
    s.latest = TRY_NEW(cx, tmp, record_place, count);
    for (size_t id = 0; id < count; id++)
        s.hashes[id] = id_hash(s.report->ids->texts[id]);
    TRY(sql_query(cx, t->db->writer, "SELECT key, filter FROM blocks WHERE version = ? ORDER BY key",
                  SQL_VALUES(sql_integer(version)), test_filter, &s));
    TRY(buffer_status(cx, &candidates));
    for (size_t i = 0; i < candidates.size / sizeof(int64_t); i++)
        TRY(sql_query(cx, t->db->writer, "SELECT key, times, ids FROM block_records WHERE key = ?",
                      SQL_VALUES(sql_integer(((const int64_t *)candidates.data)[i])), search_block, &s));
    size_t found = 0;
    for (size_t id = 0; id < count; id++)
        if (s.latest[id].block)
            s.latest[found++] = s.latest[id];
    qsort(s.latest, found, sizeof *s.latest, compare_blocks);
    *out = (found_records){TRY_COPY(cx, keep, record_place, s.latest, found), found};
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

static status read_outcomes(ctx *cx, transaction *t, int64_t block, block_outcomes *out) {
    *out = (block_outcomes){0};
    return sql_query(cx, t->db->writer, "SELECT outcomes FROM block_outcomes WHERE key = ?",
                     SQL_VALUES(sql_integer(block)), take_outcomes, out);
}

static status read_reports(ctx *cx, transaction *t, found_records found) {
    block_outcomes o;
    for (size_t i = 0; i < found.count; i++) {
        record_place *p = &found.places[i];
        if (i == 0 || p->block != p[-1].block)
            TRY(read_outcomes(cx, t, p->block, &o));
        p->report = o.slots[p->slot].report;
    }
    return OK;
}

/* `places` are all in one block. */
static status update_block(ctx *cx, transaction *t, const outcome_report *r, const int64_t *label_keys,
                           const record_place *places, size_t count) {
    block_outcomes o;
    TRY(read_outcomes(cx, t, places->block, &o));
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

/* An id's latest prediction, by any version. */
typedef struct {
    int64_t at_ms, report;
} newest_prediction;

static void note_newest(found_records found, newest_prediction *newest) {
    for (const record_place *p = found.places; p < found.places + found.count; p++) {
        newest_prediction *n = &newest[p->id];
        if (p->at_ms > n->at_ms || (p->at_ms == n->at_ms && p->report > n->report))
            *n = (newest_prediction){p->at_ms, p->report};
    }
}

/* An earlier record that another report settled is about an earlier event, such as last month's. One that was
 * settled together with the newest is about the same event, so it is corrected with it. */
static void drop_earlier_events(found_records *found, const newest_prediction *newest) {
    size_t kept = 0;
    for (const record_place *p = found->places; p < found->places + found->count; p++)
        if (!p->report || p->report == newest[p->id].report || p->at_ms == newest[p->id].at_ms)
            found->places[kept++] = *p;
    found->count = kept;
}

static status settle(ctx *cx, transaction *t, int64_t version, const outcome_report *r, found_records found,
                     bool *matched) {
    SCRATCH(tmp, cx);
    const record_place *places = found.places;
    int64_t *label_keys = NULL;
    if (found.count && r->labels)
        TRY(store_labels(cx, t, version, r->labels, tmp, &label_keys));
    for (size_t first = 0, end = 0; first < found.count; first = end) {
        for (; end < found.count && places[end].block == places[first].block; end++)
            matched[places[end].id] = true;
        TRY(update_block(cx, t, r, label_keys, places + first, end - first));
    }
    return OK;
}

status outcome_records_attach(ctx *cx, transaction *t, const version_info *logged,
                              const outcome_report *reports, size_t count, int64_t oldest_ms, bool *matched) {
    SCRATCH(tmp, cx);
    found_records *found = TRY_NEW(cx, tmp, found_records, count);
    newest_prediction *newest = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!reports[i].values)
            continue;
        if (!newest)
            newest = TRY_NEW(cx, tmp, newest_prediction, reports[i].ids->count);
        TRY(find_latest(cx, t, logged[i].key, (id_search){&reports[i], oldest_ms}, tmp, &found[i]));
        TRY(read_reports(cx, t, found[i]));
        note_newest(found[i], newest);
    }
    for (size_t i = 0; newest && i < count; i++) {
        if (!reports[i].values)
            continue;
        drop_earlier_events(&found[i], newest);
        TRY(settle(cx, t, logged[i].key, &reports[i], found[i], matched));
    }
    return OK;
}
