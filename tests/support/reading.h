/* Reading tables from text, and showing them as text. */
#pragma once

#include "core/io/read.h"
#include "tests/support/test.h"

/* From a query such as "header=false&na=-9". */
read_options *options_of(const char *query);

const table *must_read(const char *query, const char *text);

/* As a model trained on all of `like` would read it. */
const table *must_read_request(const table *like, const char *text);

/* "a:number,b:category 1|x 2|y" */
const char *table_text(const table *);

/* The codes of the warnings since the last call, with spaces between. */
const char *warning_codes(void);
