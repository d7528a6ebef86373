#include "tools/scheduler/metrics/evictions.h"

#include "tools/scheduler/metrics/families.h"

enum eviction_result {
    RESULT_STARTED,
    RESULT_GONE,
    RESULT_BROKEN,
    RESULT_FAILED,
    RESULT_NO_CLAIMANT,
    RESULT_COUNT,
};

static const char *const RESULT_NAMES[RESULT_COUNT] = {
    "claimant-started", "claimant-gone", "promise-broken", "not-carried-out", "no-claimant"};

struct waiting_claimant {
    char *pod; /* NAMESPACE/NAME */
    struct ARRAY_OF(struct decision_id) evictions;
};

static void count(const struct eviction_counter *counter, enum eviction_result result,
                  uint32_t evictions)
{
    registry_add(counter->registry, LABELLED(EVICTIONS, RESULT_NAMES[result]), evictions);
}

static void claimant_destroy(struct waiting_claimant *claimant)
{
    ARRAY_DEINIT(&claimant->evictions);
    free(claimant->pod);
    free(claimant);
}

static void conclude(struct eviction_counter *counter, const char *namespace, const char *name,
                     enum eviction_result result)
{
    if (!counter->by_claimant.count)
        return;
    buffer_clear(&counter->key);
    buffer_printf(&counter->key, "%s/%s", namespace, name);

    struct waiting_claimant *claimant =
        table_find_named(&counter->by_claimant, buffer_text(&counter->key));
    if (!claimant)
        return;
    count(counter, result, claimant->evictions.count);
    table_remove_named(&counter->by_claimant, claimant);
    claimant_destroy(claimant);
}

static void follow(struct eviction_counter *counter, const char *pod, struct decision_id id)
{
    struct waiting_claimant *claimant = table_find_named(&counter->by_claimant, pod);

    if (!claimant) {
        claimant = NEW(struct waiting_claimant);
        claimant->pod = memory_copy_text(pod);
        table_insert_named(&counter->by_claimant, claimant);
    }
    ARRAY_PUSH(&claimant->evictions, id);
}

void eviction_counter_see_cycle(struct eviction_counter *counter, const struct verdict *verdict)
{
    for (uint32_t i = 0; !verdict->dry_run && i < verdict->decisions.count; i++) {
        const struct decision *decision = &verdict->decisions.items[i];

        if (decision->type == DECISION_BIND)
            conclude(counter, decision->namespace, decision->name, RESULT_STARTED);
        else if (decision->type == DECISION_UNPIPELINE)
            conclude(counter, decision->namespace, decision->name, RESULT_BROKEN);
        else if (decision->type == DECISION_EVICT && *decision->beneficiary)
            follow(counter, decision->beneficiary, (struct decision_id){verdict->cycle, i});
        else if (decision->type == DECISION_EVICT)
            count(counter, RESULT_NO_CLAIMANT, 1);
    }
}

void eviction_counter_see_closure(struct eviction_counter *counter, const struct closure *closure)
{
    if (closure->outcome == OUTCOME_APPLIED)
        return;
    TABLE_EACH (struct waiting_claimant, claimant, &counter->by_claimant)
        for (uint32_t i = claimant->evictions.count; i-- > 0;) {
            struct decision_id id = claimant->evictions.items[i];

            if (id.cycle != closure->first.cycle || id.index < closure->first.index ||
                id.index - closure->first.index >= closure->count)
                continue;
            count(counter, RESULT_FAILED, 1);
            ARRAY_SWAP_REMOVE(&claimant->evictions, i);
        }
}

void eviction_counter_see_pod_go(struct eviction_counter *counter, const char *namespace,
                                 const char *name)
{
    conclude(counter, namespace, name, RESULT_GONE);
}

void eviction_counter_end_term(struct eviction_counter *counter)
{
    TABLE_EACH (struct waiting_claimant, claimant, &counter->by_claimant)
        claimant_destroy(claimant);
    table_deinit(&counter->by_claimant);
    counter->by_claimant = (struct table){0};
}

void eviction_counter_init(struct eviction_counter *counter, struct registry *registry)
{
    *counter = (struct eviction_counter){.registry = registry};
    for (enum eviction_result result = RESULT_STARTED; result < RESULT_COUNT; result++)
        count(counter, result, 0);
}

void eviction_counter_deinit(struct eviction_counter *counter)
{
    eviction_counter_end_term(counter);
    buffer_deinit(&counter->key);
}
