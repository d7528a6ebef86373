#include "core/model/job.h"

#include "core/base/heap.h"
#include "core/base/text.h"
#include "core/model/model.h"

/* Questions. */

bool job_has_topology(const struct job *job)
{
    ARRAY_EACH (policy, &job->group.sub_policies)
        if (policy->topology.present)
            return true;
    return job->group.topology.present;
}

const struct role *job_short_role(const struct job *job, enum counted counted)
{
    for (uint32_t i = 0; job_counts_roles(job) && i < job->group.roles.count; i++) {
        const struct role *role = job->roles.items[i];

        if (members_count(&role->members, counted) < role->minimum)
            return role;
    }
    return NULL;
}

int32_t job_count_sub_jobs(const struct job *job, const struct sub_policy *policy,
                           enum counted counted)
{
    int32_t count = 0;

    ARRAY_EACH (sub_job, &job->sub_jobs)
        count += (*sub_job)->policy == policy &&
                 (counted == COUNTED_VALID ||
                  members_count(&(*sub_job)->members, counted) >= (*sub_job)->minimum);
    return count;
}

bool job_has_minimums(const struct job *job, enum counted counted)
{
    if (members_count(&job->members, counted) < job->group.minimum || job_short_role(job, counted))
        return false;
    ARRAY_EACH (policy, &job->group.sub_policies)
        if (policy->min_groups > 0 && job_count_sub_jobs(job, policy, counted) < policy->min_groups)
            return false;
    return true;
}

bool job_is_waiting(const struct job *job)
{
    return job_is_pending(job) || job->phase == PHASE_INQUEUE ||
           job->members.by_status[TASK_PENDING] > 0;
}

int job_arrival_order(const struct job *left, const struct job *right)
{
    int order = COMPARE(left->group.created_ms, right->group.created_ms);

    return order ? order : strcmp(left->id, right->id);
}

