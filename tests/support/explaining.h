/* Explanations without a daemon. All are kept in test_memory. */
#pragma once

#include "core/explain/contributions.h"
#include "tests/support/fitting.h"

typedef struct {
    explainer explainer;
    table bound;
    double *outputs, *base, *contributions;
} explained;

/* Explains the first `rows` rows, and fails the test unless each row's contributions add up to its output. */
explained explain_first(const model *, const table *, size_t rows);

/* The class whose output a row's contributions add up to. */
size_t explained_class(const explained *, size_t row);
