#include "core/steps/category_codes.h"

#include "core/math/sort.h"

static const param_spec specs[] = {{0}};

status category_codes_gather(ctx *cx, double *values, size_t count, arena *keep, category_codes *out) {
    for (size_t i = 0; i < count; i++)
        values[i] = trunc(values[i]) + 0; /* -0 becomes 0 */
    TRY(sort_reals(cx, values, NULL, count));
    out->count = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || values[i] != values[out->count - 1])
            values[out->count++] = values[i];
    out->codes = TRY_COPY(cx, keep, double, values, out->count);
    return OK;
}

uint32_t category_codes_level(const category_codes *s, double value) {
    size_t at = count_below(s->codes, s->count, trunc(value));
    return (uint32_t)(at < s->count && s->codes[at] == trunc(value) ? at : s->count);
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const category_codes *given = ((const category_codes_params *)params)->given;
    if (given) {
        *(category_codes *)state = given[in->position];
        return OK;
    }
    SCRATCH(tmp, cx);
    double *values = TRY_COPY(cx, tmp, double, step_column(in, 0)->values, in->table->rows);
    return category_codes_gather(cx, values, drop_missing(values, in->table->rows), keep, state);
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    const category_codes *s = state;
    column *c = TRY_NEW(cx, keep, column, 1);
    *c = (column){.name = step_column(in, 0)->name, .type = COLUMN_CATEGORY};
    *out = (step_output){.columns = c, .count = 1};
    for (size_t k = 0; k < s->count; k++)
        TRY(dictionary_add(cx, &c->levels, keep, span_of(NUMBER_TEXT(s->codes[k])), &(uint32_t){0}));
    return dictionary_add(cx, &c->levels, keep, span_of("other"), &(uint32_t){0});
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const double *in = block_input(b, 0);
    double *out = block_output(b, 0);
    for (size_t i = 0; i < b->rows; i++)
        out[i] = isnan(in[i]) ? NAN : (double)category_codes_level(state, in[i]);
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    category_codes *s = state;
    TRY(archive_size(ar, &s->count, MAX_ROWS));
    TRY(archive_array(ar, &s->codes, s->count));
    bool sound = true;
    for (size_t k = 0; k < s->count; k++)
        sound &= isfinite(s->codes[k]) && (k == 0 || s->codes[k - 1] < s->codes[k]);
    return archive_require(ar, sound, "a list of codes");
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const category_codes *s = state;
    return json_set_reals(cx, fitted, "categories", s->codes, s->count);
}

const step category_codes_step = {
    .name = "CategoryCodes",
    .summary = "Reads whole numbers as the codes of a category, so that trees split them into sets.",
    .differences = "It is LightGBM's categorical_feature. Fractions are dropped, and a code that training "
                   "lacked becomes the level \"other\".",
    .takes = NUMBERS,
    .accepts = NUMBERS,
    .version = 1,
    .params = specs,
    .params_size = sizeof(category_codes_params),
    .state_size = sizeof(category_codes),
    .fit = fit,
    .outputs = outputs,
    .apply = apply,
    .persist = persist,
    .describe = describe,
};
