/* Who is asking, and whether a browser is being made to ask for someone else. */
#pragma once

#include "server/tokens.h"

typedef struct {
    keyring keyring;     /* with no tokens the daemon is open, to this machine only */
    const char *origins; /* of the web pages that may call it, with commas between; may be NULL */
} access_policy;

/* Checks the origins and reads the tokens. Call access_close afterwards, even if this fails. */
status access_open(ctx *, access_policy *);
void access_close(access_policy *);

/* Adds the headers that let a listed origin read the reply, be it an error, or refuses a foreign one. */
status access_check_origin(const access_policy *, exchange *);

/* Sets the exchange's caller, or refuses it outright. `held` is as for keyring_identify. */
status access_identify(access_policy *, token_set **held, exchange *);
