#include "core/estimators/meta/ensemble.h"

#include "core/estimators/registry.h"

status member_recipe_make(ctx *cx, const learner_config *given, size_t default_depth, arena *keep,
                          member_recipe *out) {
    *out = (member_recipe){.config = given};
    if (given->estimator) {
        /* Class weights are learner_fit's to apply, to each member's own rows. */
        const cJSON *class_weight = json_get(given->in_effect, "class_weight");
        if (given->estimator->grows_one_tree && (!class_weight || cJSON_IsNull(class_weight)))
            out->cart = given->params;
        return OK;
    }
    learner_config defaults;
    TRY(learner_configure(cx, &decision_tree_regressor_estimator, NULL, keep, &defaults));
    cart_params *cart = TRY_COPY(cx, keep, cart_params, defaults.params, 1);
    if (default_depth)
        cart->max_depth = (param_value){FORM_WHOLE, .number = (double)default_depth};
    out->cart = cart;
    return OK;
}

status member_check_kind(ctx *cx, const char *field, const learner_config *given, estimator_kind kind) {
    if (given->estimator && given->estimator->kind != kind)
        return fail_at(cx, field, "%s is for %s, and this ensemble needs a %s.", given->estimator->name,
                       estimator_task(given->estimator), kind == CLASSIFIER ? "classifier" : "regressor");
    return OK;
}

unsigned ensemble_tags(const learner_config *given, estimator_kind kind) {
    return (given->estimator ? given->tags : CART_TAGS) | RANDOMISED |
           (kind == CLASSIFIER ? HAS_PROBABILITIES : 0);
}

status ensemble_start(ctx *cx, const cart_data *data, size_t count, arena *keep, predictor *p,
                      ensemble *out) {
    TRY(predictor_start(cx, data ? &forest_form : &composite_form, keep, p));
    *out = (ensemble){data ? p->model : NULL, data ? NULL : p->model, p};
    if (data)
        return cart_start_set(cx, data, count, keep, &out->forest->trees);
    out->composite->members = TRY_NEW(cx, keep, member, count);
    return OK;
}

status ensemble_finish(ctx *cx, const ensemble *e, combination combine, const double *importances,
                       arena *keep) {
    predictor *p = e->predictor;
    TRY(record_number(cx, &p->record, "n_estimators", (double)combine.count, keep));
    if (e->composite) {
        e->composite->combine = combine;
        return OK;
    }
    e->forest->combine = combine;
    e->forest->trees.count = combine.count;
    TRY(record_list(cx, &p->record, "feature_importances", importances, p->width, keep));
    return tree_set_seal(cx, &e->forest->trees, p->width, keep);
}
