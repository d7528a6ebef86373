/* runs.c - a run ends when a pod on a node finishes or goes, or its PodGroup goes before it. */
#include "core/state/runs.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"

static bool any_plugin_listens(const struct core *core)
{
    /* Revision 1 ignored these plugins in a conf, and its journals must fold as they did. */
    if (!core->policies || core->start.rules_revision < 2)
        return false;
    ARRAY_EACH (policy, &core->policies->all)
        if ((*policy)->hooks[HOOK_RUN_ENDED].count)
            return true;
    return false;
}

static bool is_running(const struct task *task)
{
    return task && task->job && task->job->stored && task->pod.node_name &&
           task->pod.status != TASK_SUCCEEDED && task->pod.status != TASK_FAILED;
}

/* Each plugin hears of it once: in the queue's policy if it is there, else in the global conf. */
static void tell_ended(struct core *core, const struct task *task, int64_t time_ms)
{
    const struct queue *queue = model_queue(&core->model, task->job->group.queue);
    const struct policy *global = core->policies->all.items[0];
    const struct policy *own = queue ? policies_choose(core->policies, queue->policy_name) : global;
    const struct ended_run run = {task, time_ms, &core->model, &core->memory, &core->scratch};

    EACH_PARTICIPANT (own, HOOK_RUN_ENDED)
        if (policy_plugin(own, self->plugin) == self)
            self->plugin->run_ended(self, &run);
    EACH_PARTICIPANT (global, HOOK_RUN_ENDED)
        if (!policy_plugin(own, self->plugin) && policy_plugin(global, self->plugin) == self)
            self->plugin->run_ended(self, &run);
}

static void end_all(struct core *core, const struct stored *stored, int64_t time_ms)
{
    struct task_list tasks = {0};

    if (stored->object.kind == KIND_POD) {
        if (is_running(stored->task))
            tell_ended(core, stored->task, time_ms);
        return;
    }
    ARRAY_EACH (task, &stored->job->tasks)
        if (is_running(*task))
            ARENA_PUSH(&core->scratch, &tasks, *task);
    ARRAY_SORT(&tasks, task_name_order);
    ARRAY_EACH (task, &tasks)
        tell_ended(core, *task, time_ms);
}

void runs_observe(struct core *core, const struct record *record)
{
    const struct object_record *object = &record->object;
    const struct store *store = &core->model.store;
    struct error undecodable; /* Applying the record reports it. */

    if ((object->kind != KIND_POD && object->kind != KIND_POD_GROUP) ||
        object->change == OBJECT_TOUCHED || !any_plugin_listens(core) ||
        !time_is_sane(record->time_ms))
        return;
    if (object->change == OBJECT_DELETED) {
        const struct stored *gone =
            store_find(store, object->kind, object->namespace, object->name);

        if (gone && text_equal(gone->object.uid, object->uid))
            end_all(core, gone, record->time_ms);
        return;
    }

    const struct doc *doc = object_record_doc(&core->scratch, object, &undecodable);
    const struct doc *metadata = doc_get(doc, "metadata");
    const char *phase = doc_text(doc_path(doc, "status.phase"));
    const struct stored *stored =
        store_find(store, object->kind, doc_text(doc_get(metadata, "namespace")),
                   doc_text(doc_get(metadata, "name")));
    if (doc && stored &&
        (text_equal(phase, "Succeeded") || text_equal(phase, "Failed") ||
         !text_equal(stored->object.uid, doc_text(doc_get(metadata, "uid")))))
        end_all(core, stored, record->time_ms);
}
