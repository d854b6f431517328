#include "core/model/outputs.h"

#include <math.h>
#include <string.h>

#include "core/math/kernels.h"

/* Rows whose softmax is worked out together, in buffers on the stack. */
enum { CHUNK = 256 };

static void outputs_from_scores(const double *scores, size_t rows, size_t classes, double *out) {
    if (classes <= 1)
        memcpy(out, scores, rows * sizeof *out);
    for (size_t i = 0; classes == 2 && i < rows; i++) {
        out[2 * i] = -scores[i];
        out[2 * i + 1] = scores[i];
    }
    for (size_t i = 0; classes > 2 && i < rows; i++)
        for (size_t k = 0; k < classes; k++)
            out[i * classes + k] = scores[k * rows + i];
}

static void softmax_chunk(double *scores, size_t stride, size_t rows, size_t classes) {
    double largest[CHUNK], total[CHUNK];
    memcpy(largest, scores, rows * sizeof *largest);
    memset(total, 0, rows * sizeof *total);
    for (size_t k = 1; k < classes; k++)
        for (size_t i = 0; i < rows; i++)
            largest[i] = MAX(largest[i], scores[k * stride + i]);
    for (double *run = scores; run < scores + classes * stride; run += stride) {
        kernels()->add_scaled(run, -1, largest, rows);
        kernels()->exp(run, rows);
        kernels()->add_scaled(total, 1, run, rows);
    }
    for (size_t k = 0; k < classes; k++)
        for (size_t i = 0; i < rows; i++)
            scores[k * stride + i] /= total[i];
}

void softmax_in_place(double *scores, size_t rows, size_t classes) {
    for (size_t first = 0; first < rows; first += CHUNK)
        softmax_chunk(scores + first, rows, MIN(CHUNK, rows - first), classes);
}

static void outputs_from_log_odds(double *scores, size_t rows, size_t classes, double *out) {
    if (classes > 2) {
        softmax_in_place(scores, rows, classes);
        outputs_from_scores(scores, rows, classes, out);
        return;
    }
    for (size_t i = 0; i < rows; i++) {
        out[2 * i] = scores[i];
        scores[i] = -fabs(scores[i]);
    }
    kernels()->exp(scores, rows);
    /* Each side is computed directly, so a tiny probability keeps its digits. */
    for (size_t i = 0; i < rows; i++) {
        size_t likelier = out[2 * i] > 0;
        double large = 1 / (1 + scores[i]);
        out[2 * i + likelier] = large;
        out[2 * i + 1 - likelier] = scores[i] * large;
    }
}

/* Each class's own chance against the rest, scaled to add up to 1 (Zadrozny and Elkan, 2002). */
static void scores_to_chances(link_function link, double *row, size_t classes) {
    size_t best = largest_at(row, classes);
    /* Far below zero only the scores' differences matter, and moving them up avoids 0 / 0. */
    double total = 0, lift = MAX(0, -100 - row[best]);
    for (size_t k = 0; k < classes; k++)
        total += row[k] =
            link == LINK_LOGIT_EACH ? 1 / (1 + exp(-row[k] - lift)) : (MIN(MAX(row[k], -1), 1) + 1) / 2;
    for (size_t k = 0; k < classes; k++)
        row[k] = total == 0 ? 1 / (double)classes : row[k] / total;
    /* Clipping and saturation make ties. The last bit settles them for the class with the best score. */
    if (largest_at(row, classes) != best)
        row[best] = nextafter(row[largest_at(row, classes)], 1);
}

void link_apply(link_function link, double *scores, size_t rows, size_t classes, double *out) {
    if (link == LINK_LOGIT || (link == LINK_LOGIT_EACH && classes == 2)) {
        outputs_from_log_odds(scores, rows, classes, out);
        return;
    }
    if (link == LINK_LOG)
        kernels()->exp(scores, rows);
    outputs_from_scores(scores, rows, classes, out);
    for (size_t i = 0; link > LINK_LOGIT && i < rows; i++)
        scores_to_chances(link, out + i * classes, classes);
}

status link_persist(archive *ar, link_function *link) {
    TRY(archive_whole(ar, link, LINK_MODIFIED_HUBER));
    return archive_require(ar, *link == LINK_IDENTITY || (*link == LINK_LOG) == (ar->classes == 0), "a link");
}

status scores_start(ctx *cx, const double *baseline, size_t runs, size_t rows, arena *keep, double **scores) {
    *scores = TRY_RAW(cx, keep, double, size_product(runs, rows));
    for (size_t k = 0; k < runs; k++)
        for (size_t i = 0; i < rows; i++)
            (*scores)[k * rows + i] = baseline[k];
    return OK;
}

void outputs_from_log_likelihoods(double *scores, size_t rows, size_t classes, double *out) {
    for (size_t i = 0; i < rows && classes == 2; i++)
        scores[i] = scores[rows + i] - scores[i];
    outputs_from_log_odds(scores, rows, classes, out);
}
