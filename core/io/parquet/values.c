#include "core/io/parquet/values.h"

#include "core/io/cells/unaligned.h"
#include "core/io/cells/values.h"

enum { DAY = 86400, EXACT_POWERS = 18 };

static const int64_t LARGEST_EXACT = INT64_C(1) << 53;

static int64_t ten_to(unsigned power) {
    int64_t result = 1;
    while (power--)
        result *= 10;
    return result;
}

static inline int64_t load_integer(const parquet_column *c, const char *at) {
    return c->width == 8                  ? LOAD(int64_t, at)
           : c->meaning == MEANS_UNSIGNED ? (int64_t)LOAD(uint32_t, at)
                                          : LOAD(int32_t, at);
}

/* The digits of a big-endian integer in two's complement, which is how a long decimal is stored. They
 * are written backwards from `end`. */
static span write_long_integer(span bytes, char *end) {
    uint8_t size[MAX_DECIMAL_BYTES];
    bool negative = bytes.size && (int8_t)bytes.data[0] < 0;
    for (size_t i = bytes.size, carry = negative; i--; carry >>= 8) {
        carry += (uint8_t)(negative ? ~bytes.data[i] : bytes.data[i]);
        size[i] = (uint8_t)carry;
    }
    char *at = end;
    for (bool more = true; more;) {
        unsigned rest = 0;
        more = false;
        for (size_t i = 0; i < bytes.size; i++, rest %= 10) {
            rest = rest << 8 | size[i];
            more |= (size[i] = (uint8_t)(rest / 10)) != 0;
        }
        *--at = (char)('0' + rest);
    }
    if (negative)
        *--at = '-';
    return (span){at, (size_t)(end - at)};
}

enum { EXPONENT_ROOM = 8 };

/* Leaves room in `scratch` after the digits. */
static span write_integer(const parquet_column *c, span value, char scratch[static VALUE_TEXT_SIZE]) {
    if (c->stored >= STORED_BYTES)
        return write_long_integer(value, scratch + VALUE_TEXT_SIZE - EXPONENT_ROOM);
    int64_t integer = load_integer(c, value.data);
    if (c->meaning != MEANS_UNSIGNED || integer >= 0)
        return (span){scratch,
                      (size_t)(charconv_write_whole(scratch, scratch + NUMBER_TEXT_SIZE, integer) - scratch)};
    text_format(scratch, VALUE_TEXT_SIZE, "%llu", (unsigned long long)integer);
    return span_of(scratch);
}

/* False if it needs more than 128 bits. */
static inline bool load_digits(const parquet_column *c, span value, __int128 *out) {
    if (c->stored < STORED_BYTES) {
        int64_t integer = load_integer(c, value.data);
        *out = c->meaning == MEANS_UNSIGNED ? (__int128)(uint64_t)integer : integer;
        return true;
    }
    unsigned __int128 bits = value.size && (int8_t)value.data[0] < 0 ? ~(unsigned __int128)0 : 0;
    for (size_t i = 0; i < value.size; i++) {
        __int128 top = (__int128)bits >> 119; /* the byte about to be lost, and the next sign bit */
        if (top != 0 && top != -1)
            return false;
        bits = bits << 8 | (uint8_t)value.data[i];
    }
    *out = (__int128)bits;
    return true;
}

/* digits / 10^scale is digits / 5^scale / 2^scale. With the digits moved to the top of 128 bits, one integer
 * division gives more bits than a double holds, and its remainder settles ties. */
static double divide_long(__int128 digits, unsigned scale) {
    unsigned __int128 size = digits < 0 ? -(unsigned __int128)digits : (unsigned __int128)digits;
    uint64_t fives = (uint64_t)ten_to(scale) >> scale;
    int up = size >> 64 ? __builtin_clzll((uint64_t)(size >> 64)) : 64 + __builtin_clzll((uint64_t)size);
    unsigned __int128 quotient = (size << up) / fives;
    quotient |= quotient * fives != size << up;
    return ldexp(digits < 0 ? -(double)quotient : (double)quotient, -up - (int)scale);
}

/* Each way rounds as reading the decimal's text would. The last, for the longest, does just that. */
static bool read_decimals(const parquet_column *c, stored_values v, double *out) {
    double divisor = (double)ten_to(MIN(c->scale, EXACT_POWERS));
    for (size_t i = 0; i < v.count; i++) {
        span value = stored_value(c, v, i);
        __int128 digits;
        bool fits = load_digits(c, value, &digits) && c->scale <= EXACT_POWERS;
        if (fits && digits >= -LARGEST_EXACT && digits <= LARGEST_EXACT) {
            out[i] = c->scale ? (double)(int64_t)digits / divisor : (double)(int64_t)digits;
        } else if (!c->scale) {
            return false;
        } else if (fits) {
            out[i] = divide_long(digits, c->scale);
        } else {
            char scratch[VALUE_TEXT_SIZE];
            span text = write_integer(c, value, scratch);
            text_format(scratch + (text.data - scratch) + text.size, EXPONENT_ROOM, "e-%u", c->scale);
            number_read(span_of(text.data), &out[i]);
        }
    }
    return true;
}

static void read_reals(const parquet_column *c, stored_values v, double *out) {
    if (c->stored == STORED_DOUBLE) {
        copy_bytes(out, v.fixed, v.count * sizeof *out);
        return;
    }
    for (size_t i = 0; i < v.count; i++)
        out[i] = c->stored == STORED_FLOAT ? LOAD(float, v.fixed + i * sizeof(float))
                                           : from_half(LOAD(uint16_t, stored_value(c, v, i).data));
}

/* An INT96 is eight bytes of nanoseconds since midnight, and four of the Julian day. */
static void read_times(const parquet_column *c, stored_values v, double *out) {
    enum { JULIAN_1970 = 2440588 };
    int64_t per_second = ten_to(c->stored == STORED_INT96 ? 9 : c->scale);
    for (size_t i = 0; i < v.count; i++) {
        const char *at = v.fixed + i * c->width;
        int64_t ticks = c->stored == STORED_INT96 ? LOAD(int64_t, at) : load_integer(c, at),
                whole = ticks / per_second;
        if (c->stored == STORED_INT96)
            whole += ((int64_t)LOAD(int32_t, at + 8) - JULIAN_1970) * DAY;
        out[i] = c->meaning == MEANS_DATE ? (double)ticks * DAY
                                          : (double)whole + (double)(ticks % per_second) / (double)per_second;
    }
}

bool values_to_numbers(const parquet_column *c, stored_values v, double *out) {
    if (c->meaning == MEANS_SIGNED || c->meaning == MEANS_UNSIGNED)
        return read_decimals(c, v, out);
    (c->meaning == MEANS_REAL ? read_reals : read_times)(c, v, out);
    return true;
}

span value_to_text(const parquet_column *c, span value, char scratch[static VALUE_TEXT_SIZE]) {
    if (c->meaning >= MEANS_TEXT)
        return value;
    if (c->meaning == MEANS_TIME_OF_DAY)
        return write_time_of_day((double)load_integer(c, value.data) / (double)ten_to(c->scale), scratch);
    if (c->meaning != MEANS_UUID)
        return write_integer(c, value, scratch);
    size_t size = 0;
    for (size_t i = 0; i < value.size; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            scratch[size++] = '-';
        scratch[size++] = "0123456789abcdef"[(uint8_t)value.data[i] >> 4];
        scratch[size++] = "0123456789abcdef"[value.data[i] & 15];
    }
    return (span){scratch, size};
}
