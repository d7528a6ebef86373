/* kubelet.c - a bound pod runs from the next tick, until its tephra.sim/run-for is over. */
#include "core/base/timestamp.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"

void kubelet_take_on(struct store *store, struct stored *pod, const struct doc *document)
{
    int64_t run_for_ms;

    pod->started = true;
    if (stored_finished(pod))
        return;
    if (pod->pending)
        timer_set(store, TIMER_START, store->now_ms + 1, pod);
    if (duration_parse(annotation_get(document, RUN_FOR_ANNOTATION), &run_for_ms))
        timer_set(store, TIMER_FINISH, store->now_ms + run_for_ms, pod);
}

void kubelet_start(struct store *store, struct arena *arena, struct stored *pod)
{
    if (!pod->pending)
        return;

    struct doc document = stored_read(pod, arena);
    field_set_text(arena, &document, "status.phase", "Running");
    field_default(arena, &document, "status.startTime",
                  doc_of_time(arena, time_whole_seconds(store->now_ms)));
    condition_set(arena, &document, "Ready", true, store->now_ms);
    store_update(store, pod, &document);
}

void kubelet_finish(struct store *store, struct arena *arena, struct stored *pod)
{
    if (pod->terminating || stored_finished(pod))
        return;

    struct doc document = stored_read(pod, arena);
    field_set_text(arena, &document, "status.phase", "Succeeded");
    condition_set(arena, &document, "Ready", false, store->now_ms);
    store_update(store, pod, &document);
}
