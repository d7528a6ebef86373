/* line.h - the answers of `jobs` and `queues`: the state at a moment, or at the end of a range with
 * what happened within it. Their fields are a promise to scripts
 * (docs/reference/queues-jobs-incidents.md). */
#ifndef TEPHRA_REPLAY_LINE_LINE_H
#define TEPHRA_REPLAY_LINE_LINE_H

#include "replay/activity/activity.h"

struct line_request {
    struct range_request range; /* Without `since_ms`, it is one moment. */
    const char *namespace;      /* Optional, and only for jobs. */
    const char *queue;          /* Likewise. The queues below it count too. */
};

typedef bool line_finder(struct history *history, const struct line_request *request,
                         struct arena *arena, struct doc *answer, struct error *error);

/* ERROR_NOT_FOUND for a queue that does not exist and that no job names. */
line_finder line_of_jobs;
line_finder line_of_queues;

#endif
