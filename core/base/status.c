#include "core/base/status.h"

const char *status_name(status code) {
    static const char *const names[] = {
        [OK] = "ok",
        [E_MALFORMED] = "malformed",
        [E_INVALID] = "invalid",
        [E_UNAUTHORIZED] = "unauthorized",
        [E_FORBIDDEN] = "forbidden",
        [E_NOT_FOUND] = "not_found",
        [E_NOT_ALLOWED] = "not_allowed",
        [E_UNSUPPORTED] = "unsupported",
        [E_CONFLICT] = "conflict",
        [E_INCOMPATIBLE] = "incompatible",
        [E_TOO_LARGE] = "too_large",
        [E_MEMORY] = "out_of_memory",
        [E_BUSY] = "busy",
        [E_NUMERIC] = "numeric_failure",
        [E_CANCELLED] = "cancelled",
        [E_DAMAGED] = "damaged",
        [E_DISK_FULL] = "disk_full",
        [E_STORAGE] = "storage_failure",
        [E_INTERNAL] = "internal",
    };
    return names[code];
}