uint32_t job_list_place(const struct job_list *jobs, const struct job *job,
                        int (*order)(const struct job *left, const struct job *right))
{
    uint32_t low = 0;

    for (uint32_t high = jobs->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (order(jobs->items[middle], job) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int job_id_order(const void *left, const void *right)
{
    return strcmp((*(const struct job *const *)left)->id, (*(const struct job *const *)right)->id);
}

static int by_id(const void *context, const void *left, const void *right)
{
    const struct job *jobs[] = {left, right};

    (void)context;
    return job_id_order(&jobs[0], &jobs[1]);
}

void job_list_sort(struct job_list *jobs)
{
    sort_pointers(jobs->items, jobs->count, by_id, NULL);
}

static int by_name(const void *context, const void *left, const void *right)
{
    size_t left_length = strlen(task_name(left));
    size_t right_length = strlen(task_name(right));

    (void)context;
    return left_length != right_length ? COMPARE(left_length, right_length)
                                       : strcmp(task_name(left), task_name(right));
}

void tasks_sort_by_name(void *tasks, uint32_t count)
{
    sort_pointers(tasks, count, by_name, NULL);
}

void job_sort_tasks(struct job *job)
{
    tasks_sort_by_name(job->tasks.items, job->tasks.count);
    for (uint32_t i = 0; i < job->tasks.count; i++)
        job->tasks.items[i]->job_slot = i;
    job->tasks_are_sorted = true;
}

bool job_lacks_min_resources(const struct job *job)
{
    ARRAY_EACH (minimum, &job->group.min_resources)
        if (tally_get(&job->charged, minimum->dimension) < minimum->value)
            return true;
    return false;
}

void job_set_wait_reason(struct model *model, struct job *job, const struct reason *reason,
                         struct decision_id id)
{
    roster_stir(model, job);
    if (job->wait_reason) {
        arena_deinit(&job->wait_reason->arena);
        arena_deinit(&job->wait_reason->present_arena);
    }
    free(job->wait_reason);
    job->wait_reason = reason ? NEW(struct wait_reason) : NULL;
    if (reason) {
        job->wait_reason->reason = reason_copy(&job->wait_reason->arena, reason);
        job->wait_reason->present = job->wait_reason->reason;
        job->wait_reason->id = id;
    }
}

/* It is called for each waiting job in each cycle, so texts are copied only when they differ. */
void job_restate_wait_reason(struct job *job, const struct reason *reason)
{
    struct wait_reason *wait = job->wait_reason;
    struct reason texts = wait->present;

    if (!text_equal(texts.detail, reason->detail ? reason->detail : "") ||
        !doc_equal(&texts.nodes, &reason->nodes)) {
        struct arena former = wait->present_arena;

        wait->present_arena = (struct arena){0};
        texts = reason_copy(&wait->present_arena, reason);
        arena_deinit(&former);
    }
    wait->present = *reason;
    wait->present.object = texts.object;
    wait->present.resource = texts.resource;
    wait->present.detail = texts.detail;
    wait->present.nodes = texts.nodes;
}

/* Counting. */

static void members_add(struct members *members, const struct task *task, int times)
{
    enum task_status status = task->at.status;

    members->by_status[status] += times;
    members->total += times;
    members->pending_best_effort +=
        status == TASK_PENDING && task->pod.shape->best_effort ? times : 0;
    members->releasing_on_node += status == TASK_RELEASING && task->at.node ? times : 0;
}

void job_count_member(struct model *model, struct task *task, int times)
{
    struct job *job = task->job;

    roster_stir(model, job);
    job->revision++;
    members_add(&job->members, task, times);
    members_add(&task->role->members, task, times);
    members_add(&task->sub_job->members, task, times);
}

void job_count(struct model *model, struct task *task, int times)
{
    struct job *job = task->job;
    enum task_status status = task->at.status;

    job_count_member(model, task, times);
    if (status_is_charged(status))
        tally_add(NULL, &job->charged, task_request(task), times);
    if (status == TASK_PENDING) {
        tally_add(NULL, &job->pending, task_request(task), times);
        model->pending_tasks += (size_t)times;
        task->pod.shape->pending_tasks += (size_t)times;
    }
    if (task->pod.gated && !task->pod.queue_gated)
        tally_add(NULL, &job->gated, task_request(task), times);
}

/* Roles and sub-jobs. */

/* Where the role is among those from `low` up to `high`, which are by name, or where it belongs. */
static uint32_t role_slot(const struct job *job, uint32_t low, uint32_t high, const char *name)
{
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (strcmp(job->roles.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct role *role_get(struct job *job, const char *name)
{
    uint32_t declared = job->group.roles.count;
    uint32_t slot = role_slot(job, 0, declared, name);

    if (slot < declared && job->roles.items[slot]->name == name)
        return job->roles.items[slot];
    slot = role_slot(job, declared, job->roles.count, name);
    if (slot == job->roles.count || job->roles.items[slot]->name != name) {
        ARRAY_PUSH(&job->roles, NULL);
        memmove(job->roles.items + slot + 1, job->roles.items + slot,
                (job->roles.count - slot - 1) * sizeof(struct role *));
        job->roles.items[slot] = memory_copy(&(struct role){.name = name}, sizeof(struct role));
    }
    return job->roles.items[slot];
}

/* A role that minTaskMember does not name lasts while it has tasks, which hold its name. */
static void role_put(struct job *job, struct role *role)
{
    if (role->members.total)
        return;

    uint32_t slot = role_slot(job, job->group.roles.count, job->roles.count, role->name);
    if (slot == job->roles.count || job->roles.items[slot] != role)
        return;
    memmove(job->roles.items + slot, job->roles.items + slot + 1,
            (--job->roles.count - slot) * sizeof(struct role *));
    free(role);
}

static void drop_roles(struct job *job)
{
    ARRAY_EACH (role, &job->roles)
        free(*role);
    ARRAY_DEINIT(&job->roles);
}

/* Fills in the id and the index if the task belongs to the policy. */
static bool match_policy(const struct sub_policy *policy, const struct task *task,
                         struct arena *scratch, struct sub_job *wanted)
{
    if (!policy->keys.count || !selector_matches(&policy->selector, task->pod.labels))
        return false;

    char *id = arena_printf(scratch, "%s/%s", task->job->id, policy->name);
    int64_t index = 0;
    ARRAY_EACH (key, &policy->keys) {
        const char *value = labels_find(task->pod.labels, *key);

        if (!value || !*value)
            return false;
        if (key == policy->keys.items && !text_to_integer(value, &index))
            index = 0;
        id = arena_printf(scratch, "%s-%s", id, value);
    }
    *wanted =
        (struct sub_job){.id = id, .policy = policy, .match_index = index, .minimum = policy->size};
    return true;
}

/* Where a sub-job like this is, or belongs. Ids can coincide between policies. */
static uint32_t sub_job_slot(const struct job *job, const struct sub_job *wanted, bool *found)
{
    uint32_t low = 0;

    *found = false;
    for (uint32_t high = job->sub_jobs.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct sub_job *other = job->sub_jobs.items[middle];
        int order = strcmp(other->id, wanted->id);

        if (!order && other->policy != wanted->policy)
            order = COMPARE(other->policy, wanted->policy);
        if (!order)
            order = COMPARE(other->match_index, wanted->match_index);
        *found |= !order;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct sub_job *sub_job_get(struct model *model, const struct task *task)
{
    struct job *job = task->job;
    struct sub_job wanted = {.id = job->id,
                             .minimum = job->group.sub_policies.count ? 1 : job->group.minimum};
    bool found;

    ARRAY_EACH (policy, &job->group.sub_policies)
        if (match_policy(policy, task, &model->scratch, &wanted))
            break;

    uint32_t slot = sub_job_slot(job, &wanted, &found);
    if (!found) {
        wanted.id = memory_copy_text(wanted.id);
        ARRAY_PUSH(&job->sub_jobs, NULL);
        memmove(job->sub_jobs.items + slot + 1, job->sub_jobs.items + slot,
                (job->sub_jobs.count - slot - 1) * sizeof(struct sub_job *));
        job->sub_jobs.items[slot] = memory_copy(&wanted, sizeof(wanted));
    }
    return job->sub_jobs.items[slot];
}

static void sub_job_put(struct job *job, struct sub_job *sub_job)
{
    bool found;

    if (sub_job->members.total)
        return;

    uint32_t slot = sub_job_slot(job, sub_job, &found);
    ASSERT(found);
    memmove(job->sub_jobs.items + slot, job->sub_jobs.items + slot + 1,
            (--job->sub_jobs.count - slot) * sizeof(struct sub_job *));
    free(sub_job->id);
    free(sub_job);
}

static void assign(struct model *model, struct task *task)
{
    task->role = role_get(task->job, task->pod.role);
    task->sub_job = sub_job_get(model, task);
}

/* Coming and going. A job lasts while it has a PodGroup or a task. */

static struct job *job_get(struct model *model, const char *namespace, const char *name)
{
    struct buffer *id = &model->pool.key;

    buffer_clear(id);
    buffer_append_text(id, namespace);
    buffer_append_text(id, "/");
    buffer_append_text(id, name);

    struct job *job = table_find_named(&model->jobs_by_id, buffer_text(id));
    if (!job) {
        job = NEW(struct job);
        job->id = memory_copy_text(buffer_text(id));
        table_insert_named(&model->jobs_by_id, job);
    }
    return job;
}

static void job_put(struct model *model, struct job *job)
{
    if (job->stored || job->tasks.count)
        return;
    table_remove_named(&model->jobs_by_id, job);
    drop_roles(job);
    tally_deinit(&job->charged);
    tally_deinit(&job->pending);
    tally_deinit(&job->gated);
    ARRAY_DEINIT(&job->tasks);
    ARRAY_DEINIT(&job->sub_jobs);
    free(job->id);
    free(job);
}

void job_join(struct model *model, struct task *task, const char *namespace, const char *name)
{
    struct job *job = task->job = job_get(model, namespace, name);

    task->job_slot = job->tasks.count;
    ARRAY_PUSH(&job->tasks, task);
    job->tasks_are_sorted = false;
    job->promised_count += task->promised != NULL;
    assign(model, task);
    model_mark_unreported(model, job);
}

void job_leave(struct model *model, struct task *task)
{
    struct job *job = task->job;

    job->tasks.items[job->tasks.count - 1]->job_slot = task->job_slot;
    ARRAY_SWAP_REMOVE(&job->tasks, task->job_slot);
    job->tasks_are_sorted = false;
    job->promised_count -= task->promised != NULL;
    role_put(job, task->role);
    sub_job_put(job, task->sub_job);
    task->job = NULL;
    model_mark_unreported(model, job);
    job_put(model, job);
}

static void set_group(struct model *model, struct job *job, struct group group)
{
    ARRAY_EACH (task, &job->tasks) {
        job_count(model, *task, -1);
        sub_job_put(job, (*task)->sub_job);
    }
    drop_roles(job);
    job->group = group;
    job->phase = group.phase;
    job->stamp = group.stamp;
    ARRAY_EACH (role, &group.roles)
        ARRAY_PUSH(&job->roles, memory_copy(role, sizeof(*role)));
    ARRAY_EACH (task, &job->tasks) {
        assign(model, *task);
        job_count(model, *task, 1);
    }
}

void job_update(struct model *model, struct stored *stored, const struct doc *group)
{
    struct job *job = stored->job = job_get(model, stored->object.namespace, stored->object.name);

    if (!job->stored) {
        job->stored = stored;
        roster_add(model, job);
    }
    roster_leave_queue(model, job);
    set_group(model, job, group ? group_read(model, stored, group) : (struct group){0});
    model_mark_unreported(model, job);
    if (group)
        return;
    model_mark_reported(model, job);
    job_set_wait_reason(model, job, NULL, (struct decision_id){0});
    roster_remove(model, job);
    job->stored = NULL;
    job_put(model, job);
}
