/* How predictions.db holds records. For the files of this folder only.
 *
 * An index on users' ids, which are often random, would make SQLite write a page for every record. So a
 * version's records are stored in order of arrival, up to BLOCK_RECORDS to a block, a blob for each field:
 *
 *   times     an int64_t for each record
 *   outputs   the version's output width of doubles for each record
 *   ids       each followed by a NUL
 *   outcomes  a stored_outcome for each record, as far as the last that has one
 *   filter    a Bloom filter of the ids, so that a search for a few ids opens few blocks
 *
 * SQLite does not align blobs, so they are read with memcpy. */
#pragma once

#include <xxhash.h>

#include "core/store/database.h"
#include "core/store/prediction_records.h"

/* Larger blocks are quicker to read, but the newest is written again each time that it gains records. With
 * 16 bits for each record, a filter lets about one absent id in 200 through. */
enum { BLOCK_RECORDS = 1024, FILTER_WORDS = BLOCK_RECORDS / 4 };

typedef struct {
    double value;
    int64_t report; /* 0 while there is no outcome */
} stored_outcome;

static inline uint64_t id_hash(span id) {
    return XXH3_64bits(id.data, id.size);
}

/* An id sets four bits of one word. */
static inline size_t filter_word(uint64_t hash) {
    return (hash >> 32) % FILTER_WORDS;
}

static inline uint64_t filter_bits(uint64_t hash) {
    return 1UL << (hash & 63) | 1UL << (hash >> 6 & 63) | 1UL << (hash >> 12 & 63) | 1UL << (hash >> 18 & 63);
}

static inline int64_t time_at(span times, size_t slot) {
    int64_t at_ms;
    memcpy(&at_ms, times.data + slot * sizeof at_ms, sizeof at_ms);
    return at_ms;
}

static inline status require_sound_block(ctx *cx, bool sound) {
    return sound ? OK
                 : fail(cx, E_STORAGE,
                        "predictions.db is damaged. Restore it from a backup, or remove it to start afresh.");
}

/* Finds a version's key in logged_versions. */
#define FIND_LOGGED_VERSION "SELECT key FROM logged_versions WHERE name = ? AND id = ? AND created_at = ?"
#define IDENTITY_OF(info)                                                                                    \
    SQL_VALUES(sql_text((info)->name), sql_text((info)->id), sql_text((info)->created_at))
