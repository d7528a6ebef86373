/* forecast.h - start estimates, by playing reservation's rules forward. */
#ifndef TEPHRA_CORE_PLUGINS_FORECAST_FORECAST_H
#define TEPHRA_CORE_PLUGINS_FORECAST_FORECAST_H

#include "core/plugins/forecast/line.h"

/* Sets the start and `guessed` of estimates[job->slot] for those of the jobs that it can. */
void forecast_starts(struct line_ranks *ranks, const struct job_list *jobs,
                     struct start_estimate *estimates);

#endif
