/* volcano_job.c - Volcano's controller of Jobs: a PodGroup first, and pods once that is admitted.
 */
#include <inttypes.h>

#include "core/base/text.h"
#include "watchers/sim/admission.h"
#include "watchers/sim/amounts.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"

#define TASK_KEY "volcano.sh/task-spec"
#define PARTITION_KEY "volcano.sh/partition-id"

struct volcano_task {
    const struct doc *spec;
    const char *name;
    int64_t position;
    int64_t priority;
    int64_t replicas;
    int64_t minimum;
    int64_t present;
    int64_t ready; /* Running or succeeded. */
    int64_t succeeded;
    int64_t finished;
};

struct volcano_job {
    struct world *world;
    struct arena *arena;
    struct sim_object *object;
    struct doc document;
    const struct doc *spec;
    const char *group_name;
    bool meets_strangers; /* Objects of its names, of whose changes it does not hear. */
    struct ARRAY_OF(struct volcano_task) tasks;
};

static const char *pod_name(struct arena *arena, const struct volcano_job *job,
                            const struct volcano_task *task, int64_t index)
{
    return arena_printf(arena, "%s-%s-%" PRId64, job->object->name, task->name, index);
}

static struct sim_object *find_pod(const struct volcano_job *job, const char *name)
{
    return world_find(job->world, KIND_POD, job->object->namespace, name);
}

static void read_tasks(struct volcano_job *job)
{
    DOC_EACH_ITEM (spec, doc_get(job->spec, "tasks")) {
        const char *class = field_text(spec, "template.spec.priorityClassName");
        struct volcano_task task = {
            .spec = spec,
            .name = field_text(spec, "name"),
            .position = job->tasks.count,
            .priority = admission_priority(job->world, job->arena, class),
            .replicas = field_integer(spec, "replicas", 0),
            .minimum = field_integer(spec, "minAvailable", 0),
        };

        for (int64_t index = 0; index < task.replicas; index++) {
            const struct sim_object *pod = find_pod(job, pod_name(job->arena, job, &task, index));

            task.present += pod != NULL;
            job->meets_strangers |= pod && pod->owner != job->object;
            if (!pod || pod->terminating)
                continue;
            task.ready += !pod->pending && !pod->failed;
            task.succeeded += pod->succeeded;
            task.finished += stored_finished(pod);
        }
        ARENA_PUSH(job->arena, &job->tasks, task);
    }
}

/* The PodGroup. */

static int priority_order(const void *left, const void *right)
{
    const struct volcano_task *first = left;
    const struct volcano_task *second = right;

    if (first->priority != second->priority)
        return COMPARE(second->priority, first->priority);
    return COMPARE(first->position, second->position);
}

static int64_t count_pods(const struct volcano_job *job, struct demand_sums *total,
                          const struct volcano_task *task, int64_t count, int64_t left)
{
    count = MAXIMUM(MINIMUM(count, left), 0);
    amounts_add_pods(job->arena, total, doc_path(task->spec, "template.spec"), count);
    return left - count;
}

static struct doc minimum_resources(struct volcano_job *job)
{
    int64_t left = field_integer(job->spec, "minAvailable", 0);
    struct demand_sums total = {0};
    int64_t minimums = 0;

    ARRAY_SORT(&job->tasks, priority_order);
    ARRAY_EACH (task, &job->tasks)
        minimums += task->minimum;

    bool covers_minimums = left >= minimums;
    ARRAY_EACH (task, &job->tasks)
        left =
            count_pods(job, &total, task, covers_minimums ? task->minimum : task->replicas, left);
    if (covers_minimums)
        ARRAY_EACH (task, &job->tasks)
            left = count_pods(job, &total, task, task->replicas - task->minimum, left);
    return amounts_to_doc(job->arena, &total);
}

static void add_sub_group_policy(struct arena *arena, struct doc *group,
                                 const struct volcano_task *task)
{
    const struct doc *partitions = doc_get(task->spec, "partitionPolicy");
    struct doc policy = DOC_EMPTY_MAP;

    if (!partitions)
        return;
    field_set_text(arena, &policy, "name", task->name);
    field_copy(arena, &policy, "subGroupSize", doc_get(partitions, "partitionSize"));
    field_copy(arena, &policy, "minSubGroups", doc_get(partitions, "minPartitions"));
    field_copy(arena, &policy, "networkTopology", doc_get(partitions, "networkTopology"));
    doc_put(arena, doc_open(arena, &policy, "labelSelector.matchLabels"), TASK_KEY,
            doc_of_text(task->name));
    doc_push(arena, doc_open(arena, &policy, "matchLabelKeys"), doc_of_text(PARTITION_KEY));
    doc_push(arena, doc_open(arena, group, "spec.subGroupPolicy"), policy);
}

static struct sim_object *apply_group(struct volcano_job *job)
{
    struct arena *arena = job->arena;
    struct doc group = object_named(arena, job->object->namespace, job->group_name);

