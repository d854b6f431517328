#include "core/estimators/meta/bag.h"

#include "core/base/pool.h"
#include "core/estimators/meta/row_sampler.h"

enum { OUT_OF_BAG_BLOCK = 8192 };

/* Importances are summed as whole multiples of this, so the order in which trees finish cannot matter. */
static const double IMPORTANCE_UNIT = 0x1p-46;

typedef struct {
    double *weights;
    uint32_t *features;
    cart_grower *grower;
} workspace;

typedef struct {
    const bag_plan *plan;
    const samples *samples;
    ensemble ensemble;
    arena *keep, *tmp;
    const cart_data *data;
    row_sampler sampler;
    size_t row_draws, feature_draws;
    uint8_t *drawn; /* for scoring out of bag: a bit for each row, member by member */
    _Atomic uint64_t *importances;
    workspace workspaces[POOL_MAX_WIDTH];
} bagging;

/* Nobody fits members to one row each, and many JSON writers turn 1.0 into 1, so both are the fraction.
 * So is 2.0, but 500.0 is a count that was worked out in floating point. */
static bool is_fraction(param_value max_samples) {
    enum { LARGEST_MULTIPLE = 10 };
    bool written_as_real = max_samples.json && (max_samples.json->type & JSON_WRITTEN_AS_REAL);
    return max_samples.form == FORM_REAL ||
           (max_samples.form == FORM_WHOLE && max_samples.number <= (written_as_real ? LARGEST_MULTIPLE : 1));
}

status bag_check_rows(ctx *cx, param_value max_samples, bool bootstrap, bool oob_score) {
    if (oob_score && !bootstrap)
        return fail_at(cx, "oob_score", "\"oob_score\" needs \"bootstrap\": true.");
    /* With replacement, a fraction may be above 1. */
    return bootstrap ? OK : amount_check(cx, max_samples, "max_samples");
}

static status count_draws(ctx *cx, bagging *b) {
    const bag_plan *p = b->plan;
    const samples *s = b->samples;
    size_t rows = s->x.rows.count;
    double weight = 0;
    for (size_t i = 0; i < rows; i++)
        weight += sample_weight(s, i);
    double draws = is_fraction(p->max_samples) ? MAX(p->max_samples.number * weight, 1)
                                               : (double)amount_of(p->max_samples, rows);
    size_t most = p->replaces_rows ? MAX_ROWS : rows;
    if (floor(draws) > (double)most)
        return fail_at(cx, "params.max_samples",
                       "\"max_samples\" asks for %s rows, and at most %zu can be drawn.",
                       NUMBER_TEXT(floor(draws)), most);
    b->row_draws = (size_t)draws;
    /* Trees can tell apart the columns of a sparse block; other members take or leave whole features. */
    size_t features = p->recipe.cart ? s->x.width : s->x.count;
    b->feature_draws = amount_of(p->max_features, features);
    if (b->feature_draws > features)
        return fail_at(cx, "params.max_features", "\"max_features\" is %zu, but there are only %zu features.",
                       b->feature_draws, features);
    return OK;
}

static void balance_classes(const samples *s, double *weights) {
    double totals[MAX_CLASSES] = {0}, total = 0, present = 0;
    for (size_t i = 0; i < s->x.rows.count; i++)
        totals[(size_t)s->y[i]] += weights[i];
    for (size_t k = 0; k < s->classes; k++) {
        total += totals[k];
        present += totals[k] > 0;
    }
    for (size_t i = 0; i < s->x.rows.count; i++)
        if (weights[i] > 0)
            weights[i] *= total / (present * totals[(size_t)s->y[i]]);
}

static size_t bitmap_size(const bagging *b) {
    return divide_up(b->samples->x.rows.count, 8);
}

static status draw_rows(ctx *cx, const bagging *b, size_t index, rng *random, double *weights) {
    size_t rows = b->samples->x.rows.count;
    if (b->plan->draws_rows)
        TRY(row_sampler_draw(cx, &b->sampler, b->row_draws, b->plan->replaces_rows, random, weights));
    for (size_t i = 0; !b->plan->draws_rows && i < rows; i++)
        weights[i] = sample_weight(b->samples, i);
    if (b->plan->balances_draws)
        balance_classes(b->samples, weights);
    for (size_t i = 0; b->drawn && i < rows; i++)
        b->drawn[index * bitmap_size(b) + i / 8] |= (uint8_t)((weights[i] > 0) << i % 8);
    return OK;
}

