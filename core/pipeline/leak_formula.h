/* Finding a target that was computed from several number columns. */
#pragma once

#include "core/pipeline/problem.h"

typedef struct {
    name_list columns; /* empty if none was found */
    const char *kind;  /* such as "a sum or difference" */
} leak_formula;

/* Both search on the few rows of `screen`, and believe only what also holds on the rows of `test`. */

/* A number target that is a weighted sum of columns, or a product of their powers. */
status leak_formula_of_number(ctx *, const problem *, row_set screen, row_set test, leak_formula *out);

/* Classes that were cut from the sum, difference, product or ratio of two columns. The rows come grouped by
 * class. */
status leak_formula_of_classes(ctx *, const problem *, row_set screen, row_set test, leak_formula *out);
