/* Text is taken 64 bytes at a time, as masks with a bit for each byte, after Langdale and Lemire, "Parsing
 * gigabytes of JSON per second" (2019). Without this, an upload of quoted cells takes half as long again.
 *
 *     text         a , " b , c " , d \n
 *     quotes       0 0 1 0 0 0 1 0 0 0      lowest bit first
 *     inside       0 0 1 1 1 1 0 0 0 0      the running parity of the quotes
 *     separators   0 1 0 0 0 0 0 1 0 1
 */
#include "core/io/csv/plain_rows.h"

#include "core/io/cells/bytes.h"
#include "core/math/vec.h"

enum { BLOCK = 64, PREFETCH_BYTES = 2048 };

/* The bytes of a block from `low` to `low + reach`. */
static inline uint64_t bytes_between(const char *block, char low, uint8_t reach) {
    typedef uint8_t lanes8 __attribute__((vector_size(VEC_BYTES), aligned(1), may_alias));
    uint64_t bits = 0;
    for (size_t at = 0; at < BLOCK; at += VEC_BYTES) {
        lanes8 bytes = *(const lanes8 *)(block + at);
#if VEC_BYTES == 64
        bits = _mm512_cmple_epu8_mask((__m512i)(bytes - (uint8_t)low), _mm512_set1_epi8((char)reach));
#elif VEC_BYTES == 32
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)(bytes - (uint8_t)low <= reach)) << at;
#else
        bits |= (uint64_t)bytes_mask((bytes16)(bytes - (uint8_t)low <= reach)) << at;
#endif
    }
    return bits;
}

static inline uint64_t bytes_equal(const char *block, char wanted) {
    return bytes_between(block, wanted, 0);
}

static inline const char *whole_block_at(span text, size_t offset) {
    __builtin_prefetch(text.data + MIN(offset + PREFETCH_BYTES, text.size));
    return text.data + offset;
}

/* The last block is a copy, which ends the last line if the text does not. */
static inline const char *block_at(span text, size_t offset, char copy[static BLOCK]) {
    size_t left = text.size - offset;
    if (__builtin_expect(left >= BLOCK, 1))
        return whole_block_at(text, offset);
    memcpy(memset(copy, 'x', BLOCK), text.data + offset, left);
    if (text.data[text.size - 1] != '\n')
        copy[left] = '\n';
    return copy;
}

/* `before` is the mask for the block before. */
static inline uint64_t inside_quotes(uint64_t quotes, uint64_t before) {
    if (quotes)
        for (int shift = 1; shift < BLOCK; shift *= 2)
            quotes ^= quotes << shift;
    return quotes ^ -(before >> (BLOCK - 1));
}

/* The bytes that follow those of `mask`. */
static inline uint64_t following(uint64_t mask, uint64_t before) {
    return mask << 1 | before >> (BLOCK - 1);
}

/* All but `inside` and `opening` leave out what is inside quotes. */
typedef struct {
    uint64_t feeds, separators, inside, opening, closing, returns, blanks, apostrophes;
} block_masks;

static inline block_masks classify(const char *block, char delimiter, uint64_t inside_before) {
    uint64_t quotes = bytes_equal(block, '"'), inside = inside_quotes(quotes, inside_before);
    block_masks m = {.inside = inside, .opening = quotes & inside, .closing = quotes & ~inside};
    m.feeds = bytes_equal(block, '\n') & ~inside;
    m.separators = m.feeds | (bytes_equal(block, delimiter) & ~inside);
    m.returns = bytes_equal(block, '\r') & ~inside;
    m.blanks = bytes_between(block, '\0', ' ') & ~(inside | m.separators | m.returns);
    m.apostrophes = bytes_equal(block, '\'');
    return m;
}

typedef struct {
    size_t rows;
    uint64_t faults, odd_cells, quotes; /* any bit counts */
    bool row_is_blank;                  /* so far */
} tally;

static inline __attribute__((always_inline)) void count_block(block_masks m, block_masks last, tally *t) {
    uint64_t starts = following(m.separators, last.separators), ends = m.separators | m.returns;
    /* Adding a row's first bit to a run of ones carries it past the run: to the line feed, if the row is
     * blank. */
    uint64_t no_data = (ends | m.blanks | m.opening | m.closing) & ~m.feeds, first_data;
    t->row_is_blank =
        __builtin_add_overflow(no_data, following(m.feeds, last.feeds) | t->row_is_blank, &first_data);
    t->faults |= (first_data & m.feeds) | (m.opening & ~starts) |
                 (following(m.closing, last.closing) & ~ends) |
                 (following(m.returns, last.returns) & ~m.feeds);
    t->odd_cells |= (starts & m.blanks) | (following(m.blanks, last.blanks) & ends) |
                    ((starts | following(m.opening, last.opening)) & m.apostrophes);
    t->quotes |= m.opening;
    t->rows += (size_t)__builtin_popcountll(m.feeds);
}

