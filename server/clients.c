#include "server/clients.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "core/base/clock.h"

/* A client that closes its sending side and waits for the reply looks like one that has gone. Work that is
 * over within this time is finished either way. */
static const double HANG_UP_GRACE = 1;

/* A connection this new is taken to have its first request on the way. */
static const double FIRST_REQUEST_GRACE = 0.5;

client *client_add(client_list *list, int socket, double deadline) {
    client *c = malloc(sizeof *c);
    if (!c)
        return NULL;
    *c = (client){
        .socket = socket, .deadline = deadline, .busy_since = INFINITY, .opened_at = clock_seconds()};
    LOCK(&list->lock);
    c->link = &list->first;
    if ((c->next = list->first))
        c->next->link = &c->next;
    return list->first = c;
}

void client_remove(client_list *list, client *c) {
    if (!c)
        return;
    token_set_release(c->tokens);
    LOCK(&list->lock);
    if ((*c->link = c->next))
        c->next->link = c->link;
    free(c);
}

void client_defer(client_list *list, client *c, exchange *ex) {
    LOCK(&list->lock);
    c->deferred = ex;
    c->deferred_at = clock_seconds();
    client_set_deadline(c, INFINITY);
}

static bool has_hung_up(const client *c) {
    return poll(&(struct pollfd){.fd = c->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

void clients_patrol(client_list *list) {
    LOCK(&list->lock);
    double now = clock_seconds();
    for (const client *c = list->first; c; c = c->next) {
        if (c->deferred && now > c->deferred_at + HANG_UP_GRACE && has_hung_up(c))
            exchange_abandon(c->deferred);
        else if (now > atomic_load(&c->deadline))
            shutdown(c->socket, SHUT_RDWR); /* its own thread then sees the end, and closes it */
    }
}

bool clients_busy(client_list *list, double moment) {
    LOCK(&list->lock);
    double recently = clock_seconds() - FIRST_REQUEST_GRACE;
    for (const client *c = list->first; c; c = c->next) {
        double opened_at = atomic_load(&c->opened_at);
        if (atomic_load(&c->busy_since) < moment || (opened_at > recently && opened_at < moment))
            return true;
    }
    return false;
}

void clients_cancel(client_list *list) {
    LOCK(&list->lock);
    for (const client *c = list->first; c; c = c->next)
        if (c->deferred)
            atomic_store(&c->deferred->control.cancelled, true);
}
