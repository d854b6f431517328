/* Numbers with a currency, a percent sign or a unit. */
#include <utf8proc.h>

#include "core/io/cells/values.h"

enum { LONGEST_AMOUNT = 64 };

/* Any Unicode currency sign, perhaps after a country's letters as in US$; or a common currency's name. */
static bool is_currency(span text) {
    enum { MOST_LETTERS = 3 };
    static const char *const names[] = {"USD", "EUR", "GBP", "JPY", "CNY", "RMB", "INR", "CHF", "CAD",
                                        "AUD", "NZD", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "BRL",
                                        "MXN", "KRW", "SGD", "HKD", "ZAR", "AED", "Rs",  "Rs.", "Rp",
                                        "kr",  "kr.", "zł",  "Kč",  "円",  "元",  "원",  NULL};
    size_t letters = 0;
    while (letters < MIN(text.size, MOST_LETTERS) && text.data[letters] >= 'A' && text.data[letters] <= 'Z')
        letters++;
    utf8proc_int32_t sign;
    utf8proc_ssize_t size = (utf8proc_ssize_t)(text.size - letters);
    if (size && utf8proc_iterate((const utf8proc_uint8_t *)text.data + letters, size, &sign) == size &&
        utf8proc_category(sign) == UTF8PROC_CATEGORY_SC)
        return true;
    return is_one_of(text, names);
}

/* The decimal mark that goes with a currency, where its users agree: $1,200 is never a little over one
 * dollar. */
static notation usual_notation(span symbol) {
    static const char *const with_comma[] = {"R$", "BRL", "Rp", "zł", "Kč", "kr", "kr.", NULL};
    static const char *const with_point[] = {"$",   "US$", "A$", "C$",  "CA$", "AU$", "NZ$", "HK$",
                                             "S$",  "£",   "¥",  "￥",  "₹",   "₩",   "USD", "GBP",
                                             "JPY", "INR", "Rs", "Rs.", "円",  "원",  NULL};
    return is_one_of(symbol, with_point)   ? NOTATION_POINT
           : is_one_of(symbol, with_comma) ? NOTATION_COMMA
                                           : NOTATION_UNKNOWN;
}

/* An amount taken apart: -$ 1,200 has the symbol $ and the number -1,200. */
typedef struct {
    span symbol;
    char number[LONGEST_AMOUNT];
    size_t size;
} amount;

static size_t sign_size(span text) {
    return span_starts(text, "\u2212") || span_starts(text, "\u2013")
               ? strlen("\u2212")
               : text.size && strchr("-+()", text.data[0]);
}

/* Takes what stands on one side of the digits. Signs and brackets join the number; the rest is the symbol. */
static bool take_side(span side, amount *out) {
    while ((side = trim_blanks(side)).size) {
        size_t size = sign_size(side);
        copy_bytes(out->number + out->size, side.data, size);
        out->size += size;
        if (!size && out->symbol.size)
            return false;
        if (!size) {
            while (size < side.size && !sign_size(span_from(side, size)))
                size++;
            out->symbol = trim_blanks((span){side.data, size});
        }
        side = span_from(side, size);
    }
    return true;
}

static bool take_apart(span text, amount *out) {
    if (text.size >= LONGEST_AMOUNT)
        return false;
    size_t first = 0, end = text.size;
    while (first < end && !is_digit(text.data[first]))
        first++;
    while (end > first && !is_digit(text.data[end - 1]))
        end--;
    /* The point of $.50 belongs to the number, and that of Rs.50 to the symbol. */
    first -= first && first < end && strchr(".,", text.data[first - 1]) &&
             (first < 2 || text.data[first - 2] < 'a');
    out->symbol.size = out->size = 0;
    if (!take_side((span){text.data, first}, out))
        return false;
    copy_bytes(out->number + out->size, text.data + first, end - first);
    out->size += end - first;
    return take_side(span_from(text, end), out) && out->symbol.size && out->size;
}

static verdict read_apart(const amount *a, notation way, double *value) {
    span number = {a->number, a->size};
    if (!span_is(a->symbol, "%") && !is_currency(a->symbol))
        return UNREADABLE;
    if (span_is(number, "-") && !span_is(a->symbol, "%")) { /* zero, in a spreadsheet's accounting format */
        *value = 0;
        return READ_PLAINLY;
    }
    verdict read = read_number(number, way, value);
    notation usual = read & READ_AMBIGUOUS ? usual_notation(a->symbol) : NOTATION_UNKNOWN;
    bool grouped = (way == NOTATION_POINT) == ((read & READ_WITH_COMMA) != 0);
    if (usual == NOTATION_COMMA && way == NOTATION_POINT && !grouped)
        return UNREADABLE;
    return usual == way && grouped ? READ_UNIQUELY : read;
}

verdict read_amount(span text, notation way, double *value) {
    amount a;
    verdict read = take_apart(text, &a) ? read_apart(&a, way, value) : UNREADABLE;
    return read ? read | READ_WITH_SYMBOL : UNREADABLE;
}

bool is_amount(span text, span *symbol) {
    amount a;
    if (!take_apart(text, &a))
        return false;
    *symbol = a.symbol;
    return read_apart(&a, NOTATION_POINT, &(double){0}) || read_apart(&a, NOTATION_COMMA, &(double){0});
}

bool is_number_with_unit(span text) {
    enum { LONGEST_UNIT = 6 };
    static const char *const units[] = {
        "mg", "g",   "kg", "lb",  "lbs", "oz",  "mm",  "cm",   "m",  "km",  "in", "ft", "mi",  "ml",  "l",
        "cc", "ms",  "s",  "min", "h",   "hr",  "hrs", "kb",   "mb", "gb",  "tb", "hz", "mhz", "ghz", "w",
        "kw", "kwh", "hp", "k",   "bn",  "mph", "rpm", "sqft", "yr", "yrs", "°",  "°C", "°F",  NULL};
    if (is_amount(text, &(span){0}))
        return true;
    size_t digits = text.size;
    while (digits && !is_digit(text.data[digits - 1]))
        digits--;
    span number = {text.data, digits}, unit = span_from(text, digits);
    double value;
    if (!unit.size || unit.size > LONGEST_UNIT ||
        !(read_number(number, NOTATION_POINT, &value) || read_number(number, NOTATION_COMMA, &value)))
        return false;
    return unit.data[0] == ' ' || value != floor(value) || is_one_of(unit, units);
}
