/* What a job can be: training, or one of the analyses. */
#pragma once

#include "core/jobs/analyses.h"

extern const job_kind training_job;

/* NULL if there is none of that name. */
const job_kind *job_kind_find(const char *name);
