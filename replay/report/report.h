/* report.h - the figures behind `report`, as one document for the page's script to draw.
 *
 * Times in it are milliseconds; those of groups count from `since`. A series has one value for
 * each of REPORT_BUCKETS equal parts of the range. */
#ifndef TEPHRA_REPLAY_REPORT_REPORT_H
#define TEPHRA_REPLAY_REPORT_REPORT_H

#include "replay/history/history.h"

#define REPORT_BUCKETS 240
/* Beyond this many groups, those that waited least are left out. */
#define REPORT_GROUP_LIMIT 50000

struct report_request {
    int64_t since_ms; /* 0: the oldest record. */
    int64_t until_ms; /* 0: the newest. */
    struct history_progress progress;
};

/* ERROR_NOT_FOUND if the range lies outside the journal. */
MUST_CHECK bool report_build(struct history *history, const struct report_request *request,
                             struct arena *arena, struct doc *report, struct error *error);

#endif
