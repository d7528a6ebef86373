/* devices.c - seeds in which every pod also needs a share of a card and CPUs on one NUMA node.
 *
 * A node has two cards and two NUMA nodes, each with room for half of its CPUs' worth of pods. What
 * they hold is added up from the pods' annotations on the server, as a device plugin would. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "tests/faults/run.h"
#include "watchers/sim/fields.h"

enum {
    HALF_CPUS = NODE_CPUS / 2,
    MEMORY_PER_CPU = 1000,
};

struct device_use {
    int64_t card_cpus[2]; /* Memory, in CPUs' worth. */
    int64_t numa_cpus[2];
    bool shares_a_cpu;
};

const char *fault_device_plugins(struct run *run)
{
    if (!run->has_devices)
        return "";
    return arena_printf(&run->scratch,
                        ", {name: numa-aware}, {name: deviceshare, arguments:"
                        " {deviceshare.VGPUEnable: true, deviceshare.NodeLockEnable: %s}}",
                        run_below(run, 2) ? "true" : "false");
}

void fault_devices_write_node(struct buffer *out, int node)
{
    buffer_printf(
        out,
        "---\napiVersion: v1\nkind: Node\nmetadata: {name: node%d, annotations:"
        " {volcano.sh/node-vgpu-register:"
        " '0,9,%d,NVIDIA,true,hami-core:1,9,%d,NVIDIA,true,hami-core:'}}\n"
        "status: {capacity: {cpu: %d, memory: 64Gi, pods: 110, volcano.sh/vgpu-number: 18,"
        " volcano.sh/vgpu-memory: 1M, volcano.sh/vgpu-cores: 200}}\n"
        "---\napiVersion: nodeinfo.volcano.sh/v1alpha1\nkind: Numatopology\n"
        "metadata: {name: node%d}\nspec: {numares: {cpu: {allocatable: 0-%d}},"
        " policies: {CPUManagerPolicy: static, TopologyManagerPolicy: single-numa-node},"
        " cpuDetail: {",
        node, HALF_CPUS * MEMORY_PER_CPU, HALF_CPUS * MEMORY_PER_CPU, NODE_CPUS, node,
        NODE_CPUS - 1);
    for (int cpu = 0; cpu < NODE_CPUS; cpu++)
        buffer_printf(out, "'%d': {numa: %d, core: %d}, ", cpu, cpu / HALF_CPUS, cpu);
    buffer_append_text(out, "}}\n");
}

const char *fault_device_limits(struct run *run, int64_t cpus)
{
    if (!run->has_devices)
        return "";
    return arena_printf(&run->scratch,
                        ", limits: {cpu: %" PRId64 ", memory: 1Mi, volcano.sh/vgpu-memory: %" PRId64
                        "}",
                        cpus, cpus * MEMORY_PER_CPU);
}

static void add_cpus(struct run *run, struct device_use *use, unsigned *taken, const char *text)
{
    struct text_list ranges = text_split(&run->scratch, text, ',');

    ARRAY_EACH (range, &ranges) {
        char *rest;
        long first = strtol(*range, &rest, 10);
        long last = *rest ? strtol(rest + 1, NULL, 10) : first;

        for (long cpu = first; cpu >= 0 && cpu <= MINIMUM(last, NODE_CPUS); cpu++) {
            use->shares_a_cpu |= *taken >> cpu & 1;
            use->numa_cpus[cpu >= HALF_CPUS]++;
            *taken |= 1U << cpu;
        }
    }
}

static struct device_use use_of(struct run *run, const char *node)
{
    struct device_use use = {0};
    unsigned taken = 0;

    TABLE_EACH (struct sim_object, pod, &run->world->objects[KIND_POD]) {
        struct doc document = stored_read(pod, &run->scratch);
        struct text_list share =
            text_split(&run->scratch, annotation_get(&document, "volcano.sh/vgpu-ids-new"), ',');
        const char *cpus = annotation_get(&document, "tephra/cpus");

        if (stored_finished(pod) || !text_equal(field_text(&document, "spec.nodeName"), node))
            continue;
        if (share.count != 4 || !*cpus) {
            run_break(run, PROMISE_NO_OVERBOOKING, "%s is bound without its devices", pod->name);
            continue;
        }
        use.card_cpus[*share.items[0] == '1'] += strtol(share.items[2], NULL, 10) / MEMORY_PER_CPU;
        add_cpus(run, &use, &taken, cpus);
    }
    return use;
}

int64_t fault_device_slots(struct run *run, const char *node, int64_t cpus)
{
    struct device_use use = use_of(run, node);
    int64_t on_cards = 0;
    int64_t on_numa_nodes = 0;

    for (int half = 0; half < 2; half++) {
        on_cards += (HALF_CPUS - use.card_cpus[half]) / cpus;
        on_numa_nodes += (HALF_CPUS - use.numa_cpus[half]) / cpus;
    }
    return MINIMUM(on_cards, on_numa_nodes);
}

void fault_devices_check_bind(struct run *run, const char *pod, const char *node)
{
    struct device_use use = use_of(run, node);

    run->result.counters.card_binds++;
    if (use.shares_a_cpu || use.card_cpus[0] > HALF_CPUS || use.card_cpus[1] > HALF_CPUS)
        run_break(run, PROMISE_NO_OVERBOOKING, "%s is given a card or a CPU of %s twice", pod,
                  node);
}

void fault_devices_check_rest(struct run *run)
{
    TABLE_EACH (struct sim_object, node, &run->world->objects[KIND_NODE]) {
        struct doc document = stored_read(node, &run->scratch);

        if (*annotation_get(&document, "hamivgpu"))
            run_break(run, PROMISE_COMES_TO_REST, "%s stays locked", node->name);
    }
}
