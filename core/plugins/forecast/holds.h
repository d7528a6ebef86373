/* holds.h - where and when a job that cannot start now will be able to. */
#ifndef TEPHRA_CORE_PLUGINS_FORECAST_HOLDS_H
#define TEPHRA_CORE_PLUGINS_FORECAST_HOLDS_H

#include "core/plugins/forecast/timetable.h"

struct planned_start {
    int64_t time_ms;
    struct allotment_list pods;
};

/* For one cycle. Start it zeroed but for the run times. */
struct start_planner {
    struct run_times *times;
    struct release_list releases;
    uint64_t listed_in; /* The trial state of that list, plus 1. */
};

/* Finds the earliest time at which the real placement starts the job, with the pods gone that are
 * expected to have ended by then. False if there is none. The model is left as it was. Unless
 * *search, it tries only the time and the nodes that the timetable gives; it leaves *search set
 * only if it had to go further. */
bool plan_start(struct start_planner *planner, struct job *job, const struct need *need,
                bool *search, struct planned_start *start);

#endif
