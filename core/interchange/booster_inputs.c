#include "core/interchange/booster_inputs.h"

#include "core/math/sort.h"
#include "core/steps/zero_as_missing.h"

/* What the trees do with one feature. */
typedef struct {
    size_t threshold_count, code_count;
    double *thresholds, *codes; /* of all its splits; NULL while they are being counted */
    bool has_code_splits;
    bool zero_is_missing;
    bool zero_parts_from_gaps; /* at some split they go to different sides */
} feature_use;

static void note_split(const booster_node *node, feature_use *use) {
    if (node->kind == BOOSTER_THRESHOLD) {
        if (use->thresholds)
            use->thresholds[use->threshold_count] = node->value;
        use->threshold_count++;
        use->zero_is_missing |= node->zero_is_missing;
        use->zero_parts_from_gaps |= !node->zero_is_missing && (node->value >= 0) != node->missing_left;
    }
    use->has_code_splits |= node->kind != BOOSTER_THRESHOLD;
    for (size_t i = 0; use->codes && i < node->code_count; i++)
        use->codes[use->code_count + i] = node->codes[i];
    use->code_count += node->code_count;
}

static status note_splits(ctx *cx, const booster *b, feature_use *uses) {
    for (const booster_tree *t = b->trees; t < b->trees + b->tree_count; t++) {
        for (const booster_node *node = t->nodes; node < t->nodes + t->count; node++) {
            if (node->kind == BOOSTER_LEAF)
                continue;
            if (node->feature >= b->feature_count || (node->kind == BOOSTER_THRESHOLD && isnan(node->value)))
                return refuse_damaged(cx, b, "a split");
            note_split(node, &uses[node->feature]);
        }
    }
    return OK;
}

static status find_uses(ctx *cx, const booster *b, arena *tmp, feature_use *uses) {
    TRY(note_splits(cx, b, uses));
    for (size_t j = 0; j < b->feature_count; j++) {
        double *thresholds = TRY_RAW(cx, tmp, double, uses[j].threshold_count);
        double *codes = b->features[j].word_count ? NULL : TRY_RAW(cx, tmp, double, uses[j].code_count);
        uses[j] = (feature_use){.thresholds = thresholds, .codes = codes};
    }
    return note_splits(cx, b, uses);
}

static bool is_text(span text) {
    return text.size <= MAX_CELL_BYTES && text_valid_length(text) == text.size;
}

static status make_levels(ctx *cx, const booster *b, const booster_feature *f, arena *tmp, column *c,
                          category_coding *coding) {
    for (uint32_t code = 0, id; code < f->word_count; code++) {
        if (!is_text(f->words[code]))
            return refuse_damaged(cx, b, "a category's word");
        TRY(dictionary_add(cx, &c->levels, tmp, f->words[code], &id));
        if (id != code)
            return fail(cx, E_INVALID, "Two categories of \"%.80s\" are both written \"%.*s\".", c->name,
                        SPAN_EXCERPT(f->words[code]));
    }
    uint32_t *levels = TRY_RAW(cx, tmp, uint32_t, f->word_count);
    *coding = (category_coding){.levels = f->word_count, .word_levels = levels};
    c->type = COLUMN_CATEGORY;
    return dictionary_sort(cx, &c->levels, levels);
}

/* The files keep no mean. Thresholds fall where the training values were, so their median is typical. */
static double typical_number(const booster_feature *f, feature_use *use) {
    if (use->code_count)
        return use->codes[0];
    size_t count = 0;
    for (size_t i = 0; i < use->threshold_count; i++)
        if (fabs(use->thresholds[i]) < 1e300) /* else it only parts gaps from numbers */
            use->thresholds[count++] = use->thresholds[i];
    double typical = count ? quantile_of(use->thresholds, count, 0.5) : 0;
    return isnan(f->min) ? typical : MIN(MAX(typical, f->min), f->max);
}

static status check_use(ctx *cx, const booster *b, const char *name, const feature_use *use) {
    if (use->has_code_splits && use->threshold_count)
        return fail(
            cx, E_INVALID,
            "The %s model splits \"%.80s\" both as a number and as a category, which is not supported.",
            b->library, name);
    if (use->zero_is_missing && use->zero_parts_from_gaps)
        return fail(cx, E_INVALID,
                    "Only some of the %s model's trees have zero_as_missing for \"%.80s\", which is not "
                    "supported.",
                    b->library, name);
    return OK;
}

/* inputs_fit keeps the levels that training saw, which here is all of them. */
static status profile_levels(ctx *cx, size_t levels, arena *tmp, column_profile *out) {
    out->level_counts = TRY_RAW(cx, tmp, size_t, levels);
    for (size_t k = 0; k < levels; k++)
        out->level_counts[k] = 1;
    return OK;
}

