/* Which of a table's columns a model learns from. */
#pragma once

#include "core/pipeline/problem.h"

/* Sets `features`, in a problem that is otherwise complete, and warns of those that look wrong. */
status features_choose(ctx *, const problem_options *, arena *keep, problem *);
