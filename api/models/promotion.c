/* Putting a version into service, taking it out again, and the history of both. */
#include "core/catalog/promotion.h"
#include "api/idempotency.h"
#include "api/listing.h"
#include "api/models/models.h"

/* The version is loaded first, so that one which cannot be used is not promoted, and no prediction waits. */
static status make_live(exchange *ex, const entry *loaded, promotion_request request) {
    version_info info;
    request.record.owner = ex->caller->owner;
    TRY(promotion_apply(&ex->cx, &exchange_engine(ex)->models, loaded->info.id, request, &info));
    ex->changed = loaded->info.id;
    return reply_with_model(ex, &info, loaded->value);
}

typedef struct {
    bool force;
} promote_query;

static const param_spec promote_params[] = {
    {FLAG(promote_query, force, false),
     .doc =
         "Go ahead even if the version has another task, target or positive class than the live one, or as "
         "many features in another order or under other names."},
    {0},
};

static status promote_model(exchange *ex) {
    const promote_query *q = ex->query;
    const entry *loaded;
    TRY(open_model(ex, &loaded));
    const model *m = loaded->value;
    return make_live(ex, loaded,
                     (promotion_request){{"promote", .forced = q->force}, q->force ? NULL : m->summary});
}

const endpoint promote_model_endpoint = {
    .summary = "Point the bare name at this version, unless that would change what a call means.",
    .handle = promote_model,
    .is_brief = true,
    QUERY(promote_query, promote_params),
};

static status find_live(exchange *ex, version_info *out) {
    TRY(repository_resolve(&ex->cx, &exchange_engine(ex)->models, ex->arguments[0], out));
    if (text_equal(out->name, ex->arguments[0]))
        return OK;
    return fail(&ex->cx, E_INVALID,
                "This route is about all of a model's versions. Name it as \"%s\", with no @.", out->name);
}

/* A second rollback would undo the first, so a retry that finds the first one's receipt only replies. */
static status roll_back_model(exchange *ex) {
    repository *models = &exchange_engine(ex)->models;
    promotion_request request = {{"rollback"}};
    version_info live, previous;
    reference done = {.kind = REF_NUMBERED};
    const entry *loaded;
    TRY(find_live(ex, &live));
    TRY(claim_next_change(ex, &request.proof, &done.version));
    memcpy(done.name, live.name, sizeof done.name);
    TRY(done.version ? versions_resolve(&ex->cx, &models->versions, &done, &previous)
                     : promotion_find_previous(&ex->cx, models, live.name, &previous));
    TRY(repository_open(&ex->cx, models, previous.id, &ex->memory, &loaded));
    return done.version ? reply_with_model(ex, &previous, loaded->value) : make_live(ex, loaded, request);
}

const endpoint roll_back_model_endpoint = {.summary =
                                               "Point the bare name at the version that it meant before.",
                                           .handle = roll_back_model,
                                           .is_brief = true};

static const param_spec history_params[] = {
    {WHOLE(list_query, limit, 100), .range = BETWEEN(1, 1000), .doc = "The most promotions to give."},
    {WHOLE(list_query, cursor, 0), .doc = "The previous page's \"next\"."},
    {0},
};

static status model_history(exchange *ex) {
    version_info live;
    TRY(find_live(ex, &live));
    page wanted = requested_page(ex);
    wanted.name = live.name;
    JSON_OWNED *items = cJSON_CreateArray();
    int64_t next;
    TRY(promotions_page(&ex->cx, exchange_engine(ex)->models.versions.db, wanted, items, &next));
    buffer_text(&ex->reply, "{\"items\":");
    TRY(reply_json(ex, items));
    reply_next_cursor(ex, next);
    return OK;
}

const endpoint model_history_endpoint = {
    .summary = "A model's promotions and rollbacks, newest first.",
    .handle = model_history,
    .is_brief = true,
    QUERY(list_query, history_params),
};
