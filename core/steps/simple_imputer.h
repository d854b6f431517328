/* SimpleImputer's state. */
#pragma once

#include "core/steps/step.h"

typedef struct {
    double fill;           /* a value of the output; NaN drops the column */
    double marker;         /* an input value that counts as missing, or NaN */
    const char *new_level; /* "", or a level that is inserted as number `fill` */
    bool indicates;
} imputer;
