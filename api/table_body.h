/* What uploads and predictions do with a request before its rows are read. */
#pragma once

#include "api/exchange.h"
#include "core/io/read.h"

/* Makes the file inside a multipart body the body, and adds what the headers say to `options`. */
status table_body_prepare(exchange *, read_options *options);

bool body_is_multipart(const exchange *);

enum { DELIMITER_SIZE = 204 };

/* What sets a multipart body's parts apart: two hyphens and its boundary. Empty for any other body. */
span multipart_delimiter(const exchange *, char out[static DELIMITER_SIZE]);

/* Takes what precedes `marker` off the front of `rest`, along with the marker. False if there is none. */
bool span_take_until(span *rest, span marker, span *taken);

/* For strict=true: the first warning so far becomes the error. */
status refuse_warnings(exchange *);
