/* Open addressing with linear probing, at most half full. */
#include "core/base/text/dictionary.h"

#include <stdlib.h>
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/pool.h"
#include "core/base/text/text_order.h"

enum { MOST_TEXTS = 1 << 30 };

typedef struct dictionary_slot {
    uint32_t hash;
    uint32_t entry; /* id + 1; 0 when empty */
} slot;

typedef struct folded_index {
    dictionary texts;
    uint32_t *ids;    /* NOT_FOUND where several texts fold alike */
    uint32_t covered; /* texts that were added after the index was made are scanned instead */
} folded_index;

/* Random for each process, so that a file cannot be built to collide. */
static uint64_t hash_seed;

__attribute__((constructor)) static void seed_hash(void) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector gives addresses as integers
    memcpy(&hash_seed, (const void *)getauxval(AT_RANDOM), sizeof hash_seed);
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

status dictionary_reserve(ctx *cx, dictionary *d, arena *keep, size_t count) {
    if (count <= d->capacity)
        return OK;
    if (count > MOST_TEXTS)
        return fail(cx, E_TOO_LARGE, "There are more than %d distinct texts.", MOST_TEXTS);
    dictionary larger = {.count = d->count, .capacity = 4};
    while (larger.capacity < count)
        larger.capacity *= 2;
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

/* Replaces the borrowed texts from `first` on with copies. */
static status copy_texts(ctx *cx, dictionary *d, arena *keep, size_t first) {
    size_t size = 0;
    for (size_t id = first; id < d->count; id++)
        size += d->texts[id].size + 1;
    char *copy = size ? TRY_RAW(cx, keep, char, size) : NULL;
    for (span *text = d->texts + first; copy && text < d->texts + d->count; text++) {
        text->data = copy_bytes(copy, text->data, text->size);
        copy += text->size;
        *copy++ = '\0';
    }
    return OK;
}

static status add_borrowed(ctx *cx, dictionary *d, arena *keep, const span *texts, size_t count,
                           uint32_t *ids) {
    enum { AHEAD = 16 }; /* slots are fetched this many texts early, to overlap their cache misses */
    uint32_t hashes[AHEAD];
    for (size_t from = 0; from < count; from += AHEAD) {
        size_t batch = MIN(AHEAD, count - from);
        for (size_t k = 0; k < batch; k++) {
            hashes[k] = hash_of(texts[from + k]);
            if (d->slots)
                __builtin_prefetch(&d->slots[hashes[k] & (slot_count(d) - 1)]);
        }
        for (size_t k = 0; k < batch; k++) {
            if (d->count == d->capacity)
                TRY(dictionary_reserve(cx, d, keep, d->count + 1));
            slot *s = probe(d, texts[from + k], hashes[k]);
            if (!s->entry) {
                d->texts[d->count] = texts[from + k];
                *s = (slot){.hash = hashes[k], .entry = ++d->count};
            }
            if (ids)
                ids[from + k] = s->entry - 1;
        }
    }
    return OK;
}

status dictionary_add_all(ctx *cx, dictionary *d, arena *keep, const span *texts, size_t count,
                          uint32_t *ids) {
    size_t known = d->count;
    status added = add_borrowed(cx, d, keep, texts, count, ids);
    added = added == OK ? copy_texts(cx, d, keep, known) : added;
    if (added != OK)
        *d = (dictionary){0}; /* other threads may go on adding, and must not meet borrowed texts */
    return added;
}

status dictionary_adopt(ctx *cx, dictionary *d, arena *keep, const span *texts, size_t count) {
    TRY(dictionary_reserve(cx, d, keep, count));
    return add_borrowed(cx, d, keep, texts, count, NULL);
}

status dictionary_add(ctx *cx, dictionary *d, arena *keep, span text, uint32_t *id) {
    return dictionary_add_all(cx, d, keep, &text, 1, id);
}

uint32_t dictionary_find(const dictionary *d, span text) {
    return d->count ? probe(d, text, hash_of(text))->entry - 1 : NOT_FOUND;
}

static uint32_t find_folded(const dictionary *d, const char *folded) {
    uint32_t at = d->folded ? dictionary_find(&d->folded->texts, span_of(folded)) : NOT_FOUND;
    uint32_t matches = at != NOT_FOUND, found = matches ? d->folded->ids[at] : NOT_FOUND;
    for (uint32_t id = d->folded ? d->folded->covered : 0; id < d->count; id++) {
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
    id = find_folded(d, folded);
    free(folded);
    return id;
}

status dictionary_index_case(ctx *cx, dictionary *d, arena *keep) {
    folded_index *index = TRY_NEW(cx, keep, folded_index, 1);
    index->ids = TRY_RAW(cx, keep, uint32_t, d->count);
    TRY(dictionary_reserve(cx, &index->texts, keep, d->count));
    for (uint32_t id = 0; id < d->count; id++) {
        char *folded = text_fold(d->texts[id]);
        uint32_t known = index->texts.count, at;
        status added = dictionary_add(cx, &index->texts, keep, folded ? span_of(folded) : d->texts[id], &at);
        free(folded);
        TRY(added);
        index->ids[at] = at < known ? NOT_FOUND : id;
    }
    index->covered = d->count;
    d->folded = index;
    return OK;
}

typedef struct {
    slot *slots;
    const uint32_t *new_ids;
} renumbering;

static status renumber_slots(ctx *cx, void *argument, size_t first, size_t end) {
    renumbering r = *(const renumbering *)argument;
    for (slot *s = r.slots + first; s < r.slots + end; s++) {
        uint32_t used = s->entry != 0; /* as good as random, so no branch */
        s->entry = (r.new_ids[s->entry - used] + 1) * used;
    }
    return OK;
}

status dictionary_sort(ctx *cx, dictionary *d, uint32_t *new_ids) {
    enum { SLOTS_PER_TASK = 1 << 17 };
    if (d->count == 0)
        return OK;
    TRY(text_order(cx, d->texts, d->count, new_ids));
    return parallel_ranges(cx, slot_count(d), SLOTS_PER_TASK, renumber_slots,
                           &(renumbering){d->slots, new_ids});
}

const char *dictionary_hint(const dictionary *d, suggestion *s) {
    enum { MOST_COMPARED = 20000 };
    for (uint32_t id = 0; id < MIN(d->count, MOST_COMPARED); id++)
        suggestion_offer(s, dictionary_text(d, id));
    return suggestion_hint(s);
}
