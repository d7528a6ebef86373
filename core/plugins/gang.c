/* gang.c - a group starts whole or not at all, and is not evicted below its minimum. */
#include "core/cycle/cycle.h"

static bool too_few(struct reason *why, const char *part, int32_t needed, int32_t available)
{
    *why = (struct reason){REASON_TOO_FEW_MEMBERS, part, .needed = needed, .available = available};
    return false;
}

static bool gang_valid(struct instance *self, const struct job *job, struct reason *why)
{
    const struct role *role = job_short_role(job, COUNTED_VALID);
    int32_t valid = members_count(&job->members, COUNTED_VALID);

    (void)self;
    if (valid < job->group.minimum)
        return too_few(why, NULL, job->group.minimum, valid);
    if (role)
        return too_few(why, role->name, role->minimum,
                       members_count(&role->members, COUNTED_VALID));
    ARRAY_EACH (policy, &job->group.sub_policies)
        if (job_count_sub_jobs(job, policy, COUNTED_VALID) < policy->min_groups)
            return too_few(why, policy->name, policy->min_groups,
                           job_count_sub_jobs(job, policy, COUNTED_VALID));
    return true;
}

static bool has_minimum(const struct members *members, int32_t minimum)
{
    return members_count(members, COUNTED_READY) >= minimum;
}

static int gang_job_order(struct instance *self, const struct job *left, const struct job *right)
{
    (void)self;
    return has_minimum(&left->members, left->group.minimum) -
           has_minimum(&right->members, right->group.minimum);
}

static int gang_sub_job_order(struct instance *self, const struct job *job,
                              const struct sub_job *left, const struct sub_job *right)
{
    (void)self;
    (void)job;
    return has_minimum(&left->members, left->minimum) -
           has_minimum(&right->members, right->minimum);
}

static bool gang_ready(struct instance *self, const struct job *job)
{
    (void)self;
    return job_has_minimums(job, COUNTED_READY);
}

static enum vote gang_pipelined(struct instance *self, const struct job *job)
{
    (void)self;
    return job_has_minimums(job, COUNTED_PIPELINED) ? VOTE_PERMIT : VOTE_REJECT;
}

static bool gang_starving(struct instance *self, const struct job *job)
{
    (void)self;
    return members_count(&job->members, COUNTED_PROMISED) < job->group.minimum;
}

static bool gang_sub_job_ready(struct instance *self, const struct sub_job *sub_job)
{
    (void)self;
    return has_minimum(&sub_job->members, sub_job->minimum);
}

static enum vote gang_sub_job_pipelined(struct instance *self, const struct sub_job *sub_job)
{
    (void)self;
    return members_count(&sub_job->members, COUNTED_PIPELINED) >= sub_job->minimum ? VOTE_PERMIT
                                                                                   : VOTE_REJECT;
}

/* The gang actions evict whole gangs by design, so they are not held to the minimum. */
static bool gang_victims(struct instance *self, const struct victim_request *asked, bool *allowed)
{
    struct task *const *candidates = asked->candidates.items;

    (void)self;
    for (uint32_t i = 0; asked->task && i < asked->candidates.count; i++) {
        const struct job *job = candidates[i]->job;
        int32_t spare = members_count(&job->members, COUNTED_PLACED) - job->group.minimum;

        for (uint32_t earlier = 0; spare > 0 && earlier < i; earlier++)
            spare -= candidates[earlier]->job == job;
        allowed[i] = spare > 0;
    }
    return true;
}

const struct plugin gang_plugin = {
    .name = "gang",
    .keeps_gangs_whole = true,
    .job_order = gang_job_order,
    .sub_job_order = gang_sub_job_order,
    .job_valid = gang_valid,
    .job_ready = gang_ready,
    .job_pipelined = gang_pipelined,
    .job_starving = gang_starving,
    .sub_job_ready = gang_sub_job_ready,
    .sub_job_pipelined = gang_sub_job_pipelined,
    .victims = gang_victims,
    .preempts_by_rank = true,
};
