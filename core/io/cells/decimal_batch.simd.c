/* This stands in front of decimal_read because, without it, a prediction for 1,000 rows of six-decimal
 * numbers takes 23% longer. Each 64-bit lane holds the eight bytes that end one cell. For the cell 12.34:
 *
 *     byte       0  1  2  3  4  5  6  7
 *     ending     7  5  ,  1  2  .  3  4     the text, with the end of the cell before
 *     digits     0  0  0  0  1  2  3  4     as values, moved up over the mark
 *     divisor    0  0  0  0  0  1  0  0     a 1 in the mark's place spells 100
 */
#include "core/io/cells/decimal_batch.h"

#include "core/math/vec.h"

typedef uint8_t lanes8 __attribute__((vector_size(VEC_BYTES)));
typedef uint16_t lanes16 __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t lanes32 __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t lanes64 __attribute__((vector_size(VEC_BYTES), may_alias));

typedef struct {
    _Alignas(VEC_BYTES) uint64_t endings[DECIMAL_BATCH];
    uint64_t
        heads[DECIMAL_BATCH]; /* bits 0-31 the size, 32-39 the kind; 0 for a cell that cannot be loaded */
    uint64_t firsts[DECIMAL_BATCH];
} gathered_cells;

static void gather_cells(decimal_batch b, gathered_cells *out) {
    uintptr_t lowest = (uintptr_t)b.within.data + 8, reach = b.within.size - MIN(b.within.size, 8);
    for (size_t i = 0; i < b.count; i++, b.cells += b.stride) {
        const char *text = b.cells->data;
        if (__builtin_expect((uintptr_t)text - lowest >= reach, 0)) {
            out->endings[i] = out->heads[i] = out->firsts[i] = 0;
            continue;
        }
        memcpy(&out->endings[i], text + b.cells->size - 8, 8);
        memcpy(&out->heads[i], (const char *)b.cells + offsetof(cell, size), 8);
        out->firsts[i] = (uint8_t)*text;
    }
    for (size_t i = b.count; i % LANES; i++)
        out->endings[i] = out->heads[i] = out->firsts[i] = 0;
}

/* The number that each lane's eight digit values spell. */
static inline vec lanes_value(lanes64 digits) {
    lanes16 twos = (lanes16)digits * (10 << 8 | 1) >> 8;
    lanes32 fours = (lanes32)twos * (100 << 16 | 1) >> 16;
    lanes64 eights = ((lanes64)(fours * 10000) & UINT32_MAX) + ((lanes64)fours >> 32);
    return (vec)(eights | (lanes64)vec_all(0x1p52)) - 0x1p52;
}

/* Digit values, with the mark taken out. */
typedef struct {
    lanes64 digits, divisor, sign;
} split_lanes;

/* Sets all the bits of the lanes in `unread` that are not plain numbers. */
static inline split_lanes split(const decimal_batch *b, lanes64 ending, lanes64 head, lanes64 first,
                                lanes64 *unread) {
    lanes64 negative = (lanes64)(first == '-'), size = (head & UINT32_MAX) + negative;
    lanes64 unused_bits = (64 - (size << 3)) & 63;
    lanes64 from_first = (lanes64)((lanes8)ending ^ '0') >> unused_bits, digits = from_first << unused_bits;
    lanes64 marks = (lanes64)((lanes8)digits == (uint8_t)(b->mark ^ '0')), mark_bit = marks & -marks;
    lanes64 whole = (lanes64)(marks == 0), before = (mark_bit - 1) & ~whole;
    lanes64 strays = (lanes64)((lanes8)digits > 9) ^ ((mark_bit << 8) - mark_bit);
    lanes64 padded = (lanes64)((from_first & 0xf0ff) == 0) & (lanes64)(size != 1);
    lanes64 doubtful =
        marks & (lanes64)((head >> CELL_KIND_SHIFT & 0xff) != CELL_LITERAL) & -(uint64_t)!b->settled;
    *unread = (lanes64)(((size - 1) >> 3 | strays | marks >> 56 | padded | doubtful) != 0);
    /* The digits before the mark move up over it. A 1 in its place spells the power of ten to divide by. */
    return (split_lanes){(digits & ~(before | marks)) | (digits & before) << 8, mark_bit | whole << 63 >> 7,
                         negative << 63};
}

static uint64_t read_batch(const decimal_batch *batch, double *values) {
    const decimal_batch b = *batch;
    gathered_cells cells;
    gather_cells(b, &cells);
    split_lanes parts[DECIMAL_BATCH / LANES];
    lanes64 bits, all_unread = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        bits[lane] = (uint64_t)1 << lane;
    for (size_t i = 0; i < b.count; i += LANES) {
        lanes64 unread;
        parts[i / LANES] = split(&b, *(lanes64 *)(cells.endings + i), *(lanes64 *)(cells.heads + i),
                                 *(lanes64 *)(cells.firsts + i), &unread);
        all_unread |= unread & bits << i;
    }
    /* In a loop of its own, since one chain of this length would leave the processor waiting. */
    for (size_t i = 0; i < b.count; i += LANES) {
        split_lanes p = parts[i / LANES];
        vec value = lanes_value(p.digits) / lanes_value(p.divisor);
        vec_store_some(values + i, b.count - i, (vec)((lanes64)value | p.sign));
    }
    uint64_t unread = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        unread |= all_unread[lane];
    return unread & UINT64_MAX >> (DECIMAL_BATCH - b.count);
}

SIMD_TABLE(decimal_batch_table, decimal_batches) = {.read = read_batch};
