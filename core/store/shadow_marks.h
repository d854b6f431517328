/* Which versions are shadows. Promoting or deleting a version ends that. */
#pragma once

#include "core/store/versions.h"

/* Durable. */
status shadow_marks_set(ctx *, database *catalog, const version_info *, bool is_shadow);

/* Appends a version_info for each shadow, in order of name and version. `name` may be NULL for all. */
status shadow_marks_list(ctx *, database *catalog, const char *name, buffer *infos);

/* Whether such a list has the version. */
bool shadow_marks_include(const buffer *infos, const version_info *);
