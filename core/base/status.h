/* The one result type of everything that can fail. Only api/ turns it into an HTTP code. */
#pragma once

#define MUST_BE_CHECKED [[nodiscard]]

typedef enum MUST_BE_CHECKED status {
    OK = 0,
    E_MALFORMED,    /* input that cannot be read at all */
    E_INVALID,      /* input that is well formed but wrong */
    E_UNAUTHORIZED, /* the caller has not said who it is */
    E_FORBIDDEN,    /* the caller may not do this */
    E_NOT_FOUND,
    E_NOT_ALLOWED, /* the thing exists, but not this operation on it */
    E_UNSUPPORTED, /* input in a coding that is not understood */
    E_CONFLICT,
    E_INCOMPATIBLE, /* a promotion that would change what a call means */
    E_TOO_LARGE,    /* past a stated limit */
    E_MEMORY,       /* past the memory budget */
    E_BUSY,         /* worth trying again soon */
    E_NUMERIC,      /* a fit overflowed or diverged */
    E_CANCELLED,
    E_DAMAGED, /* stored or imported bytes fail their checks */
    E_DISK_FULL,
    E_STORAGE,
    E_INTERNAL,
} status;

/* Only macros named TRY... hide a return. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        status try_status_ = (call);                                                                         \
        if (try_status_ != OK)                                                                               \
            return try_status_;                                                                              \
    } while (0)

/* The snake_case name that error replies carry as "code". */
const char *status_name(status code);

/* Marks a failure that is deliberately not acted on. */
static inline void status_ignore(status code) {
    (void)code;
}
