#pragma once

#include "core/pipeline/training.h"

/* Gives a training that names no estimator a recipe, which also becomes part of its request. At the "quick"
 * effort that is the winner of a cross-validation, and `choice` becomes {leaderboard, selection}. At the
 * others it is a blend, which does its choosing when it is fitted. */
status automatic_choose(ctx *, training *, int default_effort, arena *keep);

/* Refuses "effort" and "scoring" beside an estimator, where they would do nothing. */
status automatic_check(ctx *, const training *);
