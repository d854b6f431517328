#include "core/model/combine.h"

#include "core/math/kernels.h"
#include "core/model/outputs.h"

/* How many members' choices are held at a time, for all the rows of a block. */
enum { BLOCK_CHOICES = 1 << 17 };

double combination_total_weight(const combination *c) {
    return c->weights ? kernels()->summarize(c->weights, NULL, c->count).sum : (double)c->count;
}

double combination_vote_scale(const combination *c) {
    double classes = (double)c->classes;
    return classes / ((classes - 1) * (classes - 1) * combination_total_weight(c));
}

/* The least value with half the weight at or below it, by quickselect. `spare` has room for `count`. */
static double weighted_median(double *values, const double *weights, size_t count, double half,
                              double *spare) {
    memcpy(spare, weights, count * sizeof *spare);
    for (;;) {
        double pivot = values[count / 2], below = 0, through = 0;
        for (size_t i = 0; i < count; i++) {
            below += spare[i] * (values[i] < pivot);
            through += spare[i] * (values[i] <= pivot);
        }
        bool lower = below >= half;
        size_t kept = 0;
        for (size_t i = 0; (lower || through < half) && i < count; i++) {
            double value = values[kept] = values[i];
            spare[kept] = spare[i];
            kept += lower ? value < pivot : value > pivot;
        }
        if (kept == 0)
            return pivot;
        half -= lower ? 0 : through;
        count = kept;
    }
}

status combine_choices(ctx *cx, const combination *c, choice_lister list, const void *model, const design *x,
                       double *out) {
    SCRATCH(tmp, cx);
    size_t rows = x->rows.count, block = clamp_size(BLOCK_CHOICES / c->count, 1, rows);
    bool votes = c->rule == COMBINE_VOTE;
    double scale = votes ? combination_vote_scale(c) : 0, half = combination_total_weight(c) / 2;
    double *choices = TRY_RAW(cx, tmp, double, block * c->count), *spare = TRY_RAW(cx, tmp, double, c->count);
    double *scores = TRY_NEW(cx, tmp, double, c->classes * rows);
    for (size_t first = 0; first < rows; first += block) {
        design part = design_slice(x, first, block);
        TRY(list(cx, model, &part, choices));
        for (size_t i = first; i < first + part.rows.count; i++) {
            double *row = choices + (i - first) * c->count;
            for (size_t m = 0; votes && m < c->count; m++)
                scores[(size_t)row[m] * rows + i] += c->weights[m] * scale;
            if (!votes)
                out[i] = weighted_median(row, c->weights, c->count, half, spare);
        }
    }
    if (votes)
        outputs_from_log_likelihoods(scores, rows, c->classes, out);
    return OK;
}

status combination_persist(archive *ar, combination *c) {
    bool weighted = c->weights != NULL;
    TRY(archive_flag(ar, &weighted));
    if (weighted)
        TRY(archive_array(ar, &c->weights, c->count));
    bool chooses = c->rule == COMBINE_VOTE || c->rule == COMBINE_MEDIAN;
    return archive_require(ar, !chooses || (weighted && (c->rule == COMBINE_VOTE) == (c->classes > 0)),
                           "the way that members are combined");
}
