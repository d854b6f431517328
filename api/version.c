#include "api/version.h"

const char fitd_version[] = FITD_VERSION; /* from the Makefile */
