#include "core/catalog/promotion.h"

#include "core/base/json/json.h"
#include "core/pipeline/compatibility.h"

/* It reads the stored summary and not the model, so a live version that is damaged can still be replaced. */
status promotion_read_live(ctx *cx, repository *r, const char *name, arena *keep, const cJSON **out) {
    *out = NULL;
    version_info live;
    BUFFER(text, cx);
    status found = name ? repository_resolve(cx, r, name, &live) : E_NOT_FOUND;
    if (found == OK)
        found = versions_write_document(cx, &r->versions, live.key, &text);
    if (found != OK)
        return found == E_NOT_FOUND ? OK : found;
    cJSON *document;
    TRY(json_parse(cx, buffer_span(&text), &document));
    *out = document;
    return json_keep(cx, keep, document);
}

status promotion_check(ctx *cx, repository *r, const char *name, const cJSON *summary) {
    SCRATCH(tmp, cx);
    const cJSON *live;
    TRY(promotion_read_live(cx, r, name, tmp, &live));
    return compatibility_check(cx, live, summary);
}

static status store_promotion(ctx *cx, repository *r, const version_info *info, promotion_request request) {
    TRY_TRANSACTION(t, cx, r->versions.db, DURABLE);
    TRY(versions_promote(cx, &t, info));
    if (!info->promoted)
        TRY(promotions_record(cx, &t, info, request.record));
    if (request.proof)
        TRY(receipt_write(cx, &t, request.proof, info->version, span_of("")));
    return transaction_commit(cx, &t);
}

status promotion_apply(ctx *cx, repository *r, const char *ref, promotion_request request,
                       version_info *out) {
    LOCK(&r->lock);
    TRY(repository_resolve(cx, r, ref, out));
    if (request.summary && !out->promoted)
        TRY(promotion_check(cx, r, out->name, request.summary));
    TRY(WITH_RESERVE(r->versions.db, store_promotion(cx, r, out, request)));
    cache_invalidate(&r->cache, out->name, NULL);
    out->promoted = true;
    return OK;
}

status promotion_find_previous(ctx *cx, repository *r, const char *name, version_info *out) {
    reference ref = {.kind = REF_NUMBERED};
    text_format(ref.name, sizeof ref.name, "%s", name);
    TRY(promotions_previous(cx, r->versions.db, name, &ref.version));
    if (!ref.version)
        return fail(cx, E_CONFLICT,
                    "No other version of %s is known to have been live. Promote one by its number.", name);
    status found = versions_resolve(cx, &r->versions, &ref, out);
    if (found == E_NOT_FOUND)
        return fail(cx, E_CONFLICT, "%s@%ld was live before, but has been deleted. Promote another version.",
                    name, ref.version);
    return found;
}
