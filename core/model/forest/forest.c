#include "core/model/forest/forest.h"

#include "core/model/forest/ranked.h"

/* Where the leaves that a block of rows reaches are gathered. */
typedef struct {
    const forest *forest;
    double *out;
    size_t rows;
} gathering;

double leaf_choice(const tree *t, const tree_node *leaf, size_t classes) {
    if (classes <= 2)
        return classes ? leaf->value > 0.5 : leaf->value;
    class_share best = {0};
    for (const class_share *s = t->shares + leaf->run.first, *end = s + leaf->run.count; s < end; s++)
        if (s->share > best.share || (s->share == best.share && s->label < best.label))
            best = *s;
    return (double)best.label;
}

static void note_choices(void *argument, size_t index, size_t first, size_t count,
                         const tree_node *const *leaves) {
    const gathering *g = argument;
    const tree_set *set = &g->forest->trees;
    for (size_t i = 0; i < count; i++)
        g->out[(first + i) * set->count + index] = leaf_choice(&set->trees[index], leaves[i], set->classes);
}

status forest_choices(ctx *cx, const void *model, const design *x, double *out) {
    const forest *f = model;
    return tree_set_walk(cx, &f->trees, x, note_choices, &(gathering){f, out});
}

static void add_to_rows(void *argument, size_t index, size_t first, size_t count,
                        const tree_node *const *leaves) {
    const gathering *g = argument;
    const tree_set *set = &g->forest->trees;
    size_t classes = set->classes, width = MAX(classes, 1);
    double *restrict out = g->out + first * width;
    for (size_t i = 0; i < count; i++)
        leaf_add(&set->trees[index], leaves[i], classes, 1, out + i * width);
}

static status predict_mean(ctx *cx, const forest *f, const design *x, double *out) {
    size_t size = x->rows.count * MAX(f->trees.classes, 1);
    memset(out, 0, size * sizeof *out);
    TRY(tree_set_walk(cx, &f->trees, x, add_to_rows, &(gathering){f, out}));
    for (size_t i = 0; i < size; i++)
        out[i] /= (double)f->trees.count;
    return OK;
}

static void add_to_scores(void *argument, size_t index, size_t first, size_t count,
                          const tree_node *const *leaves) {
    const gathering *g = argument;
    size_t classes = g->forest->combine.classes;
    double *scores = g->out + (classes > 2 ? index % classes * g->rows : 0) + first;
    for (size_t i = 0; i < count; i++)
        scores[i] += leaves[i]->value;
}

static status predict_sum(ctx *cx, const forest *f, const design *x, double *out) {
    SCRATCH(tmp, cx);
    gathering g = {f, .rows = x->rows.count};
    TRY(scores_start(cx, f->baseline, score_count(f->combine.classes), g.rows, tmp, &g.out));
    bool done;
    TRY(ranked_sum(cx, &f->trees, x, score_count(f->combine.classes), g.out, &done));
    if (!done)
        TRY(tree_set_walk(cx, &f->trees, x, add_to_scores, &g));
    link_apply(f->link, g.out, g.rows, f->combine.classes, out);
    return OK;
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const forest *f = model;
    return f->combine.rule == COMBINE_SUM    ? predict_sum(cx, f, x, out)
           : f->combine.rule == COMBINE_MEAN ? predict_mean(cx, f, x, out)
                                             : combine_choices(cx, &f->combine, forest_choices, f, x, out);
}

status forest_persist_trees(archive *ar, forest *f) {
    if (!ar->loading)
        return tree_set_persist(ar, &f->trees);
    f->trees.classes = f->combine.rule == COMBINE_SUM ? 0 : ar->classes;
    TRY(tree_set_persist(ar, &f->trees));
    f->combine.count = f->trees.count;
    f->combine.classes = ar->classes;
    return archive_require(ar, f->trees.count > 0 || f->combine.rule == COMBINE_SUM, "the number of trees");
}

static status persist(archive *ar, void *model) {
    forest *f = model;
    TRY(archive_whole(ar, &f->combine.rule, COMBINE_SUM));
    TRY(forest_persist_trees(ar, f));
    if (f->combine.rule != COMBINE_SUM)
        return f->combine.rule == COMBINE_MEAN ? OK : combination_persist(ar, &f->combine);
    TRY(archive_array(ar, &f->baseline, score_count(ar->classes)));
    return link_persist(ar, &f->link);
}

static size_t row_cost(const void *model) {
    enum { NANOSECONDS_PER_TREE = 25 };
    return ((const forest *)model)->trees.count * NANOSECONDS_PER_TREE;
}

const model_form forest_form = {.name = "forest",
                                .version = 1,
                                .size = sizeof(forest),
                                .predict = predict,
                                .persist = persist,
                                .row_cost = row_cost,
                                .prefers_long_blocks = true};
