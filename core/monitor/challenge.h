/* "promote": "if_better": a new model against the live version, on the new one's held-out rows. */
#pragma once

#include "core/monitor/comparison.h"

/* What a job's request asks for. */
typedef struct {
    bool is_wanted;
    const char *name, *scoring; /* either may be NULL */
} challenge_terms;

status challenge_terms_copy(ctx *, const cJSON *request, arena *keep, challenge_terms *out);

typedef struct {
    int64_t champion_key; /* of the version that was live; 0 if the name had none */
    bool promotes;
    const char *reason;
    cJSON *comparison; /* NULL if none was made */
    bool is_outdated;  /* another version has gone live since */
} challenge;

/* Makes the comparison, and calls `publish` with the verdict; with NULL if none is wanted or there is no
 * challenger. Comparing takes a while and holds no lock, so it starts over if the verdict is outdated by
 * then. A live version that cannot be compared with stays live. */
status challenge_and_publish(ctx *, const job_sources *, challenge_terms, const model *challenger,
                             status (*publish)(ctx *, challenge *, void *argument), void *argument);

/* Call it in the transaction that stores the challenger as `info`, while readers still see the version that
 * it may replace. Fails if the verdict is outdated. Otherwise it sets "promotion" in `result`. */
status challenge_conclude(ctx *, repository *models, challenge *, const version_info *info, cJSON *result);
