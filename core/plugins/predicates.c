/* predicates.c - Kubernetes' own rules for which nodes a pod may use. */
#include <string.h>

#include "core/base/timestamp.h"
#include "core/cycle/vector.h"
#include "core/plugins/dra/dra.h"
#include "core/plugins/nodes/pod_affinity.h"
#include "core/plugins/nodes/spread.h"
#include "core/plugins/volumes/volumes.h"

#define BIND_TIMEOUT "volumebinding.bindTimeoutSeconds"
#define DRA_SWITCH "predicate.DynamicResourceAllocationEnable"
#define DRA_TIMEOUT "dynamicresources.filterTimeoutSeconds"
#define OLD_GPU_SHARING "predicate.GPUSharingEnable"
#define OLD_GPU_NUMBER "predicate.GPUNumberEnable"

enum {
    DEFAULT_BIND_TIMEOUT_SECONDS = 600
};

struct predicates {
    bool node_affinity;
    bool ports;
    bool taints;
    bool pod_affinity;
    bool spread;
    bool volume_limits;
    bool volume_zones;
    bool volume_binding;
    int64_t bind_timeout_ms;

    struct domain_counts counted_pods;
    struct dra_cache dra_cache;
    struct plan { /* For the task that filters() last saw. */
        struct affinity_plan affinity;
        struct spread_plan spread;
        struct claim_list claims;
        bool only_devices; /* None of those has anything to say. */
    } plan;
};

/* Volcano's user guide still shows these, for releases up to 1.8.2. */
static void check_moved(const struct doc *arguments, const char *name, struct checker *checker)
{
    if (argument_boolean(arguments, name, false))
        checker_report(checker, SEVERITY_ADVICE, doc_get(arguments, name),
                       "%s has no effect, as in Volcano: add the plugin deviceshare, with "
                       "deviceshare%s",
                       name, strchr(name, '.'));
}

static void predicates_check(const struct doc *arguments, struct checker *checker)
{
    check_moved(arguments, OLD_GPU_SHARING, checker);
    check_moved(arguments, OLD_GPU_NUMBER, checker);
    if (argument_integer(arguments, BIND_TIMEOUT, 1) <= 0)
        checker_report(checker, SEVERITY_IGNORED, doc_get(arguments, BIND_TIMEOUT),
                       BIND_TIMEOUT " must be positive, so it stays %d",
                       DEFAULT_BIND_TIMEOUT_SECONDS);
    if (!argument_boolean(arguments, DRA_SWITCH, true))
        checker_report(checker, SEVERITY_ADVICE, doc_get(arguments, DRA_SWITCH),
                       DRA_SWITCH
                       " cannot turn DRA off: as in Volcano, claims are allocated anyway");
    if (doc_get(arguments, DRA_TIMEOUT))
        checker_report(checker, SEVERITY_ADVICE, doc_get(arguments, DRA_TIMEOUT),
                       DRA_TIMEOUT " has no effect: the search for devices is bounded in steps");
}

static bool is_enabled(const struct instance *self, const char *name)
{
    return argument_boolean(self->arguments, name, true);
}

static void *predicates_configure(struct instance *self)
{
    struct predicates *enabled = ARENA_NEW(&self->arena, struct predicates);
    int64_t timeout_seconds = argument_integer(self->arguments, BIND_TIMEOUT, 0);

    enabled->node_affinity = is_enabled(self, "predicate.NodeAffinityEnable");
    enabled->ports = is_enabled(self, "predicate.NodePortsEnable");
    enabled->taints = is_enabled(self, "predicate.TaintTolerationEnable");
    enabled->pod_affinity = is_enabled(self, "predicate.PodAffinityEnable");
    enabled->spread = is_enabled(self, "predicate.PodTopologySpreadEnable");
    enabled->volume_limits = is_enabled(self, "predicate.NodeVolumeLimitsEnable");
    enabled->volume_zones = is_enabled(self, "predicate.VolumeZoneEnable");
    enabled->volume_binding = is_enabled(self, "predicate.VolumeBindingEnable");
    enabled->bind_timeout_ms =
        SECOND_MS * (timeout_seconds > 0 ? timeout_seconds : DEFAULT_BIND_TIMEOUT_SECONDS);
    return enabled;
}

