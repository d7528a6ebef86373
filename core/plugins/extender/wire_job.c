/* wire_job.c - a job with its sub-jobs and tasks. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/plugins/extender/wire.h"
#include "core/plugins/queues/durations.h"

#define NANOSECONDS_PER_MS 1000000

/* The tasks of a job or of a sub-job. */
struct roster {
    struct doc by_uid;
    struct doc by_status[TASK_STATUS_COUNT];
    int32_t priority;
};

static void enrol(struct arena *arena, struct roster *roster, const struct task *task,
                  struct doc doc)
{
    doc_add(arena, &roster->by_uid, task_uid(task), doc);
    doc_add(arena, &roster->by_status[task->at.status], task_uid(task), doc);
    roster->priority = MAXIMUM(roster->priority, task->pod.priority);
}

static struct doc status_index(struct arena *arena, const struct roster *roster)
{
    struct doc index = DOC_EMPTY_MAP;

    for (int status = 0; status < TASK_STATUS_COUNT; status++)
        if (roster->by_status[status].count)
            doc_add(arena, &index, arena_printf(arena, "%d", 1 << status),
                    wire_sorted(roster->by_status[status]));
    return wire_sorted(index);
}

/* A soft limit is shown as a hard one that allows the whole tree. */
static struct doc topology_doc(const struct wire *wire, const struct topology *topology)
{
    if (!topology->present)
        return NOTHING;

    struct doc doc = MAP(wire, {"mode", text("hard")});
    const struct domain *root = topology->soft ? domains_get(wire->cycle->model)->root : NULL;
    if (root || topology->has_tier)
        doc_add(wire->arena, &doc, "highestTierAllowed",
                doc_of_integer(root ? root->tier : topology->tier));
    if (!root && topology->tier_name)
        doc_add(wire->arena, &doc, "highestTierName", text(topology->tier_name));
    return doc;
}

static const char *policy_id(struct arena *arena, const struct job *job,
                             const struct sub_policy *policy)
{
    return policy ? arena_printf(arena, "%s/%s", job->id, policy->name) : job->id;
}

static struct doc sub_job_doc(const struct wire *wire, const struct job *job,
                              const struct sub_job *sub_job, const struct roster *roster)
{
    const struct sub_policy *policy = sub_job->policy;

    return MAP(
        wire, {"GID", text(policy_id(wire->arena, job, policy))}, {"UID", text(sub_job->id)},
        {"Job", text(job->id)}, {"MinAvailable", doc_of_integer(sub_job->minimum)},
        {"Priority", doc_of_integer(roster->priority)},
        {"MatchIndex", doc_of_integer(sub_job->match_index)},
        {"Tasks", wire_sorted(roster->by_uid)},
        {"TaskStatusIndex", status_index(wire->arena, roster)}, {"AllocatedHyperNode", text("")},
        {"NominatedHyperNode", text("")},
        {"NetworkTopology", topology_doc(wire, policy ? &policy->topology : &job->group.topology)});
}

/* All that a job's tasks add up to. Each task's document is built once, and shared. */
struct crew {
    struct roster all;
    struct doc sub_jobs;
    struct doc task_to_sub_job;
    struct tally allocated;
    struct tally requested;
};

static int sub_job_position(const void *id, const void *entry)
{
    return strcmp(id, (*(struct sub_job *const *)entry)->id);
}

static struct crew gather_crew(const struct wire *wire, const struct job *job)
{
    struct arena *arena = wire->arena;
    const struct sub_job_list *sub_jobs = &job->sub_jobs;
    struct roster *rosters = ARENA_ARRAY(arena, struct roster, sub_jobs->count);
    struct crew crew = {
        .all.by_uid = DOC_EMPTY_MAP, .sub_jobs = DOC_EMPTY_MAP, .task_to_sub_job = DOC_EMPTY_MAP};

    ARRAY_EACH (entry, &job->tasks) {
        const struct task *task = *entry;
        struct doc doc = wire_task(wire, task, task->at.node);
        struct sub_job **sub_job = bsearch(task->sub_job->id, sub_jobs->items, sub_jobs->count,
                                           sizeof(struct sub_job *), sub_job_position);

        ASSERT(sub_job);
        enrol(arena, &crew.all, task, doc);
        enrol(arena, &rosters[sub_job - sub_jobs->items], task, doc);
        doc_add(arena, &crew.task_to_sub_job, task_uid(task), text(task->sub_job->id));
        tally_add(arena, &crew.requested, task_request(task), 1);
        if (status_holds(task->at.status))
            tally_add(arena, &crew.allocated, task_request(task), 1);
    }
    for (uint32_t i = 0; i < sub_jobs->count; i++)
        doc_add(arena, &crew.sub_jobs, sub_jobs->items[i]->id,
                sub_job_doc(wire, job, sub_jobs->items[i], &rosters[i]));
    return crew;
}

