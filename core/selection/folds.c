#include "core/selection/folds.h"

#include "core/base/random.h"
#include "core/math/sort.h"

enum { DEFAULT_FOLDS = 5 };

const param_spec cv_params[] = {
    {WHOLE(cv_options, n_splits, DEFAULT_FOLDS), .range = BETWEEN(2, MAX_FOLDS), .doc = "How many folds."},
    {MIXED(cv_options, shuffle, FORM_FLAG | FORM_NULL),
     .doc = "By default, rows are shuffled for a holdout or if \"random_state\" is given."},
    {MIXED(cv_options, random_state, FORM_WHOLE | FORM_NULL), .range = BETWEEN(0, UINT32_MAX),
     .doc = "The seed of the shuffle; 0 by default."},
    {MIXED(cv_options, stratify, FORM_FLAG | FORM_NULL),
     .doc = "Keep the classes' shares in every fold. True by default for a classifier's folds, but not for "
            "groups or a holdout."},
    {MIXED(cv_options, test_size, FORM_REAL | FORM_WHOLE | FORM_NULL), .range = ABOVE(0),
     .doc = "Hold out this share or number of rows once, in place of folds."},
    {TEXT(cv_options, group), .doc = "A column whose rows stay in one fold; by default that of \"split\"."},
    {0},
};

status cv_parse(ctx *cx, param_value cv, cv_options *out) {
    const cJSON *given = cv.form == FORM_OBJECT ? cv.json : NULL, *member;
    TRY(under_field(cx, "cv", params_parse(cx, cv_params, given, NULL, out)));
    cJSON_ArrayForEach(member, given) {
        if (cv_is_holdout(out) && text_same_name(member->string, "n_splits"))
            return fail_at(cx, "cv.n_splits", "\"test_size\" asks for one holdout, so drop \"n_splits\".");
    }
    if (cv.form == FORM_WHOLE)
        out->n_splits = (size_t)cv.number;
    if (!param_is_set(out->shuffle))
        out->shuffle = (param_value){
            FORM_FLAG, .number = !param_is_set(cv) || param_is_set(out->random_state) || cv_is_holdout(out)};
    return OK;
}

/* Cuts `count` things, shuffled if `random` is given, into runs whose lengths differ by one at most. */
static status cut_evenly(ctx *cx, twister *random, size_t count, size_t parts, uint32_t *part_of) {
    SCRATCH(tmp, cx);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    if (random)
        twister_shuffle(random, order, count);
    for (uint32_t part = 0; part < parts; part++)
        for (size_t left = count / parts + (part < count % parts); left > 0; left--)
            part_of[*order++] = part;
    return OK;
}

/* The classes among some rows, in order of first appearance. */
typedef struct {
    size_t count;
    size_t *order, *sizes; /* `sizes` is by class number */
} class_tally;

static status tally_classes(ctx *cx, const problem *p, const folds *f, arena *keep, class_tally *out) {
    *out = (class_tally){.order = TRY_RAW(cx, keep, size_t, labels_count(&p->classes))};
    out->sizes = TRY_NEW(cx, keep, size_t, labels_count(&p->classes));
    for (size_t i = 0; i < f->rows.count; i++) {
        size_t k = (size_t)p->y[row_at(f->rows, i)];
        if (out->sizes[k]++ == 0)
            out->order[out->count++] = k;
    }
    size_t rarest = out->order[0], most = 0;
    for (size_t i = 0; i < out->count; i++) {
        rarest = out->sizes[out->order[i]] < out->sizes[rarest] ? out->order[i] : rarest;
        most = MAX(most, out->sizes[out->order[i]]);
    }
    if (most < f->count)
        return fail_at(cx, "n_splits",
                       "No class has the %zu rows that %zu stratified folds need. Use fewer folds, or "
                       "\"stratify\": false.",
                       f->count, f->count);
    if (out->sizes[rarest] < f->count)
        ctx_warn(cx, "rare_class", "Class \"%.80s\" has only %zu rows, so some of the %zu folds test none.",
                 dictionary_text(&p->classes.names, rarest), out->sizes[rarest], f->count);
    return OK;
}

