/* Doubles written in full, as Python and JavaScript write them. This stands in front of from_chars because,
 * without it, a prediction for 1,000 rows of them takes 19% longer.
 *
 * Their 17 digits are too many for one exact double. But digits / 10^k is digits / 5^k / 2^k, so one integer
 * division gives more bits than a double holds, and its remainder settles ties. */
#include "core/io/cells/decimal.h"

#include "core/io/cells/values.h"

enum { MOST_DIGITS = 19, MOST_FIVES = 27 };

static uint64_t fives[MOST_FIVES + 1];

__attribute__((constructor)) static void list_powers_of_five(void) {
    for (size_t k = 0; k <= MOST_FIVES; k++)
        fives[k] = k ? 5 * fives[k - 1] : 1;
}

static uint64_t ten_to(size_t k) {
    return fives[k] << k;
}

static double divide_by_ten_to(uint64_t digits, size_t k, bool negative) {
    int up = __builtin_clzll(digits), down = __builtin_clzll(fives[k]);
    uint64_t divisor = fives[k] << down;
    unsigned __int128 dividend = (unsigned __int128)(digits << up) << 62;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= quotient * divisor != (uint64_t)dividend;
    uint64_t bits = (uint64_t)negative << 63 | (uint64_t)(1023 + down - up - 62 - (int)k) << 52;
    double scale;
    memcpy(&scale, &bits, sizeof scale);
    return (double)(int64_t)quotient * scale;
}

/* Takes an exponent such as e-05 off the end. */
static int take_exponent(span *text) {
    const char *e = text->data + text->size - 4;
    if ((e[0] | ' ') != 'e' || (e[1] != '-' && e[1] != '+') || !is_digit(e[2]) || !is_digit(e[3]))
        return 0;
    text->size -= 4;
    return (e[1] == '-' ? -1 : 1) * (10 * (e[2] - '0') + e[3] - '0');
}

int decimal_read_long(span text, char mark, span within, double *value) {
    bool negative = text.data[0] == '-';
    int exponent = take_exponent(&text);
    const char *at = text.data + negative, *end = text.data + text.size, *first = at;
    uint64_t digits = 0;
    while (at < end && is_digit(*at))
        digits = 10 * digits + (uint64_t)(*at++ - '0');
    if (at == first || end - at < 2 || *at != mark)
        return NOT_PLAIN;
    size_t before = (size_t)(at++ - first), decimals = (size_t)(end - at), k = decimals - (size_t)exponent;
    if (before == 1 && digits == 0)
        for (before = 0; end - at > MOST_DIGITS && *at == '0';)
            at++;
    if (before + (size_t)(end - at) > MOST_DIGITS || k > MOST_FIVES)
        return NOT_PLAIN;
    size_t tail = MIN((size_t)(end - at), 16), head = (size_t)(end - at) - tail;
    bytes16 last = load_digits(end, tail, within), middle = load_digits(end - tail, head, within);
    if (non_digits(last) | non_digits(middle))
        return NOT_PLAIN;
    digits = (digits * ten_to(head) + (uint64_t)digits_value(middle)) * ten_to(tail) +
             (uint64_t)digits_value(last);
    *value = digits ? divide_by_ten_to(digits, k, negative) : negative ? -0.0 : 0;
    return (int)decimals;
}
