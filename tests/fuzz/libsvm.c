/* Sparse rows in the libsvm format. */
#include "tests/fuzz/harness.h"

void fuzz_one(span input) {
    fuzz_table(input, "libsvm");
}
