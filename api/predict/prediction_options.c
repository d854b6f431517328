#include "api/predict/prediction_options.h"

#include "core/data/table.h"

/* In JSON, null is as natural a way to write it as "null". */
static status parse_bad_rows(ctx *cx, const param_value *value, arena *keep, void *field) {
    *(bool *)field = value->form == FORM_WORD ? value->word == 1 : value->json != NULL;
    return OK;
}

const param_spec prediction_params[] = {
    {FLAG(prediction_options, strict, false),
     .doc =
         "Refuse unseen levels, missing values, values far out of range and guesses about the file, instead "
         "of warning of them."},
    {.name = "bad_rows",
     .offset = offsetof(prediction_options, nulls_bad_rows),
     .forms = FORM_WORD | FORM_NULL,
     .words = WORDS("error", "null"),
     .fallback = {FORM_WORD},
     .parse = parse_bad_rows,
     .doc = "What a row that cannot be read gets: an error for the whole request, or a null prediction and a "
            "warning."},
    {GROUP(prediction_options, cut, threshold_params)},
    {MIXED(prediction_options, interval, FORM_REAL | FORM_NULL), .range = INSIDE(0, 1),
     .doc = "For a regressor: also give lower and upper bounds that hold this share of the true values."},
    {MIXED(prediction_options, explain, FORM_FLAG | FORM_WHOLE | FORM_NULL), .range = BETWEEN(0, MAX_COLUMNS),
     .doc = "true gives each input column's contribution to each row. A count gives that many of the "
            "largest, as reasons."},
    {0},
};

status prediction_options_parse(ctx *cx, const cJSON *parameters, arena *keep, prediction_options *out) {
    cJSON *known = NULL;
    for (const cJSON *item = cJSON_IsObject(parameters) ? parameters->child : NULL; item; item = item->next) {
        if (!params_find(prediction_params, item->string))
            continue;
        if (!known)
            TRY(json_keep(cx, keep, known = cJSON_CreateObject()));
        json_add(known, item->string, cJSON_Duplicate(item, true));
    }
    return under_field(cx, "parameters", params_parse(cx, prediction_params, known, keep, out));
}
