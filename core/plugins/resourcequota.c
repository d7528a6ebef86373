/* resourcequota.c - admits a job only if its minResources fit every ResourceQuota of its namespace.
 *
 * Names are matched as written: `cpu` is not `requests.cpu`. */
#include "core/base/text.h"
#include "core/cycle/cycle.h"

/* What this cycle's admissions will add to a namespace's quotas. */
struct admitted {
    const char *namespace;
    struct demands demands;
};

struct quotas {
    struct ARRAY_OF(struct admitted) admitted;
    bool *was_dequeued; /* By job slot, when the cycle opened. */
};

static void *resourcequota_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct quotas *state = ARENA_NEW(cycle->arena, struct quotas);

    state->was_dequeued = ARENA_ARRAY(cycle->arena, bool, cycle->model->jobs.count);
    ARRAY_EACH (job, &cycle->waiting)
        state->was_dequeued[(*job)->slot] = (*job)->stamp.type == STAMP_DEQUEUED;
    return state;
}

static struct stored_list quotas_over(struct cycle *cycle, const struct job *job)
{
    return store_sorted(&cycle->model->store, KIND_RESOURCE_QUOTA, job->stored->object.namespace);
}

static struct demands *admitted_beside(struct instance *self, const struct job *job)
{
    struct quotas *state = self->state;
    const char *namespace = job->stored->object.namespace;

    ARRAY_EACH (admitted, &state->admitted)
        if (text_equal(admitted->namespace, namespace))
            return &admitted->demands;
    ARENA_PUSH(self->cycle->arena, &state->admitted, {.namespace = namespace});
    return &state->admitted.items[state->admitted.count - 1].demands;
}

static int128 pending_limits_milli(const struct job *job, const char *resource)
{
    struct arena scratch = {0};
    int128 milli = 0;

    ARRAY_EACH (task, &job->tasks) {
        if ((*task)->at.status != TASK_PENDING)
            continue;

        struct doc pod = stored_unpack((*task)->stored, &scratch);
        struct demands limits = pod_request(&scratch, &pod, REQUEST_LIMITS | REQUEST_POD_LEVEL);

        milli += demands_get(&limits, resource).milli;
        arena_reset(&scratch);
    }
    arena_deinit(&scratch);
    return milli;
}

/* What the job's waiting pods add to a quota's `used` under that name. */
static int128 pending_milli(struct cycle *cycle, const struct job *job, const char *name)
{
    if (text_starts_with(name, "limits."))
        return pending_limits_milli(job, name + strlen("limits."));
    if (text_starts_with(name, "requests."))
        name += strlen("requests.");
    else if (text_equal(name, "count/pods"))
        name = "pods";

    uint32_t dimension = dimension_find(&cycle->model->dimensions, name);
    return dimension_milli(dimension, tally_real(&job->pending, dimension));
}

/* A dequeued job keeps its pods, which the quotas have counted already. */
static struct demands still_to_charge(struct instance *self, const struct job *job)
{
    const struct quotas *state = self->state;
    struct arena *arena = self->cycle->arena;
    struct doc group = stored_unpack(job->stored, arena);
    struct demands demands = demands_read(arena, doc_path(&group, "spec.minResources"));

    if (!state->was_dequeued[job->slot])
        return demands;
    ARRAY_EACH (demand, &demands) {
        int128 counted = pending_milli(self->cycle, job, demand->resource);

        demand->quantity.milli -= MINIMUM(counted, demand->quantity.milli);
    }
    return demands;
}

static bool quota_allows(const struct stored *quota, const struct demand *demand,
                         struct quantity admitted, struct reason *why)
{
    const struct doc *limit = doc_get(doc_path(quota->doc, "status.hard"), demand->resource);
    struct quantity hard;
    struct quantity used;

    if (!limit || !doc_quantity(limit, &hard) ||
        !doc_quantity(doc_get(doc_path(quota->doc, "status.used"), demand->resource), &used))
        return true;

    int128 left = hard.milli - used.milli - admitted.milli;
    if (demand->quantity.milli <= left)
        return true;
    *why = (struct reason){
        .code = REASON_NAMESPACE_QUOTA,
        .object = quota->object.name,
        .resource = demand->resource,
        .needed = quantity_milli(demand->quantity),
        .available = saturate(MAXIMUM(left, 0)),
        .limit = quantity_milli(hard),
    };
    return false;
}

static enum vote resourcequota_enqueueable(struct instance *self, const struct job *job,
                                           struct reason *why)
{
    struct stored_list quotas = quotas_over(self->cycle, job);

    if (!quotas.count)
        return VOTE_PERMIT;

    struct demands demands = still_to_charge(self, job);
    const struct demands *admitted = admitted_beside(self, job);
    ARRAY_EACH (quota, &quotas)
        ARRAY_EACH (demand, &demands)
            if (!quota_allows(*quota, demand, demands_get(admitted, demand->resource), why))
                return VOTE_REJECT;
    return VOTE_PERMIT;
}

static void resourcequota_enqueued(struct instance *self, const struct job *job)
{
    if (!quotas_over(self->cycle, job).count)
        return;

    struct demands demands = still_to_charge(self, job);
    struct demands *admitted = admitted_beside(self, job);
    ARRAY_EACH (demand, &demands)
        demands_add(self->cycle->arena, admitted, *demand);
}

const struct plugin resourcequota_plugin = {
    .name = "resourcequota",
    .open = resourcequota_open,
    .enqueueable = resourcequota_enqueueable,
    .enqueued = resourcequota_enqueued,
};
