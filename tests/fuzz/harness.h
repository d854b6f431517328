/* What the fuzzers share: a budget, a deadline, small models, and requests with no socket.
 * Each fuzzer defines fuzz_one. The harness aborts if that leaves memory charged, or will not stop. */
#pragma once

#include "api/routes.h"
#include "core/pipeline/job_kind.h"

void fuzz_one(span input);

/* libFuzzer's own mutation, and the hook through which a fuzzer may replace it. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* These last for one input. The ctx has the small budget that the product's code runs under. */
extern ctx *fuzz_cx;
extern arena *fuzz_memory;

/* For the fuzzers' own work, which must not run out of memory or be cancelled. */
extern ctx *roomy_cx;

_Noreturn void report_finding(const char *format, ...) PRINTF_LIKE(1);

#define REQUIRE(condition) ((condition) ? (void)0 : report_finding("line %d: %s", __LINE__, #condition))
#define MUST(call) ((call) == OK ? (void)0 : report_finding("%s: %s", #call, roomy_cx->error.message))

/* Whether the result is OK. A failure must be the input's fault, and be worded in valid UTF-8. */
bool succeeds(const ctx *, status result);

/* For input that may ask for any amount of work: cancels it after a moment. */
void allow_cancelling(void);

/* The text must be JSON by the strict parser. */
void require_json(span text);

/* The tables of tests/fixtures: "shop" or "words". */
const table *known_table(const char *name);

/* A classifier on shop's number, category and date columns; a regressor on two numbers; a sparse one. */
enum { MIXED_MODEL, NUMERIC_MODEL, SPARSE_MODEL, KNOWN_MODELS };
const model *known_model(size_t which);

/* A request. In `options`, an object of strings, capitalised keys are headers and the rest the query. */
typedef struct {
    cJSON *options;
    span body;
} message;

/* From a line such as "header=false&Accept=text/csv". NULL if the server would not pass it on. */
cJSON *options_from(span line);

/* Input whose first line is the options. False if it has none that could arrive. */
bool message_from(span input, message *out);

/* Calls a route such as "/v1/models/m/roc" on the model, and checks the reply. A body makes it a POST. */
void call_route(const model *, const char *path, message);

/* Stores the model, loads it, and puts it through every route that needs no dataset. */
void check_model(const model *);

/* Reads the input as an upload and as rows to predict. `format` overrides the option, unless NULL. */
void fuzz_table(span input, const char *format);
