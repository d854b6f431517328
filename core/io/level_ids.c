/* From the cells of a category to the ids of its levels. Threads share each column's dictionary. */
#include "core/io/level_cache.h"
#include "core/io/reading.h"

enum { BATCH = 256 };

/* Fewer rows would not repay clearing a cache. */
enum { FEWEST_CACHED_ROWS = 512 };

static status add_levels(ctx *cx, const reading *r, size_t j, const span *texts, size_t count, size_t rows,
                         uint32_t *ids) {
    enum { FAIR_SAMPLE = 1 << 15 };
    column_builder *b = &r->builders[j];
    dictionary *levels = &r->out->columns[j].levels;
    LOCK(&b->levels_lock);
    /* Ids and free text get all their room at once, as growing would leave as much again unused. */
    if (levels->count > FAIR_SAMPLE && levels->count > b->rows_seen - b->rows_seen / 64)
        TRY(dictionary_reserve(cx, levels, r->keep, r->out->rows));
    b->rows_seen += rows;
    return dictionary_add_all(cx, levels, r->keep, texts, count, ids);
}

/* Up to BATCH cells of column j. */
typedef struct {
    stripe s;
    size_t j;
    level_cache *cache; /* may be NULL */
    uint32_t ids[BATCH];
    uint32_t missed[BATCH]; /* the cells that the cache did not know */
    size_t miss_count;
} level_batch;

static void look_in_cache(span text, level_batch *b) {
    size_t misses = 0;
    for (size_t i = 0; i < b->s.count; i++) {
        cached_level key;
        const cached_level *place = b->cache && level_key(b->s.cells[i * b->s.stride], b->j, text, &key)
                                        ? level_place(b->cache, &key)
                                        : NULL;
        if (place && level_keys_equal(place, &key))
            b->ids[i] = place->id;
        else
            b->missed[misses++] = (uint32_t)i;
    }
    b->miss_count = misses;
}

static status look_in_dictionary(ctx *cx, const reading *r, level_batch *b) {
    span texts[BATCH];
    uint32_t ids[BATCH], rows[BATCH];
    size_t count = 0;
    for (size_t k = 0; k < b->miss_count; k++) {
        uint32_t i = b->missed[k];
        cell c = b->s.cells[i * b->s.stride];
        if (c.kind == CELL_NESTED || (c.kind == CELL_ABSENT && r->options->predicting)) {
            if (!r->source->faults)
                return reading_refuse_cell(cx, r, b->j, b->s.first + i, c.kind);
            mark_bad_cell(&r->source->faults[b->s.first + i], b->j);
        }
        b->ids[i] = NOT_FOUND;
        texts[count] = trim_blanks(cell_text(c));
        rows[count] = i;
        count += texts[count].size && !markers_hold(&r->markers, texts[count]);
    }
    if (count)
        TRY(add_levels(cx, r, b->j, texts, count, b->s.count, ids));
    for (size_t k = 0; k < count; k++)
        b->ids[rows[k]] = ids[k];
    return OK;
}

static void remember_misses(span text, const level_batch *b) {
    for (size_t k = 0; b->cache && k < b->miss_count; k++) {
        cached_level key = {.id = b->ids[b->missed[k]]};
        if (level_key(b->s.cells[b->missed[k] * b->s.stride], b->j, text, &key))
            *level_place(b->cache, &key) = key;
    }
}

status levels_read(ctx *cx, reading *r, size_t j, stripe s, uint32_t *missing) {
    level_cache **cache = &r->caches[cx->slot];
    if (!*cache && r->out->rows >= FEWEST_CACHED_ROWS)
        *cache = TRY_NEW(cx, r->cache_memory, level_cache, 1);
    level_batch b;
    b.j = j;
    b.cache = *cache;
    uint32_t gaps = 0;
    for (size_t from = 0; from < s.count; from += BATCH) {
        b.s = (stripe){s.cells + from * s.stride, s.stride, s.first + from, MIN(BATCH, s.count - from)};
        look_in_cache(r->source->text, &b);
        TRY(look_in_dictionary(cx, r, &b));
        remember_misses(r->source->text, &b);
        for (size_t i = 0; i < b.s.count; i++) {
            gaps += b.ids[i] == NOT_FOUND;
            s.values[from + i] = b.ids[i] == NOT_FOUND ? NAN : (double)b.ids[i];
        }
    }
    *missing = gaps;
    return OK;
}
