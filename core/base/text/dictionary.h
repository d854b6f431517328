/* Distinct texts, numbered in the order they were added: column names, levels, class labels. */
#pragma once

#include "core/base/memory/arena.h"
#include "core/base/text/text.h"

#define NOT_FOUND UINT32_MAX

/* Starts zeroed. Once it is no longer added to, threads may share it and copy it by value. */
typedef struct dictionary {
    uint32_t count, capacity;
    span *texts; /* each is also NUL-terminated */
    struct dictionary_slot *slots;
    const struct folded_index *folded; /* see dictionary_index_case */
} dictionary;

static inline const char *dictionary_text(const dictionary *d, size_t id) {
    return d->texts[id].data;
}

/* Gives the text's id, copying it into `keep` if it is new. */
status dictionary_add(ctx *, dictionary *, arena *keep, span text, uint32_t *id);

/* The same for many texts, and faster. `ids` may be NULL. */
status dictionary_add_all(ctx *, dictionary *, arena *keep, const span *texts, size_t count, uint32_t *ids);

/* Fills an empty dictionary with NUL-terminated texts that last as long as it does. Repeats count once. */
status dictionary_adopt(ctx *, dictionary *, arena *keep, const span *texts, size_t count);

/* Makes room for `count` texts in all, which saves growing step by step. */
status dictionary_reserve(ctx *, dictionary *, arena *keep, size_t count);

uint32_t dictionary_find(const dictionary *, span text);

/* How requests name things: an exact match wins, then a unique match that ignores case. */
uint32_t dictionary_match(const dictionary *, span text);

/* Makes dictionary_match take constant time when there is no exact match. Call it after the last add. */
status dictionary_index_case(ctx *, dictionary *, arena *keep);

/* Renumbers the texts in code point order, and writes each old id's new one to `new_ids`. */
status dictionary_sort(ctx *, dictionary *, uint32_t *new_ids);

/* Offers every text to the suggestion, and returns its hint. */
const char *dictionary_hint(const dictionary *, suggestion *);
