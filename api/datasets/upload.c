/* POST /v1/datasets */
#include "api/datasets/datasets.h"
#include "api/table_body.h"
#include "core/base/embedded.h"
#include "core/io/parquet/parquet.h"

extern const embedded_file embedded_samples[];

/* An upload takes over the memory of large tables that nobody has used yet, unless they are much larger than
 * it. So loading many files does not fill the cache, nor wait for fresh pages, which a virtual machine can
 * take longer to supply than the file takes to read. */
static const size_t LARGE_TABLE = 16 * MIB;

typedef struct {
    const char *name, *sample, *like, *types;
    bool strict;
    read_options reading;
    retention_query retention;
} upload_query;

static const param_spec upload_params[] = {
    {TEXT(upload_query, name), .doc = "The dataset's name. Without one, fitd makes one up."},
    {TEXT(upload_query, sample),
     .doc = "A built-in table to load in place of a body: iris, breast_cancer, wave, forge or blobs."},
    {GROUP(upload_query, reading, read_params)},
    {TEXT(upload_query, types), .doc = "Types for some columns, as in zip:category,day:date,size:number."},
    {TEXT(upload_query, like), .doc = "A dataset whose columns and types this one must have."},
    {FLAG(upload_query, strict, false), .doc = "Refuse the file rather than warn of anything."},
    {GROUP(upload_query, retention, retention_params)},
    {0},
};

static status find_sample(exchange *ex, const char *name, span *out) {
    if (ex->body.size)
        return fail_at(&ex->cx, "sample", "Send either a body or sample=, not both.");
    name_list known = {0};
    for (const embedded_file *file = embedded_samples; file->name; file++) {
        const char *stem;
        TRY(arena_text(&ex->cx, &ex->memory, file->name, strcspn(file->name, "."), &stem));
        *out = file->contents;
        if (text_same_name(stem, name))
            return OK;
        name_list_add(&known, stem);
    }
    return fail_at(&ex->cx, "sample", "There is no sample \"%.80s\". There are %s.", name,
                   name_list_text(&known));
}

static status read_table(exchange *ex, arena *keep, table *out) {
    const upload_query *q = ex->query;
    read_options options = q->reading;
    options.types = q->types;
    TRY(table_body_prepare(ex, &options));
    span bytes = ex->body;
    if (q->sample)
        TRY(find_sample(ex, q->sample, &bytes));
    SCRATCH(holder, &ex->cx);
    if (q->like) {
        const entry *other;
        TRY(under_field(&ex->cx, "like",
                        repository_open(&ex->cx, &exchange_engine(ex)->datasets, q->like, holder, &other)));
        options.like = other->value;
    }
    TRY(table_read(&ex->cx, bytes, &options, keep, out));
    return q->strict ? refuse_warnings(ex) : OK;
}

static status publish_promptly(exchange *ex, staged_version *stored) {
    const upload_query *q = ex->query;
    engine *core = exchange_engine(ex);
    store_postpone_checkpoints(core->store.datasets);
    status published = publish_dataset(ex, stored, q->name ? q->name : q->sample, q->retention.keep_last);
    store_resume_checkpoints(core->store.datasets);
    engine_catch_up_later(core);
    return published;
}

static size_t largest_likely_table(span file) {
    return file.size * (is_parquet(file) ? 8 : 2);
}

static status upload(exchange *ex) {
    ctx *cx = &ex->cx;
    const upload_query *q = ex->query;
    TRY(name_check(cx, q->name));
    repository *datasets = &exchange_engine(ex)->datasets;
    cache_evict_unread(&datasets->cache, LARGE_TABLE, largest_likely_table(ex->body));
    TRY_STAGE(stored, cx, datasets);
    stored.entry->is_unread = true;
    table *data = TRY_NEW(cx, &stored.entry->memory, table, 1);
    stored.entry->value = data;
    TRY(read_table(ex, &stored.entry->memory, data));
    return publish_promptly(ex, &stored);
}

const endpoint upload_dataset_endpoint = {
    .summary = "Upload a table as a new version of a dataset.",
    .handle = upload,
    .code = 201,
    QUERY(upload_query, upload_params),
    .body = BODY_BULK,
};
