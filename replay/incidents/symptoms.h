/* symptoms.h - the rules for what is wrong, each about one job or one pair. Incidents join them. */
#ifndef TEPHRA_REPLAY_INCIDENTS_SYMPTOMS_H
#define TEPHRA_REPLAY_INCIDENTS_SYMPTOMS_H

#include "replay/incidents/incidents.h"

/* The gravest first. */
enum incident_type {
    INCIDENT_LOOP,
    INCIDENT_BROKEN_GANG,
    INCIDENT_IDLE_ROOM,
    INCIDENT_STARVING,
    INCIDENT_GAP,
    INCIDENT_TYPE_COUNT,
};

/* A copy of a course's names. All are NULL for no job. */
struct involved_job {
    const char *namespace;
    const char *podgroup;
    const char *job;
    const char *queue;
};

struct symptom {
    enum incident_type type;
    int64_t begin_ms;
    int64_t end_ms;
    bool ongoing;
    bool cut;     /* It may have begun before the first record that was read. */
    bool evicted; /* That is what broke the gang. */
    struct involved_job job;
    struct involved_job claimant; /* In a loop. */
    enum reason_code reason;      /* Why the job waits. */
    const char *message;
    const char *resource; /* That is idle. */
    int64_t count; /* By type: pods evicted; members left; jobs that would fit; 1 if passed over. */
    int64_t part;  /* By type: rounds; the minimum; thousandths that are idle. */
    int64_t whole; /* Thousandths in all. */
};

struct symptom_list ARRAY_OF(struct symptom);

/* It must stay in place. */
struct symptom_search {
    const struct history *history;
    const struct incident_request *request;
    struct activity_listener listener;
    struct activity activity;
    struct symptom_list found; /* Those that touch the range. Texts are in the arena. */
    struct arena arena;
    struct table rivalries;
    int64_t swept_ms;
    struct symptom idle; /* Has a begin_ms while room is idle. */
};

/* Read `activity` between these two, and then finish. */
void symptoms_init(struct symptom_search *search, const struct history *history,
                   const struct incident_request *request, struct time_range range);
void symptoms_finish(struct symptom_search *search);
void symptoms_deinit(struct symptom_search *search);

#endif