/* NULL when the member has them all. */
static const uint32_t *draw_features(const bagging *b, size_t total, rng *random, uint32_t *out) {
    bool replace = b->plan->replaces_features;
    if (!replace && b->feature_draws == total)
        return NULL;
    if (!replace)
        rng_choose(random, total, b->feature_draws, out);
    for (size_t j = 0; replace && j < b->feature_draws; j++)
        out[j] = (uint32_t)rng_below(random, total);
    return out;
}

static status grow_tree(ctx *cx, bagging *b, workspace *space, size_t index, rng random) {
    size_t width = b->samples->x.width;
    if (!space->grower)
        TRY(cart_grower_make(cx, b->data, b->tmp, &space->grower));
    cart_task task = {.weights = space->weights, .column_count = b->feature_draws};
    task.columns = draw_features(b, width, &random, space->features);
    task.random = random;
    TRY(cart_grow(cx, space->grower, task, b->keep, &b->ensemble.forest->trees.trees[index]));
    const double *shares = cart_importances(space->grower);
    for (size_t j = 0; j < width; j++)
        if (shares[j] > 0)
            atomic_fetch_add(&b->importances[j], (uint64_t)(shares[j] / IMPORTANCE_UNIT + 0.5));
    return OK;
}

static status fit_learner(ctx *cx, const bagging *b, const workspace *space, size_t index, rng random) {
    SCRATCH(tmp, cx);
    member *m = &b->ensemble.composite->members[index];
    samples s = *b->samples;
    if (draw_features(b, s.x.count, &random, space->features)) {
        m->feature_count = b->feature_draws;
        m->features = TRY_COPY(cx, b->keep, uint32_t, space->features, m->feature_count);
        TRY(design_select(cx, &b->samples->x, m->features, m->feature_count, tmp, &s.x));
    }
    s.weights = space->weights;
    s.seed = rng_next(&random);
    s.validation = NULL; /* it has other features and weights than the member */
    return learner_fit(cx, b->plan->recipe.config, &s, b->keep, &m->predictor);
}

static status fit_member(ctx *cx, void *argument, size_t index) {
    bagging *b = argument;
    workspace *space = &b->workspaces[cx->slot];
    if (!space->features) {
        space->weights = TRY_RAW(cx, b->tmp, double, b->samples->x.rows.count);
        space->features = TRY_RAW(cx, b->tmp, uint32_t, b->feature_draws);
    }
    rng random = rng_stream(b->samples->seed, index);
    TRY(draw_rows(cx, b, index, &random, space->weights));
    return b->data ? grow_tree(cx, b, space, index, random) : fit_learner(cx, b, space, index, random);
}

static status finish(ctx *cx, const bagging *b) {
    size_t width = b->data ? b->samples->x.width : 0;
    double *importances = TRY_RAW(cx, b->keep, double, width);
    for (size_t j = 0; j < width; j++)
        importances[j] = (double)b->importances[j];
    importances_normalise(importances, width);
    combination mean = {COMBINE_MEAN, b->plan->members, b->samples->classes};
    return ensemble_finish(cx, &b->ensemble, mean, importances, b->keep);
}

/* For a block of rows, the sums of the outputs of the members that did not draw each row. */
typedef struct {
    const bagging *bagging;
    size_t first_row;
    double *sums, *voters;
} tally;

/* Counts the member as a voter for this row of the block, unless it drew the row. */
static bool add_voter(const tally *t, size_t index, size_t i) {
    size_t row = t->first_row + i;
    bool unseen = !(t->bagging->drawn[index * bitmap_size(t->bagging) + row / 8] >> row % 8 & 1);
    t->voters[i] += unseen;
    return unseen;
}

static void tally_leaves(void *argument, size_t index, size_t first, size_t count,
                         const tree_node *const *leaves) {
    const tally *t = argument;
    const tree_set *set = &t->bagging->ensemble.forest->trees;
    for (size_t i = 0; i < count; i++)
        leaf_add(&set->trees[index], leaves[i], set->classes, add_voter(t, index, first + i),
                 t->sums + (first + i) * MAX(set->classes, 1));
}

