#include "core/steps/indicators.h"

enum { FIRST, IF_BINARY };

typedef struct {
    coding_params coding;
    param_value drop;
    int handle_unknown;    /* an unknown_rule, or past them for "warn" */
    const cJSON **dropped; /* for each column */
} one_hot_params;

static const param_spec specs[] = {
    {GROUP(one_hot_params, coding, coding_specs)},
    {MIXED(one_hot_params, drop, FORM_WORD | FORM_LIST | FORM_NULL), .words = WORDS("first", "if_binary"),
     .doc = "A level to give no column: the first, the first where there are two, or a list with one for "
            "each column."},
    {CHOICE(one_hot_params, handle_unknown, UNKNOWN_MEAN),
     .words = WORDS("mean", "error", "ignore", "infrequent_if_exist", "warn"),
     .doc = "What an unseen level gives: the columns' training means, an error, zeros, or (the last two) the "
            "infrequent column if there is one."},
    {INERT("sparse_output", FORM_FLAG)},
    {INERT("dtype", FORM_TEXT)},
    {INERT("feature_name_combiner", FORM_WORD), .words = WORDS("concat")},
    {0},
};

static status prepare(ctx *cx, void *params, const step_input *in, arena *keep) {
    one_hot_params *p = params;
    TRY(coding_prepare(cx, &p->coding, in, keep));
    return param_by_column(cx, "drop", p->drop, in, keep, &p->dropped);
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const one_hot_params *p = params;
    indicators *s = state;
    s->unknown = MIN(p->handle_unknown, UNKNOWN_INFREQUENT);
    coding_rules rules = {.missing_is_level = true, .allows_unlisted = s->unknown >= UNKNOWN_ZEROS};
    TRY(coding_fit(cx, &p->coding, rules, in, keep, &s->coding));
    size_t codes = s->coding.code_count;
    s->reference =
        p->drop.form == FORM_WORD && (p->drop.word == FIRST ? codes > 0 : codes == 2) ? 0 : NOT_FOUND;
    if (p->drop.form == FORM_LIST)
        TRY(indicators_refer_to(cx, s, in, p->dropped[in->position], "params.drop"));
    indicators_finish(s, in);
    return OK;
}

const step one_hot_encoder_step = {
    .name = "OneHotEncoder",
    .summary = "Makes a 0/1 column for each level. Missing is a level if training had gaps.",
    .differences =
        "By default an unseen level gives the columns' training means instead of an error. A tree gets a "
        "column of over 256 levels as one category.",
    INDICATOR_STEP,
    .params = specs,
    .params_size = sizeof(one_hot_params),
    .prepare = prepare,
    .fit = fit,
};
