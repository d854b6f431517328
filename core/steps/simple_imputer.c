#include "core/steps/simple_imputer.h"

#include "core/data/profile.h"
#include "core/math/sort.h"

enum { MEAN, MEDIAN, MOST_FREQUENT, CONSTANT };

typedef struct {
    int strategy;
    param_value fill_value, missing_values;
    bool add_indicator, keep_empty_features;
} imputer_params;

static const param_spec specs[] = {
    {CHOICE(imputer_params, strategy, MEAN), .words = WORDS("mean", "median", "most_frequent", "constant"),
     .doc = "What fills a gap. The last two also take categories."},
    {MIXED(imputer_params, fill_value, FORM_REAL | FORM_TEXT | FORM_NULL),
     .doc = "The constant. Without \"columns\", a number fills the numbers and a text the categories. Null "
            "means 0 and \"missing_value\"."},
    {MIXED(imputer_params, missing_values, FORM_REAL | FORM_TEXT | FORM_NULL),
     .doc = "A value that also counts as missing, such as -999."},
    {FLAG(imputer_params, add_indicator, false),
     .doc = "Add a 0/1 column missingindicator_NAME for each column that had gaps in training."},
    {FLAG(imputer_params, keep_empty_features, false),
     .doc = "Keep a column that has no training values, filled with the constant, instead of dropping it."},
    {COPY_PARAM},
    {0},
};

static status check(ctx *cx, const void *params) {
    const imputer_params *p = params;
    if (p->fill_value.form == FORM_TEXT && !*p->fill_value.text)
        return fail_at(cx, "fill_value", "An empty text is itself missing; choose another \"fill_value\".");
    return OK;
}

static unsigned takes_for(const void *params) {
    const imputer_params *p = params;
    if (p->strategy == CONSTANT && param_is_set(p->fill_value))
        return p->fill_value.form == FORM_TEXT ? CATEGORIES : NUMBERS;
    return p->strategy >= MOST_FREQUENT ? NUMBERS | CATEGORIES : NUMBERS;
}

/* The smallest of the commonest values. */
static status find_mode(ctx *cx, double *values, size_t count, double *mode) {
    TRY(sort_reals(cx, values, NULL, count));
    for (size_t start = 0, end = 0, most = 0; start < count; start = end) {
        while (end < count && values[end] == values[start])
            end++;
        if (end - start > most) {
            most = end - start;
            *mode = values[start];
        }
    }
    return OK;
}

static status use_constant(ctx *cx, const imputer_params *p, const column *c, arena *keep, imputer *s) {
    const cJSON *given = p->strategy == CONSTANT && param_is_set(p->fill_value) ? p->fill_value.json : NULL;
    if (c->type != COLUMN_CATEGORY) {
        s->fill = given ? value_named(c, given) : 0;
        return isnan(s->fill) ? fail_at(cx, "params.fill_value",
                                        "\"fill_value\" must be a number to fill \"%.80s\".", c->name)
                              : OK;
    }
    char scratch[NUMBER_TEXT_SIZE];
    const char *text = given ? json_scalar_text(given, scratch) : "missing_value";
    uint32_t level = dictionary_find(&c->levels, span_of(text));
    if (level == NOT_FOUND) {
        for (level = 0; level < c->levels.count && strcmp(dictionary_text(&c->levels, level), text) < 0;)
            level++;
        TRY(arena_text(cx, keep, text, strlen(text), &s->new_level));
    }
    s->fill = level;
    return OK;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const imputer_params *p = params;
    const column *c = step_column(in, 0);
    imputer *s = state;
    if (c->type == COLUMN_CATEGORY && p->strategy < MOST_FREQUENT)
        return fail_at(cx, "params.strategy",
                       "\"%.80s\" is a category. Use \"most_frequent\" or \"constant\".", c->name);
    *s = (imputer){.fill = NAN, .marker = value_named(c, p->missing_values.json), .new_level = ""};
    SCRATCH(tmp, cx);
    double *values = TRY_RAW(cx, tmp, double, in->table->rows);
    size_t count = 0;
    for (size_t i = 0; i < in->table->rows; i++) {
        values[count] = c->values[i];
        count += !isnan(c->values[i]) & (c->values[i] != s->marker);
    }
    s->indicates = p->add_indicator && count < in->table->rows;
    if (count == 0 && !p->keep_empty_features)
        ctx_warn(cx, "column_left_out", "SimpleImputer dropped \"%.80s\", which has no training values.",
                 c->name);
    else if (count == 0 || p->strategy == CONSTANT)
        TRY(use_constant(cx, p, c, keep, s));
    else if (p->strategy == MOST_FREQUENT)
        TRY(find_mode(cx, values, count, &s->fill));
    else
        s->fill = p->strategy == MEAN ? moments_of(values, count).mean : quantile_of(values, count, 0.5);
    return OK;
}

