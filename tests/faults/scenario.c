/* scenario.c - a small, crowded cluster: gangs, some elastic, and important ones that preempt. */
#include <inttypes.h>

#include "tests/faults/run.h"

struct fault_gang {
    const char *name;
    const char *priority_class;
    const char *queue;
    int64_t at_ms;
    int64_t cpus;
    int64_t replicas;
    int64_t minimum;
    const char *run_for; /* An annotation, or "". */
};

static const char *pod_spec(struct run *run, const struct fault_gang *gang)
{
    return arena_printf(&run->scratch,
                        "{schedulerName: volcano, priorityClassName: %s,%s"
                        " terminationGracePeriodSeconds: %d,"
                        " containers: [{name: c, resources: {requests: {cpu: %" PRId64 "}%s}}]}",
                        gang->priority_class, fault_claims_of_pod(run, gang->cpus),
                        (int)run_below(run, 4), gang->cpus, fault_device_limits(run, gang->cpus));
}

/* Its evicted pods come back under the same names. */
static void write_volcano_job(struct run *run, struct buffer *out, const struct fault_gang *gang)
{
    buffer_printf(out,
                  "---\napiVersion: batch.volcano.sh/v1alpha1\nkind: Job\n"
                  "metadata: {name: %s, annotations: {tephra.sim/at: %" PRId64 "ms%s}}\n"
                  "spec: {queue: %s, priorityClassName: %s, minAvailable: %" PRId64 ", tasks: ["
                  "{name: w, replicas: %" PRId64 ", minAvailable: %" PRId64
                  ", template: {spec: %s}}]}\n",
                  gang->name, gang->at_ms, gang->run_for, gang->queue, gang->priority_class,
                  gang->minimum, gang->replicas, gang->minimum, pod_spec(run, gang));
}

/* Its pods are there before it is admitted, so a crash can lose the admission and keep a bind. */
static void write_pod_group(struct run *run, struct buffer *out, const struct fault_gang *gang)
{
    buffer_printf(out,
                  "---\napiVersion: scheduling.volcano.sh/v1beta1\nkind: PodGroup\n"
                  "metadata: {name: %s, annotations: {tephra.sim/at: %" PRId64 "ms}}\n"
                  "spec: {queue: %s, priorityClassName: %s, minMember: %" PRId64
                  ", minResources: {cpu: %" PRId64 "}}\n",
                  gang->name, gang->at_ms, gang->queue, gang->priority_class, gang->minimum,
                  gang->minimum * gang->cpus);
    for (int64_t index = 0; index < gang->replicas; index++)
        buffer_printf(out,
                      "---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s-%" PRId64
                      ", annotations: {" GROUP_NAME_ANNOTATION ": %s, tephra.sim/at: %" PRId64
                      "ms%s}}\nspec: %s\n",
                      gang->name, index, gang->name, gang->at_ms, gang->run_for,
                      pod_spec(run, gang));
}

static void write_gang(struct run *run, struct buffer *out, int64_t at_ms, bool important)
{
    struct fault_gang gang = {
        .name = arena_printf(&run->scratch, "gang%d", run->gangs++),
        .priority_class = important ? "high" : "low",
        .at_ms = at_ms,
        .run_for = "",
    };

    /* One draw a statement, since C leaves the order within an initialiser open. */
    gang.queue = run_below(run, 4) ? "default" : "other";
    gang.cpus = run->uniform_cpus ? run->uniform_cpus : 1 + (int64_t)run_below(run, 4);
    gang.replicas = 2 + (int64_t)run_below(run, 4);
    gang.minimum = important || !run_below(run, 3) ? gang.replicas : 1 + gang.replicas / 3;
    if (run_below(run, important ? 4 : 2))
        gang.run_for = arena_printf(&run->scratch, ", " RUN_FOR_ANNOTATION ": %ds",
                                    2 + (int)run_below(run, 8));
    if (run_below(run, 2))
        write_volcano_job(run, out, &gang);
    else
        write_pod_group(run, out, &gang);
}

static void write_cluster(struct run *run, struct buffer *out)
{
    static const char *const quota_plugins[] = {"{name: proportion}", "{name: capacity}",
                                                "{name: overcommit}", "{name: binpack}"};
    const char *device_plugins = fault_device_plugins(run);

    buffer_printf(out,
                  "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: conf}\ndata:\n"
                  "  volcano-scheduler.conf: |\n"
                  "    actions: enqueue, allocate, preempt, backfill\n"
                  "    tiers:\n"
                  "    - plugins: [{name: priority}, {name: gang}, {name: conformance}]\n"
                  "    - plugins: [{name: predicates}, %s, {name: nodeorder}%s]\n",
                  quota_plugins[run_below(run, COUNT_OF(quota_plugins))], device_plugins);
    buffer_append_text(out, "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: kube-system}\n"
                            "---\napiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\n"
                            "metadata: {name: low}\nvalue: 1\n"
                            "---\napiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\n"
                            "metadata: {name: high}\nvalue: 100\n"
                            "---\napiVersion: scheduling.volcano.sh/v1beta1\nkind: Queue\n"
                            "metadata: {name: other}\n");
    for (int node = 2 + (int)run_below(run, 3); node > 0; node--) {
        fault_claims_write_node(run, out, node);
        if (run->has_devices)
            fault_devices_write_node(out, node);
        else
            buffer_printf(out,
                          "---\napiVersion: v1\nkind: Node\nmetadata: {name: node%d}\n"
                          "status: {capacity: {cpu: %d, memory: 64Gi, pods: 110}}\n",
                          node, NODE_CPUS);
    }
}

static void submit(struct run *run, struct buffer *text)
{
    struct error error;

    if (!sim_parse(run->sim, "scenario", buffer_bytes(text), &error))
        run_break(run, PROMISE_COMES_TO_REST, "%s", error.message);
    buffer_deinit(text);
}

void fault_scenario_create(struct run *run)
{
    struct buffer text = {0};

    run->uniform_cpus = 2 * (int64_t)run_below(run, 3);
    run->has_devices = !run->uniform_cpus && run->plan->seed % 3;
    run->has_claims = !run->has_devices && run->plan->seed % 5 >= 3;
    write_cluster(run, &text);
    fault_claims_write_cluster(run, &text);
    for (uint64_t count = 4 + run_below(run, 6); count > 0; count--) {
        int64_t at_ms = (int64_t)run_below(run, ARRIVALS_END_MS / SECOND_MS) * SECOND_MS;
        bool important = at_ms > 5 * SECOND_MS && run_below(run, 2);

        write_gang(run, &text, important ? at_ms : at_ms / 2, important);
    }
    submit(run, &text);
}

void scenario_add_rival(struct run *run)
{
    struct buffer text = {0};

    run->result.counters.rivals++;
    write_gang(run, &text, run->world->now_ms - run->start_ms, true);
    submit(run, &text);
}
