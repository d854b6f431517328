/* DateParts's state. */
#pragma once

#include "core/steps/step.h"

/* Stored, so the order is fixed. */
typedef enum {
    PART_YEAR,
    PART_QUARTER,
    PART_MONTH,
    PART_DAY,
    PART_DAY_OF_YEAR,
    PART_WEEKDAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_COUNT
} date_part;

typedef struct {
    unsigned parts; /* a bit for each date_part */
    bool drop;
} date_splitter;
