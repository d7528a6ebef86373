#include "core/model/task.h"

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/record/device_keys.h"

struct position position_of(enum task_status status, struct node *node)
{
    return (struct position){.status = status, .node = node, .in_view = node != NULL};
}

static void count(struct model *model, struct task *task, int times)
{
    if (task->job)
        job_count(model, task, times);
    if (task->at.node)
        node_count(model, task, times);
}

static void touch(struct model *model, struct node *left, const struct node *entered)
{
    if (entered)
        columns_touch(&model->columns, entered);
    if (left && left != entered) {
        columns_touch(&model->columns, left);
        node_put(model, left);
    }
}

/* As when a task is bound where it was allocated: only its job can tell. */
static bool keeps_its_room(struct position from, struct position to)
{
    return from.node == to.node && from.in_view == to.in_view && status_holds(from.status) &&
           status_holds(to.status);
}

/* As when a terminating pod is supposed gone: only the pod view can tell. */
static bool changes_only_view(struct position from, struct position to)
{
    return from.node && from.node == to.node && from.status == to.status &&
           from.overdue == to.overdue && from.in_view != to.in_view;
}

void task_move(struct model *model, struct task *task, struct position to)
{
    struct node *left = task->at.node;

    if (task->job && keeps_its_room(task->at, to)) {
        job_count_member(model, task, -1);
        task->at = to;
        job_count_member(model, task, 1);
        return;
    }
    if (changes_only_view(task->at, to)) {
        node_count_view(model, task, to.in_view ? 1 : -1);
        task->at = to;
        touch(model, left, to.node);
        return;
    }

    count(model, task, -1);
    task->at = to;
    count(model, task, 1);
    touch(model, left, to.node);
}

int task_name_order(const void *left, const void *right)
{
    return stored_order(&(*(const struct task *const *)left)->stored,
                        &(*(const struct task *const *)right)->stored);
}

void task_nominate(struct task *task, const char *node_name)
{
    if (task->job)
        task->job->nominated_count += (node_name != NULL) - (task->nominated != NULL);
    task->nominated = node_name;
}

void task_promise(struct model *model, struct task *task, const char *node_name)
{
    if (task->job) {
        roster_stir(model, task->job);
        task->job->promised_count += (node_name != NULL) - (task->promised != NULL);
    }
    free(task->promised);
    task->promised = node_name ? memory_copy_text(node_name) : NULL;
}

const struct holdings *task_holdings(const struct task *task)
{
    const struct open_bind *bind = task->stored->bind;

    if (task->at.chosen || task->at.status == TASK_ALLOCATED || task->at.status == TASK_PIPELINED)
        return task->at.chosen;
    if (bind && task->at.node && text_equal(bind->node, task->at.node->name))
        return bind->holdings;
    return task->pod.holdings;
}

void task_choose(struct model *model, const struct task *task, const struct holdings *chosen)
{
    ASSERT(task->at.status == TASK_ALLOCATED || task->at.status == TASK_PIPELINED);
    task->stored->task->at.chosen = chosen;
    columns_touch(&model->columns, task->at.node);
}

static void read_given(struct model *model, struct task *task, const struct doc *annotations)
{
    struct interner *interner = &task->stored->interner;

    task->pod.given = labels_intern_some(interner, &model->scratch, annotations, key_gives_devices);
    task->pod.holdings = holdings_read(interner, &model->scratch, task->pod.given);
}

void task_restore_given(struct model *model, struct task *task, const struct doc *annotations)
{
    read_given(model, task, annotations);
    task->pod.given_was_edited = task->pod.given;
}

/* Its containers keep the devices that they started with, so an edit could only be a lie. */
static void keep_given(struct model *model, struct task *task, const struct labels *before,
                       const struct doc *doc)
{
    if (!task->pod.node_name)
        return;
    read_given(model, task, doc_path(doc, "metadata.annotations"));
    if (model->keeps_given && before && before != task->pod.given) {
        struct doc annotations = labels_doc(&model->scratch, before);

        task_restore_given(model, task, &annotations);
    }
}

static bool is_tracked(const struct model *model, const struct doc *pod)
{
    return *doc_text(doc_path(pod, "spec.nodeName")) ||
           text_list_has(&model->settings->scheduler_names,
                         doc_text(doc_path(pod, "spec.schedulerName")));
}

static void enter(struct model *model, struct task *task, const struct doc *doc,
                  const struct pod_template *template)
{
    const char *group = task->stored->object.group;
    const struct labels *given = task->pod.given;

    task->pod =
        pod_read(task->stored, doc, template ? template : template_read(model, task->stored, doc));
    keep_given(model, task, given, doc);
    task->evicted_ms = 0;
    task->unconfirmed = false;
    task->at = task_observed_position(model, task);
    if (*group)
        job_join(model, task, task->pod.namespace, group);
    task_nominate(task, task->pod.nominated);
    if (task->pod.status != TASK_PENDING)
        task_promise(model, task, NULL);
    count(model, task, 1);
}

struct position task_observed_position(struct model *model, const struct task *task)
{
    const struct pod *pod = &task->pod;
    bool takes_room = pod->node_name && pod->status != TASK_SUCCEEDED && pod->status != TASK_FAILED;

    return position_of(pod->status, takes_room ? node_get(model, pod->node_name) : NULL);
}

void task_update(struct model *model, struct stored *stored, const struct doc *pod,
                 const struct pod_template *template)
{
    struct task *task = stored->task;
    struct node *left = task ? task->at.node : NULL;

    if (task) {
        count(model, task, -1);
        task_nominate(task, NULL);
        if (task->job)
            job_leave(model, task);
    }
    if (pod)
        stored->object.group = intern_text(
            &stored->interner,
            doc_text(doc_get(doc_path(pod, "metadata.annotations"), GROUP_NAME_ANNOTATION)));
    if (pod && is_tracked(model, pod)) {
        if (!task)
            task = stored->task = NEW(struct task);
        task->stored = stored;
        enter(model, task, pod, template);
        touch(model, left, task->at.node);
    } else if (task) {
        touch(model, left, NULL);
        free(task->promised);
        free(task);
        stored->task = NULL;
    }
}
