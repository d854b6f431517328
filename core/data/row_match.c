/* Rows are compared by a 64-bit hash, which takes in a few columns at a time. After each batch, the rows
 * whose hash the other side lacks are dropped, so tables that share no row are told apart after a column or
 * two, however wide they are. */
#include "core/data/row_match.h"

#include "core/base/clock.h"
#include "core/base/random.h"

enum {
    FIRST_BATCH = 2, /* columns; each later batch is as large as all before it */
    /* A sample has this many times the root of the rows, so that two samples hold about 12^2 x share
     * matching pairs at any size. More finds a smaller share, and slows every training. */
    SAMPLE_FACTOR = 12,
    /* Rows are prefetched this far ahead, which keeps a few dozen cache lines on their way. */
    ROWS_AHEAD = 32,
    SPARSE_ROWS_AHEAD = 4,
    VALUES_PER_LINE = 8,
};

/* Equal rows are put down to chance if made-up rows find at least this share of the matches. */
static const double CHANCE_SHARE = 0.4;

/* The rows of one side that may still have an equal on the other. */
typedef struct {
    table_rows source;
    bool scrambled; /* column j is read j rows further on, which makes up rows from the real values */
    size_t count;
    uint32_t *positions;
    uint64_t *hashes;
} candidates;

static status candidates_start(ctx *cx, uint64_t seed, arena *keep, candidates *c) {
    c->count = c->source.rows.count;
    c->positions = TRY_RAW(cx, keep, uint32_t, c->count);
    c->hashes = TRY_RAW(cx, keep, uint64_t, c->count);
    for (uint32_t i = 0; i < c->count; i++) {
        c->positions[i] = i;
        c->hashes[i] = seed;
    }
    return OK;
}

static uint64_t hash_with(uint64_t hash, double value) {
    uint64_t bits;
    value = isnan(value) ? NAN : value + 0.0; /* one NaN, and one zero */
    memcpy(&bits, &value, sizeof bits);
    return rng_next(&(rng){hash ^ bits});
}

/* The entries' hashes are added up and not chained, so that the processor can work on several at once. */
static uint64_t hash_with_sparse(uint64_t hash, const sparse_matrix *m, size_t row) {
    uint64_t sum = hash;
    for (size_t at = m->starts[row]; at < m->starts[row + 1]; at++)
        if (m->values[at] != 0)
            sum += hash_with(rng_next(&(rng){hash + m->indices[at]}), m->values[at]);
    return sum;
}

static size_t candidate_row(const candidates *c, size_t i, size_t shift) {
    row_set rows = c->source.rows;
    size_t position = c->positions[i] + shift;
    return row_at(rows, position < rows.count ? position : position - rows.count);
}

/* The rows lie far apart, so without this each would wait for memory in turn. */
static void prefetch_row(const column *c, size_t row) {
    if (c->type != COLUMN_SPARSE) {
        __builtin_prefetch(&c->values[row]);
        return;
    }
    for (size_t at = c->sparse.starts[row]; at < c->sparse.starts[row + 1]; at += VALUES_PER_LINE) {
        __builtin_prefetch(&c->sparse.values[at]);
        __builtin_prefetch(&c->sparse.indices[at]);
    }
}

static void hash_column(candidates *c, size_t j) {
    const column *values = &c->source.columns[j];
    size_t shift = c->scrambled && c->count ? j % c->source.rows.count : 0;
    size_t ahead = values->type == COLUMN_SPARSE ? SPARSE_ROWS_AHEAD : ROWS_AHEAD;
    for (size_t i = 0; i < c->count; i++) {
        if (i + ahead < c->count)
            prefetch_row(values, candidate_row(c, i + ahead, shift));
        size_t row = candidate_row(c, i, shift);
        c->hashes[i] = values->type == COLUMN_SPARSE ? hash_with_sparse(c->hashes[i], &values->sparse, row)
                                                     : hash_with(c->hashes[i], values->values[row]);
    }
}