static void predicates_drop_cache(struct instance *self)
{
    struct predicates *predicates = self->settings;

    domain_counts_deinit(&predicates->counted_pods);
    dra_cache_deinit(&predicates->dra_cache);
}

static struct dra *dra_of(struct instance *self)
{
    struct predicates *predicates = self->settings;

    return self->cycle->dra ? self->cycle->dra : dra_open(self->cycle, &predicates->dra_cache);
}

static void *predicates_open(struct instance *self)
{
    struct predicates *predicates = self->settings;

    /* The last claim takes its selectors with it, and what was worked out for them. */
    if (!self->cycle->dra && !self->cycle->model->store.shelves[KIND_RESOURCE_CLAIM].by_name.count)
        dra_cache_deinit(&predicates->dra_cache);
    domain_counts_open(&predicates->counted_pods, self->cycle);
    volume_waits_review(self->cycle);
    return NULL;
}

static void predicates_close(struct instance *self)
{
    storage_close(self->cycle);
    dra_close(self->cycle);
}

static bool predicates_pre_filter(struct instance *self, const struct task *task,
                                  struct reason *why)
{
    const struct predicates *enabled = self->settings;
    const struct pod *pod = &task->pod;
    struct cycle *cycle = self->cycle;

    if (pod->inter_pod && pod->inter_pod->has_invalid_selector) {
        *why = (struct reason){
            REASON_INVALID, arena_printf(cycle->arena, "Pod/%s", task_name(task)),
            .detail = "a selector of its pod affinity or spread constraints is invalid"};
        return false;
    }
    if (pod->mounts.count &&
        ((enabled->volume_zones && !claims_have_zones(storage_get(cycle), task, why)) ||
         (enabled->volume_binding && !claims_can_bind(storage_get(cycle), task, why))))
        return false;
    return !pod->claims.count || dra_pre_filter(dra_of(self), task, why);
}

static const struct complaint *predicates_fixed_filter(struct instance *self,
                                                       const struct constraints *constraints,
                                                       const struct node *node)
{
    static const struct taint cordon = {"node.kubernetes.io/unschedulable", "", EFFECT_NO_SCHEDULE};
    static const struct complaint cordoned = {COMPLAINT_UNRESOLVABLE, "cordon",
                                              "node(s) were unschedulable"};
    static const struct complaint unselected = {
        COMPLAINT_UNRESOLVABLE, "node-affinity",
        "node(s) didn't match Pod's node affinity/selector"};
    static const struct complaint tainted = {COMPLAINT_UNRESOLVABLE, "taints",
                                             "node(s) had untolerated taint(s)"};
    const struct predicates *enabled = self->settings;

    if (node->machine.cordoned && !constraints_tolerate(constraints, &cordon))
        return &cordoned;
    if (enabled->node_affinity &&
        !constraints_select(constraints, node->machine.labels, node->name))
        return &unselected;
    return enabled->taints && !node_is_tolerated(node, constraints) ? &tainted : NULL;
}

static bool predicates_enforces_selector(struct instance *self)
{
    return ((const struct predicates *)self->settings)->node_affinity;
}

enum {
    TOO_MANY_PODS = 1,
    PORT_TAKEN = 2,
};

static const struct complaint LOCAL_COMPLAINTS[] = {
    {COMPLAINT_RESOLVABLE, "pod-count", "node(s) pod number exceeded"},
    {COMPLAINT_RESOLVABLE, "host-ports",
     "node(s) didn't have free ports for the requested pod ports"},
    {0},
};

static bool ports_conflict(const struct shape *left, const struct shape *right)
{
    ARRAY_EACH (wanted, &left->ports)
        ARRAY_EACH (taken, &right->ports)
            if (wanted->number == taken->number && wanted->protocol == taken->protocol &&
                (!wanted->address || !taken->address || wanted->address == taken->address))
                return true;
    return false;
}

