#include "core/base/memory/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const size_t MOST_IN_MEMORY = 4 * MIB, RELEASED_AT_ONCE = 4 * MIB;

/* More is kept in memory only while that leaves the budget this empty. So it evicts nothing, and clients that
 * promise much and send little keep no work from running. */
static const size_t IDLE_DIVISOR = 16;

/* A body arrives in small pieces. Long, aligned writes let the kernel cache it in large pages, which are
 * far cheaper to fill, map and free. */
static const size_t WRITTEN_AT_ONCE = 512 * KIB;

static status disk_failure(ctx *cx, int error) {
    bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return fail(cx, full ? E_DISK_FULL : E_STORAGE, "The body cannot be written to the data folder: %s.%s",
                strerrordesc_np(error), full ? " Delete datasets or enlarge the disk." : "");
}

static status memory_status(ctx *cx, const spool *s) {
    return s->memory.refused && s->disk_error ? disk_failure(cx, s->disk_error)
                                              : buffer_status(cx, &s->memory);
}

/* Reads back what the file took, in front of `rest`, and gives the file up. */
static status return_to_memory(ctx *cx, spool *s, span rest) {
    s->disk_error = errno;
    BUFFER(all, cx);
    if (!buffer_room(&all, s->written + rest.size))
        return disk_failure(cx, s->disk_error);
    for (ssize_t got; all.size < s->written; all.size += (size_t)got)
        if ((got = pread(s->file, all.data + all.size, s->written - all.size, (off_t)all.size)) <= 0)
            return disk_failure(cx, s->disk_error);
    buffer_add(&all, rest.data, rest.size);
    SWAP(all, s->memory);
    close(s->file);
    s->on_disk = false;
    return OK;
}

/* `bytes` must be all that the file lacks. */
static status write_all(ctx *cx, spool *s, span bytes) {
    while (bytes.size) {
        ssize_t written = write(s->file, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            return return_to_memory(cx, s, bytes);
        s->written += (size_t)MAX(written, 0);
        bytes = span_from(bytes, (size_t)MAX(written, 0));
    }
    s->memory.size = 0;
    return OK;
}

static status flush(ctx *cx, spool *s) {
    return s->on_disk ? write_all(cx, s, buffer_span(&s->memory)) : OK;
}

static status move_to_disk(ctx *cx, spool *s) {
    char path[PATH_MAX];
    if (!s->folder)
        return OK;
    text_format(path, sizeof path, "%s/spool-XXXXXX", s->folder);
    if ((s->file = mkostemp(path, O_CLOEXEC)) < 0) {
        s->disk_error = errno;
        return OK;
    }
    unlink(path);
    s->on_disk = true;
    TRY(flush(cx, s));
    if (s->on_disk)
        buffer_free(&s->memory);
    return OK;
}

static bool reserve(ctx *cx, spool *s, size_t size) {
    size_t allowed = cx->budget->limit / IDLE_DIVISOR;
    if (size <= allowed && budget_in_use(cx->budget) <= allowed - size)
        s->room = arena_allocate(cx, &s->reserved, s->expected = size, false);
    return s->room;
}

status spool_expect(ctx *cx, spool *s, size_t size) {
    if (size > MOST_IN_MEMORY)
        return reserve(cx, s, size) ? OK : move_to_disk(cx, s);
    /* A promise costs the sender nothing, so only a modest one is taken on trust. */
    buffer_room(&s->memory, MIN(size, 512 * KIB));
    return buffer_status(cx, &s->memory);
}

static status add_unexpected(ctx *cx, spool *s, span piece) {
    s->size += piece.size;
    if (!s->on_disk && !s->disk_error && s->size > MOST_IN_MEMORY)
        TRY(move_to_disk(cx, s));
    while (s->on_disk) {
        size_t lacking = WRITTEN_AT_ONCE - (s->written + s->memory.size) % WRITTEN_AT_ONCE;
        if (piece.size < lacking)
            break;
        buffer_add(&s->memory, piece.data, lacking);
        TRY(memory_status(cx, s));
        TRY(flush(cx, s));
        piece = span_from(piece, lacking);
    }
    buffer_add(&s->memory, piece.data, piece.size);
    return memory_status(cx, s);
}

static status leave_room(ctx *cx, spool *s) {
    span held = {s->room, s->size};
    s->room = NULL;
    s->size = 0;
    status moved = add_unexpected(cx, s, held);
    arena_free(&s->reserved);
    return moved;
}

status spool_add(ctx *cx, spool *s, span piece) {
    if (s->room && piece.size > s->expected - s->size)
        TRY(leave_room(cx, s));
    if (!s->room)
        return add_unexpected(cx, s, piece);
    copy_bytes(s->room + s->size, piece.data, piece.size);
    s->size += piece.size;
    return OK;
}

status spool_contents(ctx *cx, spool *s, span *out) {
    TRY(flush(cx, s));
    if (!s->on_disk || s->size == 0) {
        *out = s->room ? (span){s->room, s->size} : buffer_span(&s->memory);
        return OK;
    }
    void *mapping = s->mapping ? s->mapping : mmap(NULL, s->size, PROT_READ, MAP_SHARED, s->file, 0);
    if (mapping == MAP_FAILED)
        return disk_failure(cx, errno);
    s->mapping = mapping;
    *out = (span){mapping, s->size};
    return OK;
}

void spool_release(const spool *s, span part) {
    size_t offset = s && s->mapping ? (uintptr_t)part.data - (uintptr_t)s->mapping : SIZE_MAX;
    if (offset == SIZE_MAX || offset > s->size || part.size > s->size - offset)
        return;
    /* Each call interrupts the other threads, so whole stretches go at once, as reading leaves them. */
    size_t from = offset / RELEASED_AT_ONCE * RELEASED_AT_ONCE,
           to = (offset + part.size) / RELEASED_AT_ONCE * RELEASED_AT_ONCE;
    from -= from ? RELEASED_AT_ONCE : 0; /* another thread may have been behind */
    if (to > offset)
        madvise((char *)s->mapping + from, to - from, MADV_DONTNEED);
}

void spool_free(spool *s) {
    if (s->mapping)
        munmap(s->mapping, s->size);
    if (s->on_disk)
        close(s->file);
    buffer_free(&s->memory);
    arena_free(&s->reserved);
    *s = spool_make(s->memory.budget, s->folder);
}

static void free_kept(void *s) {
    spool_free(s);
}

status spool_create(ctx *cx, const char *folder, arena *keep, spool **out) {
    *out = TRY_NEW(cx, keep, spool, 1);
    **out = spool_make(cx->budget, folder);
    return arena_defer(cx, keep, free_kept, *out);
}
