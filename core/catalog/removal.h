/* Deleting versions, and freeing their space. */
#pragma once

#include "core/catalog/collection.h"

/* Versions to delete together. */
typedef struct {
    version_info *versions;
    size_t count;
} removal;

/* The three stages: hide them, drop them from the cache once that is committed, and then erase them. */
status removal_withdraw(ctx *, transaction *, removal);
void removal_forget(collection *, removal);
void removal_erase(collection *, budget *, removal);

/* Erases whatever a crash or a failure left unpublished or half erased. */
void collection_sweep(collection *, budget *);
void collection_sweep_if_untidy(collection *, budget *);
