/* How far apart two models' scores on the same rows are, and how sure that is. */
#pragma once

#include "core/metrics/metrics.h"

typedef struct {
    outcomes sides[2];      /* the same rows, in the same order and with the same weights */
    const uint32_t *groups; /* optional: each row's group, numbered from 0 with none left out */
    size_t group_count;
} paired_outcomes;

typedef struct {
    double scores[2];
    double mean;      /* the first score less the second */
    double low, high; /* NaN if the rows are too few to bound it */
} paired_difference;

status paired_difference_compute(ctx *, const paired_outcomes *, scorer, double confidence, uint64_t seed,
                                 paired_difference *out);

/* 0 or 1 for the side that is better, or -1 if the interval holds 0 or has no bounds. */
int paired_difference_winner(const paired_difference *, metric);
