/* summary.h - what a simulation came to: its decisions, what still waits, and each queue's lot. */
#ifndef TEPHRA_TOOLS_CLI_SIMULATION_SUMMARY_H
#define TEPHRA_TOOLS_CLI_SIMULATION_SUMMARY_H

#include "core/base/table.h"
#include "tools/scheduler/loop/loop.h"
#include "watchers/sim/world.h"

/* A resource named like nvidia.com/gpu counts as a GPU. */
enum summary_measure {
    MEASURE_CPU,
    MEASURE_MEMORY,
    MEASURE_GPU,
    MEASURE_COUNT,
};

/* Amounts in thousandths, and their sums over time. */
struct meter {
    double now[MEASURE_COUNT];
    double total[MEASURE_COUNT];
    int64_t since_ms;
};

struct queue_summary {
    char *name;
    int64_t bound;
    int64_t evicted;
    int64_t waiting;                   /* Groups, at the end. */
    struct ARRAY_OF(int64_t) waits_ms; /* From a group's creation to its first bind. Sorted. */
    struct meter held;
};

struct group_summary {
    char *key; /* namespace/name */
    struct queue_summary *queue;
    int64_t created_ms;
    bool started;
    char *message; /* Why it waits; NULL if it does not. */
    enum reason_code reason;
};

/* Neighbouring decisions of one type, group and cycle make one line. */
struct timeline_line {
    int64_t time_ms;
    enum decision_type type;
    struct buffer subject;
    struct buffer detail;
};

enum {
    TIMELINE_HEAD_LINES = 30,
    TIMELINE_TAIL_LINES = 10,
};

/* A zeroed summary is ready, once `start_ms` is set. */
struct summary {
    int64_t start_ms;
    int64_t end_ms;
    int64_t decisions[DECISION_TYPE_COUNT];
    int64_t pending_pods;
    struct doc unplayed; /* From sim_unplayed(). */
    struct loop_totals totals;
    struct meter capacity;
    /* The first lines, then a ring of the latest. */
    struct timeline_line lines[TIMELINE_HEAD_LINES + TIMELINE_TAIL_LINES];
    int64_t line_count;
    /* Both by name, once it is finished. */
    struct ARRAY_OF(struct queue_summary *) queues;
    struct ARRAY_OF(struct group_summary *) waiting;

    int64_t sampled_version; /* Of the world, at the last sample. */
    struct table queues_by_name;
    struct table groups;
    struct table nodes;
    struct arena scratch;
};

void summary_deinit(struct summary *summary);

/* Its context is the summary. */
loop_listener summary_listen;
/* Reads what each queue holds from its status. Call it after every tick. */
void summary_sample(struct summary *summary, const struct world *world);
/* The last tick counts for one period. */
void summary_finish(struct summary *summary, const struct loop *loop, int64_t end_ms,
                    int64_t period_ms);

/* The slot of the line with that number, which later ones may have taken over. */
size_t summary_line_slot(int64_t number);

void summary_print_text(const struct summary *summary);
void summary_print_json(const struct summary *summary);

#endif
