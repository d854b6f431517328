#include "server/tokens.h"

#include <gnutls/crypto.h>
#include <stdlib.h>

#include "core/base/log.h"
#include "server/files.h"

enum { MAX_TOKENS = 10000, GUESSABLE_LENGTH = 16 };

typedef struct {
    digest digest;
    caller caller;
} known_token;

struct token_set {
    atomic_size_t holders;
    size_t count;
    known_token tokens[];
};

static digest digest_of(span text) {
    digest d;
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, text.data, text.size, &d) != 0)
        abort(); /* going on with one digest for every token would let anyone in */
    return d;
}

static bool same_digest(const digest *a, const digest *b) {
    uint64_t difference = 0;
    for (size_t i = 0; i < COUNT_OF(a->words); i++)
        difference |= a->words[i] ^ b->words[i];
    return difference == 0;
}

/* Digests are compared, each in full, so the time taken says nothing of any token. */
static const caller *find(const token_set *set, const digest *sent) {
    const caller *found = NULL;
    for (size_t i = 0; i < set->count; i++)
        found = same_digest(&set->tokens[i].digest, sent) ? &set->tokens[i].caller : found;
    return found;
}

void token_set_release(token_set *set) {
    if (set && atomic_fetch_sub(&set->holders, 1) == 1)
        free(set);
}

const caller *keyring_identify(keyring *k, token_set **held, span token) {
    if (*held != atomic_load(&k->current)) {
        token_set_release(*held);
        LOCK(&k->lock);
        *held = atomic_load(&k->current);
        atomic_fetch_add(&(*held)->holders, 1);
    }
    digest sent = digest_of(token);
    return find(*held, &sent);
}

/* No message quotes what it was given: any part of a mistyped line may be the secret. */
static status add_token(ctx *cx, token_set *set, const char *place, scope granted, span token, span owner) {
    known_token *known = &set->tokens[set->count];
    *known = (known_token){digest_of(token), {granted}};
    bool plain = token.size > 0;
    for (size_t i = 0; i < token.size; i++)
        plain &= token.data[i] > ' ' && token.data[i] <= '~';
    if (!plain)
        return fail(cx, E_INVALID, "%s needs a token of printable ASCII with no spaces.", place);
    if (find(set, &known->digest))
        return fail(cx, E_INVALID, "%s repeats an earlier token. Give each its own.", place);
    if (token.size < GUESSABLE_LENGTH)
        log_line(LOG_WARNING, "%s has a token short enough to guess. Make one with: openssl rand -hex 24",
                 place);
    caller *who = &known->caller;
    if (owner.size) {
        text_format(who->owner, sizeof who->owner, "%.*s", SPAN_EXCERPT(owner));
        text_format(who->account, sizeof who->account, "owner %s", who->owner);
    } else {
        text_format(who->owner, sizeof who->owner, "%s", place);
        text_format(who->account, sizeof who->account, "token %lx", known->digest.words[0]);
    }
    set->count++;
    return OK;
}

static span take_word(span *rest) {
    span word = {rest->data, 0};
    while (word.size < rest->size && word.data[word.size] != ' ' && word.data[word.size] != '\t')
        word.size++;
    *rest = span_trim(span_from(*rest, word.size));
    return word;
}

static span without_line_end(span text) {
    while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;
    return span_trim(text);
}

static status add_line(ctx *cx, token_set *set, size_t number, span line) {
    line = without_line_end(line);
    if (line.size == 0 || line.data[0] == '#')
        return OK;
    char place[48];
    text_format(place, sizeof place, "--tokens line %zu", number);
    span scope_word = take_word(&line), token = take_word(&line);
    for (scope granted = SCOPE_WORKER; granted <= SCOPE_WRITE; granted++)
        if (span_is(scope_word, scope_names[granted]) && !span_starts(token, "#"))
            return add_token(cx, set, place, granted, token, span_starts(line, "#") ? (span){0} : line);
    return fail(cx, E_INVALID,
                "%s must be SCOPE TOKEN [OWNER], with the scope predict, read, write or worker.", place);
}

static void release_on_exit(token_set **set) {
    token_set_release(*set);
}

static status replace_tokens(ctx *cx, keyring *k, span file) {
    size_t lines = 1;
    for (size_t i = 0; i < file.size; i++)
        lines += file.data[i] == '\n';
    if (lines > MAX_TOKENS + 1)
        return fail(cx, E_INVALID, "--tokens: the file has more than %d lines.", MAX_TOKENS);
    size_t size = sizeof(token_set) + (lines + 2) * sizeof(known_token);
    CLEANUP(release_on_exit) token_set *set = calloc(1, size);
    if (!set)
        return fail_out_of_memory(cx, size);
    atomic_init(&set->holders, 1);
    if (k->from_environment)
        TRY(add_token(cx, set, "FITD_TOKEN", SCOPE_WRITE, without_line_end(span_of(k->from_environment)),
                      (span){0}));
    if (k->for_workers)
        TRY(add_token(cx, set, "FITD_WORKER_TOKEN", SCOPE_WORKER, without_line_end(span_of(k->for_workers)),
                      (span){0}));
    span line;
    for (size_t number = 1; span_split(&file, '\n', &line); number++)
        TRY(add_line(cx, set, number, line));
    LOCK(&k->lock);
    atomic_fetch_add(&set->holders, 1);
    token_set_release(atomic_exchange(&k->current, set));
    return OK;
}

static void warn_if_credential(const char *path) {
    const char *credentials = getenv("CREDENTIALS_DIRECTORY");
    if (path && credentials && span_starts(span_of(path), credentials))
        log_line(LOG_WARNING,
                 "--tokens names a copy that systemd made at the start, so a revoked token works until the "
                 "next restart. Name the file itself, such as /etc/fitd/tokens.");
}

status keyring_open(ctx *cx, keyring *k) {
    warn_if_credential(k->path);
    BUFFER(file, cx);
    if (k->path)
        TRY(read_settings_file(cx, "--tokens", k->path, &file));
    k->last_seen = k->last_tried = digest_of(buffer_span(&file));
    TRY(replace_tokens(cx, k, buffer_span(&file)));
    if (k->path && atomic_load(&k->current)->count == (k->for_workers != NULL))
        return fail(cx, E_INVALID, "--tokens: %.200s has no tokens. Add a line: write TOKEN OWNER", k->path);
    return OK;
}

void keyring_close(keyring *k) {
    token_set_release(atomic_exchange(&k->current, NULL));
}

/* The contents are compared, not the file's dates, so it does not matter how it was replaced. They must
 * be the same twice running, so that a file caught half written locks nobody out. */
void keyring_refresh(ctx *cx, keyring *k) {
    if (!k->path)
        return;
    BUFFER(file, cx);
    status result = read_settings_file(cx, "--tokens", k->path, &file);
    digest seen = result == OK ? digest_of(buffer_span(&file)) : (digest){0};
    bool settled = same_digest(&seen, &k->last_seen);
    k->last_seen = seen;
    if (!settled || same_digest(&seen, &k->last_tried))
        return;
    k->last_tried = seen;
    k->broken = result != OK || replace_tokens(cx, k, buffer_span(&file)) != OK;
    if (k->broken)
        log_line(LOG_ERROR, "%s The tokens from before still apply.", cx->error.message);
    else
        log_line(LOG_INFO, "Reloaded the tokens: %zu now apply.", atomic_load(&k->current)->count);
}
