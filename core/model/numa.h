/* numa.h - what a node's Numatopology says about its CPUs. */
#ifndef TEPHRA_CORE_MODEL_NUMA_H
#define TEPHRA_CORE_MODEL_NUMA_H

#include "core/base/doc.h"
#include "core/model/cpu_set.h"
#include "core/model/pool.h"

enum {
    NUMA_NODE_LIMIT = 64 /* CPUs on any further NUMA nodes are left out. */
};

struct numa_cpu {
    uint32_t id;
    uint32_t numa_node; /* Its rank among the NUMA nodes' ids. */
    int64_t socket;
    int64_t core;
};

/* A pod that the node has accounted for. */
struct numa_pod {
    const char *namespace;
    const char *name;
    const char *uid;
    struct cpu_set cpus;
};

struct numa_topology {
    bool is_static;                        /* The CPU manager's policy. */
    const char *policy;                    /* The topology manager's; "" for none. */
    struct ARRAY_OF(struct numa_cpu) cpus; /* By NUMA node, socket, core and id. */
    uint32_t numa_node_count;
    uint32_t sizes[NUMA_NODE_LIMIT]; /* How many CPUs each NUMA node has. */
    struct cpu_set free;             /* As published: the reserved ones may be among them. */
    struct cpu_set reserved;
    struct ARRAY_OF(struct numa_pod) pods;
};

/* It borrows texts from the document. */
const struct numa_topology *numa_topology_read(struct arena *arena, const struct doc *doc);
/* Moves `count` CPUs of one NUMA node from `free` to `taken`, or as many as there are: whole cores
 * while a core's worth is needed, then threads of cores that are partly taken, then any. */
void numa_take_cpus(const struct numa_topology *topology, uint32_t numa_node, uint32_t count,
                    struct cpu_set *free, struct cpu_set *taken);

#endif
