#include "core/steps/indicators.h"

static size_t width_of(const indicators *s) {
    return s->coding.code_count - (s->reference != NOT_FOUND);
}

static size_t column_of(const indicators *s, size_t code) {
    return code - (code > s->reference);
}

status indicators_refer_to(ctx *cx, indicators *s, const step_input *in, const cJSON *level,
                           const char *field) {
    const labels *categories = &s->coding.categories;
    size_t category = cJSON_IsNull(level) ? labels_count(categories) : labels_find_json(categories, level);
    s->reference = category == NOT_FOUND ? NOT_FOUND : s->coding.codes[category];
    if (s->reference != NOT_FOUND && s->reference != s->coding.infrequent)
        return OK;
    char scratch[NUMBER_TEXT_SIZE];
    const char *text = json_scalar_text(level, scratch);
    suggestion nearest = {.typed = text ? text : "null"};
    if (s->reference != NOT_FOUND)
        return fail_at(cx, field, "\"%.80s\" is coded with the infrequent levels; choose another.",
                       nearest.typed);
    return fail_at(cx, field, "No training row has the level \"%.80s\" in \"%.80s\".%s", nearest.typed,
                   step_column(in, 0)->name, dictionary_hint(&categories->names, &nearest));
}

void indicators_finish(indicators *s, const step_input *in) {
    s->as_category = !s->contrasts && width_of(s) > in->most_indicators;
}

static const char *code_name(const coding *c, size_t category) {
    if (category > labels_count(&c->categories))
        return "infrequent_sklearn";
    return category < labels_count(&c->categories) ? dictionary_text(&c->categories.names, category) : "nan";
}

/* What follows the column's name in each output's. A name that a level has taken gets an underscore. */
static status name_columns(ctx *cx, const indicators *s, arena *keep, dictionary *names) {
    const coding *c = &s->coding;
    size_t last = labels_count(&c->categories) + 1;
    for (size_t category = 0; category <= last; category++) {
        uint32_t code = category < last ? c->codes[category] : c->infrequent, id;
        if (code == NOT_FOUND || code == s->reference || (code == c->infrequent && category < last))
            continue;
        const char *name = code_name(c, category);
        while (dictionary_find(names, span_of(name)) != NOT_FOUND)
            TRY(arena_format(cx, keep, &name, "%s_", name));
        TRY(dictionary_add(cx, names, keep, span_of(name), &id));
    }
    return OK;
}

status indicators_outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    const indicators *s = state;
    const char *source = step_column(in, 0)->name;
    out->count = s->as_category ? 1 : width_of(s);
    if (out->count > MAX_COLUMNS)
        return fail_at(
            cx, "columns",
            "Coding \"%.80s\" would write out %zu columns, and the most is %d. Use OneHotEncoder's "
            "\"max_categories\" or, in a model, make OneHotEncoder the last step.",
            source, out->count, MAX_COLUMNS);
    out->columns = TRY_NEW(cx, keep, column, out->count);
    if (s->as_category) {
        *out->columns = (column){.name = source, .type = COLUMN_CATEGORY};
        return name_columns(cx, s, keep, &out->columns->levels);
    }
    SCRATCH(tmp, cx);
    dictionary names = {0};
    TRY(name_columns(cx, s, tmp, &names));
    for (size_t k = 0; k < names.count; k++)
        TRY(arena_format(cx, keep, &out->columns[k].name, "%s_%s", source, dictionary_text(&names, k)));
    return OK;
}

/* Each row's column: NO_LEVEL where all are 0 or it has the reference, and UNSEEN_LEVEL for the means. */
static status find_columns(ctx *cx, const indicators *s, const step_block *b, double *out) {
    const double *values = block_input(b, 0);
    for (size_t i = 0; i < b->rows; i++) {
        uint32_t code = coding_find(&s->coding, values[i]);
        if (code == NOT_FOUND && s->unknown == UNKNOWN_REFUSED)
            return coding_refuse_unknown(cx, b);
        if (code == NOT_FOUND && s->unknown == UNKNOWN_INFREQUENT)
            code = s->coding.infrequent;
        if (code == NOT_FOUND)
            out[i] = s->unknown == UNKNOWN_MEAN ? UNSEEN_LEVEL : NO_LEVEL;
        else
            out[i] = code == s->reference ? NO_LEVEL : (double)column_of(s, code);
    }
    return OK;
}

static void write_full_row(const indicators *s, const step_block *b, size_t i, bool unseen) {
    const double *shares = s->coding.shares;
    double less = !s->contrasts || s->reference == NOT_FOUND ? 0 : shares[s->reference];
    for (size_t code = 0; code < s->coding.code_count; code++)
        if (code != s->reference)
            block_output(b, column_of(s, code))[i] = unseen ? shares[code] - less : -1;
}

status indicators_apply(ctx *cx, const void *state, const step_block *b) {
    const indicators *s = state;
    if (s->as_category)
        return find_columns(cx, s, b, block_output(b, 0));
    double columns[STEP_BLOCK_ROWS];
    TRY(find_columns(cx, s, b, columns));
    for (size_t k = 0; k < width_of(s); k++)
        memset(block_output(b, k), 0, b->rows * sizeof(double));
    for (size_t i = 0; i < b->rows; i++) {
        if (columns[i] >= 0)
            block_output(b, (size_t)columns[i])[i] = 1;
        else if (columns[i] == UNSEEN_LEVEL || s->contrasts)
            write_full_row(s, b, i, columns[i] == UNSEEN_LEVEL);
    }
    return OK;
}

status indicators_persist(archive *ar, const step_input *in, void *state) {
    indicators *s = state;
    TRY(coding_persist(ar, &s->coding));
    TRY(archive_whole(ar, &s->reference, NOT_FOUND));
    TRY(archive_flag(ar, &s->contrasts));
    TRY(archive_whole(ar, &s->unknown, UNKNOWN_INFREQUENT));
    TRY(archive_flag(ar, &s->as_category));
    return archive_require(ar, s->reference == NOT_FOUND || s->reference < s->coding.code_count,
                           "a reference level");
}

status indicators_describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const indicators *s = state;
    double dropped = NAN;
    for (size_t k = labels_count(&s->coding.categories) + 1; s->reference != NOT_FOUND && k-- > 0;)
        dropped = s->coding.codes[k] == s->reference ? (double)k : dropped;
    json_set_number(fitted, "drop_idx", dropped);
    return coding_describe(cx, &s->coding, fitted);
}

const param_spec reference_specs[] = {
    {MIXED(reference_params, reference, FORM_ANY), .item_forms = FORM_TEXT | FORM_REAL | FORM_FLAG,
     .doc = "The level that the others are compared with: one for every column, a list with one each, or "
            "{column: level}. By default the last in sorted order."},
    {0},
};

status reference_prepare(ctx *cx, void *params, const step_input *in, arena *keep) {
    reference_params *p = params;
    return param_by_column(cx, "reference", p->reference, in, keep, &p->levels);
}

status indicators_fit_with_reference(ctx *cx, const reference_params *p, bool contrasts, const step_input *in,
                                     arena *keep, indicators *s) {
    const cJSON *level = p->levels[in->position];
    TRY(coding_fit(cx, &(coding_params){0}, (coding_rules){.missing_is_level = true}, in, keep, &s->coding));
    s->contrasts = contrasts;
    s->reference = (uint32_t)MAX(labels_count(&s->coding.categories), 1) - 1;
    if (level)
        TRY(indicators_refer_to(cx, s, in, level, "params.reference"));
    indicators_finish(s, in);
    return OK;
}
