/* A client that makes random changes on a thread of its own, and keeps a ledger of what was acknowledged.
 * Each of its tables is a line, y = slope * x, so anything that the daemon shows can be checked. */
#pragma once

#include "core/base/random.h"
#include "tests/support/faults.h"

enum { KEPT_VERSIONS = 4, REMEMBERED_SLOPES = 4096, NO_REPLY = 0, HTTP_CODES = 600 };

/* One connection. It asserts nothing, since the daemon may be killed and check is not for threads. */
typedef struct {
    const fitd *daemon;
    void *curl;
    cJSON *reply;
    size_t codes[HTTP_CODES]; /* how often each came */
    char complaint[600];      /* the first thing that was wrong */
} caller_line;

void line_close(caller_line *);

typedef struct {
    long version, slope;
    size_t rows;       /* of a dataset */
    double prediction; /* of a model, when it was first asked; 0 until then */
    bool doubtful;     /* a request that would delete it got no reply */
} held_version;

typedef struct {
    held_version held[KEPT_VERSIONS + 3]; /* oldest first */
    size_t count;
    long newest; /* the highest version ever seen */
} ledger;

typedef struct {
    caller_line line;
    size_t number; /* its datasets are named dNUMBER, and its models mNUMBER */
    rng random;
    size_t most_rows;
    ledger datasets, models;
    long promoted, promoting, previous; /* the live version, one that got no reply, and the way back */
    long job;                           /* accepted, and not seen to end */
    bool job_cancelled;
    atomic_long slopes[REMEMBERED_SLOPES]; /* of its recent models, for other threads */
} actor;

/* One upload, append, training, cancel, promotion, rollback, deletion or prediction. False if the daemon did
 * not answer. */
bool actor_act(actor *);

/* It asserts, so it is for the test's own thread. */
void actor_act_until_it_has_a_model(actor *);

/* Checks all that the daemon has of this actor's against the ledger, and settles what was in doubt. */
void actor_audit(actor *);

/* Predicts, from any thread, with whichever of the actor's models is promoted. */
void predict_with(caller_line *, actor *);
