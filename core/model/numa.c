#include "core/model/numa.h"

#include "core/base/quantity.h"
#include "core/base/text.h"

static int cpu_order(const void *left, const void *right)
{
    const struct numa_cpu *first = left;
    const struct numa_cpu *second = right;

    if (first->numa_node != second->numa_node)
        return COMPARE(first->numa_node, second->numa_node);
    if (first->socket != second->socket)
        return COMPARE(first->socket, second->socket);
    return first->core != second->core ? COMPARE(first->core, second->core)
                                       : COMPARE(first->id, second->id);
}

/* Returns the set of them all. */
static struct cpu_set read_cpus(struct arena *arena, struct numa_topology *topology,
                                const struct doc *details)
{
    struct cpu_set all = {0};
    int64_t last_id = -1;

    DOC_EACH_MEMBER (member, details) {
        int64_t numa_id = doc_integer(doc_get(&member->value, "numa"), 0);
        int64_t id;

        if (!text_to_integer(member->key, &id) || id < 0 || id >= CPU_LIMIT ||
            cpu_set_has(&all, (uint32_t)id) || numa_id < 0 || numa_id >= NUMA_NODE_LIMIT)
            continue;
        cpu_set_put(&all, (uint32_t)id, true);
        ARENA_PUSH(arena, &topology->cpus,
                   {(uint32_t)id, (uint32_t)numa_id,
                    doc_integer(doc_get(&member->value, "socket"), 0),
                    doc_integer(doc_get(&member->value, "core"), 0)});
    }
    ARRAY_SORT(&topology->cpus, cpu_order);
    ARRAY_EACH (cpu, &topology->cpus) {
        topology->numa_node_count += cpu->numa_node != last_id;
        last_id = cpu->numa_node;
        cpu->numa_node = topology->numa_node_count - 1;
        topology->sizes[cpu->numa_node]++;
    }
    return all;
}

/* The kubelet takes them as it would for a container, from the empty machine. */
static void reserve_cpus(struct numa_topology *topology, struct cpu_set all,
                         const struct doc *amount)
{
    struct quantity quantity;
    int64_t left = doc_quantity(amount, &quantity) ? quantity_units(quantity) : 0;

    for (uint32_t i = 0; i < topology->numa_node_count && left > 0; left -= topology->sizes[i++])
        numa_take_cpus(topology, i, (uint32_t)MINIMUM(left, CPU_LIMIT), &all, &topology->reserved);
}

const struct numa_topology *numa_topology_read(struct arena *arena, const struct doc *doc)
{
    struct numa_topology *topology = ARENA_NEW(arena, struct numa_topology);
    const struct doc *spec = doc_get(doc, "spec");
    const char *policy = doc_text(doc_path(spec, "policies.TopologyManagerPolicy"));
    struct cpu_set all = read_cpus(arena, topology, doc_get(spec, "cpuDetail"));

    topology->is_static =
        text_equal(doc_text(doc_path(spec, "policies.CPUManagerPolicy")), "static");
    topology->policy = text_equal(policy, "none") ? "" : policy;
    cpu_set_read(&topology->free, doc_text(doc_path(spec, "numares.cpu.allocatable")));
    cpu_set_keep_common(&topology->free, &all);
    reserve_cpus(topology, all, doc_path(spec, "resReserved.cpu"));
    DOC_EACH_ITEM (item, doc_get(spec, "podAllocations")) {
        struct numa_pod pod = {.namespace = doc_text(doc_get(item, "namespace")),
                               .name = doc_text(doc_get(item, "name")),
                               .uid = doc_text(doc_get(item, "uid"))};

        DOC_EACH_ITEM (container, doc_get(item, "containerAllocations"))
            cpu_set_read(&pod.cpus, doc_text(doc_path(container, "allocations.cpu")));
        ARENA_PUSH(arena, &topology->pods, pod);
    }
    return topology;
}

static bool share_a_core(const struct numa_cpu *left, const struct numa_cpu *right)
{
    return left->numa_node == right->numa_node && left->socket == right->socket &&
           left->core == right->core;
}

void numa_take_cpus(const struct numa_topology *topology, uint32_t numa_node, uint32_t count,
                    struct cpu_set *free, struct cpu_set *taken)
{
    enum {
        WHOLE_CORES,
        PARTLY_TAKEN_CORES,
        ANY_CORES
    };
    const struct numa_cpu *cpus = topology->cpus.items;

    for (int pass = WHOLE_CORES; pass <= ANY_CORES; pass++)
        for (uint32_t first = 0, end = 0; count && first < topology->cpus.count; first = end) {
            uint32_t free_threads = 0;

            for (; end < topology->cpus.count && share_a_core(&cpus[first], &cpus[end]); end++)
                free_threads += cpu_set_has(free, cpus[end].id);

            bool whole = free_threads == end - first;
            if (cpus[first].numa_node != numa_node ||
                (pass == WHOLE_CORES && !(whole && free_threads <= count)) ||
                (pass == PARTLY_TAKEN_CORES && whole))
                continue;
            for (uint32_t i = first; count && i < end; i++)
                if (cpu_set_has(free, cpus[i].id)) {
                    cpu_set_put(free, cpus[i].id, false);
                    cpu_set_put(taken, cpus[i].id, true);
                    count--;
                }
        }
}