/* The rows, sorted by class, are dealt to the folds in turn to fix how many of each class a fold gets. */
static status stratify(ctx *cx, twister *random, const problem *p, const folds *f, uint32_t *fold_of) {
    SCRATCH(tmp, cx);
    class_tally classes;
    TRY(tally_classes(cx, p, f, tmp, &classes));
    uint32_t *dealt = TRY_RAW(cx, tmp, uint32_t, f->rows.count);
    size_t *next = TRY_RAW(cx, tmp, size_t, labels_count(&p->classes));
    for (size_t i = 0, at = 0; i < classes.count; i++) {
        size_t k = classes.order[i], size = classes.sizes[k], start = next[k] = at;
        for (uint32_t fold = 0; fold < f->count; fold++) {
            size_t turn = (fold + f->count - start % f->count) % f->count;
            for (size_t left = size / f->count + (turn < size % f->count); left > 0; left--)
                dealt[at++] = fold;
        }
        if (random)
            twister_shuffle(random, dealt + start, size);
    }
    for (size_t i = 0; i < f->rows.count; i++)
        fold_of[i] = dealt[next[(size_t)p->y[row_at(f->rows, i)]]++];
    return OK;
}

/* `heap` holds the folds, the lightest on top and the first of equals before the rest. Its top has grown. */
static void sink_top(uint32_t *heap, size_t parts, const double *loads) {
    for (size_t at = 0, lightest = 0;; at = lightest) {
        for (size_t child = 2 * at + 1; child < MIN(2 * at + 3, parts); child++) {
            double margin = loads[heap[lightest]] - loads[heap[child]];
            lightest = margin > 0 || (margin == 0 && heap[child] < heap[lightest]) ? child : lightest;
        }
        if (lightest == at)
            return;
        SWAP(heap[at], heap[lightest]);
    }
}

/* The largest group first, each to the fold that has the fewest rows so far. */
static status balance_groups(ctx *cx, double *sizes, size_t groups, size_t parts, uint32_t *part_of) {
    SCRATCH(tmp, cx);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, groups);
    double *loads = TRY_NEW(cx, tmp, double, parts);
    for (uint32_t g = 0; g < groups; g++)
        order[g] = g;
    TRY(sort_reals(cx, sizes, order, groups));
    uint32_t *heap = TRY_RAW(cx, tmp, uint32_t, parts);
    for (uint32_t part = 0; part < parts; part++)
        heap[part] = part;
    for (size_t i = groups; i-- > 0;) {
        loads[heap[0]] += sizes[i];
        part_of[order[i]] = heap[0];
        sink_top(heap, parts, loads);
    }
    return OK;
}

/* Rows whose group is missing form one more group. */
static status fold_groups(ctx *cx, twister *random, const problem *p, const folds *f, uint32_t *fold_of) {
    SCRATCH(tmp, cx);
    labels names;
    double *codes = TRY_RAW(cx, tmp, double, p->data->rows);
    TRY(labels_encode(cx, f->group, f->rows, SIZE_MAX, tmp, &names, codes));
    size_t named = labels_count(&names);
    double *sizes = TRY_NEW(cx, tmp, double, named + 1);
    for (size_t i = 0; i < f->rows.count; i++) {
        double code = codes[row_at(f->rows, i)];
        sizes[fold_of[i] = (uint32_t)(isnan(code) ? (double)named : code)]++;
    }
    size_t groups = named + (sizes[named] > 0);
    if (groups < f->count)
        return fail_at(cx, "n_splits", "\"%.80s\" has %zu groups, too few for %zu folds. Use fewer folds.",
                       f->group->name, groups, f->count);
    uint32_t *part_of = TRY_RAW(cx, tmp, uint32_t, groups);
    TRY(random ? cut_evenly(cx, random, groups, f->count, part_of)
               : balance_groups(cx, sizes, groups, f->count, part_of));
    for (size_t i = 0; i < f->rows.count; i++)
        fold_of[i] = part_of[fold_of[i]];
    return OK;
}

