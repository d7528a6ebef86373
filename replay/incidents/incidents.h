/* incidents.h - what went wrong in a range of time, for someone who does not know what to ask.
 *
 * The fields of an incident are a promise to scripts (docs/reference/queues-jobs-incidents.md). */
#ifndef TEPHRA_REPLAY_INCIDENTS_INCIDENTS_H
#define TEPHRA_REPLAY_INCIDENTS_INCIDENTS_H

#include "replay/activity/activity.h"

struct incident_request {
    struct range_request range;
    int64_t record_limit;  /* The range is shortened to its last so many. 0: no limit. */
    const char *namespace; /* Optional: only incidents that involve its jobs. */
    int64_t starving_ms;   /* 0: the default. */
    struct history_progress progress;
};

/* A map of `since`, `until`, `incidents` and what history_describe() sets. */
MUST_CHECK bool incidents_find(struct history *history, const struct incident_request *request,
                               struct arena *arena, struct doc *answer, struct error *error);

/* range_choose() and range_describe(), within the limit. Sets `shortened` if that was reached. */
MUST_CHECK bool incidents_choose_range(struct history *history,
                                       const struct incident_request *request, struct arena *arena,
                                       struct time_range *range, struct doc *answer,
                                       struct error *error);

/* For one who wants more from the same pass over the records. */
struct incident_companion {
    void *context;
    /* Before each pass: a long incident calls for an earlier start. */
    void (*begin)(void *context, struct activity *activity);
    history_visit *visit;
    void (*end)(void *context, struct activity *activity); /* After the last. */
};

/* The list alone, the gravest first. The companion is optional. */
MUST_CHECK bool incidents_list(struct history *history, const struct incident_request *request,
                               struct time_range range, const struct incident_companion *companion,
                               struct arena *arena, struct doc *list, struct error *error);

#endif
