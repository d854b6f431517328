/* Each task counts some rows into a vocabulary of its own, and those are then merged. */
#include "core/steps/vocabulary.h"

#include "core/base/pool.h"

/* Merging is serial, and costs more the more parts there are. No count depends on how rows are shared out. */
enum { FEWEST_ROWS_A_PART = 1024, MOST_PARTS = 8 };

typedef struct {
    term_count count;
    size_t rows_read; /* when the term was last met */
} tally;

typedef struct {
    dictionary terms;
    tally *tallies;
} partial_count;

typedef struct {
    const analyzer *analyzer;
    const column *texts;
    size_t rows_a_part;
    partial_count *parts;
    arena *tmp;
} counting;

static status count_part(ctx *cx, void *argument, size_t first, size_t end) {
    const counting *c = argument;
    dictionary seen = {0};
    ANALYSIS(work, cx);
    BUFFER(id_room, cx);
    BUFFER(tallies, cx);
    for (size_t row = first; row < end; row++) {
        const span *terms;
        size_t count;
        TRY(ctx_poll(cx));
        TRY(analyze(cx, c->analyzer, text_in_row(c->texts, row), &work, &terms, &count));
        uint32_t *ids = (uint32_t *)buffer_room(&id_room, count * sizeof *ids);
        TRY(buffer_status(cx, &id_room));
        size_t known = seen.count;
        TRY(dictionary_add_all(cx, &seen, c->tmp, terms, count, ids));
        for (; known < seen.count; known++)
            buffer_add(&tallies, &(tally){0}, sizeof(tally));
        TRY(buffer_status(cx, &tallies));
        for (size_t k = 0; k < count; k++) {
            tally *t = (tally *)tallies.data + ids[k];
            t->count.occurrences++;
            t->count.texts += t->rows_read != row + 1;
            t->rows_read = row + 1;
        }
    }
    partial_count *part = &c->parts[first / c->rows_a_part];
    part->terms = seen;
    return buffer_keep(cx, &tallies, c->tmp, (void **)&part->tallies);
}

status vocabulary_count(ctx *cx, const analyzer *a, const column *texts, size_t rows, arena *keep,
                        vocabulary *out) {
    SCRATCH(tmp, cx);
    size_t rows_a_part = MAX(divide_up(rows, MIN(parallel_width(cx), MOST_PARTS)), FEWEST_ROWS_A_PART);
    partial_count parts[MOST_PARTS] = {0};
    TRY(parallel_ranges(cx, rows, rows_a_part, count_part, &(counting){a, texts, rows_a_part, parts, tmp}));
    *out = (vocabulary){0};
    uint32_t *merged_ids[MOST_PARTS];
    for (size_t p = 0; p < MOST_PARTS; p++) {
        const dictionary *own = &parts[p].terms;
        merged_ids[p] = TRY_RAW(cx, tmp, uint32_t, own->count);
        TRY(dictionary_reserve(cx, &out->terms, keep, own->count));
        TRY(dictionary_add_all(cx, &out->terms, keep, own->texts, own->count, merged_ids[p]));
    }
    uint32_t *sorted_ids = TRY_RAW(cx, tmp, uint32_t, out->terms.count);
    TRY(dictionary_sort(cx, &out->terms, sorted_ids));
    out->counts = TRY_NEW(cx, keep, term_count, out->terms.count);
    for (size_t p = 0; p < MOST_PARTS; p++) {
        for (size_t id = 0; id < parts[p].terms.count; id++) {
            term_count *total = &out->counts[sorted_ids[merged_ids[p][id]]];
            total->texts += parts[p].tallies[id].count.texts;
            total->occurrences += parts[p].tallies[id].count.occurrences;
        }
    }
    return OK;
}
