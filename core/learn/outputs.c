#include "core/learn/outputs.h"

#include <math.h>
#include <string.h>

#include "core/math/kernels.h"

enum { CHUNK = 256 };

void outputs_from_scores(const double *scores, size_t rows, size_t classes, double *out) {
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

void outputs_from_log_odds(double *scores, size_t rows, size_t classes, double *out) {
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
