/* timetable.h - the free room of each node, and when running pods are expected to add to it.
 *
 * Holds and start estimates are both planned on it. It knows amounts and the fixed filters, and
 * nothing of affinity between pods, volumes or topology. All of it lives in the cycle's arena. */
#ifndef TEPHRA_CORE_PLUGINS_FORECAST_TIMETABLE_H
#define TEPHRA_CORE_PLUGINS_FORECAST_TIMETABLE_H

#include "core/plugins/forecast/need.h"
#include "core/plugins/forecast/run_times.h"

/* Some pods of one request on one node. */
struct allotment {
    const struct amounts *request;
    uint32_t node;
    int32_t count;
};

struct allotment_list ARRAY_OF(struct allotment);

struct release {
    int64_t time_ms;
    struct allotment pods;
    const struct job *job;
    struct task *task; /* NULL for pods that only a forecast has started. */
};

struct release_list ARRAY_OF(struct release);

/* Free amounts, of the resources that it has been told to track. */
struct node_room {
    struct cycle *cycle;
    int64_t **by_dimension;      /* Each by node index; NULL if it is not tracked. */
    int128 *total;               /* By dimension. */
    int64_t *work;               /* Counts the nodes that are looked at, by this and its copies. */
    struct node_choice *choices; /* Scratch. */
};

void node_room_init(struct node_room *room, struct cycle *cycle);
/* From now on it has the need's resources, as they will be once terminating pods have gone. */
void node_room_track(struct node_room *room, const struct need *need);
/* `to` is zeroed, or an earlier copy. */
void node_room_copy(struct node_room *to, const struct node_room *from);
/* Adds (1) or takes (-1). */
void node_room_add(struct node_room *room, const struct allotment *pods, int times);
/* Keeps on each node no more than `limit` has. */
void node_room_limit(struct node_room *room, const struct node_room *limit);
/* A quick test that node_room_place() makes too. */
bool node_room_covers(const struct node_room *room, const struct need *need);
/* Takes room for the whole need, or for none of it, and sets `placed`. It prefers the nodes that
 * have least free in `by`, which may be the room itself. */
bool node_room_place(struct node_room *room, const struct node_room *by, const struct need *need,
                     struct allotment_list *placed);

/* The ends of the pods that hold room, soonest first. Those of one time are in no order. */
struct release_list releases_expected(struct run_times *times, struct cycle *cycle, bool likely);

/* Adds releases to `room`, a copy of `now`, one time after another until the need fits, and then
 * takes its room, on the nodes that are busiest now. Sets how many it added; false if even all of
 * them are too few. */
bool timetable_reserve(struct node_room *room, const struct node_room *now,
                       const struct release *releases, uint32_t count, const struct need *need,
                       struct allotment_list *placed, uint32_t *added);

#endif
