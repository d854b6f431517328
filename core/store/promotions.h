/* The history of which version each model's bare name has meant. */
#pragma once

#include "core/store/versions.h"

typedef struct {
    const char *reason; /* what asked for it, such as "training" or "rollback" */
    const char *owner;  /* of the caller's token; NULL or empty if there is none */
    bool forced;        /* the caller waived the check that the version is compatible */
} promotion;

status promotions_record(ctx *, transaction *, const version_info *, promotion);

/* The number of the version that was promoted before the present one, or 0. It may have been deleted. */
status promotions_previous(ctx *, database *, const char *name, int64_t *version);

/* Appends {model, at, owner, reason, forced} for the page's name, newest first. `next` is 0 after the last
 * page. */
status promotions_page(ctx *, database *, page, cJSON *items, int64_t *next);