static status make_columns(ctx *cx, const booster *b, feature_use *uses, arena *tmp, arena *keep,
                           category_coding *codings, model_inputs *out) {
    table columns = {.count = b->feature_count, .columns = TRY_NEW(cx, tmp, column, b->feature_count)};
    column_profile *profiles = TRY_NEW(cx, tmp, column_profile, b->feature_count);
    for (size_t j = 0; j < b->feature_count; j++) {
        const booster_feature *f = &b->features[j];
        column *c = &columns.columns[j];
        if (!f->name.size || !is_text(f->name))
            return refuse_damaged(cx, b, "a feature's name");
        TRY(arena_text(cx, tmp, f->name.data, f->name.size, &c->name));
        profiles[j] =
            (column_profile){.missing = f->had_no_gaps ? 0 : GAPS_UNKNOWN, .min = f->min, .max = f->max};
        if (f->word_count) {
            TRY(make_levels(cx, b, f, tmp, c, &codings[j]));
            TRY(profile_levels(cx, f->word_count, tmp, &profiles[j]));
        } else {
            TRY(check_use(cx, b, c->name, &uses[j]));
            profiles[j].mean = typical_number(f, &uses[j]);
        }
    }
    return inputs_fit(cx, &columns, profiles, keep, out);
}

/* Adds a stage that works on the `count` columns in `chosen`, if there are any. */
static status add_stage(ctx *cx, const step *kind, const uint32_t *chosen, size_t count, const void *params,
                        arena *keep, pipeline *p) {
    if (!count)
        return OK;
    chain *c = &p->steps;
    stage *s = &c->stages[c->count];
    *s = (stage){.step = kind, .chosen = TRY_COPY(cx, keep, uint32_t, chosen, count), .chosen_count = count};
    return stage_fit(cx, s, (stage_setting){params}, chain_schema(c, &p->inputs.schema, c->count++), keep);
}

static status make_stages(ctx *cx, const booster *b, const feature_use *uses, arena *keep,
                          category_coding *codings, pipeline *p) {
    SCRATCH(tmp, cx);
    uint32_t *zeroed = TRY_RAW(cx, tmp, uint32_t, b->feature_count);
    uint32_t *coded = TRY_RAW(cx, tmp, uint32_t, b->feature_count);
    category_codes *states = TRY_NEW(cx, tmp, category_codes, b->feature_count);
    size_t zeroed_count = 0, coded_count = 0;
    for (uint32_t j = 0; j < b->feature_count; j++) {
        if (codings[j].word_levels)
            continue;
        if (uses[j].zero_is_missing)
            zeroed[zeroed_count++] = j;
        if (!uses[j].has_code_splits)
            continue;
        TRY(category_codes_gather(cx, uses[j].codes, uses[j].code_count, keep, &codings[j].numbers));
        codings[j].levels = codings[j].numbers.count + 1;
        states[coded_count] = codings[j].numbers;
        coded[coded_count++] = j;
    }
    p->steps = (chain){.stages = TRY_NEW(cx, keep, stage, 2)};
    TRY(add_stage(cx, &zero_as_missing_step, zeroed, zeroed_count, NULL, keep, p));
    return add_stage(cx, &category_codes_step, coded, coded_count, &(category_codes_params){states}, keep, p);
}

/* The trees take gaps and categories as they are, so nothing is imputed or coded. */
static status make_implicit_steps(ctx *cx, arena *keep, pipeline *p) {
    const table *columns = chain_schema(&p->steps, &p->inputs.schema, p->steps.count);
    feature *features = TRY_RAW(cx, keep, feature, columns->count);
    for (size_t j = 0; j < columns->count; j++)
        features[j] = implicit_feature(&columns->columns[j], p->predictor.tags, false, j);
    p->steps.implicit =
        (implicit_steps){.count = columns->count, .width = columns->count, .features = features};
    return lineage_find_fates(cx, &p->steps, &p->inputs.schema, keep);
}

status booster_make_inputs(ctx *cx, const booster *b, arena *tmp, arena *keep, category_coding *codings,
                           pipeline *out) {
    feature_use *uses = TRY_NEW(cx, tmp, feature_use, b->feature_count);
    TRY(find_uses(cx, b, tmp, uses));
    TRY(make_columns(cx, b, uses, tmp, keep, codings, &out->inputs));
    TRY(make_stages(cx, b, uses, keep, codings, out));
    return make_implicit_steps(cx, keep, out);
}
