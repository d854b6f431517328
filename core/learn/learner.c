#include "core/learn/learner.h"

#include <float.h>

#include "core/base/pool.h"
#include "core/base/random.h"

enum { MAX_NESTING = 8 };

status learner_configure(ctx *cx, const estimator *e, const cJSON *given, arena *keep, learner_config *out) {
    void *params = TRY_NEW(cx, keep, char, e->params_size);
    TRY(params_parse(cx, e->params, given, keep, params));
    if (e->check)
        TRY(e->check(cx, params));
    cJSON *in_effect = params_in_effect(e->params, given);
    TRY(json_keep(cx, keep, in_effect));
    *out = (learner_config){.estimator = e,
                            .params = params,
                            .in_effect = in_effect,
                            .tags = e->tags_for ? e->tags_for(params) : e->tags};
    return OK;
}

/* Each class's weight, or else how many of its rows have any. */
static status total_by_class(ctx *cx, const samples *s, bool by_weight, arena *keep, double **totals) {
    *totals = TRY_NEW(cx, keep, double, s->classes);
    for (size_t i = 0; i < s->x.rows.count; i++)
        (*totals)[(size_t)s->y[i]] += by_weight ? sample_weight(s, i) : sample_weight(s, i) > 0;
    return OK;
}

static status balanced_weights(ctx *cx, const samples *s, bool by_weight, arena *keep, double **factors) {
    TRY(total_by_class(cx, s, by_weight, keep, factors));
    double total = 0, present = 0;
    for (size_t k = 0; k < s->classes; k++) {
        total += (*factors)[k];
        present += (*factors)[k] > 0;
    }
    for (size_t k = 0; k < s->classes; k++)
        (*factors)[k] = (*factors)[k] > 0 ? total / (present * (*factors)[k]) : 0;
    return OK;
}

static status listed_weights(ctx *cx, const samples *s, const cJSON *given, arena *keep, double **factors) {
    *factors = TRY_RAW(cx, keep, double, s->classes);
    for (size_t k = 0; k < s->classes; k++)
        (*factors)[k] = 1;
    const cJSON *item;
    cJSON_ArrayForEach(item, given) {
        uint32_t label = labels_find(s->labels, span_of(item->string));
        suggestion nearest = {.typed = item->string};
        if (label == NOT_FOUND)
            return fail_at(cx, "params.class_weight",
                           "\"class_weight\" names \"%.80s\", which is not a class.%s", item->string,
                           dictionary_hint(&s->labels->names, &nearest));
        (*factors)[label] = item->valuedouble;
    }
    return OK;
}

static status apply_class_weights(ctx *cx, const learner_config *config, arena *keep, samples *s) {
    const cJSON *class_weight = json_get(config->in_effect, "class_weight");
    double *factors;
    if (cJSON_IsObject(class_weight))
        TRY(listed_weights(cx, s, class_weight, keep, &factors));
    else if (text_equal(cJSON_GetStringValue(class_weight), "balanced"))
        TRY(balanced_weights(cx, s, config->estimator->balances_by_weight, keep, &factors));
    else
        return OK;
    double *weights = TRY_RAW(cx, keep, double, s->x.rows.count);
    for (size_t i = 0; i < s->x.rows.count; i++)
        weights[i] = sample_weight(s, i) * factors[(size_t)s->y[i]];
    s->weights = weights;
    return OK;
}

static status drop_weightless_rows(ctx *cx, arena *keep, samples *s) {
    size_t count = 0, rows = s->x.rows.count;
    for (size_t i = 0; i < rows; i++)
        count += sample_weight(s, i) > 0;
    if (count == 0)
        return fail_at(cx, "weights",
                       "No training row has a weight above zero, so there is nothing to learn from.");
    if (count == rows)
        return OK;
    uint32_t *kept = TRY_RAW(cx, keep, uint32_t, count + 1);
    for (uint32_t i = 0, at = 0; i < rows; i++) {
        kept[at] = i;
        at += s->weights[i] > 0;
    }
    row_set positions = {.index = kept, .count = count};
    double *y, *weights, *given_weights;
    TRY(rows_pick(cx, positions, s->y, keep, &y));
    TRY(rows_pick(cx, positions, s->weights, keep, &weights));
    TRY(rows_pick(cx, positions, s->given_weights, keep, &given_weights));
    s->y = y;
    s->given_weights = s->given_weights == s->weights ? weights : given_weights;
    s->weights = weights;
    return rows_compose(cx, s->x.rows, positions, keep, &s->x.rows);
}

static status find_known_classes(ctx *cx, const samples *s, arena *keep, learner *l) {
    SCRATCH(tmp, cx);
    double *totals;
    TRY(total_by_class(cx, s, true, tmp, &totals));
    uint32_t *known = TRY_RAW(cx, keep, uint32_t, s->classes);
    for (uint32_t k = 0; k < s->classes; k++)
        if (totals[k] > 0)
            known[l->known_count++] = k;
    l->known = known;
    return OK;
}

static status renumber_classes(ctx *cx, const learner *l, arena *keep, samples *s) {
    double *renumbered = TRY_NEW(cx, keep, double, s->classes),
                                 *y = TRY_RAW(cx, keep, double, s->x.rows.count);
    labels *names = TRY_NEW(cx, keep, labels, 1);
    names->numeric = s->labels->numeric;
    for (size_t k = 0; k < l->known_count; k++) {
        uint32_t id;
        TRY(dictionary_add(cx, &names->names, keep, s->labels->names.texts[l->known[k]], &id));
        renumbered[l->known[k]] = id;
    }
    for (size_t i = 0; i < s->x.rows.count; i++)
        y[i] = renumbered[(size_t)s->y[i]];
    s->y = y;
    s->labels = names;
    s->classes_left_out = s->classes - l->known_count;
    s->original_classes = l->known;
    s->classes = l->known_count;
    return OK;
}

