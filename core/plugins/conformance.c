/* conformance.c - the cluster's own critical pods are never evicted. */
#include "core/cycle/cycle.h"

static bool conformance_victims(struct instance *self, const struct claim *claim, bool *allowed)
{
    (void)self;
    for (uint32_t i = 0; i < claim->candidates.count; i++)
        allowed[i] = !claim->candidates.items[i]->pod.critical;
    return true;
}

const struct plugin conformance_plugin = {
    .name = "conformance", .victims = conformance_victims, .preempts_by_rank = true};