static bool port_is_taken(const struct shape *shape, const struct node *node)
{
    for (uint32_t i = 0; node->view_ports && i < node->tasks.count; i++)
        if (node->tasks.items[i]->at.in_view &&
            ports_conflict(shape, node->tasks.items[i]->pod.shape))
            return true;
    return false;
}

VECTOR_BODY void count_pods_body(size_t count, const double *restrict pods,
                                 const double *restrict limit, uint8_t *restrict complaints)
{
    for (size_t i = 0; i < count; i++)
        complaints[i] |= pods[i] >= limit[i] ? TOO_MANY_PODS : 0;
}
VECTOR_FUNCTION(count_pods,
                (size_t count, const double *pods, const double *limit, uint8_t *complaints),
                (count, pods, limit, complaints))

static void predicates_local_filter(struct instance *self, const struct shape *shape,
                                    struct span span, uint8_t *complaints)
{
    const struct predicates *enabled = self->settings;
    struct columns *columns = self->cycle->columns;
    struct span_room rooms[2];

    count_pods(self->cycle, span.count, span_values(span, columns->view_count, &rooms[0]),
               span_values(span, columns_get(columns, DIMENSION_PODS)->allocatable, &rooms[1]),
               complaints);
    for (uint32_t i = 0; shape->ports.count && enabled->ports && i < span.count; i++)
        if (port_is_taken(shape, columns->nodes.items[span_index(span, i)]))
            complaints[i] |= PORT_TAKEN;
}

static bool predicates_filters(struct instance *self, const struct task *task)
{
    struct predicates *predicates = self->settings;
    struct domain_counts *counted_pods = &predicates->counted_pods;
    struct plan *plan = &predicates->plan;
    bool filters = false;

    *plan = (struct plan){0};
    domain_counts_begin(counted_pods);
    if (predicates->pod_affinity)
        filters |= affinity_plan_make(counted_pods, task, &plan->affinity);
    if (predicates->spread)
        filters |= spread_plan_filter(counted_pods, task, &plan->spread);
    if (task->pod.mounts.count)
        plan->claims = claims_of(storage_get(self->cycle), task, &counted_pods->scratch);
    plan->only_devices = !filters && !plan->claims.count;
    return !plan->only_devices || task->pod.claims.count;
}

static void key_headcounts(struct domain_counts *counted_pods, const struct headcounts *counts)
{
    domain_counts_key_number(counted_pods, counts->count);
    ARRAY_EACH (count, counts)
        domain_counts_key_number(counted_pods, (*count)->shared.serial);
}

/* filter() reads nothing but the plan, so tasks with equal rules and plans are alike. */
static uint64_t predicates_task_class(struct instance *self, const struct task *task)
{
    struct predicates *predicates = self->settings;
    struct domain_counts *counted_pods = &predicates->counted_pods;
    const struct plan *plan = &predicates->plan;
    bool fresh;

    if (task->pod.claims.count)
        return plan->only_devices ? dra_task_class(dra_of(self), task) : 0;
    domain_counts_key_start(counted_pods, 'c');
    domain_counts_key_number(counted_pods, (uintptr_t)task->pod.inter_pod);
    domain_counts_key_number(counted_pods, (uintptr_t)task->pod.namespace);
    /* They say whether it could be the first of the pods that it wants. */
    domain_counts_key_number(counted_pods,
                             plan->affinity.wanted.count ? task->pod.labels->shared.serial : 0);
    key_headcounts(counted_pods, &plan->affinity.wanted);
    key_headcounts(counted_pods, &plan->affinity.avoided);
    key_headcounts(counted_pods, &plan->affinity.avoiding);
    domain_counts_key_number(counted_pods, plan->spread.counts.count);
    ARRAY_EACH (count, &plan->spread.counts) {
        domain_counts_key_number(counted_pods, count->pods->shared.serial);
        domain_counts_key_number(counted_pods, (uint64_t)count->most_pods);
    }
    if (plan->claims.count &&
        !claims_describe(storage_get(self->cycle), &plan->claims, &counted_pods->key))
        return 0;
    return (uintptr_t)intern_shared(&self->cycle->interner, "task class",
                                    buffer_bytes(&counted_pods->key), sizeof(struct shared),
                                    &fresh);
}

