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
} workbench;

typedef struct {
    const bag_plan *plan;
    const samples *samples;
    committee *committee;
    arena *keep, *tmp;
    const cart_data *data;
    row_sampler sampler;
    size_t row_draws, feature_draws;
    uint8_t *drawn; /* for scoring out of bag: a bit for each row, member by member */
    _Atomic uint64_t *importances;
    workbench benches[POOL_MAX_WIDTH];
} bagging;

/* Nobody fits members to one row each, so 1 is the fraction. */
static bool is_fraction(param_value max_samples) {
    return max_samples.form == FORM_REAL || max_samples.number == 1;
}

status bag_check_rows(ctx *cx, param_value max_samples, bool bootstrap, bool oob_score) {
    if (oob_score && !bootstrap)
        return fail_at(cx, "oob_score", "\"oob_score\" needs \"bootstrap\": true.");
    /* With replacement, a fraction may be above 1. */
    if (is_fraction(max_samples) && (bootstrap || max_samples.number <= 1))
        return OK;
    return amount_check(cx, max_samples, "max_samples");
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

static status grow_tree(ctx *cx, bagging *b, workbench *bench, size_t index, rng random) {
    size_t width = b->samples->x.width;
    if (!bench->grower)
        TRY(cart_grower_make(cx, b->data, b->tmp, &bench->grower));
    cart_order order = {.weights = bench->weights, .column_count = b->feature_draws};
    order.columns = draw_features(b, width, &random, bench->features);
    order.random = random;
    TRY(cart_grow(cx, bench->grower, order, b->keep, &b->committee->trees.trees[index]));
    const double *shares = cart_importances(bench->grower);
    for (size_t j = 0; j < width; j++)
        if (shares[j] > 0)
            atomic_fetch_add(&b->importances[j], (uint64_t)(shares[j] / IMPORTANCE_UNIT + 0.5));
    return OK;
}

static status fit_learner(ctx *cx, const bagging *b, const workbench *bench, size_t index, rng random) {
    SCRATCH(tmp, cx);
    member *m = &b->committee->members[index];
    samples s = *b->samples;
    if (draw_features(b, s.x.count, &random, bench->features)) {
        m->feature_count = b->feature_draws;
        m->features = TRY_COPY(cx, b->keep, uint32_t, bench->features, m->feature_count);
        TRY(design_select(cx, &b->samples->x, m->features, m->feature_count, tmp, &s.x));
    }
    s.weights = bench->weights;
    s.seed = rng_next(&random);
    return learner_fit(cx, b->plan->recipe.config, &s, b->keep, &m->learner);
}

static status fit_member(ctx *cx, void *argument, size_t index) {
    bagging *b = argument;
    workbench *bench = &b->benches[cx->slot];
    if (!bench->features) {
        bench->weights = TRY_RAW(cx, b->tmp, double, b->samples->x.rows.count);
        bench->features = TRY_RAW(cx, b->tmp, uint32_t, b->feature_draws);
    }
    rng random = rng_stream(b->samples->seed, index);
    TRY(draw_rows(cx, b, index, &random, bench->weights));
    return b->data ? grow_tree(cx, b, bench, index, random) : fit_learner(cx, b, bench, index, random);
}

static status keep_importances(ctx *cx, const bagging *b, bag *out) {
    out->importance_count = b->samples->x.width;
    double *shares = TRY_RAW(cx, b->keep, double, out->importance_count);
    for (size_t j = 0; j < out->importance_count; j++)
        shares[j] = (double)b->importances[j];
    importances_normalise(shares, out->importance_count);
    out->importances = shares;
    return OK;
}

/* Sums of the members' outputs for a block of rows. */
typedef struct {
    const committee *committee;
    double *sums;
    /* Out of bag only: */
    const bagging *bagging;
    size_t first_row;
    double *voters;
} tally;

/* Whether the member's output for this row of the block counts. */
static bool admit(const tally *t, size_t index, size_t i) {
    if (!t->bagging)
        return true;
    size_t row = t->first_row + i;
    bool unseen = !(t->bagging->drawn[index * bitmap_size(t->bagging) + row / 8] >> row % 8 & 1);
    t->voters[i] += unseen;
    return unseen;
}

static void tally_leaves(void *argument, size_t index, size_t first, size_t count,
                         const tree_node *const *leaves) {
    const tally *t = argument;
    size_t classes = t->committee->classes;
    for (size_t i = 0; i < count; i++)
        leaf_add(&t->committee->trees.trees[index], leaves[i], classes, admit(t, index, first + i),
                 t->sums + (first + i) * MAX(classes, 1));
}

/* A classifier with no probabilities casts one vote. */
static status tally_learners(ctx *cx, const tally *t, const design *x) {
    const committee *c = t->committee;
    size_t width = MAX(c->classes, 1);
    SCRATCH(tmp, cx);
    double *outputs = TRY_RAW(cx, tmp, double, width * x->rows.count);
    for (size_t index = 0; index < c->count; index++) {
        bool votes = c->classes && !(c->members[index].learner.tags & HAS_PROBABILITIES);
        TRY(member_predict(cx, &c->members[index], x, outputs));
        for (size_t i = 0; i < x->rows.count; i++) {
            if (!admit(t, index, i))
                continue;
            if (votes)
                t->sums[i * width + (size_t)choice_from(outputs + i * width, width)]++;
            for (size_t k = 0; !votes && k < width; k++)
                t->sums[i * width + k] += outputs[i * width + k];
        }
    }
    return OK;
}

typedef struct {
    const bagging *bagging;
    double *choices; /* NaN for a row that every member drew */
} out_of_bag;

static status predict_out_of_bag(ctx *cx, void *argument, size_t first, size_t end) {
    const out_of_bag *o = argument;
    const committee *c = o->bagging->committee;
    SCRATCH(tmp, cx);
    tally t = {.committee = c, .bagging = o->bagging, .first_row = first};
    design x = design_slice(&o->bagging->samples->x, first, end - first);
    size_t width = MAX(c->classes, 1);
    t.sums = TRY_NEW(cx, tmp, double, width * x.rows.count);
    t.voters = TRY_NEW(cx, tmp, double, x.rows.count);
    TRY(c->members ? tally_learners(cx, &t, &x) : tree_set_walk(cx, &c->trees, &x, tally_leaves, &t));
    for (size_t i = 0; i < x.rows.count; i++) {
        double choice = choice_from(t.sums + i * width, c->classes);
        o->choices[first + i] = t.voters[i] == 0 ? NAN : c->classes ? choice : choice / t.voters[i];
    }
    return OK;
}

static status score_out_of_bag(ctx *cx, const bagging *b, double *score) {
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
    *score = scored == 0  ? NAN
             : s->classes ? hits / (double)scored
             : spread > 0 ? 1 - error / spread
                          : error == 0;
    return OK;
}

status bag_fit(ctx *cx, const bag_plan *plan, const samples *s, arena *keep, bag *out) {
    SCRATCH(tmp, cx);
    bagging b = {.plan = plan, .samples = s, .committee = &out->committee, .keep = keep, .tmp = tmp};
    TRY(count_draws(cx, &b));
    TRY(row_sampler_make(cx, s->weights, s->x.rows.count, tmp, &b.sampler));
    if (plan->recipe.cart)
        TRY(cart_prepare(cx, s, plan->recipe.cart, plan->may_bin, tmp, &b.data));
    if (plan->scores_out_of_bag)
        b.drawn = TRY_NEW(cx, tmp, uint8_t, plan->members * bitmap_size(&b));
    b.importances = TRY_NEW(cx, tmp, _Atomic uint64_t, b.data ? s->x.width : 0);
    TRY(committee_start(cx, s, b.data, plan->members, keep, b.committee));
    TRY(parallel_steps(cx, plan->members, fit_member, &b));
    TRY(committee_finish(cx, b.committee, plan->members, keep));
    if (b.data)
        TRY(keep_importances(cx, &b, out));
    out->oob_score = NAN;
    return b.drawn ? score_out_of_bag(cx, &b, &out->oob_score) : OK;
}

const tree_set *bag_trees(const void *model) {
    return committee_trees(&((const bag *)model)->committee);
}

status bag_predict(ctx *cx, const void *model, const design *x, double *out) {
    const committee *c = &((const bag *)model)->committee;
    if (!c->members)
        return tree_set_average(cx, &c->trees, x, out);
    size_t size = x->rows.count * MAX(c->classes, 1);
    TRY(tally_learners(cx, &(tally){.committee = c, .sums = memset(out, 0, size * sizeof *out)}, x));
    for (size_t i = 0; i < size; i++)
        out[i] /= (double)c->count;
    return OK;
}

status bag_persist(archive *ar, void *model) {
    bag *m = model;
    TRY(committee_persist(ar, &m->committee));
    TRY(archive_real(ar, &m->oob_score));
    TRY(archive_size(ar, &m->importance_count, ar->width));
    return archive_array(ar, &m->importances, m->importance_count);
}

status bag_describe(ctx *cx, const void *model, cJSON *fitted) {
    const bag *m = model;
    json_set_count(fitted, "n_estimators", m->committee.count);
    if (!isnan(m->oob_score))
        json_set_number(fitted, "oob_score", m->oob_score);
    return m->importance_count
               ? json_set_reals(cx, fitted, "feature_importances", m->importances, m->importance_count)
               : OK;
}
