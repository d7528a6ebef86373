/* pdb.c - keeps each choice of victims within the PodDisruptionBudgets.
 *
 * A budget's status says how many pods may go, but lags behind. So its allowance is less the
 * evictions of this cycle, and those before it that the status does not show yet: pods that it
 * counts as healthy and that no longer run.
 *
 * It nominates nobody for shuffle. Volcano's names every pod that it does not protect. */
#include "core/cycle/cycle.h"

struct budget {
    struct selector selector;
    const struct doc *disrupted; /* Pods that its allowance takes account of already. */
    int64_t allowance;           /* Follows every eviction on trial. */
    int64_t spent;
    uint64_t spent_in; /* The choice that `spent` belongs to. */
};

struct budgets {
    const char *namespace; /* An atom. */
    struct ARRAY_OF(struct budget) list;
};

struct pdb {
    struct ARRAY_OF(struct budgets *) namespaces; /* Read when first needed. */
    struct budgets **by_job;
    uint64_t choice;
};

static void *pdb_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct pdb *pdb = ARENA_NEW(cycle->arena, struct pdb);

    pdb->by_job = ARENA_ARRAY(cycle->arena, struct budgets *, cycle->model->jobs.count);
    return pdb;
}

static bool covers(const struct budget *budget, const struct task *task)
{
    return selector_matches(&budget->selector, task->pod.labels) &&
           !doc_get(budget->disrupted, task_name(task));
}

/* It reads the pods as observed, so it does not matter when in a cycle it is asked. */
static int64_t count_unshown(const struct task_list *pods, const struct budget *budget,
                             const struct doc *healthy)
{
    int64_t running = 0;
    int64_t ordered = 0;     /* Evictions that the API server has yet to show. */
    int64_t terminating = 0; /* Those that it shows. */

    ARRAY_EACH (entry, pods) {
        const struct task *task = *entry;

        if (!covers(budget, task))
            continue;
        running += task->pod.status == TASK_RUNNING && !task->evicted_ms;
        ordered += task->evicted_ms != 0;
        terminating += task->pod.status == TASK_RELEASING && task->pod.disrupted;
    }
    return healthy ? MAXIMUM(doc_int32(healthy, 0) - running, ordered) : ordered + terminating;
}

static struct task_list pods_in(struct cycle *cycle, const char *namespace)
{
    struct task_list pods = {0};

    TABLE_EACH (const struct stored, stored, &cycle->model->store.shelves[KIND_POD].by_name)
        if (stored->task && stored->task->pod.namespace == namespace)
            ARENA_PUSH(cycle->arena, &pods, stored->task);
    return pods;
}

static void charge(struct budgets *budgets, const struct task *victim, int times)
{
    ARRAY_EACH (budget, &budgets->list)
        budget->allowance -= covers(budget, victim) ? times : 0;
}

static struct budgets *read_budgets(struct cycle *cycle, const char *namespace)
{
    struct budgets *budgets = ARENA_NEW(cycle->arena, struct budgets);
    struct stored_list objects = {0};

    if (cycle->settings->disruption_budgets)
        objects = store_sorted(&cycle->model->store, KIND_DISRUPTION_BUDGET, namespace);
    budgets->namespace = namespace;

    struct task_list pods = objects.count ? pods_in(cycle, namespace) : (struct task_list){0};
    ARRAY_EACH (stored, &objects) {
        const struct doc *doc = (*stored)->doc;
        struct budget budget = {
            .selector = selector_read(&cycle->interner, doc_path(doc, "spec.selector")),
            .disrupted = doc_path(doc, "status.disruptedPods"),
            .allowance = doc_integer(doc_path(doc, "status.disruptionsAllowed"), 0),
        };

        if (!budget.selector.requirements.count)
            continue;
        budget.allowance -= count_unshown(&pods, &budget, doc_path(doc, "status.currentHealthy"));
        ARENA_PUSH(cycle->arena, &budgets->list, budget);
    }
    return budgets;
}

static struct budgets *budgets_for(struct instance *self, const struct task *task)
{
    struct pdb *pdb = self->state;
    struct budgets **known = &pdb->by_job[task->job->slot];

    for (uint32_t i = 0; !*known && i < pdb->namespaces.count; i++)
        if (pdb->namespaces.items[i]->namespace == task->pod.namespace)
            *known = pdb->namespaces.items[i];
    if (!*known) {
        *known = read_budgets(self->cycle, task->pod.namespace);
        ARENA_PUSH(self->cycle->arena, &pdb->namespaces, *known);
    }
    return *known;
}

/* Charges the pod to each budget that covers it, even if one of them is overdrawn. */
static bool spend(struct budgets *budgets, const struct task *task, uint64_t choice)
{
    bool affordable = true;

    ARRAY_EACH (budget, &budgets->list) {
        if (!covers(budget, task))
            continue;
        budget->spent = budget->spent_in == choice ? budget->spent + 1 : 1;
        budget->spent_in = choice;
        affordable &= budget->spent <= budget->allowance;
    }
    return affordable;
}

/* As in Volcano, a pod without labels is never a victim. */
static bool pdb_victims(struct instance *self, const struct victim_request *asked, bool *allowed)
{
    struct pdb *pdb = self->state;

    if (asked->type != EVICTION_PREEMPT && asked->type != EVICTION_RECLAIM)
        return false;
    pdb->choice++;
    for (uint32_t i = 0; i < asked->candidates.count; i++) {
        const struct task *task = asked->candidates.items[i];

        allowed[i] = task->pod.labels->count && spend(budgets_for(self, task), task, pdb->choice);
    }
    return true;
}

/* A pod that is on a node by its own document is only ever removed as a victim, and placed to undo
 * that. */
static bool is_victim(const struct task *task)
{
    return task->pod.node_name && task_is_in_cycle(task);
}

static bool pdb_placed(struct instance *self, const struct task *task, const struct node *node)
{
    (void)node;
    if (is_victim(task))
        charge(budgets_for(self, task), task, -1);
    return true;
}

static void pdb_removed(struct instance *self, const struct task *task, const struct node *node)
{
    (void)node;
    if (is_victim(task))
        charge(budgets_for(self, task), task, 1);
}

const struct plugin pdb_plugin = {
    .name = "pdb",
    .open = pdb_open,
    .victims = pdb_victims,
    .placed = pdb_placed,
    .removed = pdb_removed,
};
