/* pdb.c - keeps each choice of victims within the PodDisruptionBudgets.
 *
 * It nominates nobody for shuffle. Volcano's names every pod that it does not protect. */
#include "core/cycle/cycle.h"

struct budget {
    struct selector selector;
    const struct doc *disrupted; /* Pods that its allowance takes account of already. */
    int64_t allowance;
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

static struct budgets *read_budgets(struct cycle *cycle, const char *namespace)
{
    struct budgets *budgets = ARENA_NEW(cycle->arena, struct budgets);
    struct stored_list objects = {0};

    if (cycle->settings->disruption_budgets)
        objects = store_sorted(&cycle->model->store, KIND_DISRUPTION_BUDGET, namespace);
    budgets->namespace = namespace;
    ARRAY_EACH (stored, &objects) {
        const struct doc *doc = (*stored)->doc;
        struct budget budget = {
            .selector = selector_read(&cycle->interner, doc_path(doc, "spec.selector")),
            .disrupted = doc_path(doc, "status.disruptedPods"),
            .allowance = doc_integer(doc_path(doc, "status.disruptionsAllowed"), 0),
        };

        if (budget.selector.requirements.count)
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
        if (!selector_matches(&budget->selector, task->pod.labels) ||
            doc_get(budget->disrupted, task_name(task)))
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

const struct plugin pdb_plugin = {
    .name = "pdb",
    .open = pdb_open,
    .victims = pdb_victims,
};