static status tally_members(ctx *cx, const tally *t, const design *x) {
    const composite *c = t->bagging->ensemble.composite;
    size_t width = MAX(c->combine.classes, 1);
    SCRATCH(tmp, cx);
    double *shares = TRY_RAW(cx, tmp, double, width * x->rows.count);
    for (size_t index = 0; index < c->combine.count; index++) {
        TRY(member_shares(cx, &c->members[index], x, shares));
        for (size_t i = 0; i < x->rows.count; i++)
            if (add_voter(t, index, i))
                for (size_t k = 0; k < width; k++)
                    t->sums[i * width + k] += shares[i * width + k];
    }
    return OK;
}

typedef struct {
    const bagging *bagging;
    double *choices; /* NaN for a row that every member drew */
} out_of_bag;

static status predict_out_of_bag(ctx *cx, void *argument, size_t first, size_t end) {
    const out_of_bag *o = argument;
    const forest *trees = o->bagging->ensemble.forest;
    SCRATCH(tmp, cx);
    tally t = {o->bagging, first};
    design x = design_slice(&o->bagging->samples->x, first, end - first);
    size_t classes = o->bagging->samples->classes;
    t.sums = TRY_NEW(cx, tmp, double, MAX(classes, 1) * x.rows.count);
    t.voters = TRY_NEW(cx, tmp, double, x.rows.count);
    TRY(trees ? tree_set_walk(cx, &trees->trees, &x, tally_leaves, &t) : tally_members(cx, &t, &x));
    for (size_t i = 0; i < x.rows.count; i++)
        o->choices[first + i] = t.voters[i] == 0 ? NAN
                                : classes        ? (double)largest_at(t.sums + i * classes, classes)
                                                 : t.sums[i] / t.voters[i];
    return OK;
}

static status score_out_of_bag(ctx *cx, const bagging *b) {
    const samples *s = b->samples;
    size_t rows = s->x.rows.count, scored = 0;
    out_of_bag o = {b, TRY_RAW(cx, b->tmp, double, rows)};
    TRY(parallel_ranges(cx, rows, OUT_OF_BAG_BLOCK, predict_out_of_bag, &o));
    double mean = 0, spread = 0, error = 0, hits = 0;
    for (size_t i = 0; i < rows; i++) {
        if (isnan(o.choices[i]))
            continue;
        double step = s->y[i] - mean;
        mean += step / (double)++scored;
        spread += step * (s->y[i] - mean);
        error += (s->y[i] - o.choices[i]) * (s->y[i] - o.choices[i]);
        hits += s->y[i] == o.choices[i];
    }
    if (scored < rows)
        ctx_warn(cx, "oob_incomplete",
                 "Every member drew %zu of the %zu rows, so \"oob_score\" leaves them out. Raise "
                 "\"n_estimators\".",
                 rows - scored, rows);
    if (!rows_are_independent(s->keys))
        ctx_warn(cx, "oob_ignores_split",
                 "Members draw single rows, so \"oob_score\" judges rows whose %s were learnt from, and may "
                 "flatter the model. Go by \"metrics.test\".",
                 s->keys.times ? "neighbours in time" : "groups");
    double score = s->classes ? hits / (double)scored : spread > 0 ? 1 - error / spread : error == 0;
    return scored ? record_number(cx, &b->ensemble.predictor->record, "oob_score", score, b->keep) : OK;
}

status bag_fit(ctx *cx, const bag_plan *plan, const samples *s, arena *keep, predictor *out) {
    SCRATCH(tmp, cx);
    bagging b = {.plan = plan, .samples = s, .keep = keep, .tmp = tmp};
    TRY(count_draws(cx, &b));
    TRY(row_sampler_make(cx, s->weights, s->x.rows.count, tmp, &b.sampler));
    if (plan->recipe.cart)
        TRY(cart_prepare(cx, s, plan->recipe.cart, plan->may_bin, tmp, &b.data));
    if (plan->scores_out_of_bag)
        b.drawn = TRY_NEW(cx, tmp, uint8_t, plan->members * bitmap_size(&b));
    b.importances = TRY_NEW(cx, tmp, _Atomic uint64_t, b.data ? s->x.width : 0);
    TRY(ensemble_start(cx, b.data, plan->members, keep, out, &b.ensemble));
    TRY(parallel_steps(cx, plan->members, fit_member, &b));
    TRY(finish(cx, &b));
    return b.drawn ? score_out_of_bag(cx, &b) : OK;
}
