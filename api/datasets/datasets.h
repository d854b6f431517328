#pragma once

#include "api/listing.h"

/* Stores the table that is the staged version's value, and adds its document to the reply. The exchange's
 * warnings become the dataset's. */
status publish_dataset(exchange *, staged_version *, const char *name, size_t keep_last);

/* Its parts, for several datasets that must show together: before staging_write, and after publish_once. */
status dataset_publication(exchange *, const staged_version *, const char *name, size_t keep_last,
                           publication *out);
status reply_with_dataset(exchange *, const staged_version *, const publication *);
