/* Parquet files. The corpus starts from tests/fixtures/tables. */
#include "tests/fuzz/harness.h"

void fuzz_one(span input) {
    fuzz_table(input, "parquet");
}
