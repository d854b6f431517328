#include "server/files.h"

#include "core/base/file.h"

static const size_t MAX_SETTINGS_FILE = MIB;

status read_settings_file(ctx *cx, const char *flag, const char *path, buffer *out) {
    status result = file_read(cx, path, MAX_SETTINGS_FILE, out);
    return result == OK ? OK : fail(cx, result, "%s: %s", flag, cx->error.message);
}
