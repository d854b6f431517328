/* The distinct values of a column, numbered in sorted order: a classifier's classes, or a split's strata. */
#pragma once

#include "core/base/archive.h"
#include "core/data/table.h"

typedef struct {
    dictionary names;
    bool numeric; /* the names are numbers, and appear in JSON as numbers */
} labels;

static inline size_t labels_count(const labels *l) {
    return l->names.count;
}

/* Whether the labels are true and false, in any letter case. They appear in JSON as booleans. */
bool labels_are_boolean(const labels *);

static inline bool boolean_label_is_true(const labels *l, size_t label) {
    return l->names.texts[label].size == strlen("true");
}

/* Finds the labels among `rows` of `c`, and writes each row's label number to `codes[row]`, or NaN
 * where it is missing. Fails with E_TOO_LARGE, early, if there are more than `most`. */
status labels_encode(ctx *, const column *c, row_set rows, size_t most, arena *keep, labels *out,
                     double *codes);

/* The label that a request names, or NOT_FOUND. "1.0" and "1" name each other. */
uint32_t labels_find(const labels *, span text);
uint32_t labels_find_json(const labels *, const cJSON *value);

/* Changes the `codes` of `rows` from places in `from` to places in `to`. If `to` lacks a label, it changes
 * nothing and gives that label's text in `lacking`, which is otherwise NULL. */
status labels_recode(ctx *, const labels *from, const labels *to, row_set rows, double *codes,
                     const char **lacking);

/* Of two classes, the positive one: the one that `given` names or, if that is NULL or null, the larger
 * number, "yes" or "true", or else the rarer among the `codes` of `rows`. */
status labels_choose_positive(ctx *, const labels *, const cJSON *given, const double *codes, row_set rows,
                              size_t *out);

void labels_write_json(buffer *, const labels *, size_t label);
cJSON *label_to_json(const labels *, size_t label);
cJSON *labels_to_json(const labels *);

status labels_copy(ctx *, const labels *, arena *keep, labels *out);
status labels_persist(archive *, labels *);
