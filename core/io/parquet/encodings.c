#include "core/io/parquet/encodings.h"

/* Values follow one another from the lowest bit of the first byte. With a width of 3:
 *
 *     byte 0: c c b b b a a a     byte 1: f e e e d d d c
 */
static inline uint64_t bits_at(span bytes, size_t bit, unsigned width) {
    unsigned __int128 window = 0;
    memcpy(&window, bytes.data + bit / 8, MIN(bytes.size - bit / 8, sizeof(uint64_t) + 1));
    return (uint64_t)(window >> bit % 8 & (((unsigned __int128)1 << width) - 1));
}

/* The same with one load, for up to 56 bits that have eight bytes from their start. */
static inline uint64_t bits_within(const char *bytes, size_t bit, unsigned width) {
    uint64_t window;
    memcpy(&window, bytes + bit / 8, sizeof window);
    return window >> bit % 8 & ((UINT64_C(1) << width) - 1);
}

void take_bit_packed(byte_reader *r, unsigned width, size_t count, uint32_t *out) {
    span reach = r->rest;
    take_bytes(r, divide_up(count * width, 8));
    if (r->broken)
        return;
    size_t quick = width && reach.size > 8 ? MIN(count, (reach.size - 8) * 8 / width) : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < quick; i++)
        out[i] = (uint32_t)bits_within(reach.data, i * width, width);
    for (size_t i = quick; i < count; i++)
        out[i] = (uint32_t)bits_at(reach, i * width, width);
}

/* Each run starts with a varint: twice its length and then the value, or twice its groups of eight, plus one,
 * and then those values bit-packed. */
void take_runs(byte_reader *r, unsigned width, size_t count, uint32_t *out) {
    if (width > 32)
        reader_break(r);
    while (count && !r->broken) {
        uint64_t head = take_varint(r);
        size_t length = MIN(head & 1 ? size_product(head >> 1, 8) : head >> 1, count);
        if (head & 1) {
            take_bit_packed(r, width, length, out);
        } else {
            uint32_t value = (uint32_t)take_unsigned(r, divide_up(width, 8));
            for (size_t i = 0; i < length; i++)
                out[i] = value;
        }
        out += length;
        count -= length;
    }
}

static inline void store(char *out, size_t size, size_t index, uint64_t value) {
    if (size == sizeof value)
        memcpy(out + index * size, &value, sizeof value);
    else
        memcpy(out + index * size, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

/*     header   values in a block | miniblocks in a block | count | the first value
 *     block    the least difference | each miniblock's width | each miniblock's differences above the least
 */
void take_deltas(byte_reader *r, size_t size, size_t count, char *out) {
    uint64_t per_block = take_varint(r), miniblocks = take_varint(r), declared = take_varint(r);
    uint64_t value = (uint64_t)take_zigzag(r), length = miniblocks ? per_block / miniblocks : 0;
    if (declared != count || !length || length % 8 || length > UINT32_MAX)
        reader_break(r);
    if (count && !r->broken)
        store(out, size, 0, value);
    for (size_t done = 1; done < count && !r->broken;) {
        uint64_t least = (uint64_t)take_zigzag(r);
        span widths = take_bytes(r, miniblocks);
        for (size_t m = 0; m < widths.size && done < count && !r->broken; m++) {
            unsigned width = (uint8_t)widths.data[m];
            size_t wanted = MIN(length, count - done);
            span reach = r->rest;
            if (width > 64 || divide_up(wanted * width, 8) > reach.size) {
                reader_break(r);
                return;
            }
            take_bytes(r, MIN(length * width / 8, reach.size)); /* the last one's padding may be left off */
            bool quick = width <= 56 && r->rest.size >= 8;
            for (size_t i = 0; i < wanted; i++) {
                value += least + (quick ? bits_within(reach.data, i * width, width)
                                        : bits_at(reach, i * width, width));
                store(out, size, done++, value);
            }
        }
    }
}
