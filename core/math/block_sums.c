#include "core/math/block_sums.h"

#include <string.h>

#include "core/base/pool.h"
#include "core/math/kernels.h"

typedef struct {
    const block_sum *job;
    double *sums, *later_sums; /* of the first part, and of the others */
    size_t stride;             /* between parts' sums, which share no cache line */
} summing;

static double *sums_of(const summing *s, size_t part) {
    return part ? s->later_sums + (part - 1) * s->stride : s->sums;
}

static status sum_part(ctx *cx, void *argument, size_t part) {
    const summing *s = argument;
    const block_sum *job = s->job;
    SCRATCH(tmp, cx);
    double *scratch = TRY_RAW(cx, tmp, double, job->scratch_size);
    if (job->sum_count)
        memset(sums_of(s, part), 0, job->sum_count * sizeof(double));
    for (size_t i = job->blocks * part / job->parts; i < job->blocks * (part + 1) / job->parts; i++) {
        TRY(ctx_poll(cx));
        TRY(job->add_block(cx, job->argument, i, scratch, sums_of(s, part)));
    }
    return OK;
}

status sum_blocks(ctx *cx, const block_sum *job, double *sums) {
    SCRATCH(tmp, cx);
    summing s = {job, sums, .stride = round_up(job->sum_count, 16)};
    s.later_sums = TRY_RAW(cx, tmp, double, (job->parts - 1) * s.stride);
    TRY((job->reports_progress ? parallel_steps : parallel_for)(cx, job->parts, sum_part, &s));
    for (size_t part = 1; part < job->parts; part++) {
        if (job->merge)
            TRY(job->merge(cx, job->argument, sums, sums_of(&s, part)));
        else
            kernels()->add_scaled(sums, 1, sums_of(&s, part), job->sum_count);
    }
    return OK;
}
