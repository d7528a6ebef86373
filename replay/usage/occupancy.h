/* occupancy.h - who held what, and when, followed through records without a core.
 *
 * A pod holds its request from the cycle that bound it (or from when it is first seen on a node)
 * until it is seen finished or gone. If it went while nothing was recorded, it holds only until it
 * was last seen. A changed request ends one span and begins another.
 *
 * A run is lost if its pod is evicted, or if the pod fails or is deleted on the heels of an
 * eviction from its group, which is what happens when a job restarts. */
#ifndef TEPHRA_REPLAY_USAGE_OCCUPANCY_H
#define TEPHRA_REPLAY_USAGE_OCCUPANCY_H

#include "replay/history/history.h"
#include "replay/history/outcomes.h"

/* These numbers are on disk, in the daily totals. */
enum measure {
    MEASURE_CPU,    /* Thousandths of a core. */
    MEASURE_MEMORY, /* Bytes. */
    MEASURE_GPU,    /* Thousandths, summed over the resources whose names end in /gpu. */
    MEASURE_COUNT,
};

/* How many of each make a core, a GiB and a GPU. */
extern const int64_t MEASURE_UNITS[MEASURE_COUNT];

enum span_type {
    SPAN_HELD,
    SPAN_LOST,     /* Also given as held: a pod's run up to the eviction that wasted it. */
    SPAN_CAPACITY, /* A node's allocatable. */
};

struct extended_amount {
    const char *resource;
    int64_t milli;
};

struct extended_amounts ARRAY_OF(struct extended_amount);

#define LABEL_KEY_LIMIT 4

/* A label to follow: of the pod's node, or of the pod, else its PodGroup, else its namespace. */
struct label_key {
    const char *key;
    bool of_node;
};

/* It lasts until the sink returns. Texts that do not apply are empty. */
struct occupied_span {
    enum span_type type;
    const char *uid;
    const char *namespace;
    const char *podgroup;
    const char *job; /* By the name that its owner knows. */
    const char *queue;
    const char *labels[LABEL_KEY_LIMIT]; /* Of the keys followed, as the run began. */
    int64_t amounts[MEASURE_COUNT];
    struct extended_amounts extended; /* Every extended resource, those of MEASURE_GPU too. */
    int64_t begin_ms;
    int64_t end_ms;
    bool open; /* It had not ended by occupancy_finish(). */
};

typedef void span_sink(void *context, const struct occupied_span *span);

struct occupancy;

/* The history is borrowed, for its gaps. */
struct occupancy *occupancy_create(const struct history *history, span_sink *sink, void *context);
void occupancy_destroy(struct occupancy *occupancy);

/* These three come before any record. Outcomes are read ahead, which two readers of one pass need
 * not both do. They are borrowed, as the keys are. */
void occupancy_share_outcomes(struct occupancy *occupancy, struct outcomes *outcomes);
void occupancy_follow_labels(struct occupancy *occupancy, const struct label_key *keys,
                             uint32_t count);
/* Says that a pod in the first checkpoint has been running since earlier. */
void occupancy_carry(struct occupancy *occupancy, const char *uid, const char *queue,
                     int64_t begin_ms);
/* A history_visit for history_unfold(), whose context is the occupancy. */
history_visit occupancy_see;
/* Hands over the spans that are still open, as ending at `time_ms`. */
void occupancy_finish(struct occupancy *occupancy, int64_t time_ms);

#endif
