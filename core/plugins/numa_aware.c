/* numa_aware.c - keeps a Guaranteed pod off nodes whose topology manager would refuse it.
 *
 * The kubelet picks the CPUs; this plugin foresees how many it will take from each NUMA node. A
 * node's free CPUs are those that its Numatopology lists, less the picks for pods that it has not
 * accounted for. A pick travels in the pod's annotation tephra/cpus, so a restart and another
 * replica know it too.
 *
 * A container's best set of NUMA nodes is the smallest with enough free CPUs, and of those the
 * lowest as a bit mask. It is found greedily, without going through the subsets. */
#include <inttypes.h>

#include "core/base/text.h"
#include "core/cycle/cycle.h"
#include "core/model/numa.h"
#include "core/record/device_keys.h"

enum numa_complaint {
    NUMA_FITS = -1,
    NUMA_NO_TOPOLOGY,
    NUMA_NOT_STATIC,
    NUMA_OTHER_POLICY,
    NUMA_TOO_SMALL,
    NUMA_NO_FREE_CPU,
    NUMA_MISALIGNED,
};

static const struct complaint COMPLAINTS[] = {
    [NUMA_NO_TOPOLOGY] = {COMPLAINT_UNRESOLVABLE, "numa-policy", "numa info is empty"},
    [NUMA_NOT_STATIC] = {COMPLAINT_UNRESOLVABLE, "numa-policy", "cpu manager policy isn't static"},
    [NUMA_OTHER_POLICY] = {COMPLAINT_UNRESOLVABLE, "numa-policy",
                           "task topology policy is different with node"},
    [NUMA_TOO_SMALL] = {COMPLAINT_UNRESOLVABLE, "numa-size",
                        "container cannot be assigned by numa: no NUMA node is large enough"},
    [NUMA_NO_FREE_CPU] = {COMPLAINT_RESOLVABLE, "numa-cpus", "cpu allocatable map is empty"},
    [NUMA_MISALIGNED] = {COMPLAINT_RESOLVABLE, "numa-cpus", "container cannot be assigned by numa"},
    {0},
};

/* CPUs of each NUMA node. */
struct numa_counts {
    uint32_t of[NUMA_NODE_LIMIT];
};

struct free_cpus {
    struct cpu_set set; /* Without the reserved ones. */
    struct numa_counts counts;
    bool any; /* With them. */
};

/* One node, as of its last change. */
struct node_cpus {
    const struct numa_topology *topology; /* NULL if it has none, and then nothing else is set. */
    struct free_cpus now;                 /* Idle, and not promised to a pipelined pod. */
    struct free_cpus future;              /* Once the terminating pods have gone. */
    uint64_t changed_at;
};

/* Free CPUs. */

static const struct numa_pod *entry_for(const struct numa_topology *topology,
                                        const struct task *task)
{
    ARRAY_EACH (pod, &topology->pods)
        if (text_equal(pod->uid, task_uid(task)) ||
            (text_equal(pod->name, task_name(task)) && task->pod.node_name &&
             text_equal(pod->namespace, task->pod.namespace)))
            return pod;
    return NULL;
}

/* What the node says that the task has, or else what was picked for it: no more than its spec asks
 * for. */
static void cpus_of(const struct numa_topology *topology, const struct task *task,
                    struct cpu_set *cpus)
{
    const struct holdings *holdings = task_holdings(task);
    const struct numa_pod *entry = entry_for(topology, task);
    int64_t left = task->pod.shape->devices->whole_cpus;

    *cpus = entry ? entry->cpus : (struct cpu_set){0};
    if (!entry && holdings && holdings->cpus)
        CPU_SET_EACH (cpu, holdings->cpus)
            cpu_set_put(cpus, cpu, left-- > 0);
}

static bool has_whole_cpus(const struct task *task)
{
    return task->pod.shape->devices && task->pod.shape->devices->whole_cpus;
}

static void count_free(const struct numa_topology *topology, struct free_cpus *free)
{
    free->any = cpu_set_next(&free->set, 0) < CPU_LIMIT;
    cpu_set_remove_all(&free->set, &topology->reserved);
    free->counts = (struct numa_counts){0};
    ARRAY_EACH (cpu, &topology->cpus)
        free->counts.of[cpu->numa_node] += cpu_set_has(&free->set, cpu->id);
}

/* The exporter lags, so it may still list a pod that has gone. Those CPUs are about to be free. */
static void add_cpus_of_gone_pods(const struct numa_topology *topology, const struct node *node,
                                  struct cpu_set *future)
{
    struct cpu_set listed = {0};

