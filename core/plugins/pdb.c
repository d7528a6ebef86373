/* pdb.c - keeps each choice of victims within the PodDisruptionBudgets.
 *
 * A budget's status says how many pods may go, but lags behind. So its allowance is less the
 * evictions of this cycle, and those before it that the status does not show yet: pods that it
 * counts as healthy and that no longer run.
 *
 * It nominates nobody for shuffle. Volcano's names every pod that it does not protect. */
#include "core/cycle/cycle.h"
#include "core/model/postings.h"

struct budget {
    struct selector selector;
    const struct doc *disrupted; /* Pods that its allowance takes account of already. */
    int64_t allowance;           /* Follows every eviction on trial. */
    int64_t spent;
    uint64_t spent_in; /* The choice that `spent` belongs to. */

    /* Its pods, as observed, so it does not matter when in a cycle they are counted. */
    int64_t running;
    int64_t ordered;     /* Evictions that the API server has yet to show. */
    int64_t terminating; /* Those that it shows. */
};

struct budgets {
    const char *namespace; /* An atom. */
    struct selector_index index;
};

struct pdb {
    struct ARRAY_OF(struct budgets *) namespaces; /* Read when first needed. */
    struct budgets **by_job;
    uint64_t choice;
    struct arena scratch;
};

static void *pdb_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct pdb *pdb = ARENA_NEW(cycle->arena, struct pdb);

    pdb->by_job = ARENA_ARRAY(cycle->arena, struct budgets *, cycle->model->jobs.count);
    return pdb;
}

static void pdb_close(struct instance *self)
{
    struct pdb *pdb = self->state;

    ARRAY_EACH (budgets, &pdb->namespaces)
        selector_index_deinit(&(*budgets)->index);
    arena_deinit(&pdb->scratch);
    pdb->namespaces.count = 0;
}

static struct item_list covering(struct pdb *pdb, const struct budgets *budgets,
                                 const struct task *task)
{
    uint32_t kept = 0;

    arena_reset(&pdb->scratch);

    struct item_list found = selector_index_find(&budgets->index, task->pod.labels, &pdb->scratch);
    ARRAY_EACH (item, &found) {
        const struct budget *budget = *item;

        if (selector_matches(&budget->selector, task->pod.labels) &&
            !doc_get(budget->disrupted, task_name(task)))
            found.items[kept++] = *item;
    }
    found.count = kept;
    return found;
}

static void count_pod(struct pdb *pdb, const struct budgets *budgets, const struct task *task)
{
    struct item_list found = covering(pdb, budgets, task);

    ARRAY_EACH (item, &found) {
        struct budget *budget = *item;

        budget->running += task->pod.status == TASK_RUNNING && !task->evicted_ms;
        budget->ordered += task->evicted_ms != 0;
        budget->terminating += task->pod.status == TASK_RELEASING && task->pod.disrupted;
    }
}

static int64_t allowance_of(const struct budget *budget, const struct doc *status)
{
    const struct doc *healthy = doc_get(status, "currentHealthy");
    int64_t unshown = healthy ? MAXIMUM(doc_int32(healthy, 0) - budget->running, budget->ordered)
                              : budget->ordered + budget->terminating;

    return doc_integer(doc_get(status, "disruptionsAllowed"), 0) - unshown;
}

static struct budgets *read_budgets(struct pdb *pdb, struct cycle *cycle, const char *namespace)
{
    struct budgets *budgets = ARENA_NEW(cycle->arena, struct budgets);
    struct stored_list objects = {0};

    if (cycle->settings->disruption_budgets)
        objects = store_sorted(&cycle->model->store, KIND_DISRUPTION_BUDGET, namespace);
    budgets->namespace = namespace;

    struct budget *all = ARENA_ARRAY(cycle->arena, struct budget, objects.count);
    for (uint32_t i = 0; i < objects.count; i++) {
        const struct doc *doc = objects.items[i]->doc;

        all[i].selector = selector_read(&cycle->interner, doc_path(doc, "spec.selector"));
        all[i].disrupted = doc_path(doc, "status.disruptedPods");
        if (all[i].selector.requirements.count)
            selector_index_add(&budgets->index, &all[i].selector, &all[i]);
    }
    if (selector_index_is_empty(&budgets->index))
        return budgets;
    TABLE_EACH (const struct stored, stored, &cycle->model->store.shelves[KIND_POD].by_name)
        if (stored->task && stored->task->pod.namespace == namespace)
            count_pod(pdb, budgets, stored->task);
    for (uint32_t i = 0; i < objects.count; i++)
        all[i].allowance = allowance_of(&all[i], doc_get(objects.items[i]->doc, "status"));
    return budgets;
}

/* The budgets that cover the pod. Valid until the next call. */
static struct item_list budgets_for(struct instance *self, const struct task *task)
{
    struct pdb *pdb = self->state;
    struct budgets **known = &pdb->by_job[task->job->slot];

    for (uint32_t i = 0; !*known && i < pdb->namespaces.count; i++)
        if (pdb->namespaces.items[i]->namespace == task->pod.namespace)
            *known = pdb->namespaces.items[i];
    if (!*known) {
        *known = read_budgets(pdb, self->cycle, task->pod.namespace);
        ARENA_PUSH(self->cycle->arena, &pdb->namespaces, *known);
    }
    return covering(pdb, *known, task);
}

/* Charges the pod to each budget that covers it, even if one of them is overdrawn. */
static bool spend(struct item_list budgets, uint64_t choice)
{
    bool affordable = true;

    ARRAY_EACH (item, &budgets) {
        struct budget *budget = *item;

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

        allowed[i] = task->pod.labels->count && spend(budgets_for(self, task), pdb->choice);
    }
    return true;
}

/* A pod that is on a node by its own document is only ever removed as a victim, and placed to undo
 * that. */
static void charge(struct instance *self, const struct task *task, int times)
{
    if (!task->pod.node_name || !task_is_in_cycle(task))
        return;

    struct item_list budgets = budgets_for(self, task);
    ARRAY_EACH (item, &budgets)
        ((struct budget *)*item)->allowance -= times;
}

static bool pdb_placed(struct instance *self, const struct task *task, const struct node *node)
{
    (void)node;
    charge(self, task, -1);
    return true;
}

static void pdb_removed(struct instance *self, const struct task *task, const struct node *node)
{
    (void)node;
    charge(self, task, 1);
}

const struct plugin pdb_plugin = {
    .name = "pdb",
    .open = pdb_open,
    .close = pdb_close,
    .victims = pdb_victims,
    .preempts_by_rank = true,
    .placed = pdb_placed,
    .removed = pdb_removed,
};
