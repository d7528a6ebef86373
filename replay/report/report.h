/* report.h - the figures behind `report` and `ui`, as one document for the page's script to draw.
 *
 * It is no interface: the page and this file change together. Times in it are milliseconds, and
 * those of groups count from `begin`. A series has one value for each of REPORT_BUCKETS equal
 * parts of the range. Its size is bounded, however much happened. */
#ifndef TEPHRA_REPLAY_REPORT_REPORT_H
#define TEPHRA_REPLAY_REPORT_REPORT_H

#include "replay/incidents/incidents.h"

#define REPORT_BUCKETS 240

/* With a namespace, all but the capacity is of its jobs alone, and there are no cycles.
 * ERROR_NOT_FOUND if the range lies outside the history. */
MUST_CHECK bool report_build(struct history *history, const struct incident_request *request,
                             struct arena *arena, struct doc *report, struct error *error);

#endif