static status assign_folds(ctx *cx, const problem *p, arena *keep, folds *f) {
    if (f->rows.count < f->count)
        return fail_at(cx, "n_splits", "%zu rows are too few for %zu folds. Use fewer folds.", f->rows.count,
                       f->count);
    uint32_t *fold_of = TRY_RAW(cx, keep, uint32_t, f->rows.count);
    f->fold_of = fold_of;
    twister seeded, *random = f->shuffled ? &seeded : NULL;
    twister_seed(&seeded, f->seed);
    if (f->group)
        return fold_groups(cx, random, p, f, fold_of);
    return f->stratified ? stratify(cx, random, p, f, fold_of)
                         : cut_evenly(cx, random, f->rows.count, f->count, fold_of);
}

static status hold_out(ctx *cx, const cv_options *o, const problem *p, arena *keep, folds *f) {
    split_options once;
    TRY(params_parse(cx, split_params, NULL, keep, &once));
    once.test_size = o->test_size;
    once.random_state = f->seed;
    once.shuffle = f->shuffled;
    once.stratify = o->stratify;
    once.group = o->group;
    return split_rows(cx, &once, p->data, f->rows, p->target, keep, &f->holdout);
}

status folds_build(ctx *cx, const cv_options *o, const problem *p, row_set rows, arena *keep, folds *out) {
    bool holdout = cv_is_holdout(o), can_stratify = p->task == CLASSIFIER && !o->group;
    *out =
        (folds){.count = holdout ? 1 : o->n_splits,
                .rows = rows,
                .shuffled = o->shuffle.number != 0,
                .stratified = param_is_set(o->stratify) ? o->stratify.number != 0 : can_stratify && !holdout,
                .seed = (uint32_t)param_number_or(o->random_state, 0)};
    if (out->stratified && !can_stratify)
        return fail_at(cx, "cv.stratify", "\"stratify\" is only for a classifier without groups; drop it.");
    if (o->group)
        TRY(table_find(cx, p->data, o->group, "cv.group", &out->group));
    cx->error.field[0] = '\0';
    return under_field(cx, "cv", holdout ? hold_out(cx, o, p, keep, out) : assign_folds(cx, p, keep, out));
}

status folds_split(ctx *cx, const folds *f, size_t fold, arena *keep, split *out) {
    if (!f->fold_of) {
        *out = f->holdout;
        return OK;
    }
    size_t tested = 0;
    for (size_t i = 0; i < f->rows.count; i++)
        tested += f->fold_of[i] == fold;
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, f->rows.count);
    size_t next_test = 0, next_train = tested;
    for (size_t i = 0; i < f->rows.count; i++) {
        bool is_test = f->fold_of[i] == fold;
        index[is_test ? next_test : next_train] = (uint32_t)row_at(f->rows, i);
        next_test += is_test;
        next_train += !is_test;
    }
    *out = (split){.train = {.index = index + tested, .count = f->rows.count - tested},
                   .test = {.index = index, .count = tested}};
    return OK;
}

cJSON *folds_to_json(const folds *f) {
    cJSON *json = cJSON_CreateObject();
    json_set_count(json, "n_splits", f->count);
    json_set_count(json, "rows", f->rows.count);
    json_set_flag(json, "shuffle", f->shuffled);
    json_set_number(json, "random_state", f->shuffled ? (double)f->seed : NAN);
    json_set_flag(json, "stratify", f->stratified);
    json_set_text(json, "group", f->group ? f->group->name : NULL);
    return json;
}
