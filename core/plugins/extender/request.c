#include "core/plugins/extender/request.h"

#include "core/plugins/extender/wire.h"

static struct doc queue_doc(const struct wire *wire, const struct queue *queue)
{
    static const char *const always_present[] = {"spec.guarantee", "status.reservation"};
    struct doc object = wire_object(wire, queue->stored);
    const struct doc *annotations = doc_path(&object, "metadata.annotations");

    for (size_t i = 0; i < COUNT_OF(always_present); i++)
        if (!doc_path(&object, always_present[i]))
            *doc_open(wire->arena, &object, always_present[i]) = DOC_EMPTY_MAP;
    return MAP(wire, {"UID", text(queue->name)}, {"Name", text(queue->name)},
               {"Weight", doc_of_integer(queue->weight)},
               {"Weights", text(doc_text(doc_get(annotations, "volcano.sh/hierarchy-weights")))},
               {"Hierarchy", text(doc_text(doc_get(annotations, "volcano.sh/hierarchy")))},
               {"Queue", object});
}

static struct doc namespaces_doc(const struct wire *wire)
{
    struct stored_list quotas = store_sorted(&wire->cycle->model->store, KIND_RESOURCE_QUOTA, NULL);
    struct doc namespaces = DOC_EMPTY_MAP;

    ARRAY_EACH (quota, &quotas) {
        const struct object *names = &(*quota)->object;
        struct doc *entry = doc_edit(&namespaces, names->namespace);

        if (!entry)
            entry = doc_add(wire->arena, &namespaces, names->namespace,
                            MAP(wire, {"Name", text(names->namespace)}));
        doc_add(wire->arena, doc_open(wire->arena, entry, "QuotaStatus"), names->name,
                wire_member((*quota)->doc, "status", DOC_EMPTY_MAP));
    }
    return namespaces;
}

static struct doc cluster_doc(const struct wire *wire)
{
    struct arena *arena = wire->arena;
    struct doc jobs = DOC_EMPTY_MAP;
    struct doc nodes = DOC_EMPTY_MAP;
    struct doc queues = DOC_EMPTY_MAP;
    struct doc revocable = DOC_EMPTY_MAP;

    ARRAY_EACH (queue, &wire->cycle->queues) {
        doc_add(arena, &queues, (*queue)->name, queue_doc(wire, *queue));
        ARRAY_EACH (job, &(*queue)->jobs)
            if (!(*job)->stored->object.fault)
                doc_add(arena, &jobs, (*job)->id, wire_job(wire, *job));
    }
    ARRAY_EACH (node, &wire->cycle->columns->nodes) {
        const struct doc *doc = doc_add(arena, &nodes, (*node)->name, wire_node(wire, *node));

        if (*doc_text(doc_get(doc, "RevocableZone")))
            doc_add(arena, &revocable, (*node)->name, *doc);
    }
    return MAP(wire, {"Jobs", wire_sorted(jobs)}, {"Nodes", nodes}, {"Queues", queues},
               {"NamespaceInfo", namespaces_doc(wire)}, {"RevocableNodes", revocable},
               {"NodeList", NOTHING});
}

struct doc request_body(struct request_source *source, const struct extender_question *question,
                        struct arena *arena)
{
    const struct wire *wire = &(struct wire){source, source->cycle, arena};
    const struct task *task = question->task;
    struct doc list = DOC_EMPTY_LIST;

    switch (question->verb) {
    case VERB_OPEN:
        return cluster_doc(wire);
    case VERB_PREDICATE:
        return MAP(wire, {"task", wire_task(wire, task, task->at.node)},
                   {"node", wire_node(wire, question->node)});
    case VERB_PRIORITIZE:
        ARRAY_EACH (node, question->nodes)
            doc_push(arena, &list, wire_node(wire, *node));
        return MAP(wire, {"task", wire_task(wire, task, task->at.node)}, {"nodes", list});
    case VERB_PREEMPTABLE:
    case VERB_RECLAIMABLE:
        ARRAY_EACH (candidate, question->candidates)
            doc_push(arena, &list, wire_task(wire, *candidate, (*candidate)->at.node));
        return MAP(wire, {"evictor", wire_task(wire, task, task->at.node)}, {"evictees", list});
    case VERB_OVERUSED:
        return MAP(wire, {"queue", queue_doc(wire, question->queue)});
    case VERB_ENQUEUEABLE:
    case VERB_ENQUEUED:
    case VERB_READY:
        return MAP(wire, {"job", wire_job(wire, question->job)});
    case VERB_ALLOCATE:
    case VERB_DEALLOCATE:
        return MAP(wire, {"task", wire_task(wire, task, question->node)});
    default:
        return DOC_EMPTY_MAP;
    }
}

void request_source_deinit(struct request_source *source)
{
    table_deinit(&source->image_spread);
}
