#include "core/monitor/challenge.h"

#include "core/catalog/promotion.h"
#include "core/pipeline/compatibility.h"

/* It has no id until it is stored. */
static const char CHALLENGER[] = "the new version";

enum { CHAMPION_SIDE, CHALLENGER_SIDE };

status challenge_terms_copy(ctx *cx, const cJSON *request, arena *keep, challenge_terms *out) {
    const char *promote = json_text(request, "promote"), *name = json_text(request, "name");
    const char *scoring = json_text(request, "scoring");
    *out = (challenge_terms){promote && text_same_name(promote, IF_BETTER)};
    if (out->is_wanted && name)
        TRY(arena_format(cx, keep, &out->name, "%s", name));
    return out->is_wanted && scoring ? arena_format(cx, keep, &out->scoring, "%s", scoring) : OK;
}

static status find_champion(ctx *cx, repository *models, const char *name, version_info *out) {
    *out = (version_info){0};
    status found = name ? repository_resolve(cx, models, name, out) : OK;
    return found == E_NOT_FOUND ? OK : found;
}

static status pair_held_out(ctx *cx, const job_sources *sources, const version_info *champion, arena *keep,
                            comparison *c) {
    const entry *live, *dataset;
    const model *challenger = c->models[CHALLENGER_SIDE];
    TRY(promotion_check(cx, sources->models, champion->name, challenger->summary));
    TRY(repository_open(cx, sources->models, champion->id, keep, &live));
    c->models[CHAMPION_SIDE] = live->value;
    TRY(comparison_check(cx, c));
    TRY(repository_open(cx, sources->datasets, evaluation_set_dataset(challenger, true), keep, &dataset));
    TRY(comparison_pair_rows(cx, sources->datasets, dataset->value, true, keep, c));
    if (c->pairs.sides[0].count)
        return OK;
    return fail(cx, E_CONFLICT, "One of the two learnt from each of the %zu held-out rows. Add new rows.",
                c->rows_left_out);
}

static bool has_warning(const cJSON *document, const char *code) {
    const cJSON *warning;
    cJSON_ArrayForEach(warning, json_get(document, "warnings"))
        if (text_equal(json_text(warning, "code"), code))
            return true;
    return false;
}

static status word_verdict(ctx *cx, const version_info *champion, int winner, arena *keep, challenge *out) {
    out->promotes = winner == CHALLENGER_SIDE;
    return arena_format(cx, keep, &out->reason, "It is %s %s by %s, on %.0f rows%s.",
                        winner < 0      ? "not clearly better than"
                        : out->promotes ? "better than"
                                        : "worse than",
                        champion->id, json_text(out->comparison, "scoring"),
                        json_number(out->comparison, "rows"),
                        has_warning(out->comparison, "training_rows_unknown")
                            ? ", which the live version may have learnt from"
                            : " that neither learnt from");
}

static status compare_with(ctx *cx, const job_sources *sources, const version_info *champion, comparison c,
                           arena *keep, challenge *out) {
    SCRATCH(tmp, cx);
    int winner;
    status paired = pair_held_out(cx, sources, champion, tmp, &c);
    if (paired == E_INVALID || paired == E_CONFLICT || paired == E_INCOMPATIBLE || paired == E_NUMERIC ||
        paired == E_NOT_FOUND)
        return arena_format(cx, keep, &out->reason, "It could not be compared with %s. %s", champion->id,
                            cx->error.message);
    TRY(paired);
    TRY(json_keep(cx, keep, out->comparison = cJSON_CreateObject()));
    TRY(comparison_describe(cx, &c, out->comparison, &winner));
    json_set(out->comparison, "warnings", warnings_take(cx->warnings));
    TRY(json_check_whole(cx));
    return word_verdict(cx, champion, winner, keep, out);
}

static status judge(ctx *cx, const job_sources *sources, const char *name, const model *challenger,
                    const char *scoring, arena *keep, challenge *out) {
    version_info champion;
    TRY(find_champion(cx, sources->models, name, &champion));
    *out = (challenge){champion.key, !champion.key, "It is the first version."};
    if (!champion.key)
        return OK;
    WARNINGS(warnings);
    ctx comparing = *cx;
    comparing.warnings = &warnings;
    comparing.may_pause = account_current()->is_job && cx->control;
    comparison c = {{champion.id, CHALLENGER}, {NULL, challenger}, scoring, USUAL_CONFIDENCE};
    return ctx_adopt(cx, &comparing, compare_with(&comparing, sources, &champion, c, keep, out));
}

status challenge_and_publish(ctx *cx, const job_sources *sources, challenge_terms terms,
                             const model *challenger, status (*publish)(ctx *, challenge *, void *argument),
                             void *argument) {
    if (!terms.is_wanted || !challenger)
        return publish(cx, NULL, argument);
    for (;;) {
        SCRATCH(tmp, cx);
        challenge c;
        TRY(judge(cx, sources, terms.name, challenger, terms.scoring, tmp, &c));
        status published = publish(cx, &c, argument);
        if (!c.is_outdated)
            return published;
    }
}

static cJSON *verdict_to_json(const challenge *c, const version_info *info) {
    cJSON *json = cJSON_CreateObject();
    json_set_flag(json, "promoted", info->promoted);
    json_set_text(json, "reason", c->reason);
    cJSON *compared = json_set(json, "comparison",
                               c->comparison ? cJSON_Duplicate(c->comparison, true) : cJSON_CreateNull());
    if (!c->comparison)
        return json;
    json_set_text(cJSON_GetArrayItem(json_get(compared, "models"), CHALLENGER_SIDE), "id", info->id);
    if (c->promotes)
        json_set_text(compared, "better", info->id);
    return json;
}

status challenge_conclude(ctx *cx, repository *models, challenge *c, const version_info *info,
                          cJSON *result) {
    version_info champion;
    TRY(find_champion(cx, models, info->name, &champion));
    c->is_outdated = champion.key != c->champion_key;
    if (c->is_outdated)
        return fail(cx, E_CONFLICT, "Another version went live meanwhile.");
    json_set(result, "promotion", verdict_to_json(c, info));
    return OK;
}
