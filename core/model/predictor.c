#include "core/model/predictor.h"

#include <float.h>

#include "core/base/pool.h"
#include "core/model/bayes/bayes.h"
#include "core/model/composite.h"
#include "core/model/forest/forest.h"
#include "core/model/kernel/machine.h"
#include "core/model/linear.h"
#include "core/model/neighbours/neighbours.h"
#include "core/model/network.h"

static const model_form *const forms[] = {&linear_form,  &forest_form,     &kernel_form,   &bayes_form,
                                          &network_form, &neighbours_form, &composite_form};

/* How deeply composites may hold composites. It bounds the stack that a stored model can ask for. */
enum { MAX_NESTING = 8 };

/* Rows in one parallel task: few enough to stay in cache, unless the form prefers long blocks. */
enum { BLOCK_ROWS = 2048, SHORTEST_LONG_BLOCK = 1024, LONGEST_BLOCK = 16384 };

status predictor_start(ctx *cx, const model_form *form, arena *keep, predictor *p) {
    p->form = form;
    p->model = TRY_NEW(cx, keep, char, form->size);
    return OK;
}

/* Widens rows of outputs in place from the known classes to all. The others can never win. */
static void add_unknown_classes(const predictor *p, size_t rows, double *out) {
    double absent = p->tags & HAS_PROBABILITIES ? 0 : p->classes == 2 ? -1 : -DBL_MAX;
    for (size_t i = rows; i-- > 0;) {
        size_t left = p->known_count;
        for (size_t k = p->classes; k-- > 0;) {
            bool known = left > 0 && p->known[left - 1] == k;
            left -= known;
            out[i * p->classes + k] = !known ? absent : p->form ? out[i * p->known_count + left] : 1;
        }
    }
}

typedef struct {
    const predictor *predictor;
    const design *x;
    double *out;
} prediction;

static status predict_block(ctx *cx, void *argument, size_t first, size_t end) {
    const prediction *work = argument;
    const predictor *p = work->predictor;
    design block = design_slice(work->x, first, end - first);
    double *out = work->out + first * predictor_outputs(p);
    if (p->form)
        TRY(p->form->predict(cx, p->model, &block, out));
    if (p->known_count < p->classes)
        add_unknown_classes(p, block.rows.count, out);
    return OK;
}

/* Long blocks are as long as keeps the threads evenly busy. A row's outputs do not depend on its block. */
static size_t block_rows(const ctx *cx, const predictor *p, size_t rows) {
    if (!p->form || !p->form->prefers_long_blocks || rows == 0)
        return BLOCK_ROWS;
    size_t blocks = round_up(divide_up(rows, LONGEST_BLOCK), parallel_width(cx));
    return MAX(divide_up(rows, blocks), SHORTEST_LONG_BLOCK);
}

status predictor_predict(ctx *cx, const predictor *p, const design *x, double *out) {
    return parallel_ranges(cx, x->rows.count, block_rows(cx, p, x->rows.count), predict_block,
                           &(prediction){p, x, out});
}

size_t predictor_row_cost(const predictor *p, size_t features) {
    enum { PER_OUTPUT = 30, PRODUCTS_PER_NANOSECOND = 4 };
    return predictor_outputs(p) * (PER_OUTPUT + features / PRODUCTS_PER_NANOSECOND) +
           (p->form && p->form->row_cost ? p->form->row_cost(p->model) : 0);
}

static status persist_classes(archive *ar, predictor *p) {
    TRY(archive_size(ar, &p->known_count, p->classes));
    TRY(archive_array(ar, &p->known, p->known_count));
    TRY(archive_require(ar, p->classes == 0 || p->known_count > 0, "the list of classes"));
    for (size_t k = 0; k < p->known_count; k++)
        TRY(archive_require(ar, p->known[k] < p->classes && (k == 0 || p->known[k - 1] < p->known[k]),
                            "a class"));
    return OK;
}

static status persist_form(archive *ar, predictor *p) {
    const char *name = ar->loading ? NULL : p->form->name;
    TRY(archive_text(ar, &name));
    for (size_t i = 0; !p->form && i < COUNT_OF(forms); i++)
        if (text_equal(forms[i]->name, name))
            TRY(predictor_start(ar->cx, forms[i], ar->keep, p));
    ar->version = p->form ? p->form->version : 0;
    TRY(archive_size(ar, &ar->version, SIZE_MAX));
    if (!p->form || ar->version > p->form->version)
        return fail(ar->cx, E_DAMAGED, "This %.80s model was stored by a newer fitd; upgrade to read it.",
                    name);
    TRY(p->form->persist(ar, p->model));
    return record_persist(ar, &p->record);
}

status predictor_persist(archive *ar, predictor *p) {
    TRY(archive_require(ar, ar->depth < MAX_NESTING, "the nesting of models"));
    if (ar->loading)
        *p = (predictor){.width = ar->width, .classes = ar->classes, .record.solver.converged = true};
    TRY(archive_text(ar, &p->record.estimator));
    TRY(archive_whole(ar, &p->tags, ALL_TAGS));
    TRY(persist_classes(ar, p));
    if (p->known_count == 1)
        return OK;
    archive inner = *ar;
    inner.classes = p->known_count;
    inner.depth++;
    TRY(ar->format == 1 ? predictor_load_format_1(&inner, p) : persist_form(&inner, p));
    ar->in = inner.in;
    return OK;
}
