/* kubelet.c - a bound pod runs from the next tick, until its tephra.sim/run-for is over. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/device_keys.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"

void kubelet_take_on(struct world *world, struct sim_object *pod)
{
    pod->started = true;
    if (stored_finished(pod))
        return;
    if (pod->pending)
        timer_set(world, TIMER_START, world->now_ms + 1, pod);
    if (pod->run_for_ms != TIME_NEVER)
        timer_set(world, TIMER_FINISH, world->now_ms + pod->run_for_ms, pod);
}

/* A lock that was not taken for this pod stays, since it stands for a pod that the scenario lacks.
 */
static void unlock_node(struct world *world, struct arena *arena, const struct sim_object *pod,
                        const char *node_name)
{
    struct sim_object *node = world_find(world, KIND_NODE, "", node_name);

    if (!node)
        return;

    struct doc document = stored_read(node, arena);
    struct text_list owner =
        text_split(arena, annotation_get(&document, LOCK_OWNER_ANNOTATION), ',');
    if (!text_list_has(&owner, pod->uid))
        return;
    doc_remove(field_edit(&document, "metadata.annotations"), owner.items[0]);
    world_update(world, node, &document);
}

static void play_device_plugin(struct world *world, struct arena *arena,
                               const struct sim_object *pod, struct doc *document)
{
    static const char *const phases[] = {"volcano.sh/bind-phase", "hami.io/bind-phase"};
    bool has_cards = *annotation_get(document, GPUSHARE_INDEX_ANNOTATION);

    for (size_t i = 0; i < COUNT_OF(phases); i++)
        if (*annotation_get(document, phases[i])) {
            annotation_set(arena, document, phases[i], "success");
            has_cards = true;
        }
    if (has_cards)
        unlock_node(world, arena, pod, field_text(document, "spec.nodeName"));
}

void kubelet_start(struct world *world, struct arena *arena, struct sim_object *pod)
{
    if (!pod->pending)
        return;

    struct doc document = stored_read(pod, arena);
    play_device_plugin(world, arena, pod, &document);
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
