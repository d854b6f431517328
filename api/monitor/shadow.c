/* Starting, listing and ending a model's shadow versions. */
#include "api/listing.h"
#include "core/pipeline/compatibility.h"
#include "core/store/shadow_marks.h"

static status find_shadows(exchange *ex, version_info *named, buffer *infos) {
    repository *models = &exchange_engine(ex)->models;
    TRY(repository_resolve(&ex->cx, models, ex->arguments[0], named));
    return shadow_marks_list(&ex->cx, models->versions.db, named->name, infos);
}

static status list_shadows(exchange *ex) {
    version_info named;
    BUFFER(infos, &ex->cx);
    TRY(find_shadows(ex, &named, &infos));
    buffer_format(&ex->reply, "{\"name\":\"%s\",\"shadows\":[", named.name);
    for (size_t i = 0; i < infos.size / sizeof named; i++)
        buffer_format(&ex->reply, "%s\"%s\"", i ? "," : "", ((const version_info *)infos.data)[i].id);
    buffer_char(&ex->reply, ']');
    reply_warnings(ex);
    buffer_char(&ex->reply, '}');
    return OK;
}

const endpoint list_shadows_endpoint = {
    .summary = "A model's shadow versions.", .handle = list_shadows, .is_brief = true};

/* A shadow gets requests that were written for the live version, just as its successor would. */
static status review_shadow(exchange *ex, const entry *shadow) {
    status checked = promotion_check(&ex->cx, &exchange_engine(ex)->models, shadow->info.name,
                                     ((const model *)shadow->value)->summary);
    if (checked != E_INCOMPATIBLE)
        return checked;
    ctx_warn(&ex->cx, "incompatible", "It could not be promoted as it is. %s", ex->cx.error.message);
    return OK;
}

static status start_shadow(exchange *ex) {
    const entry *loaded;
    TRY(open_model(ex, &loaded));
    TRY(review_shadow(ex, loaded));
    TRY(shadows_set(&ex->cx, &exchange_engine(ex)->shadows, loaded->info.id, true));
    ex->changed = loaded->info.id;
    return list_shadows(ex);
}

const endpoint start_shadow_endpoint = {
    .summary = "Have this version also score the rows that are sent with an id to the bare name.",
    .handle = start_shadow,
    .is_brief = true};

static status end_shadow(exchange *ex) {
    version_info named;
    BUFFER(infos, &ex->cx);
    TRY(find_shadows(ex, &named, &infos));
    for (size_t i = 0; i < infos.size / sizeof named; i++) {
        const version_info *shadow = (const version_info *)infos.data + i;
        if (shadow->key == named.key || text_equal(ex->arguments[0], named.name))
            TRY(shadows_set(&ex->cx, &exchange_engine(ex)->shadows, shadow->id, false));
    }
    return OK;
}

const endpoint end_shadow_endpoint = {
    .summary = "Stop this version being a shadow or, given the bare name, every version. Records are kept.",
    .handle = end_shadow,
    .code = 204,
    .is_brief = true};
