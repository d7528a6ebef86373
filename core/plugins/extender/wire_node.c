/* wire_node.c - a node with its tasks, as of this moment in the cycle. */
#include "core/base/text.h"
#include "core/plugins/extender/wire.h"

static bool is_true(const char *value)
{
    bool spelt;

    return value && text_to_boolean(value, &spelt) && spelt;
}

struct image_spread {
    const char *name;
    int64_t nodes;
};

static void count_images(struct request_source *source)
{
    ARRAY_EACH (node, &source->cycle->columns->nodes)
        ARRAY_EACH (image, &(*node)->machine.images) {
            struct image_spread *spread = table_find_named(&source->image_spread, image->name);

            if (!spread) {
                spread = ARENA_NEW(source->cycle->arena, struct image_spread);
                spread->name = image->name;
                table_insert_named(&source->image_spread, spread);
            }
            spread->nodes++;
        }
}

static struct doc images_doc(const struct wire *wire, const struct node *node)
{
    struct doc images = DOC_EMPTY_MAP;

    if (node->machine.images.count && !wire->source->image_spread.count)
        count_images(wire->source);
    ARRAY_EACH (image, &node->machine.images) {
        const struct image_spread *spread =
            table_find_named(&wire->source->image_spread, image->name);

        doc_put(wire->arena, &images, image->name,
                MAP(wire, {"Size", doc_of_integer(image->size_bytes)},
                    {"NumNodes", doc_of_integer(spread ? spread->nodes : 1)}, {"Nodes", NOTHING}));
    }
    return wire_sorted(images);
}

static struct doc idle_doc(const struct wire *wire, const struct node *node, int64_t pod_limit)
{
    struct tally idle = {0};

    tally_add_tally(wire->arena, &idle, &node->used, 1);
    for (uint32_t dimension = 0; dimension < idle.width; dimension++)
        idle.values[dimension] = -idle.values[dimension];
    tally_add(wire->arena, &idle, &node->machine.allocatable, 1);
    return wire_tally(wire, &idle, &node->machine.allocatable, pod_limit);
}

static struct doc oversubscription_doc(const struct wire *wire, const struct node *node)
{
    int128 extra[DIMENSION_MEMORY + 1] = {
        [DIMENSION_CPU] = (int128)amounts_get(&node->machine.allocatable, DIMENSION_CPU) -
                          node->machine.own_room[LOAD_CPU],
        [DIMENSION_MEMORY] = (int128)amounts_get(&node->machine.allocatable, DIMENSION_MEMORY) -
                             node->machine.own_room[LOAD_MEMORY],
    };

    return wire_tally(wire, &(struct tally){.values = extra, .width = COUNT_OF(extra)}, NULL, 0);
}

static struct doc average_doc(const struct wire *wire, const struct doc *percent)
{
    struct quantity quantity;

    if (!percent || !doc_quantity(percent, &quantity))
        return DOC_EMPTY_MAP;
    return MAP(wire, {"10m", doc_of_real((double)quantity_milli(quantity) / 1000)});
}

static struct doc usage_doc(const struct wire *wire, const struct node *node)
{
    const struct doc *sample =
        doc_get(store_doc(&wire->cycle->model->store, KIND_NODE_USAGE, "", node->name), "status");

    return MAP(wire, {"MetricsTime", wire_member(sample, "time", text("0001-01-01T00:00:00Z"))},
               {"CPUUsageAvg", average_doc(wire, doc_get(sample, "cpuPercent"))},
               {"MEMUsageAvg", average_doc(wire, doc_get(sample, "memoryPercent"))});
}

static struct doc residents_doc(const struct wire *wire, const struct node *node)
{
    struct doc tasks = DOC_EMPTY_MAP;

    ARRAY_EACH (task, &node->tasks)
        doc_add(wire->arena, &tasks,
                arena_printf(wire->arena, "%s/%s", (*task)->pod.namespace, task_name(*task)),
                wire_task(wire, *task, node));
    return wire_sorted(tasks);
}

struct doc wire_node(const struct wire *wire, const struct node *node)
{
    const struct machine *machine = &node->machine;
    int64_t pod_limit = amounts_get(&machine->allocatable, DIMENSION_PODS);
    struct doc object = wire_object(wire, node->stored);
    const char *evicting = doc_text(
        doc_get(doc_path(&object, "metadata.annotations"), "volcano.sh/offline-job-evicting"));
    const char *oversubscribed = labels_get(machine->labels, "volcano.sh/oversubscription");
    struct doc state = MAP(wire, {"Phase", doc_of_integer(1)}, {"Reason", text("")});

    return MAP(
        wire, {"Name", text(node->name)}, {"Node", object}, {"State", state},
        {"Releasing", wire_tally(wire, &node->releasing, NULL, 0)},
        {"Pipelined", wire_tally(wire, &node->pipelined, NULL, 0)},
        {"Idle", idle_doc(wire, node, pod_limit)}, {"Used", wire_tally(wire, &node->used, NULL, 0)},
        {"Allocatable", wire_amounts(wire, &machine->allocatable, pod_limit)},
        {"Capacity",
         wire_amounts(wire, &machine->capacity, amounts_get(&machine->capacity, DIMENSION_PODS))},
        {"ResourceUsage", usage_doc(wire, node)}, {"Tasks", residents_doc(wire, node)},
        {"NumaInfo", NOTHING}, {"UnassignedNumaPods", NOTHING}, {"NumaSchedulerInfo", NOTHING},
        {"RevocableZone", text(labels_get(machine->labels, REVOCABLE_ZONE))},
        {"Others", DOC_EMPTY_MAP},
        {"OversubscriptionNode", doc_of_boolean(is_true(oversubscribed))},
        {"OfflineJobEvicting", doc_of_boolean(is_true(evicting))},
        {"OversubscriptionResource", oversubscription_doc(wire, node)},
        {"ImageStates", images_doc(wire, node)}, {"Generation", doc_of_integer(0)},
        {"BindGeneration", doc_of_integer(0)});
}