static struct doc role_minimums(struct arena *arena, const struct job *job)
{
    struct doc minimums = DOC_EMPTY_MAP;

    ARRAY_EACH (role, &job->group.roles)
        doc_add(arena, &minimums, role->name, doc_of_integer(role->minimum));
    return minimums;
}

static struct doc sub_job_minimums(struct arena *arena, const struct job *job)
{
    struct doc minimums = DOC_EMPTY_MAP;

    ARRAY_EACH (policy, &job->group.sub_policies)
        doc_put(arena, &minimums, policy_id(arena, job, policy),
                doc_of_integer(policy->min_groups));
    return wire_sorted(minimums);
}

static struct doc waiting_time(const struct labels *annotations)
{
    int64_t time_ms = positive_duration_ms(labels_get(annotations, "volcano.sh/sla-waiting-time"));

    if (!time_ms)
        time_ms = positive_duration_ms(labels_get(annotations, "sla-waiting-time"));
    if (!time_ms)
        return NOTHING;
    return doc_of_integer(MINIMUM(time_ms, INT64_MAX / NANOSECONDS_PER_MS) * NANOSECONDS_PER_MS);
}

static struct doc group_doc(const struct wire *wire, const struct job *job)
{
    struct doc group = wire_object(wire, job->stored);

    *doc_open(wire->arena, &group, "status.phase") =
        text(PHASE_NAMES[job_is_pending(job) ? PHASE_PENDING : job->phase]);
    doc_add(wire->arena, &group, "Version", text("v1beta1"));
    return group;
}

struct doc wire_job(const struct wire *wire, const struct job *job)
{
    struct arena *arena = wire->arena;
    const struct cycle *cycle = wire->cycle;
    const struct group *group = &job->group;
    const struct object *names = &job->stored->object;
    const char *zone = labels_get(group->annotations, REVOCABLE_ZONE);
    bool revocable = zone ? text_equal(zone, "*") : group->preemptable;
    bool begun = cycle->action && cycle_admits(cycle, job->queue);
    struct crew crew = gather_crew(wire, job);
    struct doc budget = MAP(
        wire,
        {"MinAvailable", text(labels_get(group->annotations, "volcano.sh/jdb-min-available"))},
        {"MaxUnavailable", text(labels_get(group->annotations, "volcano.sh/jdb-max-unavailable"))});

    return MAP(wire, {"UID", text(job->id)}, {"PgUID", text(names->uid)},
               {"Name", text(names->name)}, {"Namespace", text(names->namespace)},
               {"Queue", text(group->queue)}, {"Priority", doc_of_integer(job->priority)},
               {"MinAvailable", doc_of_integer(group->minimum)},
               {"WaitingTime", waiting_time(group->annotations)}, {"JobFitErrors", text("")},
               {"NodesFitErrors", DOC_EMPTY_MAP}, {"AllocatedHyperNode", text("")},
               {"NetworkTopology", topology_doc(wire, &group->topology)},
               {"SubJobs", crew.sub_jobs}, {"TaskToSubJob", wire_sorted(crew.task_to_sub_job)},
               {"MinSubJobs", sub_job_minimums(arena, job)},
               {"TaskStatusIndex", status_index(arena, &crew.all)},
               {"Tasks", wire_sorted(crew.all.by_uid)},
               {"TaskMinAvailable", role_minimums(arena, job)},
               {"TaskMinAvailableTotal", doc_of_integer(group->role_minimum_total)},
               {"Allocated", wire_tally(wire, &crew.allocated, NULL, 0)},
               {"TotalRequest", wire_tally(wire, &crew.requested, NULL, 0)},
               {"CreationTimestamp", doc_of_time(arena, time_whole_seconds(group->created_ms))},
               {"PodGroup", group_doc(wire, job)},
               {"ScheduleStartTimestamp",
                begun ? doc_of_time(arena, time_whole_seconds(cycle->time_ms)) : NOTHING},
               {"Preemptable", doc_of_boolean(group->preemptable)},
               {"RevocableZone", text(revocable ? "*" : "")}, {"Budget", budget});
}
