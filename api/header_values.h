/* The parts of header values such as `text/csv; q=0.5` (RFC 9110, section 5.6.6). */
#pragma once

#include "core/base/text/text.h"

/* The value of `; name=`, or NULL data. */
span header_parameter(span header, const char *name);

/* Whether an Accept header ranks `type` above `usual`. Between equal weights, a type that is named beats one
 * that a wildcard covers, and then the earlier wins. */
bool accept_prefers(span header, const char *type, const char *usual);
