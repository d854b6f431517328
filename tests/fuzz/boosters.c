/* LightGBM's text models and XGBoost's JSON models. */
#include "core/base/random.h"
#include "core/interchange/model_file.h"
#include "tests/fuzz/harness.h"

/* A line or a list with an item more or less is refused at once, so most mutations replace one number. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    static const char *const numbers[] = {"0",          "1",          "2",   "3",        "5",
                                          "9",          "-1",         "-2",  "0.5",      "1e308",
                                          "2147483647", "4294967295", "NaN", "-Infinity"};
    static const char digits[] = "0123456789.-+eE";
    rng r = {seed};
    size_t start = size ? rng_below(&r, size) : 0;
    while (start < size && (data[start] < '0' || data[start] > '9'))
        start++;
    size_t end = start;
    while (end < size && data[end] && strchr(digits, data[end]))
        end++;
    while (start > 0 && data[start - 1] && strchr(digits, data[start - 1]))
        start--;
    span number = span_of(numbers[rng_below(&r, COUNT_OF(numbers))]);
    size_t changed = size - (end - start) + number.size;
    if (start == end || changed > max_size || rng_below(&r, 4) == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    memmove(data + start + number.size, data + end, size - end);
    memcpy(data + start, number.data, number.size);
    return changed;
}

void fuzz_one(span input) {
    allow_cancelling();
    BUFFER(file, roomy_cx);
    buffer_add(&file, input.data, input.size);
    model *m;
    if (!succeeds(fuzz_cx,
                  model_file_read(fuzz_cx, buffer_span(&file), &(model_file_names){0}, fuzz_memory, &m)))
        return;
    buffer_free(&file); /* the model may not borrow from its file */
    check_model(m);
}
