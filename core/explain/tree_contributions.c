/* Exact path-dependent Shapley values for a forest (Lundberg et al., 2020). The players are the input
 * columns. Where a player is known, a row follows its own branch; where it is not, both, in training's
 * shares.
 *
 * Let each player be known with chance t. A player's Shapley value is then the integral, over t from 0 to 1,
 * of the expected output's slope in that player's own chance (Owen, 1972). At one split:
 *
 *     u = t / (t + z (1 - t))     the chance that its player is known, given that a walk has come this far;
 *                                 z is the product of the shares at the ancestors that test that player
 *     d = [row goes right] - s    s is the right child's share; d is 0 if the row left the path at such an
 *                                 ancestor, because the player then cannot be known
 *     s + u d                     the chance of going right
 *
 * Going down the tree gives C, the chance of reaching each node. Coming back up gives V, the expected output
 * from each node on. The split adds C d (du/dt) (V[right] - V[left]) to its player's slope.
 *
 * The slope is a polynomial in t, of a degree below the number of players on a path, so Gauss-Legendre
 * quadrature integrates it exactly. Every factor is a chance, so depth costs no precision. */
#include "core/base/pool.h"
#include "core/explain/method.h"
#include "core/explain/tree_plan.h"
#include "core/math/kernels.h"
#include "core/math/quadrature.h"

enum {
    MOST_TILE_ROWS = 512, /* enough to repay planning every tree again */
    /* The trees are shared out in groups, so that even one row uses the pool. */
    GROUP_NODES = 4096,
    MOST_GROUPS = 8,
};

/* Nanoseconds for each node, roughly: to plan it, and to take one row through it at one point. */
static const double PLANNING_COST = 12, POINT_COST = 0.25;

typedef struct {
    size_t player_count;
    uint32_t *player_of; /* for each of the trees' inputs */
    uint32_t *inputs;    /* for each player, its input column */
    size_t most_nodes;   /* in one tree */
} forest_players;

/* Half the players on a path make the rule exact. Past 80 players fewer do: the polynomial's Bernstein
 * coefficients are bounded by the leaves' range, so the error falls as exp(-2 points^2 / players). */
static size_t points_needed(size_t path_players) {
    return MIN(divide_up(path_players, 2), (size_t)ceil(sqrt(20 * (double)path_players)));
}

static status find_players(ctx *cx, const explainer *e, const tree_set *set, arena *keep,
                           forest_players *out) {
    SCRATCH(tmp, cx);
    uint32_t *numbers = TRY_NEW(cx, tmp, uint32_t, e->pipeline->inputs.schema.count); /* from 1 */
    out->player_of = TRY_RAW(cx, keep, uint32_t, set->input_count);
    out->inputs = TRY_RAW(cx, keep, uint32_t, set->input_count);
    for (size_t i = 0; i < set->input_count; i++) {
        uint32_t input = e->input_of[lineage_feature_of(&e->pipeline->steps, set->inputs[i])];
        if (!numbers[input]) {
            out->inputs[out->player_count++] = input;
            numbers[input] = (uint32_t)out->player_count;
        }
        out->player_of[i] = numbers[input] - 1;
    }
    return OK;
}

static status tree_depth(ctx *cx, const tree *t, size_t *out) {
    SCRATCH(tmp, cx);
    uint32_t *below = TRY_RAW(cx, tmp, uint32_t, t->node_count);
    for (size_t i = t->node_count; i-- > 0;) {
        size_t left = i + t->nodes[i].skip;
        below[i] = left > i ? 1 + MAX(below[left], below[left + 1]) : 0;
    }
    *out = below[0];
    return OK;
}

/* Trees take turns among this many scores. */
static size_t turns_of(const forest *f) {
    return f->combine.rule == COMBINE_SUM ? score_count(f->combine.classes) : 1;
}

static status start(ctx *cx, explainer *e, arena *keep) {
    const forest *f = e->pipeline->predictor.model;
    forest_players *players = TRY_NEW(cx, keep, forest_players, 1);
    e->state = players;
    TRY(find_players(cx, e, &f->trees, keep, players));
    size_t depth = 0;
    const tree *largest = f->trees.trees;
    for (const tree *t = largest; t < f->trees.trees + f->trees.count; t++)
        largest = t->node_count > largest->node_count ? t : largest;
    if (f->trees.count) {
        players->most_nodes = largest->node_count;
        TRY(tree_depth(cx, largest, &depth));
    }
    size_t widest = e->pipeline->inputs.schema.count + f->trees.input_count + 1;
    e->tile_rows = round_up(clamp_size(TILE_VALUES / widest, 1, MOST_TILE_ROWS), PASS_ROWS);
    double nodes = (double)f->trees.node_count / (double)turns_of(f);
    e->tile_cost = PLANNING_COST * nodes;
    e->row_cost = POINT_COST * nodes * (double)(1 + points_needed(MIN(depth, players->player_count)));
    return OK;
}

/* One tile of rows on its way through the trees of one score. */
typedef struct {
    const forest *forest;
    const forest_players *players;
    size_t class, rows, group_count;
    score_choice score;
    const uint64_t *keys;
    size_t sums_size;
    double *sums;     /* for each group of trees, then each PASS_ROWS rows, each player, and each row */
    double *expected; /* for each group */
} forest_work;

