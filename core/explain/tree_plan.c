#include "core/explain/tree_plan.h"

#include "core/model/forest/tree_figures.h"

typedef struct subtree {
    double rows, weight, mean, right_share;
    bool is_constant; /* its leaves all have one value, so it is planned as a leaf */
} subtree;

typedef struct pending_node {
    uint32_t index, slot;
    uint32_t players; /* distinct ones among its ancestors */
} pending_node;

status tree_planner_start(ctx *cx, tree_planner *p, size_t players, size_t most_nodes, arena *keep) {
    size_t most_leaves = most_nodes / 2 + 1;
    p->splits = TRY_RAW(cx, keep, planned_split, most_leaves);
    p->subtrees = TRY_RAW(cx, keep, subtree, most_nodes);
    p->pending = TRY_RAW(cx, keep, pending_node, most_leaves + 1);
    p->path = TRY_RAW(cx, keep, const planned_split *, most_leaves);
    p->latest_slot = TRY_NEW(cx, keep, uint32_t, players);
    return OK;
}

static double leaf_class_share(const tree *t, const tree_node *leaf, size_t classes, size_t class) {
    if (classes <= 2)
        return classes && class == 0 ? 1 - leaf->value : leaf->value;
    double share = 0;
    for (const class_share *s = t->shares + leaf->run.first, *end = s + leaf->run.count; s < end; s++)
        share += s->label == class ? s->share : 0;
    return share;
}

/* What a leaf adds to the raw score, before its tree's weight. */
static double leaf_score(const tree_planner *p, const tree *t, const tree_node *leaf) {
    size_t classes = p->forest->trees.classes;
    if (p->forest->combine.rule == COMBINE_SUM)
        return p->sign * leaf->value;
    if (p->forest->combine.rule == COMBINE_MEAN)
        return leaf_class_share(t, leaf, classes, p->class);
    return leaf_choice(t, leaf, classes) == (double)p->class ? 1 : classes == 2 ? -1 : 0;
}

static void summarise_subtrees(tree_planner *p, const tree *t, double tree_weight) {
    const leaf_record *leaf = t->leaves + tree_leaf_count(t);
    for (size_t i = t->node_count; i-- > 0;) {
        subtree *s = &p->subtrees[i];
        if (!t->nodes[i].skip) {
            leaf--;
            *s = (subtree){leaf->rows, leaf->weight, tree_weight * leaf_score(p, t, &t->nodes[i]), 0, true};
            continue;
        }
        const subtree *left = s + t->nodes[i].skip, *right = left + 1;
        s->rows = left->rows + right->rows;
        s->weight = left->weight + right->weight;
        s->right_share = training_share(&p->forest->trees, right->rows, s->rows, right->weight, s->weight);
        s->mean = left->mean + s->right_share * (right->mean - left->mean);
        s->is_constant = left->is_constant & right->is_constant & (left->mean == right->mean);
    }
}

/* Forgets the splits on the path that are deeper than `depth`, or as deep. */
static void unwind(tree_planner *p, size_t path_length, size_t depth) {
    while (path_length-- > depth)
        p->latest_slot[p->path[path_length]->player] = p->path[path_length]->earlier_slot;
}

/* The product of the shares of the branches that test one player, down to the node on the path in `slot`. */
static double share_down_to(const tree_planner *p, uint32_t slot) {
    if (slot == ROOT_SLOT)
        return 1;
    const planned_split *parent = p->path[slot / 2 - 1];
    return parent->earlier_share * (slot % 2 ? parent->right_share : 1 - parent->right_share);
}

/* Appends the node's split, and returns the new end of `pending`, to which its inner children are added. */
static pending_node *add_split(tree_planner *p, const tree *t, pending_node at, pending_node *pending) {
    const tree_node *node = &t->nodes[at.index];
    uint32_t depth = at.slot / 2, player = p->player_of[node_input(node)];
    if (depth)
        p->latest_slot[p->path[depth - 1]->player] = at.slot;
    planned_split *s = &p->splits[p->split_count++];
    *s = (planned_split){.node = node,
                         .slot = at.slot,
                         .player = player,
                         .earlier_slot = p->latest_slot[player],
                         .right_share = p->subtrees[at.index].right_share,
                         .earlier_share = share_down_to(p, p->latest_slot[player])};
    p->path[depth] = s;
    uint32_t players = at.players + (s->earlier_slot == ROOT_SLOT);
    p->depth = MAX(p->depth, depth + 1);
    p->path_players = MAX(p->path_players, players);
    for (uint32_t side = 2; side-- > 0;) {
        uint32_t child = at.index + node->skip + side;
        s->is_leaf[side] = p->subtrees[child].is_constant;
        s->leaf_value[side] = p->subtrees[child].mean * s->is_leaf[side];
        *pending = (pending_node){child, 2 * (depth + 1) + side, players};
        pending += !s->is_leaf[side];
    }
    return pending;
}

status tree_plan(ctx *cx, tree_planner *p, size_t tree_index) {
    const tree *t = &p->forest->trees.trees[tree_index];
    summarise_subtrees(p, t,
                       p->forest->combine.rule == COMBINE_VOTE ? p->forest->combine.weights[tree_index] : 1);
    p->expected = p->subtrees[0].mean;
    p->split_count = p->depth = p->path_players = 0;
    p->pending[0] = (pending_node){.slot = ROOT_SLOT};
    size_t path_length = 0;
    for (pending_node *end = p->pending + !p->subtrees[0].is_constant; end > p->pending;) {
        /* In a forged tree, a node may have several parents. */
        if (p->split_count == t->node_count / 2)
            return archive_require(&(archive){.cx = cx}, false, "a tree");
        pending_node at = *--end;
        unwind(p, path_length, at.slot / 2);
        path_length = at.slot / 2 + 1;
        end = add_split(p, t, at, end);
    }
    unwind(p, path_length, 0);
    return OK;
}
