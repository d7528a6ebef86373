#include "tests/support/model_print.h"

#include "core/state/state.h"

/* Zeros are left out, since a tally may have grown wider. */
static uint64_t tally_print(const struct tally *tally, uint64_t hash)
{
    for (uint32_t dimension = 0; dimension < tally->width; dimension++)
        if (tally->values[dimension])
            hash = hash_bytes(&tally->values[dimension], sizeof(int128), hash + dimension);
    return hash * 31;
}

static uint64_t task_print(const struct task *task)
{
    const int64_t facts[] = {task->at.status, task->at.in_view, task->at.nominate};

    return hash_bytes(
        facts, sizeof(facts),
        hash_text(task->at.node ? task->at.node->name : "", hash_text(task_uid(task), 0)));
}

static uint64_t job_print(const struct job *job)
{
    const int64_t facts[] = {job->phase, job->stamp.type, job->stamp.time_ms};
    uint64_t hash = hash_bytes(facts, sizeof(facts), hash_text(job->id, 0));

    hash = hash_bytes(&job->members, sizeof(job->members), hash);
    hash = tally_print(&job->charged, tally_print(&job->pending, hash));
    ARRAY_EACH (role, &job->roles)
        hash += hash_bytes(&(*role)->members, sizeof(struct members), 1);
    ARRAY_EACH (sub_job, &job->sub_jobs)
        hash += hash_bytes(&(*sub_job)->members, sizeof(struct members), 2);
    ARRAY_EACH (task, &job->tasks)
        hash += task_print(*task);
    return hash;
}

static uint64_t node_print(const struct node *node)
{
    const int64_t facts[] = {node->view_count, node->view_ports};
    uint64_t hash = hash_bytes(facts, sizeof(facts), hash_text(node->name, 0));

    hash = hash_bytes(node->view_load, sizeof(node->view_load), hash);
    hash = tally_print(&node->used,
                       tally_print(&node->releasing, tally_print(&node->pipelined, hash)));
    ARRAY_EACH (task, &node->tasks)
        hash += task_print(*task);
    return hash;
}

uint64_t model_print(const struct core *core)
{
    const struct model *model = &core->model;
    uint64_t hash = model->pending_tasks * 31 + model->tasks_in_transit;

    ARRAY_EACH (job, &model->jobs)
        hash += job_print(*job);
    TABLE_EACH (const struct node, node, &model->nodes_by_name)
        hash += node_print(node);
    return hash;
}
