// The project's only C++. It holds no logic.
#include "core/base/charconv.h"

#include <charconv>
#include <dragonbox/dragonbox.h>

const char *charconv_read(const char *first, const char *last, double *value) {
    auto result = std::from_chars(first, last, *value);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

__attribute__((flatten)) decimal_form charconv_shortest(double value) {
    auto result = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    return {result.significand, result.exponent};
}

char *charconv_write_whole(char *first, char *last, long long value) {
    return std::to_chars(first, last, value).ptr;
}
