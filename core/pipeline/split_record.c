#include "core/pipeline/split_record.h"

static size_t bits_per_number(const split_record *r) {
    return 64 - (size_t)__builtin_clzll(r->rows | 1);
}

/* With room to read a whole word at the last number. */
static size_t held_out_bytes(const split_record *r) {
    return r->held_out_count * bits_per_number(r) / 8 + sizeof(uint64_t);
}

static uint32_t held_out_row(const split_record *r, size_t i) {
    size_t bits = bits_per_number(r);
    uint64_t word;
    memcpy(&word, r->held_out + i * bits / 8, sizeof word);
    return (uint32_t)(word >> i * bits % 8 & ((UINT64_C(1) << bits) - 1));
}

status split_record_make(ctx *cx, const split *s, size_t rows, arena *keep, split_record *out) {
    *out = (split_record){.rows = rows, .held_out_count = s->test.count};
    uint8_t *training = TRY_NEW(cx, keep, uint8_t, divide_up(rows, 8));
    uint8_t *next = TRY_NEW(cx, keep, uint8_t, held_out_bytes(out));
    out->training = training;
    out->held_out = next;
    for (size_t i = 0; i < s->train.count; i++)
        training[row_at(s->train, i) / 8] |= 1 << row_at(s->train, i) % 8;
    uint64_t pending = 0;
    for (size_t i = 0, bits = bits_per_number(out), filled = 0; i < s->test.count; i++) {
        pending |= (uint64_t)row_at(s->test, i) << filled;
        memcpy(next, &pending, sizeof pending);
        filled += bits;
        next += filled / 8;
        pending >>= filled / 8 * 8;
        filled %= 8;
    }
    return OK;
}

status split_record_read(ctx *cx, const split_record *r, arena *keep, split *out) {
    uint32_t *train = TRY_RAW(cx, keep, uint32_t, r->rows);
    uint32_t *test = TRY_RAW(cx, keep, uint32_t, r->held_out_count);
    *out = (split){.train = {.index = train}, .test = {.index = test, .count = r->held_out_count}};
    for (uint32_t row = 0; row < r->rows; row++) {
        train[out->train.count] = row;
        out->train.count += r->training[row / 8] >> row % 8 & 1;
    }
    for (size_t i = 0; i < r->held_out_count; i++)
        test[i] = held_out_row(r, i);
    return OK;
}

status split_record_persist(archive *ar, split_record *r) {
    TRY(archive_size(ar, &r->rows, MAX_ROWS));
    if (!r->rows)
        return OK;
    TRY(archive_size(ar, &r->held_out_count, r->rows));
    TRY(archive_array(ar, &r->training, divide_up(r->rows, 8)));
    TRY(archive_array(ar, &r->held_out, held_out_bytes(r)));
    for (size_t i = 0; ar->loading && i < r->held_out_count; i++)
        TRY(archive_require(ar, held_out_row(r, i) < r->rows, "a held-out row's number"));
    return OK;
}
