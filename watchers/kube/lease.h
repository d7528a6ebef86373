/* lease.h - leader election on a Lease, by client-go's rules, on a connection of its own.
 *
 * Invariants:
 *   1. The lead lasts for the renew deadline from the moment that its last renewal was sent. Once
 *      that has passed it is lost, even if the Lease still names us: it can only be won anew.
 *   2. Another's Lease expires when it has been seen unchanged for its own duration. No time in it
 *      is ever compared with a clock. */
#ifndef TEPHRA_WATCHERS_KUBE_LEASE_H
#define TEPHRA_WATCHERS_KUBE_LEASE_H

#include "watchers/kube/api.h"
#include "watchers/kube/events.h"

struct lease;

struct lease_terms {
    const char *namespace;
    const char *name;
    int64_t duration_ms;
    int64_t renew_deadline_ms;
    int64_t retry_period_ms;
};

/* Called from the loop after the first attempt, and whenever the lead or the holder changes.
 * `holder` is empty if that is nobody, or unknown. */
typedef void lease_listener(void *context, bool leading, const char *holder);

/* Borrows its arguments. It does nothing until lease_seek(). */
struct lease *lease_open(struct api *api, const struct lease_terms *terms, const char *identity,
                         lease_listener *listener, void *context);
void lease_close(struct lease *lease);

void lease_seek(struct lease *lease);
/* Stops leading and seeking, without a word to the listener, and releases the Lease if it is ours.
 * If a write might yet commit within `doubt_ms`, the Lease is only cut short to that. */
void lease_yield(struct lease *lease, int64_t doubt_ms);
bool lease_is_releasing(const struct lease *lease);

/* By the clock, at this very moment. */
bool lease_is_held(const struct lease *lease);
/* Why it can neither lead nor stand by, once that has lasted for a while; else NULL. */
const char *lease_trouble(const struct lease *lease);
/* While the listener hears of a win: the last other holder seen since the previous win, or "". */
const char *lease_predecessor(struct lease *lease);
/* For Events about it. Valid until the loop next runs. */
struct event_subject lease_subject(const struct lease *lease);

#endif
