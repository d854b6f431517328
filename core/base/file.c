#include "core/base/file.h"

#include <errno.h>
#include <stdio.h>

status file_read(ctx *cx, const char *path, size_t most, buffer *out) {
    enum { PIECE = 16384 };
    FILE *file = fopen(path, "re");
    int error = file ? 0 : errno;
    if (file) {
        while (out->size <= most && !feof(file) && !ferror(file) && buffer_room(out, PIECE))
            out->size += fread(out->data + out->size, 1, PIECE, file);
        error = ferror(file) ? errno : out->size > most ? EFBIG : 0;
        fclose(file);
    }
    if (error)
        return fail(cx, E_INVALID, "cannot read %.200s: %s.", path, strerrordesc_np(error));
    return buffer_status(cx, out);
}
