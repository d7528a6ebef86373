/* conformance.c - the cluster's own critical pods are never evicted. */
#include "core/cycle/cycle.h"

static bool conformance_victims(struct instance *self, const struct victim_request *asked,
                                bool *allowed)
{
    (void)self;
    for (uint32_t i = 0; i < asked->candidates.count; i++)
        allowed[i] = !asked->candidates.items[i]->pod.critical;
    return true;
}

const struct plugin conformance_plugin = {
    .name = "conformance", .victims = conformance_victims, .preempts_by_rank = true};