    ARRAY_EACH (pod, &topology->pods)
        cpu_set_add_all(&listed, &pod->cpus);
    for (uint32_t i = 0; topology->pods.count && i < node->tasks.count; i++) {
        const struct numa_pod *entry = entry_for(topology, node->tasks.items[i]);

        if (entry)
            cpu_set_remove_all(&listed, &entry->cpus);
    }
    cpu_set_add_all(future, &listed);
}

static void find_free_cpus(struct node_cpus *cpus, const struct node *node)
{
    const struct numa_topology *topology = cpus->topology;
    struct cpu_set leaving = {0};
    struct cpu_set staying = {0};

    ARRAY_EACH (task, &node->tasks) {
        struct cpu_set own;

        if (!has_whole_cpus(*task))
            continue;
        cpus_of(topology, *task, &own);
        cpu_set_add_all(task_is_leaving(*task) ? &leaving : &staying, &own);
    }
    cpus->now.set = cpus->future.set = topology->free;
    cpu_set_remove_all(&cpus->now.set, &leaving);
    cpu_set_remove_all(&cpus->now.set, &staying);
    cpu_set_add_all(&cpus->future.set, &leaving);
    add_cpus_of_gone_pods(topology, node, &cpus->future.set);
    cpu_set_remove_all(&cpus->future.set, &staying);
    count_free(topology, &cpus->now);
    count_free(topology, &cpus->future);
}

static const struct node_cpus *node_cpus_get(struct instance *self, const struct node *node)
{
    struct cycle *cycle = self->cycle;
    uint64_t changed_at = cycle->columns->changed_at[node->index];

    if (!self->state)
        self->state = ARENA_ARRAY(cycle->arena, struct node_cpus *, cycle->columns->nodes.count);

    struct node_cpus **slot = &((struct node_cpus **)self->state)[node->index];
    if (!*slot) {
        const struct stored *stored =
            store_find(&cycle->model->store, KIND_NUMA_TOPOLOGY, "", node->name);

        *slot = ARENA_NEW(cycle->arena, struct node_cpus);
        (*slot)->topology = stored && !stored->object.fault ? stored->numa : NULL;
    } else if ((*slot)->changed_at == changed_at && !cycle->request->plain) {
        return *slot;
    }
    (*slot)->changed_at = changed_at;
    if ((*slot)->topology)
        find_free_cpus(*slot, node);
    return *slot;
}

/* Alignment. */

/* The sum of the `size` largest among the first `end` counts. */
static int64_t largest_sum(const uint32_t *counts, uint32_t end, uint32_t size)
{
    uint64_t used = 0;
    int64_t sum = 0;

    for (size = MINIMUM(size, end); size; size--) {
        uint32_t best = end;

        for (uint32_t i = 0; i < end; i++)
            if (!(used >> i & 1) && (best == end || counts[i] > counts[best]))
                best = i;
        used |= UINT64_C(1) << best % NUMA_NODE_LIMIT;
        sum += counts[best];
    }
    return sum;
}

/* How few NUMA nodes have that many CPUs; more than `end` if all together have not. */
static uint32_t fewest_nodes(const uint32_t *counts, uint32_t end, int64_t wanted)
{
    uint32_t size = 1;

    while (size <= end && largest_sum(counts, end, size) < wanted)
        size++;
    return size;
}

/* Takes the CPUs from the lowest set of that size. A NUMA node is left out if those below it will
 * do. The lower members give all that they have. */
static void take_from_lowest(uint32_t *free, uint32_t end, uint32_t size, int64_t wanted)
{
    uint32_t members[NUMA_NODE_LIMIT];
    uint32_t count = 0;

    for (int64_t missing = wanted; end-- > 0 && count < size;)
        if (largest_sum(free, end, size - count) < missing) {
            members[count++] = end;
            missing -= free[end];
        }
    while (count--) {
        uint32_t taken = (uint32_t)MINIMUM(wanted, free[members[count]]);

        free[members[count]] -= taken;
        wanted -= taken;
    }
}

struct numa_answer {
    enum numa_complaint complaint;
    int64_t refused_cpus;     /* Of the container that does not fit, */
    uint32_t allowed_span;    /* and over how many NUMA nodes it might spread. */
    struct numa_counts taken; /* By the containers before that one. */
};

static void align_containers(const struct numa_topology *topology,
                             const struct container_requests *request, const struct free_cpus *free,
                             struct numa_answer *answer)
{
    bool single = text_equal(topology->policy, "single-numa-node");
    bool strict = single || text_equal(topology->policy, "restricted");
    uint32_t end = topology->numa_node_count;
    struct numa_counts left = free->counts;

