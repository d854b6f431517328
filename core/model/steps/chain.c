#include "core/model/steps/chain.h"

#include "core/data/take.h"
#include "core/model/lineage.h"

status chain_apply(ctx *cx, const chain *c, const table *in, row_set rows, arena *keep, design *out) {
    if (c->count == 0)
        return implicit_apply(cx, &c->implicit, in, rows, keep, out);
    working_table w = {0};
    TRY(table_view(cx, in, rows, keep, &w.table));
    for (size_t i = 0; i < c->count; i++)
        TRY(stage_apply(cx, &c->stages[i], NULL, keep, &w));
    /* A step can turn a value that training never saw into a gap. */
    for (size_t j = 0; j < w.table.count; j++)
        w.table.columns[j].missing = rows.count;
    return implicit_apply(cx, &c->implicit, &w.table, rows_all(rows.count), keep, out);
}

size_t chain_row_cost(const chain *c) {
    enum { TEXT_COST = 3000 }; /* for a few sentences */
    size_t cost = 0;
    for (const stage *s = c->stages; s < c->stages + c->count; s++)
        cost += s->schema.count + (s->step->takes & TEXTS ? TEXT_COST * s->chosen_count : 0);
    return cost;
}

status chain_persist(archive *ar, chain *c, const table *in, unsigned tags) {
    TRY(archive_size(ar, &c->count, MAX_STEPS));
    TRY(archive_list(ar, &c->stages, c->count));
    for (size_t i = 0; i < c->count; i++)
        TRY(stage_persist(ar, &c->stages[i], chain_schema(c, in, i)));
    TRY(implicit_persist(ar, &c->implicit, chain_schema(c, in, c->count), tags));
    return ar->loading ? lineage_find_fates(ar->cx, c, in, ar->keep) : OK;
}

status chain_describe(ctx *cx, const chain *c, const table *in, cJSON *fitted) {
    TRY(implicit_describe(cx, &c->implicit, chain_schema(c, in, c->count), fitted));
    cJSON *list = json_set(fitted, "steps", cJSON_CreateArray());
    for (size_t i = 0; i < c->count; i++)
        TRY(stage_describe(cx, &c->stages[i], chain_schema(c, in, i),
                           json_append(list, cJSON_CreateObject())));
    json_set_count(fitted, "n_features_in", c->implicit.width);
    return OK;
}