static bool has_model(const learner *l) {
    return l->classes == 0 || l->known_count > 1;
}

status learner_fit(ctx *cx, const learner_config *config, const samples *s, arena *keep, learner *out) {
    return learner_fit_next(cx, config, s, NULL, keep, out);
}

status learner_fit_next(ctx *cx, const learner_config *config, const samples *given, fit_series *series,
                        arena *keep, learner *out) {
    SCRATCH(tmp, cx);
    samples s = *given;
    s.given_weights = s.weights;
    *out = (learner){
        .estimator = config->estimator, .tags = config->tags, .width = s.x.width, .classes = s.classes};
    double random_state = json_number(config->in_effect, "random_state");
    uint32_t asked = isnan(random_state) ? 0 : (uint32_t)random_state;
    s.random_state = (uint32_t)s.seed + asked; /* only an ensemble's members come with a seed */
    s.seed = rng_stream(s.seed, asked).state;
    if (s.classes)
        TRY(apply_class_weights(cx, config, tmp, &s));
    TRY(drop_weightless_rows(cx, tmp, &s));
    if (s.classes)
        TRY(find_known_classes(cx, &s, keep, out));
    if (!has_model(out))
        return OK;
    if (out->known_count < s.classes)
        TRY(renumber_classes(cx, out, tmp, &s));
    out->model = TRY_NEW(cx, keep, char, config->estimator->model_size);
    if (series && config->estimator->fit_next)
        return config->estimator->fit_next(cx, config->params, &s, series, keep, out->model);
    return config->estimator->fit(cx, config->params, &s, keep, out->model);
}

/* Widens rows of outputs in place from the known classes to all. The others can never win. */
static void add_unknown_classes(const learner *l, size_t rows, double *out) {
    double absent = l->tags & HAS_PROBABILITIES ? 0 : l->classes == 2 ? -1 : -DBL_MAX;
    for (size_t i = rows; i-- > 0;) {
        size_t left = l->known_count;
        for (size_t k = l->classes; k-- > 0;) {
            bool known = left > 0 && l->known[left - 1] == k;
            left -= known;
            out[i * l->classes + k] = !known ? absent : has_model(l) ? out[i * l->known_count + left] : 1;
        }
    }
}

enum { PREDICT_BLOCK = 2048, SMALLEST_TREE_BLOCK = 1024, LARGEST_TREE_BLOCK = 16384 };

typedef struct {
    const learner *learner;
    const design *x;
    double *out;
} prediction;

static status predict_block(ctx *cx, void *argument, size_t first, size_t end) {
    const prediction *p = argument;
    const learner *l = p->learner;
    design block = design_slice(p->x, first, end - first);
    double *out = p->out + first * learner_outputs(l);
    if (has_model(l))
        TRY(l->estimator->predict(cx, l->model, &block, out));
    if (l->known_count < l->classes)
        add_unknown_classes(l, block.rows.count, out);
    return OK;
}

/* Every block reads a whole forest from memory, so its blocks are as long as keeps the threads evenly busy.
 * A row's outputs from trees do not depend on its block. */
static size_t block_rows(const ctx *cx, const learner *l, size_t rows) {
    if (!has_model(l) || !l->estimator->trees || !l->estimator->trees(l->model) || rows == 0)
        return PREDICT_BLOCK;
    size_t blocks = round_up(divide_up(rows, LARGEST_TREE_BLOCK), parallel_width(cx));
    return MAX(divide_up(rows, blocks), SMALLEST_TREE_BLOCK);
}

status learner_predict(ctx *cx, const learner *l, const design *x, double *out) {
    return parallel_ranges(cx, x->rows.count, block_rows(cx, l, x->rows.count), predict_block,
                           &(prediction){l, x, out});
}

status learner_persist(archive *ar, learner *l) {
    const estimator *e = l->estimator;
    TRY(archive_require(ar, ar->depth < MAX_NESTING && (e->kind == CLASSIFIER) == (ar->classes > 0),
                        "an estimator"));
    if (ar->loading) {
        l->width = ar->width;
        l->classes = ar->classes;
        l->model = TRY_NEW(ar->cx, ar->keep, char, e->model_size);
    }
    TRY(archive_whole(ar, &l->tags, ALL_TAGS));
    TRY(archive_size(ar, &l->known_count, l->classes));
    TRY(archive_array(ar, &l->known, l->known_count));
    TRY(archive_require(ar, l->classes == 0 || l->known_count > 0, "the list of classes"));
    for (size_t k = 0; k < l->known_count; k++)
        TRY(archive_require(ar, l->known[k] < l->classes && (k == 0 || l->known[k - 1] < l->known[k]),
                            "a class"));
    if (!has_model(l))
        return OK;

    archive inner = *ar;
    inner.version = e->version;
    inner.classes = l->known_count;
    inner.depth++;
    TRY(archive_size(&inner, &inner.version, SIZE_MAX));
    if (inner.version > e->version)
        return fail(ar->cx, E_DAMAGED, "This %s was stored by a newer fitd; upgrade to read it.", e->name);
    TRY(e->persist(&inner, l->model));
    ar->in = inner.in;
    return OK;
}

status learner_describe(ctx *cx, const learner *l, cJSON *fitted) {
    json_set_flag(fitted, "converged", true);
    return has_model(l) ? l->estimator->describe(cx, l->model, fitted) : OK;
}

void warn_not_converged(ctx *cx, size_t iterations) {
    ctx_warn(cx, "not_converged",
             "The solver stopped after %zu iterations, short of the optimum. Raise \"max_iter\", add a "
             "StandardScaler step, or use a stronger penalty.",
             iterations);
}