    field_copy(arena, &group, "metadata.labels", doc_path(&job->document, "metadata.labels"));
    field_copy(arena, &group, "metadata.annotations",
               doc_path(&job->document, "metadata.annotations"));
    controller_set(arena, &group, job->object);
    field_copy(arena, &group, "spec.minMember", doc_get(job->spec, "minAvailable"));
    field_copy(arena, &group, "spec.queue", doc_get(job->spec, "queue"));
    field_copy(arena, &group, "spec.priorityClassName", doc_get(job->spec, "priorityClassName"));
    field_copy(arena, &group, "spec.networkTopology", doc_get(job->spec, "networkTopology"));
    ARRAY_EACH (task, &job->tasks) {
        doc_put(arena, doc_open(arena, &group, "spec.minTaskMember"), task->name,
                doc_of_integer(task->minimum));
        add_sub_group_policy(arena, &group, task);
    }
    field_set(arena, &group, "spec.minResources", minimum_resources(job));
    return server_create(job->world, arena, KIND_POD_GROUP, &group);
}

/* The pods. */

static void mark_both(struct arena *arena, struct doc *pod, const char *key, const char *text)
{
    label_set(arena, pod, key, text);
    annotation_set(arena, pod, key, text);
}

static struct doc draft_pod(struct arena *arena, const struct volcano_job *job,
                            const struct volcano_task *task, int64_t index)
{
    const struct sim_object *object = job->object;
    struct doc pod =
        workload_draft_pod(arena, object, &job->document, doc_get(task->spec, "template"),
                           pod_name(arena, job, task, index));
    const char *restarts = arena_printf(arena, "%" PRId64, object->workload->failures);
    const char *numa_policy = field_text(task->spec, "topologyPolicy");
    int64_t partition_size = field_integer(task->spec, "partitionPolicy.partitionSize", 0);

    field_default(arena, &pod, "spec.schedulerName",
                  doc_of_text(field_text(job->spec, "schedulerName")));
    if (!*field_text(&pod, "spec.priorityClassName"))
        field_copy(arena, &pod, "spec.priorityClassName", doc_get(job->spec, "priorityClassName"));
    mark_both(arena, &pod, "volcano.sh/job-name", object->name);
    mark_both(arena, &pod, "volcano.sh/queue-name", field_text(job->spec, "queue"));
    mark_both(arena, &pod, TASK_KEY, task->name);
    mark_both(arena, &pod, "volcano.sh/task-index", arena_printf(arena, "%" PRId64, index));
    label_set(arena, &pod, "volcano.sh/job-namespace", object->namespace);
    if (partition_size > 0)
        label_set(arena, &pod, PARTITION_KEY,
                  arena_printf(arena, "%" PRId64, index / partition_size));
    annotation_set(arena, &pod, GROUP_NAME_ANNOTATION, job->group_name);
    annotation_set(arena, &pod, "volcano.sh/job-version", restarts);
    annotation_set(arena, &pod, "volcano.sh/job-retry-count", restarts);
    annotation_set(arena, &pod, "volcano.sh/template-uid",
                   arena_printf(arena, "%s-%s", object->name, task->name));
    if (*numa_policy)
        annotation_set(arena, &pod, "volcano.sh/numa-topology-policy", numa_policy);
    groups_carry_keys(arena, &pod, &job->document);
    return pod;
}

static const struct volcano_task *find_task(const struct volcano_job *job, const char *name)
{
    ARRAY_EACH (task, &job->tasks)
        if (text_equal(task->name, name))
            return task;
    return NULL;
}

static bool dependencies_ready(const struct volcano_job *job, const struct volcano_task *task)
{
    const struct doc *names = doc_path(task->spec, "dependsOn.name");
    uint32_t ready = 0;

    DOC_EACH_ITEM (name, names) {
        const struct volcano_task *other = find_task(job, doc_text(name));

        ready += other && other->ready >= other->minimum;
    }
    return ready == doc_count(names) ||
           (ready && text_equal(field_text(task->spec, "dependsOn.iteration"), "any"));
}

static void create_pods(const struct volcano_job *job, const struct volcano_task *task)
{
    struct arena arena = {0};

    for (int64_t index = 0; index < task->replicas && !job->object->workload->ended; index++) {
        if (!find_pod(job, pod_name(&arena, job, task, index))) {
            struct doc pod = draft_pod(&arena, job, task, index);

            workload_create_pod(job->world, &arena, job->object, &pod);
        }
        arena_reset(&arena);
    }
    arena_deinit(&arena);
}

static void dismiss_surplus_pods(const struct volcano_job *job)
{
    ARRAY_EACH (entry, &job->object->dependents) {
        if ((*entry)->kind != KIND_POD)
            continue;

        struct doc pod = stored_read(*entry, job->arena);
        const struct volcano_task *task = find_task(job, annotation_get(&pod, TASK_KEY));
        int64_t index;

        if (text_to_integer(annotation_get(&pod, "volcano.sh/task-index"), &index) &&
            (!task || index >= task->replicas))
            workload_dismiss(job->world, job->arena, *entry);
    }
}

