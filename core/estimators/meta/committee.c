#include "core/estimators/meta/committee.h"

#include "core/estimators/registry.h"

status member_recipe_make(ctx *cx, const learner_config *given, size_t default_depth, arena *keep,
                          member_recipe *out) {
    *out = (member_recipe){.config = given};
    if (given->estimator) {
        /* Class weights are learner_fit's to apply, to each member's own rows. */
        const cJSON *class_weight = json_get(given->in_effect, "class_weight");
        if (!class_weight || cJSON_IsNull(class_weight))
            out->cart = cart_params_of(given->estimator, given->params);
        return OK;
    }
    learner_config defaults;
    TRY(learner_configure(cx, &decision_tree_regressor_estimator, NULL, keep, &defaults));
    cart_params *cart =
        TRY_COPY(cx, keep, cart_params, cart_params_of(defaults.estimator, defaults.params), 1);
    if (default_depth)
        cart->max_depth = (param_value){FORM_WHOLE, .number = (double)default_depth};
    out->cart = cart;
    return OK;
}

status member_check_kind(ctx *cx, const learner_config *given, estimator_kind kind) {
    if (given->estimator && given->estimator->kind != kind)
        return fail_at(cx, "estimator.estimator", "%s is for %s, and this ensemble needs a %s.",
                       given->estimator->name, estimator_task(given->estimator),
                       kind == CLASSIFIER ? "classifier" : "regressor");
    return OK;
}

unsigned committee_tags(const learner_config *given, estimator_kind kind) {
    return (given->estimator ? given->tags : CART_TAGS) | RANDOMISED |
           (kind == CLASSIFIER ? HAS_PROBABILITIES : 0);
}

status committee_start(ctx *cx, const samples *s, const cart_data *data, size_t count, arena *keep,
                       committee *out) {
    *out = (committee){.count = count, .width = s->x.width, .classes = s->classes};
    if (data)
        return cart_start_set(cx, data, count, keep, &out->trees);
    out->members = TRY_NEW(cx, keep, member, count);
    return OK;
}

status committee_finish(ctx *cx, committee *c, size_t count, arena *keep) {
    c->count = count;
    if (c->members)
        return OK;
    c->trees.count = count;
    return tree_set_seal(cx, &c->trees, c->width, keep);
}

/* Only here are the features known, so this is also where a loaded member is checked against them. */
status member_predict(ctx *cx, const member *m, const design *x, double *out) {
    SCRATCH(tmp, cx);
    design seen = *x;
    bool sound = true;
    for (size_t j = 0; j < m->feature_count; j++)
        sound &= m->features[j] < x->count;
    if (sound && m->feature_count)
        TRY(design_select(cx, x, m->features, m->feature_count, tmp, &seen));
    unsigned needed = 0;
    for (const feature *f = seen.features; f < seen.features + seen.count; f++) {
        needed |= f->kind == FEATURE_CATEGORY ? TAKES_CATEGORIES
                  : f->kind == FEATURE_SPARSE ? TAKES_SPARSE
                                              : 0;
        sound &= f->kind != FEATURE_ONE_HOT || !(m->learner.tags & TAKES_CATEGORIES);
    }
    sound &= seen.width == m->learner.width && (m->learner.tags & needed) == needed;
    TRY(archive_require(&(archive){.cx = cx}, sound, "a member's list of features"));
    return learner_predict(cx, &m->learner, &seen, out);
}

double choice_from(const double *outputs, size_t classes) {
    size_t best = 0;
    for (size_t k = 1; k < classes; k++)
        best = outputs[k] > outputs[best] ? k : best;
    return classes ? (double)best : outputs[0];
}

static status persist_member(archive *ar, member *m) {
    TRY(archive_size(ar, &m->feature_count, ar->width));
    TRY(archive_array(ar, &m->features, m->feature_count));
    archive inner = *ar;
    inner.width = m->learner.width;
    TRY(archive_size(&inner, &inner.width, INT32_MAX));
    TRY(registry_persist(&inner, &m->learner));
    ar->in = inner.in;
    return OK;
}

status committee_persist(archive *ar, committee *c) {
    if (ar->loading)
        *c = (committee){.width = ar->width, .classes = ar->classes, .trees.classes = ar->classes};
    bool of_trees = !c->members;
    TRY(archive_flag(ar, &of_trees));
    TRY(archive_size(ar, &c->count, MAX_MEMBERS));
    TRY(archive_require(ar, c->count > 0, "the number of members"));
    if (of_trees) {
        TRY(tree_set_persist(ar, &c->trees));
        return archive_require(ar, c->trees.count == c->count, "the number of trees");
    }
    TRY(archive_list(ar, &c->members, c->count));
    for (size_t i = 0; i < c->count; i++)
        TRY(persist_member(ar, &c->members[i]));
    return OK;
}

const tree_set *committee_trees(const committee *c) {
    return c->members ? NULL : &c->trees;
}
