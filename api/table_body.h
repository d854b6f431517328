/* What uploads and predictions do with a request before its rows are read. */
#pragma once

#include "api/exchange.h"
#include "core/io/read.h"

/* Makes the file inside a multipart body the body, and adds what the headers say to `options`. */
status table_body_prepare(exchange *, read_options *options);

bool body_is_multipart(const exchange *);

/* For strict=true: the first warning so far becomes the error. */
status refuse_warnings(exchange *);
