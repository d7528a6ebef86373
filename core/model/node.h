/* node.h - a Node, and the tasks on it. */
#ifndef TEPHRA_CORE_MODEL_NODE_H
#define TEPHRA_CORE_MODEL_NODE_H

#include "core/model/cards.h"
#include "core/model/task.h"

#define NOT_LISTED UINT32_MAX

struct image {
    const char *name; /* An atom. */
    int64_t size_bytes;
};

/* What the Node's document says. */
struct machine {
    const struct labels *labels;
    struct ARRAY_OF(struct taint) taints;
    struct ARRAY_OF(struct image) images;
    struct amounts allocatable;     /* With any oversubscription. */
    struct amounts capacity;        /* Likewise. */
    int64_t own_room[LOAD_GPU + 1]; /* Allocatable without it, as nodeorder sees it. */
    bool cordoned;
    struct card_sets card_sets;
    const struct labels *locks; /* Its annotations about locks; NULL if it has none. */
};

struct node {
    char *name;
    struct stored *stored; /* NULL while only pods name it. */
    struct machine machine;
    uint32_t index; /* In the columns, which is its rank by name; or NOT_LISTED. */
    bool in_shard;

    struct task_list tasks; /* In no order. */
    struct tally used;      /* Of all unfinished tasks but the pipelined. */
    struct tally releasing;
    struct tally pipelined;
    int128 view_load[LOAD_COUNT];
    int32_t view_count;
    int32_t view_ports; /* How many of the pods in view have host ports. */
};

struct node_list ARRAY_OF(struct node *);

/* For a pass that reads each node's labels and taints, like jobs_prefetch(). */
PREFETCHING void nodes_prefetch(const struct node_list *nodes, size_t index)
{
    if (index + 12 < nodes->count)
        memory_prefetch(nodes->items[index + 12], offsetof(struct node, tasks) + 1);
    if (index + 8 < nodes->count) {
        const struct machine *machine = &nodes->items[index + 8]->machine;

        memory_prefetch(&machine->labels->items, 1);
        memory_prefetch(machine->taints.items, 1);
        memory_prefetch(machine->allocatable.items, 1);
    }
    if (index + 4 < nodes->count)
        memory_prefetch(nodes->items[index + 4]->machine.labels->items, 1);
}

/* Whether its NoSchedule and NoExecute taints are all tolerated. */
bool node_is_tolerated(const struct node *node, const struct constraints *constraints);

/* For the model alone. node_get() makes the node if need be, and node_put() lets it go again if
 * nothing refers to it. */
void node_update(struct model *model, struct stored *stored, const struct doc *doc);
struct node *node_get(struct model *model, const char *name);
void node_put(struct model *model, struct node *node);
/* Adds (1) or subtracts (-1) the task at its present position. */
void node_count(struct model *model, struct task *task, int times);
/* The same for the pod view alone. */
void node_count_view(struct model *model, struct task *task, int times);

#endif
