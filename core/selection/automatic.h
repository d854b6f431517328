#pragma once

#include "core/pipeline/training.h"

/* For a training that names no estimator: cross-validates a small portfolio on the training rows, and makes
 * the winner its recipe and part of its request. Its `choice` becomes {leaderboard, selection}. */
status automatic_choose(ctx *, training *, arena *keep);
