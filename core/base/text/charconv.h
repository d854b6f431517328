/* C linkage for the C++ library's <charconv>, which is exact and several times faster than libc. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the end of the number at `first`, or null if there is none or it is out of range. */
const char *charconv_read(const char *first, const char *last, double *value);

/* Write the shortest text that reads back exactly, and return its end. */
char *charconv_write(char *first, char *last, double value);
char *charconv_write_scientific(char *first, char *last, double value);
char *charconv_write_whole(char *first, char *last, long long value);

#ifdef __cplusplus
}
#endif
