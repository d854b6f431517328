/* Making datasets from a dataset: split and transform. */
#include "api/datasets/datasets.h"
#include "api/idempotency.h"
#include "core/data/split.h"
#include "core/data/take.h"
#include "core/pipeline/transform.h"

/* The body, checked against `params`, and the dataset that the path names. */
static status open_request(exchange *ex, const param_spec *params, void *options, const entry **dataset) {
    cJSON *body = NULL;
    TRY(open_dataset(ex, dataset));
    if (ex->body.size) { /* every key has a default */
        TRY(exchange_document(ex, &body));
        TRY(json_keep(&ex->cx, &ex->memory, body));
    }
    return params_parse(&ex->cx, params, body, &ex->memory, options);
}

static status new_staged_table(ctx *cx, staged_version *d, table **out) {
    *out = TRY_NEW(cx, &d->entry->memory, table, 1);
    d->entry->value = *out;
    return OK;
}

typedef struct {
    const char *name;
    split_options split;
} split_request;

static const param_spec split_request_params[] = {
    {TEXT(split_request, name),
     .doc = "What precedes -train and -test in the new names. By default the dataset's name."},
    {GROUP(split_request, split, split_params)},
    {0},
};

/* One side of a split. */
typedef struct {
    const table *data;
    row_set rows;
    const char *name;
} side;

static status open_test_dataset(exchange *ex, const char *ref, const table *train, side *test) {
    const entry *other;
    const column *found;
    TRY(repository_open(&ex->cx, &exchange_engine(ex)->datasets, ref, &ex->memory, &other));
    test->data = other->value;
    test->rows = rows_all(test->data->rows);
    for (size_t j = 0; j < train->count; j++)
        TRY(table_find(&ex->cx, test->data, train->columns[j].name, "", &found));
    return OK;
}

static status choose_sides(exchange *ex, const split_options *o, const table *data, side *train, side *test) {
    split parts;
    TRY(split_rows(&ex->cx, o, data, rows_all(data->rows), NULL, &ex->memory, &parts));
    *train = (side){data, parts.train};
    *test = (side){data, parts.test};
    if (o->test_dataset)
        TRY(under_field(&ex->cx, "test_dataset", open_test_dataset(ex, o->test_dataset, data, test)));
    if (test->rows.count == 0)
        return fail_at(&ex->cx, "test_size",
                       "No row would be held out, and a dataset needs rows. Raise \"test_size\".");
    return OK;
}

static status name_sides(exchange *ex, const char *stem, side *train, side *test) {
    TRY(arena_format(&ex->cx, &ex->memory, &train->name, "%s-train", stem));
    TRY(arena_format(&ex->cx, &ex->memory, &test->name, "%s-test", stem));
    if (strlen(train->name) > MAX_NAME)
        return fail_at(&ex->cx, "name", "\"%.80s\" is too long for a name. Give a shorter \"name\".",
                       train->name);
    return name_check(&ex->cx, train->name);
}

static status write_side(exchange *ex, side s, staged_version *d, publication *out) {
    const retention_query *q = ex->query;
    table *copy;
    TRY(staging_start(&ex->cx, &exchange_engine(ex)->datasets, d));
    TRY(new_staged_table(&ex->cx, d, &copy));
    TRY(table_copy(&ex->cx, s.data, s.rows, &d->entry->memory, copy));
    TRY(dataset_publication(ex, d, s.name, q->keep_last, out));
    return staging_write(&ex->cx, d);
}

static void end_both(staged_version (*sides)[2]) {
    staging_end(&(*sides)[0]);
    staging_end(&(*sides)[1]);
}

static status split_dataset(exchange *ex) {
    const entry *dataset;
    split_request request;
    side train, test;
    TRY(open_request(ex, split_request_params, &request, &dataset));
    TRY(choose_sides(ex, &request.split, dataset->value, &train, &test));
    TRY(name_sides(ex, request.name ? request.name : dataset->info.name, &train, &test));
    CLEANUP(end_both) staged_version staged[2] = {0};
    publication publications[2];
    TRY(write_side(ex, train, &staged[0], &publications[0]));
    TRY(write_side(ex, test, &staged[1], &publications[1]));
    TRY(publish_once(ex, staged, publications, 2));
    buffer_text(&ex->reply, "{\"train\":");
    TRY(reply_with_dataset(ex, &staged[0], &publications[0]));
    buffer_text(&ex->reply, ",\"test\":");
    TRY(reply_with_dataset(ex, &staged[1], &publications[1]));
    buffer_char(&ex->reply, '}');
    return OK;
}

const endpoint split_dataset_endpoint = {
    .summary = "Split a dataset into the datasets NAME-train and NAME-test.",
    .handle = split_dataset,
    .code = 201,
    QUERY(retention_query, retention_params),
    .body = BODY_DOCUMENT,
    .body_params = split_request_params,
};

typedef struct {
    const char *name;
    transform_options transform;
} transform_request;

static const param_spec transform_request_params[] = {
    {TEXT(transform_request, name), .doc = "The new dataset's name. Without one, fitd makes one up."},
    {GROUP(transform_request, transform, transform_params)},
    {0},
};

static status transform_dataset(exchange *ex) {
    ctx *cx = &ex->cx;
    const retention_query *q = ex->query;
    const entry *dataset;
    transform_request request;
    table *made;
    TRY(open_request(ex, transform_request_params, &request, &dataset));
    TRY(name_check(cx, request.name));
    TRY_STAGE(stored, cx, &exchange_engine(ex)->datasets);
    TRY(new_staged_table(cx, &stored, &made));
    TRY(transform_table(cx, &request.transform, dataset->value, &stored.entry->memory, made));
    return publish_dataset(ex, &stored, request.name, q->keep_last);
}

const endpoint transform_dataset_endpoint = {
    .summary = "Make a new dataset by filtering rows and applying steps.",
    .handle = transform_dataset,
    .code = 201,
    QUERY(retention_query, retention_params),
    .body = BODY_DOCUMENT,
    .body_params = transform_request_params,
};
