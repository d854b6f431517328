#include "core/pipeline/sources.h"

static status add_names(ctx *cx, const cJSON *list, arena *keep, dictionary *names) {
    uint32_t id;
    for (const cJSON *item = list->child; item; item = item->next)
        if (cJSON_IsString(item))
            TRY(dictionary_add(cx, names, keep, span_of(item->valuestring), &id));
    return OK;
}

static status add_all(ctx *cx, const dictionary *from, arena *keep, dictionary *names) {
    uint32_t id;
    for (size_t k = 0; k < from->count; k++)
        TRY(dictionary_add(cx, names, keep, from->texts[k], &id));
    return OK;
}

/* A set of names for each column. */
static status read_sources(ctx *cx, const table *t, arena *keep, dictionary **out) {
    *out = TRY_NEW(cx, keep, dictionary, t->count);
    const cJSON *list = t->sources ? t->sources->child : NULL;
    for (size_t j = 0; list; list = list->next, j++)
        TRY(add_names(cx, list, keep, &(*out)[j]));
    return OK;
}

/* Each output's sources are its inputs, and theirs. */
static status trace_part(ctx *cx, const stage *s, size_t k, const table *in, const dictionary *before,
                         arena *keep, dictionary *after) {
    uint32_t *used = TRY_RAW(cx, keep, uint32_t, s->step->sources ? s->chosen_count : 1), id;
    for (size_t output = 0; output < s->parts[k].made_count; output++) {
        dictionary *names = &after[s->parts[k].places[output]];
        for (size_t i = 0, count = stage_sources(s, k, output, used); i < count; i++) {
            TRY(add_all(cx, &before[used[i]], keep, names));
            TRY(dictionary_add(cx, names, keep, span_of(in->columns[used[i]].name), &id));
        }
    }
    return OK;
}

static status write_sources(ctx *cx, const dictionary *sources, size_t count, arena *keep,
                            const cJSON **out) {
    enum { MAX_SOURCES = 2000000 }; /* the budget cannot refuse a JSON node */
    cJSON *lists = cJSON_CreateArray();
    TRY(json_keep(cx, keep, lists));
    *out = lists;
    for (size_t j = 0, total = 0; j < count; j++) {
        if ((total += sources[j].count) > MAX_SOURCES)
            return fail_at(cx, "steps",
                           "The new columns would have over %d sources in all. Make fewer columns.",
                           MAX_SOURCES);
        cJSON *list = json_append(lists, cJSON_CreateArray());
        for (size_t k = 0; k < sources[j].count; k++)
            json_append(list, cJSON_CreateString(dictionary_text(&sources[j], k)));
    }
    return OK;
}

status sources_trace(ctx *cx, const chain *c, const table *in, arena *keep, const cJSON **out) {
    SCRATCH(tmp, cx);
    dictionary *sources;
    TRY(read_sources(cx, in, tmp, &sources));
    for (const stage *s = c->stages; s < c->stages + c->count; in = &s++->schema) {
        dictionary *next = TRY_NEW(cx, tmp, dictionary, s->schema.count);
        for (size_t j = 0; j < s->schema.count; j++)
            if (s->carried[j] != NOT_FOUND)
                next[j] = sources[s->carried[j]];
        for (size_t k = 0; k < s->part_count; k++)
            TRY(trace_part(cx, s, k, in, sources, tmp, next));
        sources = next;
    }
    return write_sources(cx, sources, in->count, keep, out);
}

static bool holds(const dictionary *names, const char *name) {
    return dictionary_find(names, span_of(name)) != NOT_FOUND;
}

static bool overlaps(const dictionary *a, const dictionary *b) {
    for (size_t k = 0; k < a->count; k++)
        if (holds(b, dictionary_text(a, k)))
            return true;
    return false;
}

bool sources_changed_target(const problem *p) {
    const cJSON *name;
    cJSON_ArrayForEach(name, cJSON_GetArrayItem(p->data->sources, (int)(p->target - p->data->columns)))
        if (text_equal(cJSON_GetStringValue(name), p->target->name))
            return p->task == REGRESSOR;
    return false;
}

const char *sources_scale_warning(const cJSON *summary) {
    const cJSON *warning;
    cJSON_ArrayForEach(warning, json_get(summary, "warnings"))
        if (text_equal(json_text(warning, "code"), TRANSFORMED_TARGET))
            return json_text(warning, "message");
    return NULL;
}

status sources_review(ctx *cx, const problem *p) {
    if (!p->data->sources)
        return OK;
    SCRATCH(tmp, cx);
    dictionary *sources;
    TRY(read_sources(cx, p->data, tmp, &sources));
    const dictionary *of_target = &sources[p->target - p->data->columns];
    name_list from_target = {0}, related = {0}, transformed = {0};
    for (const column *c = p->features.columns; c < p->features.columns + p->features.count; c++) {
        const dictionary *own = &sources[dictionary_find(&p->data->names, span_of(c->name))];
        if (holds(own, p->target->name))
            name_list_add(&from_target, c->name);
        if (holds(of_target, c->name) || overlaps(own, of_target))
            name_list_add(&related, c->name);
        if (own->count)
            name_list_add(&transformed, c->name);
    }
    if (from_target.count)
        return fail_at(cx, "features",
                       "These were made from the target \"%.80s\", and would give it away: %s. Put them in "
                       "\"exclude\", or transform without the target.",
                       p->target->name, name_list_text(&from_target));
    if (related.count)
        ctx_warn(
            cx, "target_from_feature",
            "The target \"%.80s\" was made from these features or from their sources, so the scores may be "
            "too good: %s.",
            p->target->name, name_list_text(&related));
    if (sources_changed_target(p))
        ctx_warn(
            cx, TRANSFORMED_TARGET,
            "A dataset transform changed \"%.80s\", so predictions and metrics are on its transformed scale: "
            "the log scale, if the step was Log1p. For the original units, train on the original dataset "
            "with \"target_transform\".",
            p->target->name);
    if (transformed.count)
        ctx_warn(
            cx, "expects_transformed_rows",
            "The model expects transformed rows, because a transform made these features: %s. For a model "
            "that takes raw rows, train on the original dataset with \"steps\".",
            name_list_text(&transformed));
    return OK;
}
