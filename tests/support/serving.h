/* For tests of the daemon as a service: a model to serve, and things that take a while. */
#pragma once

#include <sqlite3.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "tests/support/client.h"

#define IRIS_TRAINING "{'name':'iris','dataset':'iris','target':'species','estimator':'LogisticRegression'}"
#define ONE_FLOWER "{'rows':[[5.1,3.5,1.4,0.2]]}"

/* Polls until the condition holds. The deadline only turns a hang into a message. */
#define EVENTUALLY(condition)                                                                                \
    for (double deadline_ = clock_seconds() + 40; !(condition); usleep(5000))                                \
    ck_assert_msg(clock_seconds() < deadline_, "Never came true: %s", #condition)

/* Uploads the iris sample, and trains the model "iris" on it. */
fitd *with_iris(fitd *);

/* Gives the path of a job that is running, and will keep one worker for hours. */
const char *start_endless_job(fitd *);

/* That job's request, which needs the table that start_endless_job uploads. */
#define ENDLESS_TRAINING                                                                                     \
    "{'name':'noise','dataset':'noise','target':'y','estimator':'SGDRegressor',"                             \
    "'params':{'max_iter':1e9,'tol':null}}"

bool job_is(fitd *, const char *job, const char *state);

/* A series of /metrics, named with its labels, in which ' stands for ". NaN if it is absent. */
double series_value(fitd *, const char *series);

long status_of(fitd *, const char *method, const char *path);

/* Runs SQL on one of the stopped daemon's databases: "catalog" or "datasets". */
void edit_database(const fitd *, const char *name, const char *sql);

/* Creates Litestream's table in one of them, and keeps the connection open as Litestream does. */
sqlite3 *attach_as_litestream(const fitd *, const char *name);

/* As a follower does, this leaves a copy with no WAL. */
void copy_catalog(const fitd *writer, const fitd *replica);
