/* Which of a model's levels a cell names. The same text always wins. Failing that, a number or a date names
 * the one level with its value, since programs respell them freely: 1 for "1.0". */
#pragma once

#include "core/data/table.h"

/* For a value that several levels have, as "1.1" and "1.10" do. */
#define SEVERAL_LEVELS (NOT_FOUND - 1)

typedef struct {
    dictionary respelled; /* the plain spellings of the levels that are not written plainly */
    uint32_t *levels;     /* for each of those, its level or SEVERAL_LEVELS */
    /* Some level is a word, or two share a value. Then 1.10 may be a release, and no spelling of 1.1. */
    bool spelling_matters;
} level_lookup;

status level_lookup_build(ctx *, const dictionary *levels, arena *keep, level_lookup *out);

/* The level, or NOT_FOUND. */
uint32_t level_of_text(const dictionary *levels, const level_lookup *, span text);

/* For a number or date whose spelling is lost. The level, NOT_FOUND or SEVERAL_LEVELS. */
uint32_t level_of_value(const dictionary *levels, const level_lookup *, column_type, double value);
