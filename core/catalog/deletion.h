/* Deleting versions, and freeing their space. */
#pragma once

#include "core/catalog/repository.h"

/* Versions to delete together. */
typedef struct {
    version_info *versions;
    size_t count;
} deletion;

/* Deleting has three stages: hide the versions in a transaction, drop them from the cache once it has
 * committed, and then erase their records. */
status deletion_hide(ctx *, transaction *, deletion);
void deletion_uncache(repository *, deletion);
void deletion_erase(repository *, budget *, deletion);

/* Erases whatever a crash or a failure left unpublished or half erased. */
void repository_sweep(repository *, budget *);
void repository_sweep_if_needed(repository *, budget *);
