/* kubelet.c - a bound pod runs from the next tick, until its tephra.sim/run-for is over. */
#include "core/base/timestamp.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"

void kubelet_take_on(struct world *world, struct sim_object *pod, const struct doc *document)
{
    int64_t run_for_ms;

    pod->started = true;
    if (stored_finished(pod))
        return;
    if (pod->pending)
        timer_set(world, TIMER_START, world->now_ms + 1, pod);
    if (duration_parse(annotation_get(document, RUN_FOR_ANNOTATION), &run_for_ms))
        timer_set(world, TIMER_FINISH, world->now_ms + run_for_ms, pod);
}

void kubelet_start(struct world *world, struct arena *arena, struct sim_object *pod)
{
    if (!pod->pending)
        return;

    struct doc document = stored_read(pod, arena);
    field_set_text(arena, &document, "status.phase", "Running");
    field_default(arena, &document, "status.startTime",
                  doc_of_time(arena, time_whole_seconds(world->now_ms)));
    condition_set(arena, &document, "Ready", true, world->now_ms);
    world_update(world, pod, &document);
}

void kubelet_finish(struct world *world, struct arena *arena, struct sim_object *pod)
{
    if (pod->terminating || stored_finished(pod))
        return;

    struct doc document = stored_read(pod, arena);
    field_set_text(arena, &document, "status.phase", "Succeeded");
    condition_set(arena, &document, "Ready", false, world->now_ms);
    world_update(world, pod, &document);
}
