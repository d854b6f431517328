/* ARFF files. */
#include "tests/fuzz/harness.h"

void fuzz_one(span input) {
    fuzz_table(input, "arff");
}
