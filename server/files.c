#include "server/files.h"

#include <errno.h>
#include <stdio.h>

static const size_t MAX_SETTINGS_FILE = MIB;

status read_settings_file(ctx *cx, const char *flag, const char *path, buffer *out) {
    FILE *file = fopen(path, "re");
    int error = file ? 0 : errno;
    if (file) {
        char piece[4096];
        while (out->size <= MAX_SETTINGS_FILE && !out->refused && !feof(file) && !ferror(file))
            buffer_add(out, piece, fread(piece, 1, sizeof piece, file));
        error = ferror(file) ? errno : out->size > MAX_SETTINGS_FILE ? EFBIG : 0;
        fclose(file);
    }
    if (error)
        return fail(cx, E_INVALID, "%s: cannot read %.200s: %s.", flag, path, strerrordesc_np(error));
    return buffer_status(cx, out);
}
