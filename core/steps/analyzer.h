/* From a text to its terms: the words, or runs of words or of characters, that a vectorizer counts. */
#pragma once

#include "core/base/archive.h"

/* Stored, so each order is fixed. */
typedef enum { WORD_GRAMS, CHARACTER_GRAMS, CHARACTER_GRAMS_IN_WORDS } term_kind;
typedef enum { ACCENTS_TO_ASCII, ACCENTS_STRIPPED, ACCENTS_KEPT } accent_rule;
typedef enum { WORDS_OF_TWO_LETTERS, WORDS_OF_ONE_LETTER, WORDS_BETWEEN_SPACES } word_rule;

enum { LONGEST_NGRAM = 32 };

typedef struct {
    term_kind kind;
    size_t shortest, longest; /* of n-grams */
    accent_rule accents;
    word_rule words;
    bool lowercase;
    dictionary stop_words;
} analyzer;

/* One thread's working memory, which is reused from text to text. */
typedef struct {
    buffer characters; /* int32_t code points */
    buffer joined;     /* the units that n-grams are runs of, as UTF-8 */
    buffer starts;     /* size_t: where each unit starts in `joined` */
    buffer terms;      /* span */
} analysis;

void analysis_free(analysis *);

static inline analysis analysis_make(budget *b) {
    return (analysis){{b}, {b}, {b}, {b}};
}

#define ANALYSIS(name, cx) CLEANUP(analysis_free) analysis name = analysis_make((cx)->budget)

/* The terms, repeats included, last until the analysis is used again. */
status analyze(ctx *, const analyzer *, span text, analysis *, const span **terms, size_t *count);

/* `word` is given the form that it would have in a text, so that "The" stops "the". Call it after setting the
 * other fields. */
status analyzer_add_stop_word(ctx *, analyzer *, span word, arena *keep);

status analyzer_persist(archive *, analyzer *);