/* More pods can satisfy an affinity. They never lift any other refusal. */
static bool predicates_refusals_last(struct instance *self, const struct task *task)
{
    const struct predicates *predicates = self->settings;

    return !task->pod.claims.count && !predicates->plan.affinity.wanted.count;
}

static const struct node_list *predicates_only_nodes(struct instance *self, const struct task *task)
{
    const struct predicates *predicates = self->settings;
    const struct node_list *nodes =
        predicates->volume_binding ? nodes_of_bound_claims(self->cycle, &predicates->plan.claims)
                                   : NULL;

    (void)task;
    return nodes ? nodes : affinity_only_nodes(self->cycle, &predicates->plan.affinity);
}

/* Keeps the first of the gravest complaints, and returns whether a graver one may still come. */
static bool note(const struct complaint **gravest, const struct complaint *complaint)
{
    if (complaint && (!*gravest || complaint->grade > (*gravest)->grade))
        *gravest = complaint;
    return !*gravest || (*gravest)->grade == COMPLAINT_RESOLVABLE;
}

static void filter_with_volumes(struct instance *self, const struct task *task,
                                const struct node *node, const struct complaint **gravest)
{
    const struct predicates *enabled = self->settings;
    const struct plan *plan = &enabled->plan;
    struct storage *storage = storage_get(self->cycle);

    if (enabled->volume_limits &&
        !note(gravest, volume_limit_complaint(storage, &plan->claims, node)))
        return;
    if (enabled->volume_zones && !note(gravest, volume_zone_complaint(storage, task, node)))
        return;
    if (note(gravest, spread_complaint(&plan->spread, node)) && enabled->volume_binding)
        note(gravest, volume_binding_complaint(storage, &plan->claims, node));
}

static const struct complaint *predicates_filter(struct instance *self, const struct task *task,
                                                 const struct node *node)
{
    const struct plan *plan = &((const struct predicates *)self->settings)->plan;
    const struct complaint *gravest = NULL;

    if (plan->only_devices)
        return task->pod.claims.count ? dra_filter(dra_of(self), task, node) : NULL;
    if (!note(&gravest, affinity_complaint(&plan->affinity, node)))
        return gravest;
    if (plan->claims.count)
        filter_with_volumes(self, task, node, &gravest);
    else
        note(&gravest, spread_complaint(&plan->spread, node));
    if (task->pod.claims.count && note(&gravest, NULL))
        note(&gravest, dra_filter(dra_of(self), task, node));
    return gravest;
}

static bool predicates_must_wait(struct instance *self, const struct task *task,
                                 const struct node *node)
{
    return task->pod.claims.count && dra_must_wait(dra_of(self), task, node);
}

static bool predicates_scores(struct instance *self, const struct task *task)
{
    return task->pod.claims.count && dra_scores(dra_of(self), task);
}

static bool predicates_score(struct instance *self, const struct task *task,
                             const struct candidates *group, struct scores scores)
{
    dra_score(dra_of(self), task, group, scores);
    return true;
}

/* Volcano's dry runs tell a plugin of the victims only if it has enablePreemptable or
 * enabledAllocatable on. With neither, inter-pod affinity sees the victims stay. */
static bool predicates_bars_dry_run(struct instance *self, const struct task *task,
                                    const struct node *node)
{
    if (switch_is_on(self->switches, SWITCH_PREEMPTABLE) ||
        switch_is_on(self->switches, SWITCH_ALLOCATABLE))
        return false;

    const struct predicates *predicates = self->settings;
    return predicates_filters(self, task) && affinity_complaint(&predicates->plan.affinity, node);
}

