#include "core/model/node.h"

#include "core/model/model.h"
#include "core/record/device_keys.h"

struct node *node_get(struct model *model, const char *name)
{
    struct node *node = table_find_named(&model->nodes_by_name, name);

    if (!node) {
        node = NEW(struct node);
        node->name = memory_copy_text(name);
        node->index = NOT_LISTED;
        table_insert_named(&model->nodes_by_name, node);
    }
    return node;
}

void node_put(struct model *model, struct node *node)
{
    if (node->stored || node->tasks.count)
        return;
    table_remove_named(&model->nodes_by_name, node);
    ARRAY_DEINIT(&node->tasks);
    tally_deinit(&node->used);
    tally_deinit(&node->releasing);
    tally_deinit(&node->pipelined);
    free(node->name);
    free(node);
}

void node_count_view(struct model *model, struct task *task, int times)
{
    struct node *node = task->at.node;
    const struct shape *shape = task->pod.shape;

    pod_index_count(&model->pod_index, task, times);
    node->view_count += times;
    node->view_ports += shape->ports.count ? times : 0;
    for (size_t load = 0; load < LOAD_COUNT; load++)
        node->view_load[load] += times * shape->resident_load[load];
}

void node_count(struct model *model, struct task *task, int times)
{
    struct node *node = task->at.node;
    const struct shape *shape = task->pod.shape;

    if (times > 0) {
        task->node_slot = node->tasks.count;
        ARRAY_PUSH(&node->tasks, task);
    } else {
        node->tasks.items[node->tasks.count - 1]->node_slot = task->node_slot;
        ARRAY_SWAP_REMOVE(&node->tasks, task->node_slot);
    }
    if (task->at.status == TASK_PIPELINED) {
        tally_add(NULL, &node->pipelined, &shape->request, times);
    } else {
        tally_add(NULL, &node->used, &shape->request, times);
        if (node->index != NOT_LISTED)
            tally_add(NULL, &model->columns.used, &shape->request, times);
    }
    if (task->at.status == TASK_RELEASING && !task->at.overdue)
        tally_add(NULL, &node->releasing, &shape->request, times);
    if (task->at.status == TASK_RELEASING || task->at.status == TASK_PIPELINED)
        model->tasks_in_transit += (size_t)times;
    if (task->at.in_view)
        node_count_view(model, task, times);
}

/* The annotations are plain numbers, of millicores and of bytes. */
static void add_oversubscription(struct arena *scratch, struct demands *room, const struct doc *doc)
{
    const struct doc *annotations = doc_path(doc, "metadata.annotations");
    struct quantity extra;

    if (doc_quantity(doc_get(annotations, "volcano.sh/oversubscription-cpu"), &extra))
        demands_add(scratch, room, (struct demand){"cpu", {extra.milli / 1000}});
    if (doc_quantity(doc_get(annotations, "volcano.sh/oversubscription-memory"), &extra))
        demands_add(scratch, room, (struct demand){"memory", {extra.milli / 1000 * 1000}});
}

static struct machine machine_read(struct model *model, struct interner *interner,
                                   const struct doc *doc)
{
    struct arena *scratch = &model->scratch;
    struct demands allocatable = demands_read(scratch, doc_path(doc, "status.allocatable"));
    struct demands capacity = demands_read(scratch, doc_path(doc, "status.capacity"));
    struct machine machine = {
        .labels = labels_intern(interner, doc_path(doc, "metadata.labels")),
        .card_sets = card_sets_read(interner, scratch, doc),
        .locks = labels_intern_some(interner, scratch, doc_path(doc, "metadata.annotations"),
                                    key_is_about_locks),
        .cordoned = doc_boolean(doc_path(doc, "spec.unschedulable"), false),
        .own_room = {[LOAD_CPU] = quantity_milli(demands_get(&allocatable, "cpu")),
                     [LOAD_MEMORY] = quantity_units(demands_get(&allocatable, "memory")),
                     [LOAD_GPU] = quantity_units(demands_get(&allocatable, GPU_RESOURCE))},
    };

    add_oversubscription(scratch, &allocatable, doc);
    add_oversubscription(scratch, &capacity, doc);
    machine.allocatable =
        amounts_of(&interner->arena, interner, &model->dimensions, &allocatable, RESOURCE_LISTED);
    machine.capacity =
        amounts_of(&interner->arena, interner, &model->dimensions, &capacity, RESOURCE_LISTED);
    DOC_EACH_ITEM (taint, doc_path(doc, "spec.taints"))
        ARENA_PUSH(&interner->arena, &machine.taints, taint_read(interner, taint));
    DOC_EACH_ITEM (image, doc_path(doc, "status.images"))
        DOC_EACH_ITEM (name, doc_get(image, "names"))
            ARENA_PUSH(&interner->arena, &machine.images,
                       {intern_text(interner, doc_text(name)),
                        doc_integer(doc_get(image, "sizeBytes"), 0)});
    return machine;
}

void node_update(struct model *model, struct stored *stored, const struct doc *doc)
{
    struct node *node = stored->node = node_get(model, stored->object.name);

    model->columns.stale = true;
    node->index = NOT_LISTED;
    node->stored = doc ? stored : NULL;
    node->machine = doc ? machine_read(model, &stored->interner, doc) : (struct machine){0};
    node_put(model, node);
}

bool node_is_tolerated(const struct node *node, const struct constraints *constraints)
{
    ARRAY_EACH (taint, &node->machine.taints)
        if ((taint->effect == EFFECT_NO_SCHEDULE || taint->effect == EFFECT_NO_EXECUTE) &&
            !constraints_tolerate(constraints, taint))
            return false;
    return true;
}
