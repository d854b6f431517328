#include "core/steps/coding.h"

enum { MEAN, REFUSE, ENCODED_VALUE };

typedef struct {
    coding_params coding;
    int handle_unknown;
    param_value unknown_value, encoded_missing_value;
} ordinal_params;

static const param_spec specs[] = {
    {GROUP(ordinal_params, coding, coding_specs)},
    {CHOICE(ordinal_params, handle_unknown, MEAN), .words = WORDS("mean", "error", "use_encoded_value"),
     .doc = "What an unseen level gives: the training mean of the codes, an error, or \"unknown_value\"."},
    {MIXED(ordinal_params, unknown_value, FORM_REAL | FORM_NULL),
     .doc = "The code for an unseen level. Null makes it missing."},
    {MIXED(ordinal_params, encoded_missing_value, FORM_REAL | FORM_NULL),
     .doc = "The code for a missing value. Null leaves it missing."},
    {INERT("dtype", FORM_TEXT)},
    {0},
};

typedef struct {
    coding coding;
    double unknown, missing;
    bool refuses_unknown;
} ordinal;

static status check(ctx *cx, const void *params) {
    const ordinal_params *p = params;
    if (param_is_set(p->unknown_value) && p->handle_unknown != ENCODED_VALUE)
        return fail_at(cx, "unknown_value",
                       "\"unknown_value\" needs \"handle_unknown\": \"use_encoded_value\".");
    return OK;
}

static status check_unused(ctx *cx, const ordinal *s, const char *field, double code, const step_input *in) {
    if (number_is_whole(code) && code >= 0 && code < (double)s->coding.code_count)
        return fail_at(cx, field, "%s is already the code of a level of \"%.80s\". Use another, such as -1.",
                       NUMBER_TEXT(code), step_column(in, 0)->name);
    return OK;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const ordinal_params *p = params;
    ordinal *s = state;
    TRY(coding_fit(cx, &p->coding, (coding_rules){.allows_unlisted = p->handle_unknown == ENCODED_VALUE}, in,
                   keep, &s->coding));
    s->refuses_unknown = p->handle_unknown == REFUSE;
    s->missing = param_number_or(p->encoded_missing_value, NAN);
    TRY(check_unused(cx, s, "params.encoded_missing_value", s->missing, in));
    if (p->handle_unknown == ENCODED_VALUE) {
        s->unknown = param_number_or(p->unknown_value, NAN);
        return check_unused(cx, s, "params.unknown_value", s->unknown, in);
    }
    for (size_t code = 0; code < s->coding.code_count; code++)
        s->unknown += (double)code * s->coding.shares[code];
    return OK;
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const ordinal *s = state;
    const double *values = block_input(b, 0);
    double *out = block_output(b, 0);
    for (size_t i = 0; i < b->rows; i++) {
        uint32_t code = coding_find(&s->coding, values[i]);
        if (code == NOT_FOUND && s->refuses_unknown && !isnan(values[i]))
            return coding_refuse_unknown(cx, b);
        out[i] = code != NOT_FOUND ? code : isnan(values[i]) ? s->missing : s->unknown;
    }
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    ordinal *s = state;
    TRY(coding_persist(ar, &s->coding));
    TRY(archive_real(ar, &s->unknown));
    TRY(archive_real(ar, &s->missing));
    return archive_flag(ar, &s->refuses_unknown);
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    return coding_describe(cx, &((const ordinal *)state)->coding, fitted);
}

const step ordinal_encoder_step = {
    .name = "OrdinalEncoder",
    .summary = "Replaces each level by its number: 0, 1, 2...",
    .differences =
        "By default an unseen level gives the training mean instead of an error. A text level that no "
        "training row has is unseen even if categories lists it. Missing is never a category.",
    .takes = CATEGORIES,
    .accepts = NUMBERS | CATEGORIES | DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(ordinal_params),
    .state_size = sizeof(ordinal),
    .check = check,
    .prepare = coding_prepare,
    .fit = fit,
    .apply = apply,
    .persist = persist,
    .describe = describe,
    .knows = coding_knows,
};
