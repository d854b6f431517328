#include "core/catalog/promotion.h"

#include "core/base/json/json.h"
#include "core/pipeline/compatibility.h"

/* It reads the stored summary and not the model, so a live version that is damaged can still be replaced. */
status promotion_read_live(ctx *cx, collection *c, const char *name, arena *keep, const cJSON **out) {
    *out = NULL;
    version_info live;
    BUFFER(text, cx);
    status found = name ? collection_resolve(cx, c, name, &live) : E_NOT_FOUND;
    if (found == OK)
        found = versions_write_document(cx, &c->versions, live.key, &text);
    if (found != OK)
        return found == E_NOT_FOUND ? OK : found;
    cJSON *document;
    TRY(json_parse(cx, buffer_span(&text), &document));
    *out = document;
    return json_keep(cx, keep, document);
}

status promotion_check(ctx *cx, collection *c, const char *name, const cJSON *summary) {
    SCRATCH(tmp, cx);
    const cJSON *live;
    TRY(promotion_read_live(cx, c, name, tmp, &live));
    return compatibility_check(cx, live, summary);
}

static status store_promotion(ctx *cx, collection *c, const version_info *info, promotion_request request) {
    TRY_TRANSACTION(t, cx, c->versions.db, DURABLE);
    TRY(versions_promote(cx, &t, info));
    if (!info->promoted)
        TRY(promotions_record(cx, &t, info, request.record));
    if (request.proof)
        TRY(receipt_write(cx, &t, request.proof, info->version, span_of("")));
    return transaction_commit(cx, &t);
}

status promotion_apply(ctx *cx, collection *c, const char *ref, promotion_request request,
                       version_info *out) {
    LOCK(&c->lock);
    TRY(collection_resolve(cx, c, ref, out));
    if (request.summary && !out->promoted)
        TRY(promotion_check(cx, c, out->name, request.summary));
    TRY(WITH_RESERVE(c->versions.db, store_promotion(cx, c, out, request)));
    cache_forget(&c->cache, out->name, NULL);
    out->promoted = true;
    return OK;
}

status promotion_find_previous(ctx *cx, collection *c, const char *name, version_info *out) {
    reference ref = {.kind = REF_NUMBERED};
    text_format(ref.name, sizeof ref.name, "%s", name);
    TRY(promotions_previous(cx, c->versions.db, name, &ref.version));
    if (!ref.version)
        return fail(cx, E_CONFLICT,
                    "No other version of %s is known to have been live. Promote one by its number.", name);
    status found = versions_resolve(cx, &c->versions, &ref, out);
    if (found == E_NOT_FOUND)
        return fail(cx, E_CONFLICT, "%s@%ld was live before, but has been deleted. Promote another version.",
                    name, ref.version);
    return found;
}
