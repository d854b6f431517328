/* Reading tables from text, and showing them as text. */
#pragma once

#include "core/io/read.h"
#include "tests/support/test.h"

/* From a query such as "header=false&na=-9". */
read_options *options_of(const char *query);

const table *must_read(const char *query, const char *text);
const table *must_read_bytes(const char *query, span file);

/* As a model trained on all of `like` would read it. */
const table *must_read_request(const table *like, const char *text);
const table *must_read_request_bytes(const table *like, span file);

/* Reads copies of the file that each have a few bytes changed. Each must be read, or be refused with a
 * message. */
size_t count_refusals_of_damage(span file, size_t copies);

/* "a:number,b:category 1|x 2|y" */
const char *table_text(const table *);

/* The codes of the warnings since the last call, with spaces between. */
const char *warning_codes(void);