static status insert_level(ctx *cx, const imputer *s, const dictionary *from, arena *keep, dictionary *out) {
    size_t at = (size_t)s->fill;
    *out = (dictionary){0};
    for (uint32_t k = 0, id; k <= from->count; k++)
        TRY(dictionary_add(cx, out, keep, k == at ? span_of(s->new_level) : from->texts[k - (k > at)], &id));
    return OK;
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    const imputer *s = state;
    const column *c = step_column(in, 0);
    out->columns = TRY_NEW(cx, keep, column, 2);
    if (!isnan(s->fill))
        out->columns[out->count++] = (column){
            .name = c->name, .type = c->type, .notation = c->notation, .zone = c->zone, .levels = c->levels};
    if (*s->new_level)
        TRY(insert_level(cx, s, &c->levels, keep, &out->columns[0].levels));
    out->appended = s->indicates;
    return s->indicates
               ? arena_format(cx, keep, &out->columns[out->count++].name, "missingindicator_%s", c->name)
               : OK;
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const imputer *s = state;
    const double *values = block_input(b, 0);
    double marker = s->marker, fill = s->fill, moved_from = *s->new_level ? fill : NAN;
    if (s->indicates) {
        double *flags = block_output(b, !isnan(fill));
        for (size_t i = 0; i < b->rows; i++)
            flags[i] = isnan(values[i]) | (values[i] == marker);
    }
    if (isnan(fill))
        return OK;
    double *out = block_output(b, 0);
    if (isnan(marker) && isnan(moved_from))
        rows_gather(rows_all(b->rows), values, fill, 0, out);
    else
        for (size_t i = 0; i < b->rows; i++)
            out[i] = isnan(values[i]) || values[i] == marker ? fill : values[i] + (values[i] >= moved_from);
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    imputer *s = state;
    const column *c = step_column(in, 0);
    TRY(archive_real(ar, &s->fill));
    TRY(archive_real(ar, &s->marker));
    TRY(archive_text(ar, &s->new_level));
    TRY(archive_flag(ar, &s->indicates));
    bool adds = *s->new_level, is_level = s->fill >= 0 && s->fill < (double)c->levels.count + adds;
    if (adds)
        return archive_require(ar,
                               c->type == COLUMN_CATEGORY && is_level &&
                                   dictionary_find(&c->levels, span_of(s->new_level)) == NOT_FOUND,
                               "an added level");
    return archive_require(ar, c->type != COLUMN_CATEGORY || isnan(s->fill) || is_level, "an imputed level");
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const imputer *s = state;
    const column *c = step_column(in, 0);
    char scratch[CELL_TEXT_SIZE];
    if (c->type == COLUMN_NUMBER || isnan(s->fill))
        json_set_number(fitted, "statistics", s->fill);
    else
        json_set_text(fitted, "statistics",
                      *s->new_level ? s->new_level : column_text(c, s->fill, scratch).data);
    return OK;
}

const step simple_imputer_step = {
    .name = "SimpleImputer",
    .summary = "Fills each column's gaps with one value.",
    .differences = "An empty cell is always missing, whatever missing_values is.",
    .takes = NUMBERS,
    .accepts = NUMBERS | CATEGORIES | DATES,
    .tags = STEP_GAPLESS | STEP_IMPUTES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(imputer_params),
    .state_size = sizeof(imputer),
    .check = check,
    .takes_for = takes_for,
    .fit = fit,
    .outputs = outputs,
    .apply = apply,
    .persist = persist,
    .describe = describe,
};
