/* Hands an exchange's reply to libmicrohttpd. */
#include "core/base/clock.h"
#include "server/request.h"

static void allow_time_for(const request *r, size_t bytes) {
    client_set_deadline(r->client, clock_seconds() + IDLE_SECONDS + (double)bytes / SLOWEST_RATE);
}

static ssize_t read_stream(void *argument, uint64_t position, char *out, size_t room) {
    request *r = argument;
    exchange *ex = &r->exchange;
    USE_ACCOUNT(&ex->account);
    if (r->streamed == ex->reply.size) {
        r->streamed = ex->reply.size = 0;
        /* Closing without the last chunk is the only way left to say that the reply is incomplete. */
        if (ex->continue_reply(ex) != OK || ex->reply.refused)
            return MHD_CONTENT_READER_END_WITH_ERROR;
        if (ex->reply.size == 0)
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
    size_t count = MIN(room, ex->reply.size - r->streamed);
    memcpy(out, ex->reply.data + r->streamed, count);
    r->streamed += count;
    allow_time_for(r, count);
    return (ssize_t)count;
}

static struct MHD_Response *create_response(request *r) {
    exchange *ex = &r->exchange;
    if (!ex->continue_reply)
        return MHD_create_response_from_buffer(ex->reply.size, ex->reply.data, MHD_RESPMEM_PERSISTENT);
    struct MHD_Response *stream =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, REPLY_PIECE, read_stream, r, NULL);
    /* To HEAD, libmicrohttpd would still send the closing chunk. This has it close the connection instead. */
    if (stream && text_equal(ex->method, "HEAD"))
        MHD_set_response_options(stream, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    return stream;
}

enum MHD_Result request_respond(request *r) {
    exchange *ex = &r->exchange;
    struct MHD_Response *response = create_response(r);
    if (!response)
        return MHD_NO;
    if (ex->reply.size || ex->continue_reply) {
        MHD_add_response_header(response, "Content-Type", ex->content_type);
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    }
    if (r->client->surplus || atomic_load(&ex->service->draining))
        MHD_add_response_header(response, "Connection", "close");
    for (size_t i = 0; i < ex->header_count; i++)
        MHD_add_response_header(response, ex->headers[i].name, ex->headers[i].value);
    enum MHD_Result queued = MHD_queue_response(r->connection, ex->code, response);
    MHD_destroy_response(response);
    allow_time_for(r, ex->reply.size);
    r->answered = true;
    return queued;
}
