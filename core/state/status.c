#include "core/state/status.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/model/phase.h"

struct write *write_about(enum write_type type, const struct stored *object)
{
    return write_create(type, object->object.kind, object->object.namespace, object->object.name,
                        object->object.uid);
}

struct doc *write_condition(struct write *write, struct condition condition)
{
    struct arena *arena = &write->arena;
    struct doc item = DOC_EMPTY_MAP;

    doc_add(arena, &item, "type", doc_of_text(condition.type));
    doc_add(arena, &item, "status", doc_of_text(condition.status ? "True" : "False"));
    doc_add(arena, &item, "reason", doc_of_text(condition.reason));
    if (condition.message)
        doc_add(arena, &item, "message", doc_of_text(condition.message));
    doc_add(arena, &item, "lastTransitionTime",
            doc_of_time(arena, time_whole_seconds(condition.time_ms)));
    return doc_push(arena, doc_open(arena, &write->changes, "status.conditions"), item);
}

const char *with_decision(struct arena *arena, const char *text, struct decision_id id)
{
    return arena_printf(arena, "%s (decision %" PRId64 ".%" PRId64 ")", text, id.cycle, id.index);
}

static const char *finish(struct arena *arena, struct buffer *text)
{
    const char *copy = arena_copy_text(arena, buffer_text(text));

    buffer_deinit(text);
    return copy;
}

/* Volcano sorts the items of a histogram as strings. */
static void append_histogram(struct buffer *out, struct text_list *items)
{
    ARRAY_SORT(items, text_list_order);
    ARRAY_EACH (item, items)
        buffer_printf(out, "%s%s", item == items->items ? "" : ", ", *item);
}

static void append_reason(struct buffer *out, const struct job *job)
{
    if (!job->wait_reason)
        return;
    buffer_printf(out, " Reason %s: ", REASON_NAMES[job_present_reason(job)->code]);
    reason_describe(out, job_present_reason(job));
    buffer_append_text(out, ".");
}

static void append_summary(struct buffer *out, struct arena *arena, const struct job *job)
{
    static const char *const names[TASK_STATUS_COUNT] = {
        "Pending", "Allocated", "Pipelined", "Binding", "Bound",
        "Running", "Releasing", "Succeeded", "Failed",  "Unknown"};
    bool ready = members_count(&job->members, COUNTED_READY) >= job->group.minimum;
    struct text_list items = {0};

    ARENA_PUSH(arena, &items, arena_printf(arena, "%d minAvailable", job->group.minimum));
    for (size_t status = 0; status < TASK_STATUS_COUNT; status++)
        if (job->members.by_status[status])
            ARENA_PUSH(arena, &items,
                       arena_printf(arena, "%d %s", job->members.by_status[status], names[status]));
    buffer_printf(out, "pod group is %s, ", ready ? "ready" : "not ready");
    append_histogram(out, &items);
    buffer_append_text(out, ".");
}

const char *describe_group(struct arena *arena, const struct job *job, int32_t unschedulable)
{
    struct buffer text = {0};

    buffer_printf(&text, "%d/%d tasks in gang unschedulable: ", unschedulable, job->members.total);
    append_summary(&text, arena, job);
    append_reason(&text, job);
    return finish(arena, &text);
}

const char *describe_pending_pod(struct arena *arena, const struct job *job)
{
    struct text_list items = {0};
    struct buffer text = {0};
    int64_t nodes = 0;

    DOC_EACH_MEMBER (complaint, job->wait_reason ? &job_present_reason(job)->nodes : NULL) {
        int32_t count = doc_int32(&complaint->value, 0);

        nodes += count;
        ARENA_PUSH(arena, &items, arena_printf(arena, "%d %s", count, complaint->key));
    }
    if (nodes) {
        buffer_printf(&text, "0/%" PRId64 " nodes are unavailable: ", nodes);
        append_histogram(&text, &items);
        buffer_append_text(&text, ".");
    } else {
        append_summary(&text, arena, job);
    }
    append_reason(&text, job);
    return finish(arena, &text);
}

int32_t job_shortfall(const struct job *job)
{
    int64_t placed = members_count(&job->members, COUNTED_PLACED);

    if (job->wait_reason)
        placed = MAXIMUM(placed, job_present_reason(job)->placed);
    return (int32_t)(job->group.minimum - MINIMUM(placed, job->group.minimum));
}

/* Only the gang plugin sets conditions, but a group whose queue is unusable is told in any case. */
static bool gets_conditions(const struct core *core, const struct job *job)
{
    const struct queue *queue = model_queue(&core->model, job->group.queue);

    return job->members.total && core->policies &&
           (!queue || policies_choose(core->policies, queue->policy_name)->keeps_gangs_whole);
}

void write_group_status(struct write *write, const struct core *core, const struct job *job,
                        int64_t time_ms)
{
    static const struct {
        const char *path;
        enum task_status status;
    } counts[] = {{"status.running", TASK_RUNNING},
                  {"status.succeeded", TASK_SUCCEEDED},
                  {"status.failed", TASK_FAILED}};
    struct arena *arena = &write->arena;
    struct condition condition = {"Scheduled", true, "tasks in gang are ready to be scheduled",
                                  NULL, time_ms};

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int32_t count = job->members.by_status[counts[i].status];

        *doc_open(arena, &write->changes, counts[i].path) =
            count ? doc_of_integer(count) : (struct doc){0};
    }
    bool waits_without_pods = job->told_without_pods && !job->members.total && job->wait_reason;
    if (!waits_without_pods && !gets_conditions(core, job))
        return;
    if (waits_without_pods || job_is_short(job))
        condition = (struct condition){
            "Unschedulable", true, "NotEnoughResources",
            describe_group(arena, job, job->members.total ? job_shortfall(job) : 0), time_ms};
    else if (members_count(&job->members, COUNTED_READY) < job->group.minimum)
        return;
    doc_add(arena, write_condition(write, condition), "transitionID",
            doc_of_text(arena_printf(arena, "cycle-%" PRId64, core->progress.cycle)));
}
