#pragma once

#include "core/base/ctx.h"

/* Copies the databases of `folder`, which a daemon may be using, into `destination`, which then
 * serves as a data folder. It overwrites no database, and its catalog.db appears last. */
status backup_folder(ctx *, const char *folder, const char *destination);

/* Fails unless the catalog and datasets of `folder` are there and sound, as must be any prediction log. If
 * the catalog has a heartbeat, so that it came through Litestream, that must be at most `max_age` seconds
 * old. */
status backup_check(ctx *, const char *folder, double max_age);
