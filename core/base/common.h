/* Small macros that every layer uses. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* These replace the MIN and MAX of <sys/param.h>, which evaluate an argument twice. The counter keeps the
 * names of nested uses apart. */
#undef MIN
#undef MAX
#define MIN(a, b) PICK_BY(<, a, b, PASTE(first_, __COUNTER__), PASTE(second_, __COUNTER__))
#define MAX(a, b) PICK_BY(>, a, b, PASTE(first_, __COUNTER__), PASTE(second_, __COUNTER__))
#define PICK_BY(beats, a, b, first, second)                                                                  \
    ({                                                                                                       \
        __typeof__(true ? (a) : (b)) first = (a), second = (b); /* NOLINT(bugprone-macro-parentheses) */     \
        (first) beats(second) ? (first) : (second);                                                          \
    })

#define SWAP(a, b)                                                                                           \
    do {                                                                                                     \
        __typeof__(a) *left_ = &(a), *right_ = &(b), swapped_ = *left_;                                      \
        *left_ = *right_;                                                                                    \
        *right_ = swapped_;                                                                                  \
    } while (0)

static inline size_t divide_up(size_t count, size_t by) {
    return (count + by - 1) / by;
}

static inline size_t round_up(size_t count, size_t multiple) {
    return divide_up(count, multiple) * multiple;
}

static inline size_t clamp_size(size_t value, size_t low, size_t high) {
    return MAX(low, MIN(value, high));
}

/* Saturates, so that an absurd size reaches the budget as "too large" instead of wrapping. */
static inline size_t size_product(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline pthread_mutex_t *mutex_acquire(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void mutex_release(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

/* Holds a mutex until the end of the enclosing block. */
#define LOCK(mutex)                                                                                          \
    CLEANUP(mutex_release)                                                                                   \
    __attribute__((unused)) pthread_mutex_t *PASTE(held_, __LINE__) = mutex_acquire(mutex)
