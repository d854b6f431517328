/* The mean target of each level of a column, or of a pair of columns. */
#pragma once

#include "core/model/outputs.h"
#include "core/steps/step.h"

/* A level's key is the column's value, with INFINITY for a gap. That of a pair, which must be of categories,
 * is first x (the second column's levels + 1) + second, where a gap counts as the level after the last. */
typedef struct {
    uint32_t first, second; /* among the step's columns; the second is NOT_FOUND for a column alone */
    size_t count;
    double *keys; /* ascending */
    /* For each level, and then for an unseen one: its score_count(classes) means, and its share of the
     * weight. */
    double *values;
} level_table;

/* Sets `count` and `keys`, which go in `keep`, and gives each row's level in `scratch`. */
status level_table_index(ctx *, level_table *, const step_input *, arena *scratch, arena *keep,
                         uint32_t **levels);

/* `count` for a level that training never saw. */
size_t level_table_find(const level_table *, const step_input *, size_t row);

/* `stride` is how many values each level has. */
status level_table_persist(archive *, level_table *, const step_input *, size_t stride);

typedef struct {
    bool automatic; /* scikit-learn's empirical Bayes rule */
    double rows;    /* otherwise: how many rows' worth of the overall mean a level gets */
} shrinkage;

/* Fills a table's `values` from some `rows` of the samples. */
status level_means(ctx *, size_t count, const uint32_t *levels, const samples *, row_set rows, shrinkage,
                   double *values);

/* The squared error of predicting each row by the other rows of its level. */
status level_means_error(ctx *, size_t count, const uint32_t *levels, const samples *, double *error);
