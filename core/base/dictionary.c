/* Open addressing with linear probing, at most half full. */
#include "core/base/dictionary.h"

#include <stdlib.h>
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct dictionary_slot {
    uint32_t hash;
    uint32_t entry; /* id + 1; 0 when empty */
} slot;

typedef struct folded_index {
    dictionary texts;
    uint32_t *ids; /* NOT_FOUND where several texts fold alike */
} folded_index;

/* Random for each process, so that a file cannot be built to collide. */
static uint64_t hash_seed;

__attribute__((constructor)) static void seed_hash(void) {
    memcpy(&hash_seed, (const void *)getauxval(AT_RANDOM),
           sizeof hash_seed); // NOLINT(performance-no-int-to-ptr)
}

static uint32_t hash_of(span text) {
    return (uint32_t)XXH3_64bits_withSeed(text.data, text.size, hash_seed);
}

static size_t slot_count(const dictionary *d) {
    return 2 * (size_t)d->capacity;
}

/* The slot that holds `text`, or the empty one where it belongs. */
static slot *probe(const dictionary *d, span text, uint32_t hash) {
    size_t mask = slot_count(d) - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        slot *s = &d->slots[at];
        if (!s->entry)
            return s;
        const span *known = &d->texts[s->entry - 1];
        if (s->hash == hash && known->size == text.size && memcmp(known->data, text.data, text.size) == 0)
            return s;
    }
}

static status grow(ctx *cx, dictionary *d, arena *keep) {
    if (d->capacity > UINT32_MAX / 4)
        return fail(cx, E_TOO_LARGE, "There are more than %u distinct texts.", d->capacity);
    dictionary larger = {.count = d->count, .capacity = d->capacity ? 2 * d->capacity : 4};
    larger.texts = TRY_RAW(cx, keep, span, larger.capacity);
    larger.slots = TRY_NEW(cx, keep, slot, slot_count(&larger));
    copy_bytes(larger.texts, d->texts, d->count * sizeof(span));
    size_t mask = slot_count(&larger) - 1;
    for (size_t i = 0; i < slot_count(d); i++) {
        if (!d->slots[i].entry)
            continue;
        size_t at = d->slots[i].hash & mask;
        while (larger.slots[at].entry)
            at = (at + 1) & mask;
        larger.slots[at] = d->slots[i];
    }
    *d = larger;
    return OK;
}

status dictionary_add(ctx *cx, dictionary *d, arena *keep, span text, uint32_t *id) {
    if (d->count == d->capacity)
        TRY(grow(cx, d, keep));
    uint32_t hash = hash_of(text);
    slot *s = probe(d, text, hash);
    if (!s->entry) {
        span *copy = &d->texts[d->count];
        copy->size = text.size;
        TRY(arena_text(cx, keep, text.data, text.size, &copy->data));
        *s = (slot){.hash = hash, .entry = ++d->count};
    }
    *id = s->entry - 1;
    return OK;
}

uint32_t dictionary_find(const dictionary *d, span text) {
    return d->count ? probe(d, text, hash_of(text))->entry - 1 : NOT_FOUND;
}

static uint32_t scan_folded(const dictionary *d, const char *folded) {
    uint32_t found = NOT_FOUND, matches = 0;
    for (uint32_t id = 0; id < d->count; id++) {
        char *candidate = text_fold(d->texts[id]);
        if (text_equal(candidate, folded)) {
            found = id;
            matches++;
        }
        free(candidate);
    }
    return matches == 1 ? found : NOT_FOUND;
}

uint32_t dictionary_match(const dictionary *d, span text) {
    uint32_t id = dictionary_find(d, text);
    char *folded = id == NOT_FOUND ? text_fold(text) : NULL;
    if (!folded)
        return id;
    if (!d->folded)
        id = scan_folded(d, folded);
    else if ((id = dictionary_find(&d->folded->texts, span_of(folded))) != NOT_FOUND)
        id = d->folded->ids[id];
    free(folded);
    return id;
}

status dictionary_index_case(ctx *cx, dictionary *d, arena *keep) {
    folded_index *index = TRY_NEW(cx, keep, folded_index, 1);
    index->ids = TRY_RAW(cx, keep, uint32_t, d->count);
    for (uint32_t id = 0; id < d->count; id++) {
        char *folded = text_fold(d->texts[id]);
        uint32_t known = index->texts.count, at;
        status added = dictionary_add(cx, &index->texts, keep, folded ? span_of(folded) : d->texts[id], &at);
        free(folded);
        TRY(added);
        index->ids[at] = at < known ? NOT_FOUND : id;
    }
    d->folded = index;
    return OK;
}

typedef struct {
    span text;
    uint32_t id;
} numbered_text;

static int compare_texts(const void *a, const void *b) {
    return strcmp(((const numbered_text *)a)->text.data, ((const numbered_text *)b)->text.data);
}

status dictionary_sort(ctx *cx, dictionary *d, uint32_t *new_ids) {
    SCRATCH(tmp, cx);
    numbered_text *sorted = TRY_RAW(cx, tmp, numbered_text, d->count);
    for (uint32_t id = 0; id < d->count; id++)
        sorted[id] = (numbered_text){d->texts[id], id};
    qsort(sorted, d->count, sizeof *sorted, compare_texts);
    for (uint32_t id = 0; id < d->count; id++) {
        d->texts[id] = sorted[id].text;
        new_ids[sorted[id].id] = id;
    }
    for (size_t i = 0; i < slot_count(d); i++)
        if (d->slots[i].entry)
            d->slots[i].entry = new_ids[d->slots[i].entry - 1] + 1;
    return OK;
}

const char *dictionary_hint(const dictionary *d, suggestion *s) {
    enum { MOST_COMPARED = 20000 };
    for (uint32_t id = 0; id < MIN(d->count, MOST_COMPARED); id++)
        suggestion_offer(s, dictionary_text(d, id));
    return suggestion_hint(s);
}
