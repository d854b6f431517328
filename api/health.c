#include "api/routes.h"
#include "api/version.h"

static status health(exchange *ex) {
    buffer_format(&ex->reply, "{\"status\":\"ok\",\"version\":\"%s\"}", fitd_version);
    return OK;
}

const endpoint health_endpoint = {
    .summary = "Whether the process is alive.", .handle = health, .is_quick = always_quick};

static status readiness(exchange *ex) {
    if (atomic_load(&ex->service->draining))
        return fail(&ex->cx, E_BUSY, "The daemon is stopping.");
    TRY(replication_check_fresh(&ex->cx, &exchange_engine(ex)->replication));
    return health(ex);
}

const endpoint readiness_endpoint = {
    .summary = "Whether it should be sent requests.", .handle = readiness, .is_quick = always_quick};
