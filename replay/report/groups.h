/* groups.h - the report's part about groups: each one's story, and the series and totals of all. */
#ifndef TEPHRA_REPLAY_REPORT_GROUPS_H
#define TEPHRA_REPLAY_REPORT_GROUPS_H

#include "replay/report/report.h"

/* Adds to the report. `namespace` may be NULL. */
void report_add_groups(struct arena *arena, const struct activity *activity, const char *namespace,
                       struct doc *report);

#endif
