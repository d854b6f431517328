// The project's only C++. It holds no logic.
#include "core/base/text/charconv.h"

#include <charconv>

const char *charconv_read(const char *first, const char *last, double *value) {
    auto result = std::from_chars(first, last, *value);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *charconv_write(char *first, char *last, double value) {
    return std::to_chars(first, last, value).ptr;
}

char *charconv_write_scientific(char *first, char *last, double value) {
    return std::to_chars(first, last, value, std::chars_format::scientific).ptr;
}

char *charconv_write_whole(char *first, char *last, long long value) {
    return std::to_chars(first, last, value).ptr;
}
