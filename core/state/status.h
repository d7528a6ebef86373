/* status.h - the status fields and Events that the outside world expects of Volcano's scheduler.
 *
 * Types, reasons and the beginnings of messages are Volcano's, since autoscalers match on them. */
#ifndef TEPHRA_CORE_STATE_STATUS_H
#define TEPHRA_CORE_STATE_STATUS_H

#include "core/state/state.h"

struct condition {
    const char *type;
    bool status;
    const char *reason;
    const char *message; /* Optional. */
    int64_t time_ms;
};

struct write *write_about(enum write_type type, const struct stored *object);
/* Adds to status.conditions, and returns the new item. */
struct doc *write_condition(struct write *write, struct condition condition);
/* Adds a PodGroup's counts, and its Scheduled or Unschedulable condition. */
void write_group_status(struct write *write, const struct core *core, const struct job *job,
                        int64_t time_ms);
/* "3/4 tasks in gang unschedulable: pod group is not ready, ...", with its reason. */
const char *describe_group(struct arena *arena, const struct job *job, int32_t unschedulable);
/* The message of a pending pod's PodScheduled condition. */
const char *describe_pending_pod(struct arena *arena, const struct job *job);
/* The text, followed by the number of the decision. */
const char *with_decision(struct arena *arena, const char *text, struct decision_id id);
/* How far the job is from its minimum, counting the members that found room on trial. */
int32_t job_shortfall(const struct job *job);

/* The fields that carry out an intent, without what is merely reported beside them. */
struct write *intent_write(const struct intent *intent, struct arena *scratch);

#endif
