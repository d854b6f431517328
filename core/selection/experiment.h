/* Fitting and scoring several recipes on the same folds, all in one parallel loop. Every score uses the
 * problem's weights. */
#pragma once

#include "core/metrics/metrics.h"
#include "core/pipeline/pipeline.h"
#include "core/selection/cv.h"

/* Of candidates or sizes, times folds. */
enum { MAX_FITS = 200000 };

enum { ON_TRAIN, ON_TEST, SIDES };

typedef struct {
    metric_set metrics[SIDES];
    size_t rows[SIDES];
    double fit_seconds;
    const failure *error;  /* NULL if it succeeded */
    const cJSON *warnings; /* NULL if there are none */
} fold_score;

typedef struct {
    recipe recipe;
    size_t train_rows;    /* learn from only this many of each fold's rows; 0 for all */
    const failure *error; /* that of its first failed fold; one set beforehand keeps it from running */
    fold_score *scores;   /* one for each fold */
} contender;

typedef struct {
    const problem *problem;
    const folds *folds;
    contender *contenders;
    size_t count;
    scorer scoring;        /* what contenders are compared by */
    const split *splits;   /* optional: one for each fold, in place of the folds' own */
    bool test_only;        /* leave the training rows unscored */
    bool solves_threshold; /* solve the problem's threshold rule within each fold, which takes several more
                              fits */
} experiment;

/* Refuses, at `field`, more than MAX_FITS. */
status experiment_check_size(ctx *, size_t contenders, const folds *, const char *field);

/* A contender that fails does not stop the others. If all of them do, that is the first one's error. */
status experiment_run(ctx *, const experiment *, arena *keep);

/* The mean of `scoring` on the test rows, over the folds in which it is defined. */
double contender_score(const experiment *, const contender *);

/* The first contender that ties for the best score; NULL if none has one. A contender scored on fewer folds
 * than another loses to it. */
const contender *experiment_best(const experiment *);

/* Sets mean and std, each {train, test} of metrics, and fit_seconds, error and warnings. */
void contender_describe(const experiment *, const contender *, cJSON *into);

/* Warns of the metrics that the contender's means have to take from only some of the folds. */
void contender_warn_undefined(ctx *, const experiment *, const contender *);

/* By the problem's weights, of which none among `rows` may be 0. */
double target_variance(const problem *, row_set rows);
