/* timeline.h - a scenario's documents, each waiting for the time at which it is applied. */
#ifndef TEPHRA_WATCHERS_SIM_TIMELINE_H
#define TEPHRA_WATCHERS_SIM_TIMELINE_H

#include "conf/manifests.h"
#include "conf/scheduler_conf.h"
#include "watchers/sim/world.h"

struct timeline_entry {
    int64_t at_ms;        /* Both count from the start. */
    int64_t delete_at_ms; /* TIME_NEVER if it stays. */
    struct place place;
    uint32_t position;
    unsigned kind;
    struct bytes packed;         /* An object, */
    struct scheduler_conf *conf; /* or else a ConfigMap's conf. */
};

/* A zeroed timeline is empty and ready. */
struct timeline {
    struct ARRAY_OF(struct timeline_entry) entries;
    uint32_t added;
    uint32_t applied;
    bool sorted;
    bool has_creation_time;
    int64_t newest_creation_ms;
    int64_t skipped;             /* Documents of kinds that do not concern scheduling. */
    struct doc unplayed;         /* Those of them that their author would miss. */
    struct scheduler_conf *conf; /* The last that was applied; NULL before the first. */
    struct text_list files;
    struct arena arena;
    struct buffer packing;
};

void timeline_deinit(struct timeline *timeline);

/* A manifest_sink, whose context is the timeline. Errors begin with "FILE:LINE: ". */
bool timeline_add(void *context, const struct manifest *manifest, struct error *error);

/* The offset of the next document; TIME_NEVER if none is left. */
int64_t timeline_next_ms(struct timeline *timeline);
/* Applies those that are due by world->now_ms, and stops at a conf, so that each can be seen. */
MUST_CHECK bool timeline_apply(struct timeline *timeline, struct world *world, int64_t start_ms,
                               bool *reached_conf, struct error *error);

#endif