/* Every policy's plugins are told of a placement, and the job's own reserves its volumes. */
static bool binds_volumes(const struct instance *self, const struct task *task)
{
    const struct predicates *enabled = self->settings;

    return task->pod.mounts.count && !task->pod.node_name && enabled->volume_binding &&
           switch_is_on(self->switches, SWITCH_PREDICATE) && job_policy(task->job) == self->policy;
}

/* Likewise its devices. Before any pod has asked for one, nothing has to follow an eviction. */
static bool follows_claims(const struct instance *self, const struct task *task)
{
    return task->pod.claims.count && job_policy(task->job) == self->policy &&
           (self->cycle->dra || !task->pod.node_name);
}

static bool predicates_placed(struct instance *self, const struct task *task,
                              const struct node *node)
{
    return (!binds_volumes(self, task) || volumes_reserve(storage_get(self->cycle), task, node)) &&
           (!follows_claims(self, task) || dra_placed(dra_of(self), task, node));
}

static void predicates_removed(struct instance *self, const struct task *task,
                               const struct node *node)
{
    (void)node;
    if (binds_volumes(self, task))
        volumes_unreserve(storage_get(self->cycle), task);
    if (follows_claims(self, task))
        dra_removed(dra_of(self), task);
}

static void predicates_binding(struct instance *self, const struct task *task,
                               struct decision *bind)
{
    const struct predicates *predicates = self->settings;

    if (binds_volumes(self, task))
        volumes_order(storage_get(self->cycle), task, bind,
                      self->cycle->time_ms + predicates->bind_timeout_ms);
    if (follows_claims(self, task))
        dra_binding(dra_of(self), task, bind);
}

static const struct argument ARGUMENTS[] = {
    {"predicate.NodeAffinityEnable", ARGUMENT_BOOLEAN},
    {"predicate.NodePortsEnable", ARGUMENT_BOOLEAN},
    {"predicate.TaintTolerationEnable", ARGUMENT_BOOLEAN},
    {"predicate.PodAffinityEnable", ARGUMENT_BOOLEAN},
    {"predicate.PodTopologySpreadEnable", ARGUMENT_BOOLEAN},
    {"predicate.NodeVolumeLimitsEnable", ARGUMENT_BOOLEAN},
    {"predicate.VolumeZoneEnable", ARGUMENT_BOOLEAN},
    {"predicate.VolumeBindingEnable", ARGUMENT_BOOLEAN},
    {BIND_TIMEOUT, ARGUMENT_INTEGER},
    /* Accepted, and without effect. */
    {DRA_SWITCH, ARGUMENT_BOOLEAN},
    {"predicate.CacheEnable", ARGUMENT_BOOLEAN},
    {"volumebinding.weight", ARGUMENT_INTEGER},
    {"volumebinding.shape", ARGUMENT_OTHER},
    {DRA_TIMEOUT, ARGUMENT_INTEGER},
    {OLD_GPU_SHARING, ARGUMENT_BOOLEAN},
    {OLD_GPU_NUMBER, ARGUMENT_BOOLEAN},
    {0},
};

const struct plugin predicates_plugin = {
    .name = "predicates",
    .follows_pod_view = true,
    .bars_dry_run = predicates_bars_dry_run,
    .arguments = ARGUMENTS,
    .check = predicates_check,
    .configure = predicates_configure,
    .drop_cache = predicates_drop_cache,
    .open = predicates_open,
    .close = predicates_close,
    .placed = predicates_placed,
    .removed = predicates_removed,
    .binding = predicates_binding,
    .fixed_filter = predicates_fixed_filter,
    .enforces_selector = predicates_enforces_selector,
    .local_filter = predicates_local_filter,
    .local_complaints = LOCAL_COMPLAINTS,
    .pre_filter = predicates_pre_filter,
    .filters = predicates_filters,
    .task_class = predicates_task_class,
    .refusals_last = predicates_refusals_last,
    .only_nodes = predicates_only_nodes,
    .filter = predicates_filter,
    .must_wait = predicates_must_wait,
    .allocates_claims = true,
    .scores = predicates_scores,
    .score = predicates_score,
};