    ARRAY_EACH (container, &request->containers) {
        int64_t wanted = container->whole_cpus;
        uint32_t preferred = wanted ? fewest_nodes(topology->sizes, end, wanted) : 0;
        uint32_t size = wanted ? fewest_nodes(left.of, end, wanted) : 0;
        uint32_t widest = single ? MINIMUM(end, 1) : end;

        if (strict && (size > preferred || size > widest)) {
            answer->complaint = preferred > widest ? NUMA_TOO_SMALL : NUMA_MISALIGNED;
            answer->refused_cpus = wanted;
            answer->allowed_span = MINIMUM(preferred, widest);
            break;
        }
        if (size <= end)
            take_from_lowest(left.of, end, size, wanted);
    }
    for (uint32_t i = 0; i < end; i++)
        answer->taken.of[i] = free->counts.of[i] - left.of[i];
}

/* "" if it has none. NULL if it is not Guaranteed, and so never tested. */
static const char *policy_of(const struct shape *shape)
{
    if (!shape->devices || !shape->devices->guaranteed)
        return NULL;

    const char *policy = labels_get(shape->devices->annotations, NUMA_POLICY_ANNOTATION);
    return policy && !text_equal(policy, "none") ? policy : "";
}

/* The shape must be Guaranteed. */
static struct numa_answer ask(struct instance *self, const struct shape *shape,
                              const struct node *node, bool now)
{
    const struct node_cpus *cpus = node_cpus_get(self, node);
    const struct numa_topology *topology = cpus->topology;
    const struct free_cpus *free = now ? &cpus->now : &cpus->future;
    const char *policy = policy_of(shape);
    struct numa_answer answer = {.complaint = NUMA_FITS};

    if (!*policy && !(topology && topology->is_static && *topology->policy))
        return answer;
    if (!topology)
        answer.complaint = NUMA_NO_TOPOLOGY;
    else if (!topology->is_static)
        answer.complaint = NUMA_NOT_STATIC;
    else if (*policy && !text_equal(policy, topology->policy))
        answer.complaint = NUMA_OTHER_POLICY;
    else if (*policy && !free->any)
        answer.complaint = NUMA_NO_FREE_CPU;
    else
        align_containers(topology, shape->devices, free, &answer);
    return answer;
}

/* Hooks. */

static bool numa_reads_request(struct instance *self, const struct shape *shape)
{
    (void)self;
    return policy_of(shape);
}

static void numa_local_filter(struct instance *self, const struct shape *shape, struct span span,
                              uint8_t *complaints)
{
    struct node *const *nodes = self->cycle->columns->nodes.items;

    if (!policy_of(shape))
        return;
    for (uint32_t i = 0; i < span.count; i++) {
        enum numa_complaint complaint =
            ask(self, shape, nodes[span_index(span, i)], false).complaint;

        if (complaint != NUMA_FITS)
            complaints[i] |= (uint8_t)(1U << complaint);
    }
}

static bool numa_may_wait(struct instance *self, const struct task *task)
{
    (void)self;
    return policy_of(task->pod.shape);
}

static bool numa_must_wait(struct instance *self, const struct task *task, const struct node *node)
{
    return policy_of(task->pod.shape) &&
           ask(self, task->pod.shape, node, true).complaint != NUMA_FITS;
}

static void numa_detail(struct instance *self, const struct task *task, const struct node *node,
                        struct arena *arena, struct text_list *sentences)
{
    if (!policy_of(task->pod.shape))
        return;

    struct numa_answer answer = ask(self, task->pod.shape, node, false);
    const struct node_cpus *cpus = node_cpus_get(self, node);
    if (answer.complaint == NUMA_OTHER_POLICY)
        ARENA_PUSH(arena, sentences,
                   arena_printf(arena, "its topology manager's policy is %s",
                                *cpus->topology->policy ? cpus->topology->policy : "none"));
    if (!answer.refused_cpus)
        return;
    ARENA_PUSH(arena, sentences,
               arena_printf(arena, "a container needs %" PRId64 " CPUs on %" PRIu32 " NUMA node%s",
                            answer.refused_cpus, answer.allowed_span,
                            answer.allowed_span == 1 ? "" : "s"));
    for (uint32_t i = 0; i < cpus->topology->numa_node_count; i++)
        ARENA_PUSH(
            arena, sentences,
            arena_printf(arena,
                         "NUMA node %" PRIu32 " has %" PRIu32 " of its %" PRIu32 " CPUs free", i,
                         cpus->future.counts.of[i] - answer.taken.of[i], cpus->topology->sizes[i]));
}

