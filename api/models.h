#pragma once

#include "api/listing.h"

/* The whole document of one version. */
status reply_with_model(exchange *, const version_info *);
