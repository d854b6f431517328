/* Imported models. The checksum is made right first, as anyone who edits a file can make it. */
#include <xxhash.h>

#include "core/base/random.h"
#include "core/pipeline/model_import.h"
#include "tests/fuzz/harness.h"

/* Where the pipeline starts: after the magic, the format and two documents that each follow their length. */
static size_t pipeline_offset(const uint8_t *data, size_t size) {
    size_t at = 16;
    for (int document = 0; document < 2 && at + sizeof(uint32_t) <= size; document++) {
        uint32_t length;
        memcpy(&length, data + at, sizeof length);
        at += sizeof length + length;
    }
    return at;
}

/* Moving bytes puts every later field out of step, so most mutations change a few bytes where they stand. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    static const double reals[] = {NAN, INFINITY, -INFINITY, 1e308, -1e308, 1e19, 5e-324, -1, 0, 0.5, 3};
    rng r = {seed};
    size_t start = rng_below(&r, 8) ? pipeline_offset(data, size) : 0;
    if (start + sizeof(double) >= size || rng_below(&r, 8) == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    uint8_t *field = data + start + rng_below(&r, size - start - sizeof(double));
    size_t choice = rng_below(&r, 4);
    if (choice == 0)
        memcpy(field, &reals[rng_below(&r, COUNT_OF(reals))], sizeof(double));
    else if (choice == 1)
        *field += rng_below(&r, 5) - 2;
    else
        LLVMFuzzerMutate(field, sizeof(double), sizeof(double));
    return size;
}

void fuzz_one(span input) {
    uint64_t checksum;
    if (input.size < sizeof checksum)
        return;
    allow_cancelling();
    BUFFER(sealed, roomy_cx);
    buffer_add(&sealed, input.data, input.size - sizeof checksum);
    checksum = XXH3_64bits(sealed.data, sealed.size);
    buffer_add(&sealed, &checksum, sizeof checksum);
    model *m;
    if (!succeeds(fuzz_cx, model_import(fuzz_cx, buffer_span(&sealed), fuzz_memory, &m)))
        return;
    buffer_free(&sealed); /* the model may not borrow from its file */
    check_model(m);
}
