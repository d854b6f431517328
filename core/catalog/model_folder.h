/* Serving a folder of exported models. */
#pragma once

#include "core/catalog/repository.h"

/* Loads each NAME.fitd and NAME@VERSION.fitd; the highest version of a name is promoted. `name`, unless
 * NULL, replaces every NAME. The models stay loaded until `holder` is freed. */
status model_folder_load(ctx *, const char *folder, const char *name, repository *models, arena *holder);