/* In a table with linear probing, where 0 marks a free slot: the slot that holds the hash, or a free one. */
static uint64_t *slot_for(uint64_t *slots, size_t size, uint64_t hash) {
    size_t at = (hash >> 1) & (size - 1);
    while (slots[at] && slots[at] != (hash | 1))
        at = (at + 1) & (size - 1);
    return &slots[at];
}

static status drop_unmatched(ctx *cx, candidates *c, const candidates *others) {
    SCRATCH(tmp, cx);
    size_t size = 64, kept = 0;
    while (size < 3 * others->count)
        size *= 2;
    uint64_t *slots = TRY_NEW(cx, tmp, uint64_t, size);
    for (size_t i = 0; i < others->count; i++)
        *slot_for(slots, size, others->hashes[i]) = others->hashes[i] | 1;
    for (size_t i = 0; i < c->count; i++) {
        c->positions[kept] = c->positions[i];
        c->hashes[kept] = c->hashes[i];
        kept += *slot_for(slots, size, c->hashes[i]) != 0;
    }
    c->count = kept;
    return OK;
}

/* Leaves in `wanted` the rows that equal one of `among`. */
static status keep_matches(ctx *cx, candidates *wanted, table_rows among, arena *keep) {
    /* No result depends on the seed. It varies so that no table can be made to fill one run of slots. */
    uint64_t seed = hash_with(0, clock_seconds());
    candidates others = {among};
    TRY(candidates_start(cx, seed, keep, wanted));
    TRY(candidates_start(cx, seed, keep, &others));
    for (size_t j = 0; j < among.width && wanted->count;) {
        for (size_t end = MIN(MAX(2 * j, FIRST_BATCH), among.width); j < end; j++) {
            TRY(ctx_poll(cx));
            hash_column(wanted, j);
            hash_column(&others, j);
        }
        TRY(drop_unmatched(cx, &others, wanted));
        TRY(drop_unmatched(cx, wanted, &others));
    }
    return OK;
}

status rows_match(ctx *cx, table_rows wanted, table_rows among, bool *found, size_t *count) {
    SCRATCH(tmp, cx);
    candidates matches = {wanted};
    TRY(keep_matches(cx, &matches, among, tmp));
    memset(found, 0, wanted.rows.count * sizeof *found);
    for (size_t i = 0; i < matches.count; i++)
        found[matches.positions[i]] = true;
    *count = matches.count;
    return OK;
}

/* One row at random from each of `count` equal stretches, which needs no pass over all the rows. */
static status draw_rows(ctx *cx, row_set *rows, size_t count, rng *draws, arena *keep) {
    count = MIN(count, rows->count);
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, count);
    for (size_t i = 0, from = 0, end; i < count; i++, from = end) {
        end = (i + 1) * rows->count / count;
        index[i] = (uint32_t)row_at(*rows, from + rng_below(draws, end - from));
    }
    *rows = (row_set){.index = index, .count = count};
    return OK;
}

status rows_estimate_overlap(ctx *cx, table_rows wanted, table_rows among, overlap_estimate *out) {
    SCRATCH(tmp, cx);
    *out = (overlap_estimate){0};
    size_t all = among.rows.count, size = (size_t)(SAMPLE_FACTOR * sqrt((double)all));
    rng draws = rng_stream(0, 0);
    TRY(draw_rows(cx, &wanted.rows, size, &draws, tmp));
    TRY(draw_rows(cx, &among.rows, size, &draws, tmp));
    candidates real = {wanted};
    TRY(keep_matches(cx, &real, among, tmp));
    if (!real.count)
        return OK;
    out->share =
        fmin(1, (double)real.count / (double)wanted.rows.count * (double)all / (double)among.rows.count);
    for (size_t j = 0; j < wanted.width; j++)
        if (wanted.columns[j].type == COLUMN_SPARSE)
            return OK; /* its entries cannot be scrambled, and are too many to agree by chance */
    rng_shuffle(&draws, (uint32_t *)wanted.rows.index, wanted.rows.count);
    candidates made_up = {wanted, .scrambled = true};
    TRY(keep_matches(cx, &made_up, among, tmp));
    out->by_chance = (double)made_up.count >= CHANCE_SHARE * (double)real.count;
    return OK;
}
