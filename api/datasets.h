#pragma once

#include "api/listing.h"

/* Stores the table that is the draft's value, and adds its document to the reply. The exchange's
 * warnings become the dataset's. */
status publish_dataset(exchange *, draft *, const char *name, size_t keep_last);

/* The same, after draft_write. */
status publish_written_dataset(exchange *, draft *, const char *name, size_t keep_last);
