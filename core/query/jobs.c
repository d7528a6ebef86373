/* jobs.c - questions about one job. */
#include "core/query.h"
#include "core/state/state.h"

const struct reason *query_recorded_reason(const struct core *core, const struct object *group)
{
    const struct job *job =
        store_find(&core->model.store, KIND_POD_GROUP, group->namespace, group->name)->job;

    return job && job->wait_reason ? &job->wait_reason->reason : NULL;
}
