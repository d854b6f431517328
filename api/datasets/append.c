/* POST /v1/datasets/{ref}/append */
#include "api/datasets/datasets.h"
#include "api/idempotency.h"
#include "api/table_body.h"
#include "core/data/table_parts.h"

typedef struct {
    bool strict;
    read_options reading;
    retention_query retention;
} append_query;

static const param_spec append_params[] = {
    {GROUP(append_query, reading, read_params)},
    {FLAG(append_query, strict, false), .doc = "Refuse the rows rather than warn of anything."},
    {GROUP(append_query, retention, retention_params)},
    {0},
};

typedef struct {
    table earlier, added, whole; /* the first and the last are only headers */
} growth;

static status load_header(ctx *cx, const record_io *io, void *argument, arena *keep) {
    return table_load_header(cx, io, keep, argument);
}

static status save_part(ctx *cx, const void *value, const record_io *io) {
    const growth *g = value;
    return table_save_part(cx, &g->whole, &g->added, io);
}

static status read_rows(exchange *ex, arena *keep, growth *g) {
    const append_query *q = ex->query;
    read_options options = q->reading;
    options.like = &g->earlier;
    options.appending = true;
    TRY(table_body_prepare(ex, &options));
    status read = table_read(&ex->cx, ex->body, &options, keep, &g->added);
    if (read != OK && text_equal(ex->cx.error.field, "like"))
        text_format(ex->cx.error.field, sizeof ex->cx.error.field, "rows");
    TRY(read);
    TRY(q->strict ? refuse_warnings(ex) : OK);
    return table_join_headers(&ex->cx, &g->earlier, &g->added, keep, &g->whole);
}

static status append(exchange *ex) {
    ctx *cx = &ex->cx;
    const append_query *q = ex->query;
    repository *datasets = &exchange_engine(ex)->datasets;
    TRY_STAGE(stored, cx, datasets);
    growth g;
    TRY(staging_extend(cx, &stored, ex->arguments[0]));
    TRY(staging_read_base(cx, &stored, load_header, &g.earlier));
    TRY(read_rows(ex, &stored.memory, &g));
    stored.entry->value = &g.whole;
    publication p;
    TRY(dataset_publication(ex, &stored, stored.base.name, q->retention.keep_last, &p));
    TRY(staging_write_with(cx, &stored, save_part, &g));
    TRY(publish_once(ex, &stored, &p, 1));
    /* A repeat after a crash has counted its rows twice in `p`, so the reply is what was stored. */
    if (!stored.in_store)
        return reply_with_dataset(ex, &stored, &p);
    return versions_write_document(cx, &datasets->versions, stored.entry->info.key, &ex->reply);
}

const endpoint append_dataset_endpoint = {
    .summary = "Add rows to a dataset, as a new version that shares its storage.",
    .handle = append,
    .code = 201,
    QUERY(append_query, append_params),
    .body = BODY_BULK,
};
