#include "api/idempotency.h"

#define XXH_STATIC_LINKING_ONLY /* for a hash state on the stack */
#include <xxhash.h>

#include "api/table_body.h"
#include "core/base/log.h"

enum { MAX_KEY = 255, REPLY_PART = 0 };

static const char KEY_HEADER[] = "Idempotency-Key";

typedef struct claim {
    char key[MAX_KEY + 128], fingerprint[40];
    receipt receipt;    /* of the latest change */
    pool_work *repeats; /* that are waiting for it */
    struct claim *next;
} claim;

bool route_takes_key(const route *r) {
    return r->scope == SCOPE_WRITE && text_equal(r->method, "POST");
}

static const char *sent_key(const exchange *ex) {
    return route_takes_key(ex->route) ? ex->header(ex, KEY_HEADER) : NULL;
}

static status check_key(ctx *cx, const char *key) {
    bool plain = *key && strlen(key) <= MAX_KEY;
    for (; *key; key++)
        plain &= *key >= ' ' && *key <= '~';
    return plain ? OK
                 : fail_at(cx, KEY_HEADER,
                           "An Idempotency-Key is 1 to %d printable ASCII characters, such as a UUID.",
                           MAX_KEY);
}

/* Without memory there is no claim, and claim_handle refuses the request. */
bool claim_acquire(exchange *ex) {
    const char *key = sent_key(ex);
    if (!key || (!ex->claim && !(ex->claim = arena_allocate(&ex->cx, &ex->memory, sizeof(claim), true))))
        return true;
    claim *own = ex->claim;
    text_format(own->key, sizeof own->key, "%s\n%s\n%s", scope_names[ex->caller->granted],
                ex->caller->account, key);
    LOCK(&ex->service->claims_lock);
    for (claim *held = ex->service->claims; held; held = held->next) {
        if (text_equal(held->key, own->key)) {
            ex->work.next = held->repeats;
            held->repeats = &ex->work;
            return false;
        }
    }
    own->next = ex->service->claims;
    ex->service->claims = own;
    return true;
}

void claim_release(exchange *ex) {
    if (!ex->claim)
        return;
    LOCK(&ex->service->claims_lock);
    claim **link = &ex->service->claims;
    while (*link != ex->claim)
        link = &(*link)->next;
    *link = ex->claim->next;
    for (pool_work *repeat = ex->claim->repeats, *next; repeat; repeat = next) {
        next = repeat->next;
        pool_submit(exchange_engine(ex)->request_pool, repeat);
    }
    ex->claim = NULL;
}

static void hash_text(XXH3_state_t *hash, const char *text) {
    XXH3_128bits_update(hash, text, strlen(text) + 1);
}

/* A multipart body's boundary is left out, since clients make one up afresh for each attempt. */
static void hash_body(XXH3_state_t *hash, const exchange *ex) {
    char text[DELIMITER_SIZE];
    span delimiter = multipart_delimiter(ex, text), rest = ex->body, piece;
    while (delimiter.size && span_take_until(&rest, delimiter, &piece))
        XXH3_128bits_update(hash, piece.data, piece.size);
    XXH3_128bits_update(hash, rest.data, rest.size);
}

/* How long a client waits is no part of what it asks for. */
static void take_fingerprint(const exchange *ex, claim *c) {
    XXH3_state_t hash;
    XXH3_INITSTATE(&hash);
    XXH3_128bits_reset(&hash);
    for (size_t i = 0; i < ex->segment_count; i++)
        hash_text(&hash, ex->segments[i]);
    const cJSON *item;
    cJSON_ArrayForEach(item, ex->query_text) {
        if (text_same_name(item->string, "wait"))
            continue;
        hash_text(&hash, item->string);
        hash_text(&hash, item->valuestring);
    }
    hash_body(&hash, ex);
    XXH128_hash_t sum = XXH3_128bits_digest(&hash);
    text_format(c->fingerprint, sizeof c->fingerprint, "%016lx%016lx", sum.high64, sum.low64);
}

static status store_reply(exchange *ex) {
    TRY(buffer_status(&ex->cx, &ex->reply));
    ex->claim->receipt.part = REPLY_PART;
    TRY_TRANSACTION(t, &ex->cx, exchange_engine(ex)->store.catalog, DURABLE);
    TRY(receipt_write(&ex->cx, &t, &ex->claim->receipt, ex->code, buffer_span(&ex->reply)));
    return transaction_commit(&ex->cx, &t);
}

static void mark_replayed(exchange *ex) {
    reply_header(ex, "Idempotent-Replayed", "true");
}

status claim_handle(exchange *ex) {
    const char *key = sent_key(ex);
    if (!key)
        return ex->route->endpoint->handle(ex);
    claim *c = ex->claim;
    TRY(c ? check_key(&ex->cx, key) : E_MEMORY);
    take_fingerprint(ex, c);
    c->receipt = (receipt){c->key, c->fingerprint, REPLY_PART};
    int64_t code = 0;
    const store *s = &exchange_engine(ex)->store;
    TRY(receipt_read(&ex->cx, s->datasets, &c->receipt, &code, &ex->reply));
    TRY(receipt_read(&ex->cx, s->catalog, &c->receipt, &code, &ex->reply));
    if (code) {
        ex->code = (unsigned)code;
        mark_replayed(ex);
        return OK;
    }
    TRY(ex->route->endpoint->handle(ex));
    if (!ex->after_wait && store_reply(ex) != OK)
        log_line(LOG_WARNING, "Could not store a reply for its Idempotency-Key: %s", ex->cx.error.message);
    return OK;
}

static status write_version_receipt(ctx *cx, transaction *t, const version_info *info, void *proof) {
    return receipt_write(cx, t, proof, info->key, span_of(info->id));
}

/* Sets `*published` if an earlier attempt did it, and else arranges for the receipt. */
static status claim_publication(exchange *ex, staged_version *d, publication *p, int64_t *published) {
    BUFFER(id, &ex->cx);
    ex->claim->receipt.part++;
    p->also = write_version_receipt;
    p->argument = TRY_COPY(&ex->cx, &ex->memory, receipt, &ex->claim->receipt, 1);
    TRY(receipt_read(&ex->cx, d->repository->versions.db, p->argument, published, &id));
    return *published ? repository_resolve(&ex->cx, d->repository, buffer_string(&id), &d->entry->info) : OK;
}

status publish_once(exchange *ex, staged_version *staged, publication *publications, size_t count) {
    int64_t published = 0;
    char *changed = TRY_NEW(&ex->cx, &ex->memory, char, ID_SIZE);
    for (size_t i = 0; ex->claim && i < count; i++)
        TRY(claim_publication(ex, &staged[i], &publications[i], &published));
    if (!published)
        TRY(staging_publish(&ex->cx, staged, publications, count));
    ex->changed = memcpy(changed, staged->entry->info.id, ID_SIZE);
    return OK;
}

status claim_next_change(exchange *ex, const receipt **proof, int64_t *id) {
    *id = 0;
    *proof = ex->claim ? &ex->claim->receipt : NULL;
    if (!ex->claim)
        return OK;
    ex->claim->receipt.part++;
    BUFFER(nothing, &ex->cx);
    TRY(receipt_read(&ex->cx, exchange_engine(ex)->store.catalog, *proof, id, &nothing));
    if (*id)
        mark_replayed(ex);
    return OK;
}