typedef struct {
    tree_planner planner;
    tree_pass pass;
    size_t depth;   /* that the pass has room for */
    double **rules; /* by the count of points, made as needed: the points and then the weights */
} group_work;

static status prepare_pass(ctx *cx, group_work *g, size_t points, arena *keep) {
    if (g->planner.depth > g->depth) {
        g->depth = g->planner.depth + g->planner.depth / 2;
        g->pass.open = TRY_RAW(cx, keep, open_split, g->depth);
        g->pass.slots = TRY_RAW(cx, keep, slot_state, 2 * (g->depth + 1));
    }
    if (!g->rules[points]) {
        g->rules[points] = TRY_NEW(cx, keep, double, 2 * points + PASS_POINTS);
        gauss_legendre(points, g->rules[points], g->rules[points] + points);
    }
    g->pass.splits = g->planner.splits;
    g->pass.split_count = g->planner.split_count;
    return OK;
}

static status add_planned_tree(ctx *cx, const forest_work *w, group_work *g, double *sums, arena *keep) {
    size_t points = points_needed(g->planner.path_players);
    TRY(prepare_pass(cx, g, points, keep));
    tree_pass *pass = &g->pass;
    size_t per_pass = divide_up(points, divide_up(points, PASS_POINTS));
    for (size_t row = 0; row < w->rows; row += PASS_ROWS) {
        pass->rows = MIN(PASS_ROWS, w->rows - row);
        pass->keys = w->keys + row / WALKS * pass->group_size;
        pass->sums = sums + row * w->players->player_count;
        for (size_t first = 0; first < points; first += per_pass) {
            TRY(ctx_poll(cx));
            pass->points = g->rules[points] + first;
            pass->weights = pass->points + points;
            pass->point_count = MIN(per_pass, points - first);
            tree_contribution_kernels()->run_pass(pass);
        }
    }
    return OK;
}

static status explain_group(ctx *cx, void *argument, size_t group) {
    const forest_work *w = argument;
    const tree_set *set = &w->forest->trees;
    SCRATCH(tmp, cx);
    group_work g = {.planner = {w->forest, w->players->player_of, w->class, w->score.sign},
                    .pass.group_size = (set->input_count + 1) * WALKS};
    g.rules = TRY_NEW(cx, tmp, double *, points_needed(w->players->player_count) + 1);
    TRY(tree_planner_start(cx, &g.planner, w->players->player_count, w->players->most_nodes, tmp));
    size_t turns = turns_of(w->forest), first = group * turns + w->score.index % turns;
    for (size_t index = first; index < set->count; index += w->group_count * turns) {
        TRY(tree_plan(cx, &g.planner, index));
        w->expected[group] += g.planner.expected;
        g.pass.level_words = set->trees[index].level_words;
        if (g.planner.split_count)
            TRY(add_planned_tree(cx, w, &g, w->sums + group * w->sums_size, tmp));
    }
    return OK;
}

/* Adds up the groups in their order, which the model alone fixes. */
static void gather_groups(const forest_work *w, size_t inputs, double *base, double *out) {
    const combination *c = &w->forest->combine;
    double scale = c->rule == COMBINE_SUM    ? 1
                   : c->rule == COMBINE_MEAN ? 1 / (double)c->count
                                             : combination_vote_scale(c);
    *base = c->rule == COMBINE_SUM ? w->score.sign * w->forest->baseline[w->score.index] : 0;
    for (size_t group = 0; group < w->group_count; group++) {
        *base += scale * w->expected[group];
        if (group)
            kernels()->add_scaled(w->sums, 1, w->sums + group * w->sums_size, w->sums_size);
    }
    size_t players = w->players->player_count;
    for (size_t i = 0; i < w->rows; i++) {
        const double *sums = w->sums + (i - i % PASS_ROWS) * players + i % PASS_ROWS;
        for (size_t player = 0; player < players; player++)
            out[i * inputs + w->players->inputs[player]] += scale * sums[player * PASS_ROWS];
    }
}

static status explain(ctx *cx, const explainer *e, const explained_tile *tile, double *base, double *out) {
    const pipeline *p = e->pipeline;
    SCRATCH(tmp, cx);
    forest_work w = {.forest = p->predictor.model,
                     .players = e->state,
                     .class = known_class(&p->predictor, tile->class),
                     .rows = tile->rows.count,
                     .score = score_of_class(&p->predictor, tile->class)};
    const tree_set *set = &w.forest->trees;
    design x;
    TRY(chain_apply(cx, &p->steps, tile->bound, tile->rows, tmp, &x));
    TRY(tree_set_keys(cx, set, &x, tmp, &w.keys));
    size_t useful_groups = MIN(set->count, set->node_count / GROUP_NODES) / turns_of(w.forest);
    w.group_count = useful_groups < 2 ? 1 : MIN(useful_groups - useful_groups % 2, MOST_GROUPS);
    w.sums_size = round_up(w.rows, PASS_ROWS) * w.players->player_count;
    w.sums = TRY_NEW(cx, tmp, double, w.group_count * w.sums_size);
    w.expected = TRY_NEW(cx, tmp, double, w.group_count);
    TRY(parallel_for(cx, w.group_count, explain_group, &w));
    gather_groups(&w, p->inputs.schema.count, base, out);
    return OK;
}

const explanation_method tree_method = {start, explain};
