/* JSON records, arrays and JSON Lines. */
#include "tests/fuzz/harness.h"

void fuzz_one(span input) {
    fuzz_table(input, "json");
}
