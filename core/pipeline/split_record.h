/* Which rows of its dataset a model learnt from, and which it held out: row numbers only, no values. */
#pragma once

#include "core/base/archive.h"
#include "core/data/split.h"

typedef struct {
    size_t rows;             /* in the dataset; 0 in a model of release 0.1.0, which has no record */
    const uint8_t *training; /* a bit for each row */
    /* The held-out rows' numbers, each in as few bits as `rows` needs. They keep the split's order, on which
     * permutation importance depends. */
    const uint8_t *held_out;
    size_t held_out_count;
} split_record;

status split_record_make(ctx *, const split *, size_t rows, arena *keep, split_record *out);

/* The training rows come back in ascending order. */
status split_record_read(ctx *, const split_record *, arena *keep, split *out);

status split_record_persist(archive *, split_record *);
