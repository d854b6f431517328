/* Each block is a byte for the width of its items, a byte for their decimals, and the items. Those of three
 * bytes are all their lower two, and then all their highest. */
#include "core/data/packing.h"

enum { BLOCK = 2048, PROBE = 16 };

static const double SCALES[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};

typedef struct {
    uint8_t width, decimals;
} block_head;

static status save_block(archive *ar, const double *values, size_t count) {
    int32_t integers[BLOCK];
    block_head head = {sizeof(double)};
    for (size_t decimals = 0; decimals < COUNT_OF(SCALES) && head.width == sizeof(double); decimals++)
        if (packing()->pack(values, MIN(count, PROBE), SCALES[decimals], integers) < sizeof(double))
            head = (block_head){(uint8_t)packing()->pack(values, count, SCALES[decimals], integers),
                                (uint8_t)decimals};
    buffer_add(ar->out, &head, sizeof head);
    char *room = buffer_room(ar->out, count * head.width);
    if (!room)
        return buffer_status(ar->cx, ar->out);
    if (head.width == sizeof(double))
        memcpy(room, values, count * sizeof(double));
    else
        packing()->narrow(integers, count, head.width, room);
    ar->out->size += count * head.width;
    return OK;
}

static status load_block(archive *ar, double *values, size_t count) {
    block_head head;
    TRY(archive_bytes(ar, &head, sizeof head));
    if (head.width == sizeof(double))
        return archive_bytes(ar, values, count * sizeof(double));
    bool known = head.width >= 1 && head.width <= sizeof(int32_t) && head.decimals < COUNT_OF(SCALES);
    TRY(archive_require(ar, known && count * head.width <= ar->in.size, "a block of values"));
    packing()->unpack(ar->in.data, count, head.width, SCALES[head.decimals], values);
    ar->in = span_from(ar->in, count * head.width);
    return OK;
}

status archive_packed(archive *ar, double *values, size_t count) {
    for (size_t at = 0; at < count; at += BLOCK)
        TRY(ar->loading ? load_block(ar, values + at, MIN(BLOCK, count - at))
                        : save_block(ar, values + at, MIN(BLOCK, count - at)));
    return OK;
}
