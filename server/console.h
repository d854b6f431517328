/* The web console's files: the page at /, and the rest of server/console/ under /console/. */
#pragma once

#include "api/exchange.h"

/* Routes the request if it is for one of them, and says whether it was. They need no token. */
bool console_route(exchange *);
