/* CSV and its options, and the guess at a body's format. */
#include "tests/fuzz/harness.h"

void fuzz_one(span input) {
    fuzz_table(input, NULL);
}
