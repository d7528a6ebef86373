#include "core/cycle/gang_tag.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"

struct tagging {
    int64_t binds;
    const char *tag;
};

static const char *make_tag(struct cycle *cycle, const struct job *job, int64_t binds,
                            ptrdiff_t index)
{
    const int32_t *count = job->members.by_status;
    int64_t in_flight = count[TASK_BINDING] - binds;
    int64_t newest_ms = 0;

    if (in_flight > 0 &&
        members_count(&job->members, COUNTED_PLACED) - in_flight < job->group.minimum)
        binds += in_flight;
    if (binds == 1)
        return arena_printf(cycle->arena, "%" PRId64 ".%td,pods=1", cycle->verdict.cycle, index);
    ARRAY_EACH (task, &job->tasks)
        newest_ms = MAXIMUM(newest_ms, (*task)->pod.created_ms);
    return arena_printf(cycle->arena, "%" PRId64 ".%td,pods=%" PRId64 ",spare=%d,newest=%" PRId64,
                        cycle->verdict.cycle, index, binds,
                        count[TASK_PENDING] + count[TASK_ALLOCATED] + count[TASK_PIPELINED],
                        newest_ms / SECOND_MS);
}

void gang_tag_binds(struct cycle *cycle)
{
    struct decision_list *decisions = &cycle->verdict.decisions;
    struct tagging *taggings = NULL;

    for (uint32_t i = 0; i < decisions->count; i++)
        if (decisions->items[i].type == DECISION_BIND) {
            if (!taggings)
                taggings = ARENA_ARRAY(cycle->arena, struct tagging, cycle->model->jobs.count);
            taggings[cycle->subjects.items[i]->slot].binds++;
        }
    for (uint32_t i = 0; taggings && i < decisions->count; i++) {
        struct decision *decision = &decisions->items[i];

        if (decision->type != DECISION_BIND)
            continue;

        const struct job *job = cycle->subjects.items[i];
        struct tagging *tagging = &taggings[job->slot];
        if (!tagging->tag)
            tagging->tag = make_tag(cycle, job, tagging->binds, i);
        decision->gang = tagging->tag;
    }
}

static int64_t tag_field(const struct text_list *parts, const char *prefix)
{
    int64_t value;

    ARRAY_EACH (part, parts)
        if (text_starts_with(*part, prefix) && text_to_integer(*part + strlen(prefix), &value))
            return value;
    return 0;
}

static bool is_cut(struct cycle *cycle, const struct job *job, const char *tag)
{
    struct text_list parts = text_split(cycle->arena, tag, ',');
    int64_t newest_s = tag_field(&parts, "newest=");
    int64_t landed = 0;
    int64_t unbound = 0;

    ARRAY_EACH (task, &job->tasks) {
        const struct pod *pod = &(*task)->pod;

        landed += pod->node_name && pod->gang && text_equal(pod->gang, tag);
        unbound += ((*task)->at.status == TASK_PENDING || (*task)->unconfirmed) &&
                   pod->created_ms / SECOND_MS <= newest_s;
    }
    return landed < tag_field(&parts, "pods=") && unbound > tag_field(&parts, "spare=");
}

/* The tag that the pod has, or is about to get; NULL if none. */
static const char *tag_of(const struct task *task)
{
    if (task->tag_in_flight)
        return task->tag_in_flight;
    return task->pod.node_name ? task->pod.gang : NULL;
}

bool gang_is_cut(struct cycle *cycle, const struct job *job)
{
    struct text_list seen = {0};

    ARRAY_EACH (task, &job->tasks) {
        const char *tag = tag_of(*task);

        if (!tag || !strstr(tag, "spare=") || text_list_has(&seen, tag))
            continue;
        if (is_cut(cycle, job, tag))
            return true;
        ARENA_PUSH(cycle->arena, &seen, tag);
    }
    return false;
}
