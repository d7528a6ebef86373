#include "core/model/queue.h"

#include "core/base/text.h"
#include "core/model/model.h"

bool queue_is_open(const struct queue *queue)
{
    return text_equal(queue->state, "Open");
}

static const char *policy_name_of(const struct doc *doc)
{
    const struct doc *name = doc_path(doc, "spec.schedulerPolicy");

    if (!name)
        name = doc_path(doc, "spec.SchedulerPolicy");
    if (!name)
        name = doc_get(doc_path(doc, "metadata.annotations"), "volcano.sh/scheduler-policy");
    return doc_text(name);
}

static void queue_destroy(struct queue *queue)
{
    ARRAY_DEINIT(&queue->jobs);
    tally_deinit(&queue->resting_held);
    tally_deinit(&queue->resting_within_minimum);
    free(queue);
}

void queue_update(struct model *model, struct stored *stored, const struct doc *doc)
{
    model->queues_unreported = true;
    if (!doc) {
        queue_destroy(stored->queue);
        return;
    }
    if (!stored->queue)
        stored->queue = NEW(struct queue);

    struct queue *queue = stored->queue;
    const struct doc *spec = doc_get(doc, "spec");
    const char *parent = doc_text(doc_get(spec, "parent"));

    queue->name = stored->object.name;
    queue->stored = stored;
    queue->parent_name =
        text_equal(queue->name, ROOT_QUEUE) ? NULL : (*parent ? parent : ROOT_QUEUE);
    queue->state = doc_text(doc_path(doc, "status.state"));
    queue->policy_name = policy_name_of(doc);
    queue->created_ms = doc_time_ms(doc_path(doc, "metadata.creationTimestamp"), 0);
    queue->weight = doc_int32(doc_get(spec, "weight"), 0);
    queue->priority = doc_int32(doc_get(spec, "priority"), 0);
    queue->reclaimable = doc_boolean(doc_get(spec, "reclaimable"), true);
    queue->fifo = text_equal(doc_text(doc_get(spec, "dequeueStrategy")), "fifo");
    queue->capability = amounts_read(&stored->interner, &model->dimensions,
                                     doc_get(spec, "capability"), RESOURCE_LISTED);
    queue->deserved = amounts_read(&stored->interner, &model->dimensions, doc_get(spec, "deserved"),
                                   RESOURCE_LISTED);
    queue->guarantee = amounts_read(&stored->interner, &model->dimensions,
                                    doc_path(spec, "guarantee.resource"), RESOURCE_LISTED);
}