/* The Job's life. */

static bool names_event(const struct doc *name, const char *event)
{
    return text_equal(doc_text(name), event) || text_equal(doc_text(name), "*");
}

static const char *find_action(const struct doc *holder, const char *event)
{
    DOC_EACH_ITEM (policy, doc_get(holder, "policies")) {
        if (names_event(doc_get(policy, "event"), event))
            return field_text(policy, "action");
        DOC_EACH_ITEM (name, doc_get(policy, "events"))
            if (names_event(name, event))
                return field_text(policy, "action");
    }
    return "";
}

static const char *action_for(const struct volcano_job *job, const struct volcano_task *task,
                              const char *event)
{
    const char *action = task ? find_action(task->spec, event) : "";

    return *action ? action : find_action(job->spec, event);
}

/* What the Job's policies make of the pods that have gone and the tasks that have completed. */
static const char *due_action(const struct volcano_job *job)
{
    const char *action = "";

    ARRAY_EACH (entry, &job->object->dependents) {
        if (*action || (*entry)->kind != KIND_POD || !(*entry)->gone || (*entry)->accounted)
            continue;

        struct doc pod = stored_read(*entry, job->arena);
        action = action_for(job, find_task(job, annotation_get(&pod, TASK_KEY)), "PodEvicted");
    }
    ARRAY_EACH (task, &job->tasks)
        if (!*action && task->replicas && task->succeeded == task->replicas)
            action = action_for(job, task, "TaskCompleted");
    return action;
}

static bool has_ended(const struct volcano_job *job, const char *action)
{
    static const char *const endings[] = {
        "Completed",  "Completing",  "Failed",      "Aborted",      "Aborting",
        "Terminated", "Terminating", "CompleteJob", "TerminateJob", "AbortJob"};
    const char *phase = field_text(&job->document, "status.state.phase");
    int64_t enough = field_integer(job->spec, "minSuccess", 0);
    int64_t replicas = 0;
    int64_t finished = 0;
    int64_t succeeded = 0;

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_equal(endings[i], phase) || text_equal(endings[i], action))
            return true;
    ARRAY_EACH (task, &job->tasks) {
        replicas += task->replicas;
        finished += task->finished;
        succeeded += task->succeeded;
    }
    return (replicas && finished == replicas) || (enough && succeeded >= enough) ||
           job->object->workload->failures >= field_integer(job->spec, "maxRetry", 0);
}

static void tear_down(const struct volcano_job *job, struct sim_object *group, bool keep_finished)
{
    ARRAY_EACH (entry, &job->object->dependents)
        if (!keep_finished || !stored_finished(*entry))
            workload_dismiss(job->world, job->arena, *entry);
    if (group)
        world_remove(job->world, group);
}

/* A dump keeps the group that it came with. */
static bool spec_has_changed(const struct volcano_job *job)
{
    struct workload *state = job->object->workload;
    int64_t before = state->synced_version;

    state->synced_version = job->object->version;
    return before && before != state->synced_version;
}

static bool has_pods(const struct sim_object *job)
{
    ARRAY_EACH (entry, &job->dependents)
        if ((*entry)->kind == KIND_POD && !(*entry)->gone)
            return true;
    return false;
}

void volcano_job_sync(struct world *world, struct arena *arena, struct sim_object *object)
{
    struct volcano_job job = {world, arena, object, .document = stored_read(object, arena)};

    job.spec = doc_get(&job.document, "spec");
    job.group_name = arena_printf(arena, "%s-%s", object->name, object->uid);
    read_tasks(&job);

    struct sim_object *group = world_find(world, KIND_POD_GROUP, object->namespace, job.group_name);
    const char *action = due_action(&job);
    bool restarting = text_equal(action, "RestartJob");
    bool changed = spec_has_changed(&job);

    object->workload->follows_phases_only =
        group && group->owner == object && !job.meets_strangers && !restarting;
    object->workload->failures += restarting;
    object->workload->ended = has_ended(&job, action);
    if (restarting || object->workload->ended) {
        tear_down(&job, group, object->workload->ended);
        /* A pod that is still going brings the controller back. Without one it goes on at once. */
        if (object->workload->ended || has_pods(object))
            return;
        group = NULL;
    }
    if (!group && !world_find(world, KIND_QUEUE, "", field_text(job.spec, "queue")))
        return;
    if (!group || changed)
        group = apply_group(&job);
    if (changed)
        dismiss_surplus_pods(&job);
    if (!group->pending)
        ARRAY_EACH (task, &job.tasks)
            if ((task->present < task->replicas || restarting || changed) &&
                doc_get(task->spec, "template") && dependencies_ready(&job, task))
                create_pods(&job, task);
}
