#include "core/learn/folds.h"

#include "core/learn/group_folds.h"

/* In `fold_of`, for a row that every fold learns from. */
#define NEVER_TESTED UINT32_MAX

status fold_keys_pick(ctx *cx, fold_keys keys, row_set rows, arena *keep, fold_keys *out) {
    double *groups, *times;
    TRY(rows_pick(cx, rows, keys.groups, keep, &groups));
    TRY(rows_pick(cx, rows, keys.times, keep, &times));
    *out = (fold_keys){groups, times, keys.group_name, keys.time_name};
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

static status tally_classes(ctx *cx, const fold_source *s, const folds *f, arena *keep, class_tally *out) {
    *out = (class_tally){.order = TRY_RAW(cx, keep, size_t, s->classes)};
    out->sizes = TRY_NEW(cx, keep, size_t, s->classes);
    for (size_t i = 0; i < f->rows.count; i++) {
        size_t k = (size_t)s->y[row_at(f->rows, i)];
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
    if (s->labels && out->sizes[rarest] < f->count)
        ctx_warn(cx, "rare_class", "Class \"%.80s\" has only %zu rows, so some of the %zu folds test none.",
                 dictionary_text(&s->labels->names, rarest), out->sizes[rarest], f->count);
    return OK;
}

/* The rows, sorted by class, are dealt to the folds in turn to fix how many of each class a fold gets. */
static status stratify(ctx *cx, twister *random, const fold_source *s, const folds *f, uint32_t *fold_of) {
    SCRATCH(tmp, cx);
    class_tally classes;
    TRY(tally_classes(cx, s, f, tmp, &classes));
    uint32_t *dealt = TRY_RAW(cx, tmp, uint32_t, f->rows.count);
    size_t *next = TRY_RAW(cx, tmp, size_t, s->classes);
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
        fold_of[i] = dealt[next[(size_t)s->y[row_at(f->rows, i)]]++];
    return OK;
}

static status fold_groups(ctx *cx, twister *random, const fold_source *s, const folds *f, uint32_t *fold_of) {
    SCRATCH(tmp, cx);
    runs groups;
    TRY(runs_build(cx, s->keys.groups, s->rows, tmp, &groups));
    if (groups.count < f->count)
        return fail_at(cx, "n_splits", "\"%.80s\" has %zu groups, too few for %zu folds. Use fewer folds.",
                       s->keys.group_name, groups.count, f->count);
    uint32_t *part_of = TRY_RAW(cx, tmp, uint32_t, groups.count);
    if (f->plan.stratified)
        TRY(stratify_groups(cx, random, s, &groups, f->count, part_of));
    else if (random)
        TRY(cut_evenly(cx, random, groups.count, f->count, part_of));
    else
        TRY(balance_groups(cx, &groups, f->count, part_of));
    for (size_t g = 0; g < groups.count; g++)
        for (size_t at = groups.starts[g]; at < groups.starts[g + 1]; at++)
            fold_of[groups.positions[at]] = part_of[g];
    return OK;
}

/* The rows in order of time are cut into one block more than there are folds. Each fold tests a block, and
 * learns from the rows before it. A cut that would part the rows of one time moves to the nearest change of
 * time. */
static status fold_forward(ctx *cx, const fold_source *s, arena *keep, folds *f) {
    runs moments;
    row_set ordered;
    TRY(runs_build(cx, s->keys.times, s->rows, keep, &moments));
    TRY(runs_rows(cx, &moments, s->rows, keep, &ordered));
    if (moments.count <= f->count)
        return fail_at(cx, "n_splits",
                       "\"%.80s\" has %zu different times, and %zu forward folds need %zu. Use fewer folds.",
                       s->keys.time_name, moments.count, f->count, f->count + 1);
    split *splits = TRY_RAW(cx, keep, split, f->count);
    size_t block = ordered.count / (f->count + 1), next = moments.count;
    for (size_t fold = f->count; fold-- > 0;) {
        size_t cut =
            run_starting_near(&moments, ordered.count - (f->count - fold) * block, fold + 1, next - 1);
        size_t start = moments.starts[cut];
        size_t learnt = moments.starts[run_holding(&moments, start - MIN(start, f->plan.gap))];
        if (learnt == 0)
            return fail_at(cx, "gap",
                           "A gap of %zu rows leaves the first fold nothing to learn from. Use a smaller "
                           "gap, or fewer folds.",
                           f->plan.gap);
        splits[fold] =
            (split){rows_slice(ordered, 0, learnt), rows_slice(ordered, start, moments.starts[next] - start)};
        next = cut;
    }
    f->splits = splits;
    return OK;
}

status folds_make(ctx *cx, const fold_source *given, fold_plan plan, arena *keep, folds *out) {
    fold_source s = *given;
    TRY(rows_with_weight(cx, s.rows, s.weights, keep, &s.rows));
    *out = (folds){.count = plan.count, .rows = s.rows, .plan = plan, .keys = s.keys};
    if (s.rows.count < plan.count)
        return fail_at(cx, "n_splits", "%zu rows are too few for %zu folds. Use fewer folds.", s.rows.count,
                       plan.count);
    if (s.keys.times)
        return fold_forward(cx, &s, keep, out);
    uint32_t *fold_of = TRY_RAW(cx, keep, uint32_t, s.rows.count);
    out->fold_of = fold_of;
    twister seeded, *random = plan.shuffled ? &seeded : NULL;
    twister_seed(&seeded, plan.seed);
    if (s.keys.groups)
        return fold_groups(cx, random, &s, out, fold_of);
    return plan.stratified ? stratify(cx, random, &s, out, fold_of)
                           : cut_evenly(cx, random, s.rows.count, plan.count, fold_of);
}

status folds_split(ctx *cx, const folds *f, size_t fold, arena *keep, split *out) {
    if (f->splits) {
        *out = f->splits[fold];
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

static bool can_learn_and_test(const fold_source *s, split parts) {
    bool varied = s->classes == 0;
    for (size_t i = 1; !varied && i < parts.train.count; i++)
        varied = s->y[row_at(parts.train, i)] != s->y[row_at(parts.train, 0)];
    return varied && parts.test.count > 0;
}

/* Groups and times cannot always be shared out so that every fold has two classes to learn from. */
static status keep_usable_folds(ctx *cx, const fold_source *s, arena *keep, folds *f) {
    uint32_t *renumbered = TRY_RAW(cx, keep, uint32_t, f->count), usable = 0;
    for (size_t fold = 0; fold < f->count; fold++) {
        SCRATCH(tmp, cx);
        split parts;
        TRY(folds_split(cx, f, fold, tmp, &parts));
        renumbered[fold] = can_learn_and_test(s, parts) ? usable++ : NEVER_TESTED;
    }
    if (usable == 0)
        return fail_at(cx, "n_splits",
                       "With folds that follow \"%.80s\", each would learn from only one class.",
                       s->keys.times ? s->keys.time_name : s->keys.group_name);
    if (f->splits) {
        f->splits += f->count - usable; /* a later fold learns from all that an earlier one does */
    } else {
        uint32_t *fold_of = TRY_RAW(cx, keep, uint32_t, f->rows.count);
        for (size_t i = 0; i < f->rows.count; i++)
            fold_of[i] = renumbered[f->fold_of[i]];
        f->fold_of = fold_of;
    }
    f->count = usable;
    return OK;
}

status inner_folds(ctx *cx, const fold_source *s, size_t most, uint32_t seed, arena *keep, folds *out) {
    bool forward = s->keys.times;
    fold_plan plan = {most, .shuffled = !forward, .stratified = !forward && s->classes > 0, .seed = seed};
    status made;
    while ((made = folds_make(cx, s, plan, keep, out)) == E_INVALID && plan.count > (forward ? 1 : 2))
        plan.count--;
    if (made == E_INVALID) /* the caller did not choose the number of folds, so fewer is no remedy */
        return rows_are_independent(s->keys)
                   ? fail_at(cx, "n_splits",
                             "There are too few rows, or too few of each class, to divide into folds.")
                   : fail_at(cx, "n_splits",
                             "The rows have only one value of \"%.80s\", so they cannot be divided into "
                             "folds that follow it.",
                             forward ? s->keys.time_name : s->keys.group_name);
    TRY(made);
    return rows_are_independent(s->keys) ? OK : keep_usable_folds(cx, s, keep, out);
}

cJSON *folds_to_json(const folds *f) {
    cJSON *json = cJSON_CreateObject();
    json_set_count(json, "n_splits", f->count);
    json_set_count(json, "rows", f->rows.count);
    json_set_flag(json, "shuffle", f->plan.shuffled);
    json_set_number(json, "random_state", f->plan.shuffled ? (double)f->plan.seed : NAN);
    json_set_flag(json, "stratify", f->plan.stratified);
    json_set_text(json, "group", f->keys.group_name);
    json_set_text(json, "time", f->keys.time_name);
    json_set_count(json, "gap", f->plan.gap);
    return json;
}
