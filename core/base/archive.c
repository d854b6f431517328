#include "core/base/archive.h"

#include <xxhash.h>

#include "core/base/json/json.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
               "archives are copies of little-endian, 64-bit memory");

static status take(archive *ar, size_t size, span *taken) {
    TRY(archive_require(ar, size <= ar->in.size, "a length"));
    *taken = (span){ar->in.data, size};
    ar->in = span_from(ar->in, size);
    return OK;
}

status archive_bytes(archive *ar, void *bytes, size_t size) {
    if (!ar->loading) {
        buffer_add(ar->out, bytes, size);
        return buffer_status(ar->cx, ar->out);
    }
    span taken;
    TRY(take(ar, size, &taken));
    copy_bytes(bytes, taken.data, size);
    return OK;
}

status archive_real(archive *ar, double *value) {
    return archive_bytes(ar, value, sizeof *value);
}

status archive_size(archive *ar, size_t *value, size_t largest) {
    TRY(archive_bytes(ar, value, sizeof *value));
    return archive_require(ar, *value <= largest, "a count");
}

status archive_flag(archive *ar, bool *value) {
    return archive_whole(ar, value, 1);
}

/* When loading, the text is borrowed from the input. */
static status archive_span(archive *ar, span *text) {
    uint32_t size = (uint32_t)text->size;
    TRY(archive_require(ar, size == text->size, "a text's length"));
    TRY(archive_bytes(ar, &size, sizeof size));
    if (!ar->loading)
        return archive_bytes(ar, (void *)text->data, size);
    TRY(take(ar, size, text));
    return archive_require(ar, text_valid_length(*text) == size, "a text");
}

status archive_text(archive *ar, const char **text) {
    span bytes = ar->loading ? (span){0} : span_of(*text);
    TRY(archive_span(ar, &bytes));
    return ar->loading ? arena_text(ar->cx, ar->keep, bytes.data, bytes.size, text) : OK;
}

status archive_json(archive *ar, const cJSON **tree) {
    BUFFER(written, ar->cx);
    if (!ar->loading)
        json_write(&written, *tree);
    TRY(buffer_status(ar->cx, &written));
    span text = buffer_span(&written);
    TRY(archive_span(ar, &text));
    if (!ar->loading)
        return OK;
    cJSON *parsed;
    status read = json_parse(ar->cx, text, &parsed);
    TRY(archive_require(ar, read != E_MALFORMED, "a document"));
    TRY(read);
    *tree = parsed;
    return json_keep(ar->cx, ar->keep, parsed);
}

status archive_dictionary(archive *ar, dictionary *d) {
    size_t count = d->count;
    TRY(archive_size(ar, &count, UINT32_MAX - 1));
    for (size_t i = 0; i < count; i++) {
        span text = ar->loading ? (span){0} : d->texts[i];
        TRY(archive_span(ar, &text));
        uint32_t id = (uint32_t)i;
        if (ar->loading)
            TRY(dictionary_add(ar->cx, d, ar->keep, text, &id));
        TRY(archive_require(ar, id == i, "a list of names"));
    }
    return OK;
}

status archive_borrowed_bytes(archive *ar, span *bytes) {
    TRY(archive_size(ar, &bytes->size, SIZE_MAX));
    if (!ar->loading)
        return archive_bytes(ar, (void *)bytes->data, bytes->size);
    TRY(archive_require(ar, bytes->size <= ar->in.size, "a length"));
    bytes->data = ar->in.data;
    ar->in = span_from(ar->in, bytes->size);
    return OK;
}

status archive_fixed_text(archive *ar, char *text, size_t room) {
    span bytes = ar->loading ? (span){0} : span_of(text);
    TRY(archive_span(ar, &bytes));
    if (ar->loading)
        text_format(text, room, "%.*s", (int)MIN(bytes.size, room), bytes.data);
    return OK;
}

status archive_failure(archive *ar, failure *error) {
    TRY(archive_whole(ar, &error->code, E_INTERNAL));
    TRY(archive_flag(ar, &error->never_fits));
    TRY(archive_fixed_text(ar, error->field, sizeof error->field));
    return archive_fixed_text(ar, error->message, sizeof error->message);
}

status archive_warnings(archive *ar, const cJSON **items) {
    bool any = *items != NULL;
    TRY(archive_flag(ar, &any));
    if (!any) {
        *items = NULL;
        return OK;
    }
    TRY(archive_json(ar, items));
    bool sound = cJSON_IsArray(*items);
    const cJSON *item;
    cJSON_ArrayForEach(item, *items)
        sound &= json_text(item, "code") && json_text(item, "message");
    return archive_require(ar, sound, "a list of warnings");
}

status archive_plain_items(archive *ar, void *pointer, size_t count, size_t item_size) {
    size_t size = size_product(count, item_size);
    void *items;
    memcpy(&items, pointer, sizeof items);
    if (ar->loading) {
        TRY(archive_require(ar, size <= ar->in.size, "an array's length"));
        items = TRY_RAW(ar->cx, ar->keep, char, size);
        memcpy(pointer, &items, sizeof items);
    }
    return archive_bytes(ar, items, size);
}

status archive_zeroed_items(archive *ar, void *pointer, size_t count, size_t item_size) {
    if (!ar->loading)
        return OK;
    TRY(archive_require(ar, count <= ar->in.size, "a list's length"));
    void *items = TRY_NEW(ar->cx, ar->keep, char, size_product(count, item_size));
    memcpy(pointer, &items, sizeof items);
    return OK;
}

status archive_save(ctx *cx, const archive_kind *kind, const void *thing, buffer *out) {
    archive ar = {.cx = cx, .out = out, .format = kind->format};
    size_t start = out->size;
    buffer_add(out, kind->magic, sizeof kind->magic);
    TRY(archive_size(&ar, &ar.format, SIZE_MAX));
    TRY(kind->persist(&ar, (void *)thing)); /* saving only reads it */
    uint64_t checksum = XXH3_64bits(out->data + start, out->size - start);
    return archive_bytes(&ar, &checksum, sizeof checksum);
}

status archive_load(ctx *cx, const archive_kind *kind, span bytes, arena *keep, void *thing) {
    uint64_t checksum;
    if (bytes.size < sizeof kind->magic + sizeof checksum ||
        memcmp(bytes.data, kind->magic, sizeof kind->magic) != 0)
        return fail(cx, E_DAMAGED, "This is not a fitd %s.", kind->noun);
    bytes.size -= sizeof checksum;
    memcpy(&checksum, bytes.data + bytes.size, sizeof checksum);
    if (checksum != XXH3_64bits(bytes.data, bytes.size))
        return fail(cx, E_DAMAGED, "The %s is damaged or cut short: its checksum does not match.",
                    kind->noun);
    archive ar = {.cx = cx, .loading = true, .in = span_from(bytes, sizeof kind->magic), .keep = keep};
    TRY(archive_size(&ar, &ar.format, SIZE_MAX));
    if (ar.format > kind->format)
        return fail(cx, E_DAMAGED, "The %s was written by a newer fitd (format %zu); upgrade to read it.",
                    kind->noun, ar.format);
    TRY(kind->persist(&ar, thing));
    return archive_require(&ar, ar.in.size == 0, "the end");
}
