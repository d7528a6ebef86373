/* events.h - Kubernetes Events: counted, combined and rate-limited as client-go does.
 *
 * A repeat raises its Event's count. From the tenth message about one object for one reason within
 * ten minutes, they share one Event. An object gets a burst of 25 of each type, then one every five
 * minutes. This only prepares requests: the writer sends them when it has nothing better to do. */
#ifndef TEPHRA_WATCHERS_KUBE_EVENTS_H
#define TEPHRA_WATCHERS_KUBE_EVENTS_H

#include "core/write.h"
#include "watchers/kube/api.h"

struct events;
struct event_series;

/* `api_version` and `kind` are static. */
struct event_subject {
    const char *api_version;
    const char *kind;
    const char *namespace;
    const char *name;
    const char *uid;
};

struct event_time {
    int64_t wall_ms;   /* What the Event says. */
    int64_t steady_ms; /* What the limits go by. */
};

/* Borrows both texts. */
struct events *events_create(const char *component, const char *instance);
void events_destroy(struct events *events);

/* Copies its arguments. It may drop the notice: there is a limit to what waits. */
void events_note(struct events *events, const struct event_subject *subject,
                 const struct notice *notice, struct event_time time);
/* The object has gone, so its Events will not be repeated. Those that wait are still sent. */
void events_forget(struct events *events, const char *uid);
bool events_are_waiting(const struct events *events);
/* Those that wait or are in flight. */
size_t events_backlog(const struct events *events);

/* Fills in the verb, target and body for the Event that has waited longest. There must be one. */
struct event_series *events_take(struct events *events, struct arena *arena,
                                 struct api_request *request);
/* Ends what events_take() began. The Event may wait again. */
void events_answered(struct events *events, struct event_series *series,
                     const struct api_answer *answer);

#endif