/* Counts the first blocks, for as long as only two of their masks have bits, as in a file of numbers.
 * Gives the offset of the next. */
static inline size_t count_bare_blocks(span text, char delimiter, block_masks *last, tally *t) {
    size_t offset = 0;
    block_masks before = {last->feeds, last->separators};
    for (; text.size - offset >= BLOCK; offset += BLOCK) {
        const char *block = whole_block_at(text, offset);
        block_masks m = {bytes_equal(block, '\n')};
        m.separators = m.feeds | bytes_equal(block, delimiter);
        if (bytes_between(block, '\0', '\'') & ~m.separators)
            break;
        count_block(m, before, t);
        before = m;
    }
    *last = before;
    return offset;
}

static bool count_rows(span text, char delimiter, plain_count *out) {
    block_masks last = {UINT64_MAX, UINT64_MAX};
    tally t = {0};
    for (size_t offset = count_bare_blocks(text, delimiter, &last, &t); offset <= text.size && !t.faults;
         offset += BLOCK) {
        char copy[BLOCK];
        block_masks m = classify(block_at(text, offset, copy), delimiter, last.inside);
        count_block(m, last, &t);
        last = m;
    }
    if (t.faults || last.inside >> (BLOCK - 1))
        return false;
    *out = (plain_count){t.rows, t.quotes != 0, !t.odd_cells && delimiter != ' ' && delimiter != '\''};
    return true;
}

/* Cells go eight at a time whether or not there are that many, since a loop of varying length is
 * mispredicted. So they are made as numbers: those that are too many may point anywhere. */
static inline void store_cells(uintptr_t from, uintptr_t block, uint64_t separators, cell *out) {
    while (separators) {
#pragma GCC unroll 8
        for (size_t k = 0; k < PLAIN_SPARE_CELLS; k++, separators &= separators - 1) {
            uintptr_t to = block + (uintptr_t)__builtin_ctzll(separators | UINT64_C(1) << (BLOCK - 1));
            uint64_t head = (to - from) | (uint64_t)CELL_TEXT << CELL_KIND_SHIFT;
            memcpy(&out->data, &from, sizeof from);
            memcpy((char *)out++ + offsetof(cell, size), &head, sizeof head);
            from = to + 1;
        }
    }
}

/* The last cell of a row keeps its CR, and a quoted one its quotes. */
static bool cut_at_separators(span text, char delimiter, cell *cells, const cell *end) {
    size_t from = 0;
    uint64_t inside = 0;
    for (size_t offset = 0; offset <= text.size; offset += BLOCK) {
        char copy[BLOCK];
        block_masks m = classify(block_at(text, offset, copy), delimiter, inside);
        inside = m.inside;
        if (!m.separators)
            continue;
        size_t count = (size_t)__builtin_popcountll(m.separators);
        if (count > (size_t)(end - cells) || offset + BLOCK - from > MAX_CELL_BYTES)
            return false;
        store_cells((uintptr_t)text.data + from, (uintptr_t)text.data + offset, m.separators, cells);
        cells += count;
        from = offset + BLOCK - (size_t)__builtin_clzll(m.separators);
    }
    return cells == end;
}

/* There are as many line ends as rows, so if each row ends with one, each has the right width. */
static bool end_rows(span text, size_t rows, size_t width, cell *cells) {
    for (size_t row = 0; row < rows; row++) {
        cell *last = &cells[row * width + width - 1];
        const char *end = last->data + last->size;
        if (end < text.data + text.size && *end != '\n')
            return false;
        last->size -= last->size && end[-1] == '\r';
    }
    return true;
}

static void take_off_quotes(cell *cells, size_t count) {
    for (cell *c = cells; c < cells + count; c++) {
        bool quoted = c->size && c->data[0] == '"';
        c->data += quoted;
        c->size -= 2U * quoted;
        c->quoted = quoted;
    }
}

static bool cut_rows(span text, char delimiter, plain_count count, size_t width, cell *cells) {
    if (!count.can_cut || !cut_at_separators(text, delimiter, cells, cells + count.rows * width) ||
        !end_rows(text, count.rows, width, cells))
        return false;
    if (count.has_quotes)
        take_off_quotes(cells, count.rows * width);
    return true;
}

SIMD_TABLE(plain_rows_table, plain_rows) = {.count = count_rows, .cut = cut_rows};
