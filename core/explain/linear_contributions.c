/* A linear model's contributions: each coefficient times its feature's distance from the training mean.
 * A sparse column has no stored means, so its distances are from zero. */
#include "core/explain/method.h"
#include "core/math/kernels.h"
#include "core/model/linear.h"

enum { MOST_TILE_ROWS = 1024, NANOSECONDS_PER_FEATURE = 3 };

static status start(ctx *cx, explainer *e, arena *keep) {
    const pipeline *p = e->pipeline;
    size_t widest = MAX(p->inputs.schema.count, p->steps.implicit.count);
    e->tile_rows = clamp_size(TILE_VALUES / widest, 8, MOST_TILE_ROWS);
    e->row_cost = (double)(chain_row_cost(&p->steps) + NANOSECONDS_PER_FEATURE * widest);
    return OK;
}

/* `coef` starts at the feature's first matrix column. */
static double mean_term(const feature *f, const double *coef) {
    return f->kind == FEATURE_ONE_HOT  ? kernels()->dot(f->shares, coef, f->width)
           : f->kind == FEATURE_SPARSE ? 0
                                       : coef[0] * f->mean;
}

/* Each row's term, less the mean one. */
static void centred_terms(const feature *f, row_set rows, const double *coef, double *out) {
    if (f->kind == FEATURE_NUMBER) {
        rows_gather(rows, f->values, f->fill, f->mean, out);
        for (size_t i = 0; i < rows.count; i++)
            out[i] *= coef[0];
        return;
    }
    feature alone = *f;
    alone.offset = 0;
    design_multiply(&(design){&alone, 1, f->width, rows}, coef, &(double){-mean_term(f, coef)}, 1, out);
}

static status explain(ctx *cx, const explainer *e, const explained_tile *tile, double *base, double *out) {
    const pipeline *p = e->pipeline;
    const linear_model *m = linear_of(&p->predictor);
    SCRATCH(tmp, cx);
    design x;
    TRY(chain_apply(cx, &p->steps, tile->bound, tile->rows, tmp, &x));
    score_choice score = score_of_class(&p->predictor, tile->class);
    double *terms = TRY_RAW(cx, tmp, double, x.rows.count);
    *base = score.sign * m->intercept[score.index];
    for (size_t j = 0; j < x.count; j++) {
        const double *coef = m->coef + score.index * m->width + x.features[j].offset;
        *base += score.sign * mean_term(&x.features[j], coef);
        centred_terms(&x.features[j], x.rows, coef, terms);
        for (size_t i = 0; i < x.rows.count; i++)
            out[i * p->inputs.schema.count + e->input_of[j]] += score.sign * terms[i];
    }
    return OK;
}

const explanation_method linear_method = {start, explain};
