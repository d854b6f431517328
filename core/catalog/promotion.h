/* Choosing the live version of a model: the one that its bare name means. */
#pragma once

#include "core/catalog/repository.h"
#include "core/store/promotions.h"
#include "core/store/receipts.h"

/* The live version's document, less "fitted". `*out` is NULL if `name` is NULL or has no version. */
status promotion_read_live(ctx *, repository *, const char *name, arena *keep, const cJSON **out);

/* E_INCOMPATIBLE unless a model with this summary can replace the live version. Hold the repository's
 * lock until the promotion is stored. */
status promotion_check(ctx *, repository *, const char *name, const cJSON *summary);

typedef struct {
    promotion record;
    const cJSON *summary; /* of the version, to check it with; NULL skips the check */
    const receipt *proof; /* optional: stored with the promotion and the version's number */
} promotion_request;

/* Makes the version live, durably. One that is already live adds nothing to the history. */
status promotion_apply(ctx *, repository *, const char *ref, promotion_request, version_info *out);

/* The version that was live before the present one. E_CONFLICT if there was none, or it has been deleted. */
status promotion_find_previous(ctx *, repository *, const char *name, version_info *out);
