/* Limited-memory BFGS with a backtracking line search (Nocedal and Wright, 2006, algorithms 7.4 and 3.1). */
#include <cblas.h>

#include "core/estimators/neural/optimisers.h"

enum { REMEMBERED = 10, MOST_HALVINGS = 30 };

/* The share of the promised fall that a step must deliver. */
static const double SUFFICIENT_DECREASE = 1e-4;

typedef struct {
    optimisation *problem;
    int size;
    /* The last steps and the changes in gradient that they brought, in a ring. */
    float *steps[REMEMBERED], *changes[REMEMBERED];
    float curvatures[REMEMBERED];
    size_t stored, evaluations;
    float *direction, *last_point, *last_gradient;
} history;

static status evaluate(ctx *cx, history *h, double *loss) {
    training_network *n = h->problem->network;
    double penalty = h->problem->options->alpha / (double)h->problem->training.count;
    TRY(mean_loss(cx, n, &h->problem->training, true, loss));
    *loss += penalty * cblas_sdot((int)n->weight_count, n->parameters, 1, n->parameters, 1) / 2;
    cblas_saxpy((int)n->weight_count, (float)penalty, n->parameters, 1, n->gradient, 1);
    h->evaluations++;
    return OK;
}

/* The gradient times the estimate of the inverse Hessian. */
static void find_direction(history *h) {
    float *d = h->direction, shares[REMEMBERED];
    size_t oldest = h->stored - MIN(h->stored, REMEMBERED),
           newest = (h->stored + REMEMBERED - 1) % REMEMBERED;
    cblas_scopy(h->size, h->problem->network->gradient, 1, d, 1);
    for (size_t i = h->stored; i-- > oldest;) {
        size_t k = i % REMEMBERED;
        shares[k] = cblas_sdot(h->size, h->steps[k], 1, d, 1) / h->curvatures[k];
        cblas_saxpy(h->size, -shares[k], h->changes[k], 1, d, 1);
    }
    float length = cblas_snrm2(h->size, h->stored ? h->changes[newest] : d, 1);
    cblas_sscal(h->size, h->stored ? h->curvatures[newest] / length / length : 1 / length, d, 1);
    for (size_t i = oldest; i < h->stored; i++) {
        size_t k = i % REMEMBERED;
        cblas_saxpy(h->size, shares[k] - cblas_sdot(h->size, h->changes[k], 1, d, 1) / h->curvatures[k],
                    h->steps[k], 1, d, 1);
    }
}

/* Turns the last point and gradient into differences. A pair that does not curve upward is left out. */
static void remember(history *h) {
    const training_network *n = h->problem->network;
    cblas_saxpby(h->size, 1, n->parameters, 1, -1, h->last_point, 1);
    cblas_saxpby(h->size, 1, n->gradient, 1, -1, h->last_gradient, 1);
    float curvature = cblas_sdot(h->size, h->last_point, 1, h->last_gradient, 1);
    if (!(curvature > 1e-20F))
        return;
    size_t k = h->stored++ % REMEMBERED;
    SWAP(h->steps[k], h->last_point);
    SWAP(h->changes[k], h->last_gradient);
    h->curvatures[k] = curvature;
}

/* If no step lowers the loss, leaves the parameters and their gradient as they were. */
static status search_line(ctx *cx, history *h, double *loss, bool *moved) {
    training_network *n = h->problem->network;
    cblas_scopy(h->size, n->parameters, 1, h->last_point, 1);
    cblas_scopy(h->size, n->gradient, 1, h->last_gradient, 1);
    double slope = cblas_sdot(h->size, n->gradient, 1, h->direction, 1), reached;
    *moved = false;
    for (int halvings = 0; !*moved && halvings < MOST_HALVINGS; halvings++) {
        float length = ldexpf(1, -halvings);
        cblas_saxpy(h->size, -length, h->direction, 1, n->parameters, 1);
        TRY(evaluate(cx, h, &reached));
        *moved = reached < *loss - SUFFICIENT_DECREASE * length * fabs(slope);
        *loss = *moved ? reached : *loss;
        if (!*moved)
            cblas_scopy(h->size, h->last_point, 1, n->parameters, 1);
    }
    if (!*moved)
        cblas_scopy(h->size, h->last_gradient, 1, n->gradient, 1);
    return OK;
}

status descend_by_lbfgs(ctx *cx, optimisation *p) {
    const training_network *n = p->network;
    SCRATCH(tmp, cx);
    history h = {p, (int)n->parameter_count};
    float *room = TRY_RAW(cx, tmp, float, (2 * REMEMBERED + 3) * n->parameter_count);
    for (size_t k = 0; k < REMEMBERED; k++, room += 2 * n->parameter_count) {
        h.steps[k] = room;
        h.changes[k] = room + h.size;
    }
    h.direction = room;
    h.last_point = room + h.size;
    h.last_gradient = h.last_point + h.size;
    double loss;
    TRY(evaluate(cx, &h, &loss));
    if (!isfinite(loss))
        return fail_diverged(cx);
    p->report.converged = false;
    while (!p->report.converged && p->report.iterations < p->options->max_iter &&
           h.evaluations < p->options->max_fun) {
        bool moved;
        find_direction(&h);
        TRY(search_line(cx, &h, &loss, &moved));
        p->losses[p->report.iterations++] = loss;
        /* Where even a step down the gradient fails, single precision can show no more gain. */
        p->report.converged = fabsf(n->gradient[cblas_isamax(h.size, n->gradient, 1)]) <= p->options->tol ||
                              (!moved && h.stored == 0);
        if (moved)
            remember(&h);
        else
            h.stored = 0;
        ctx_progress(cx, (double)p->report.iterations / (double)p->options->max_iter);
    }
    return OK;
}
