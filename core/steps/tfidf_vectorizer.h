/* TfidfVectorizer's state. */
#pragma once

#include "core/steps/step.h"
#include "core/steps/vocabulary.h"

/* Stored, so the order is fixed. */
typedef enum { NORM_L1, NORM_L2, NORM_NONE } row_norm;

typedef struct {
    analyzer analyzer;
    dictionary terms;
    const double *idf; /* all 1 without use_idf */
    bool binary, sublinear;
    row_norm norm;
} vectorizer;
