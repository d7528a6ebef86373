/* columns.h - the usable nodes in name order, with their numbers as arrays for vector loops.
 *
 * Each number is worked out afresh from exact totals, so it does not depend on history. Every
 * array is padded with zeros to a multiple of COLUMN_BLOCK. */
#ifndef TEPHRA_CORE_MODEL_COLUMNS_H
#define TEPHRA_CORE_MODEL_COLUMNS_H

#include "core/model/node.h"

enum {
    COLUMN_BLOCK = 16,
    CHANGE_LOG_LENGTH = 4096,
};

/* One dimension, over all nodes. */
struct column {
    double *allocatable;
    double *used;
    double *idle;   /* allocatable - used */
    double *future; /* idle + releasing - pipelined */
};

struct columns {
    struct node_list nodes;
    uint32_t padded_count;
    struct tally total; /* Of allocatable. */
    struct tally used;
    double *own_room[LOAD_GPU + 1];
    double *view_load[LOAD_COUNT];
    double *view_count;
    bool any_soft_taint; /* Some node has a PreferNoSchedule taint. */

    uint64_t epoch; /* Rises when a Node or what describes its devices changes. */
    uint64_t clock; /* Rises when a task takes, frees or is promised room on a node. */
    uint32_t change_log[CHANGE_LOG_LENGTH]; /* The node of each of the last ticks of the clock. */
    uint64_t *changed_at;                   /* Each node's last tick. */

    bool stale;
    struct arena arena;
    struct ARRAY_OF(struct column *) by_dimension; /* Made on first use. */
    struct ARRAY_OF(uint32_t) made;
};

/* Brings the columns up to date with the Node objects. A cycle does so when it opens. */
void columns_refresh(struct model *model);
const struct column *columns_get(struct columns *columns, uint32_t dimension);

/* For the model alone. */
void columns_touch(struct columns *columns, const struct node *node);
void columns_deinit(struct columns *columns);

#endif
