#pragma once

#include "core/base/ctx.h"

/* Copies the databases of `folder`, which a daemon may be using, into `destination`, which then
 * serves as a data folder. It overwrites no database, and its catalog.db appears last. */
status backup_folder(ctx *, const char *folder, const char *destination);
