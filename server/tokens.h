/* Bearer tokens, from the environment and from a file that may change. Only their digests are kept. */
#pragma once

#include "api/exchange.h"

typedef struct {
    uint64_t words[4];
} digest;

/* The tokens at one moment. It is immutable, and counts its holders. */
typedef struct token_set token_set;

/* The caller sets the first three, any of which may be NULL, and zeroes the rest. */
typedef struct {
    const char *path, *from_environment, *for_workers;
    pthread_mutex_t lock; /* orders taking hold of `current` with replacing it */
    _Atomic(token_set *) current;
    digest last_seen, last_tried; /* of the file's contents */
    bool broken;                  /* the file is unusable, so older tokens still apply */
} keyring;

/* Whether requests need a token. That never changes while the daemon runs, whatever the file holds. */
static inline bool keyring_guards(const keyring *k) {
    return k->path || k->from_environment;
}

status keyring_open(ctx *, keyring *);
void keyring_close(keyring *);

/* Call every so often, from one thread. */
void keyring_refresh(ctx *, keyring *);

/* Who holds `token`, or NULL. `*held` starts as NULL, and keeps the answer valid until the next call or
 * token_set_release. A connection that keeps it takes no lock until the tokens change. */
const caller *keyring_identify(keyring *, token_set **held, span token);
void token_set_release(token_set *);