static bool numa_scores(struct instance *self, const struct task *task)
{
    const char *policy = policy_of(task->pod.shape);

    (void)self;
    return policy && *policy;
}

static bool numa_score(struct instance *self, const struct task *task,
                       const struct candidates *group, struct scores scores)
{
    int64_t weight = argument_integer(self->arguments, "weight", 1);
    int64_t *spans = NEW_ARRAY(int64_t, group->nodes.count);
    int64_t widest = 0;

    for (uint32_t i = 0; i < group->nodes.count; i++) {
        struct numa_answer answer = ask(self, task->pod.shape, group->nodes.items[i], false);

        for (size_t j = 0; j < NUMA_NODE_LIMIT; j++)
            spans[i] += answer.taken.of[j] > 0;
        widest = MAXIMUM(widest, spans[i]);
    }
    for (uint32_t i = 0; i < group->nodes.count; i++)
        scores.batch[i] += (double)((100 - (widest ? 100 * spans[i] / widest : 0)) * weight);
    free(spans);
    return true;
}

static bool numa_lost_assignment(struct instance *self, const struct task *task)
{
    const struct numa_topology *topology = node_cpus_get(self, task->at.node)->topology;
    const struct holdings *holdings = task_holdings(task);

    if (!topology || !holdings || !holdings->cpus)
        return false;
    ARRAY_EACH (other, &task->at.node->tasks) {
        struct cpu_set common;

        if (!tasks_overlap(task, *other) || !has_whole_cpus(*other))
            continue;
        cpus_of(topology, *other, &common);
        cpu_set_keep_common(&common, holdings->cpus);
        if (cpu_set_count(&common))
            return true;
    }
    return false;
}

/* A task that is put back where it was, as by an undo, keeps its CPUs if it can. */
static bool numa_placed(struct instance *self, const struct task *task, const struct node *node)
{
    struct arena *arena = self->cycle->arena;
    const struct holdings *before = task->at.chosen;
    bool now = task->at.status == TASK_ALLOCATED;

    if ((!now && task->at.status != TASK_PIPELINED) || job_policy(task->job) != self->policy ||
        !has_whole_cpus(task) || !switch_is_on(self->switches, SWITCH_PREDICATE))
        return true;
    if (before && before->cpus && !numa_lost_assignment(self, task))
        return true;

    struct holdings *chosen = ARENA_NEW(arena, struct holdings);
    chosen->shares = before ? before->shares : chosen->shares;
    task_choose(self->cycle->model, task, chosen);

    struct numa_answer answer = ask(self, task->pod.shape, node, now);
    const struct node_cpus *cpus = node_cpus_get(self, node);
    if (answer.complaint != NUMA_FITS || !cpus->topology)
        return answer.complaint == NUMA_FITS;

    struct cpu_set free = now ? cpus->now.set : cpus->future.set;
    struct cpu_set *taken = ARENA_NEW(arena, struct cpu_set);
    for (uint32_t i = 0; i < cpus->topology->numa_node_count; i++)
        numa_take_cpus(cpus->topology, i, answer.taken.of[i], &free, taken);
    chosen->cpus = cpu_set_count(taken) ? taken : NULL;
    task_choose(self->cycle->model, task, chosen);
    return true;
}

static void numa_binding(struct instance *self, const struct task *task, struct decision *bind)
{
    const struct holdings *holdings = task_holdings(task);
    struct buffer text = {0};

    if (!holdings || !holdings->cpus)
        return;
    cpu_set_write(&text, holdings->cpus);
    assignment_annotate(self->cycle->arena, &bind->assignment, CPUS_ANNOTATION, buffer_text(&text));
    buffer_deinit(&text);
}

static const struct argument ARGUMENTS[] = {{"weight", ARGUMENT_INTEGER}, {0}};

const struct plugin numa_aware_plugin = {
    .name = "numa-aware",
    .arguments = ARGUMENTS,
    .placed = numa_placed,
    .binding = numa_binding,
    .lost_assignment = numa_lost_assignment,
    .reads_request = numa_reads_request,
    .local_filter = numa_local_filter,
    .local_complaints = COMPLAINTS,
    .may_wait = numa_may_wait,
    .must_wait = numa_must_wait,
    .detail = numa_detail,
    .scores = numa_scores,
    .score = numa_score,
};
