#include "core/cycle/hooks.h"

#include "core/base/text.h"

/* Orders. */

int queue_order(const struct cycle *cycle, const struct queue *left, const struct queue *right)
{
    EACH_PARTICIPANT (cycle->global, HOOK_QUEUE_ORDER) {
        int order = self->plugin->queue_order(self, left, right);

        if (order)
            return order;
    }
    return left->created_ms != right->created_ms ? COMPARE(left->created_ms, right->created_ms)
                                                 : COMPARE(left->index, right->index);
}

int victim_queue_order(const struct cycle *cycle, const struct queue *left,
                       const struct queue *right, const struct queue *claimant)
{
    EACH_PARTICIPANT (cycle->global, HOOK_VICTIM_QUEUE_ORDER) {
        int order = self->plugin->victim_queue_order(self, left, right, claimant);

        if (order)
            return order;
    }
    return queue_order(cycle, right, left);
}

static int plugins_job_order(const struct policy *policy, const struct job *left,
                             const struct job *right)
{
    EACH_PARTICIPANT (policy, HOOK_JOB_ORDER) {
        int order = self->plugin->job_order(self, left, right);

        if (order)
            return order;
    }
    return 0;
}

int line_order(const struct policy *policy, const struct job *left, const struct job *right)
{
    EACH_PARTICIPANT (policy, HOOK_LINE_ORDER) {
        int order = self->plugin->line_order(self, left, right);

        if (order)
            return order;
    }
    return 0;
}

int job_order_by(const struct policy *policy, const struct job *left, const struct job *right)
{
    int order = line_order(policy, left, right);

    if (!order)
        order = plugins_job_order(policy, left, right);
    return order ? order : job_arrival_order(left, right);
}

int job_order(const struct job *left, const struct job *right)
{
    if (left->queue->fifo)
        return left->priority != right->priority ? COMPARE(right->priority, left->priority)
                                                 : job_arrival_order(left, right);
    return job_order_by(job_policy(left), left, right);
}

int sub_job_order(const struct job *job, const struct sub_job *left, const struct sub_job *right)
{
    EACH_PARTICIPANT (job_policy(job), HOOK_SUB_JOB_ORDER) {
        int order = self->plugin->sub_job_order(self, job, left, right);

        if (order)
            return order;
    }
    return left->match_index != right->match_index ? COMPARE(left->match_index, right->match_index)
                                                   : strcmp(left->id, right->id);
}

int task_order(const struct task *left, const struct task *right)
{
    EACH_PARTICIPANT (job_policy(left->job), HOOK_TASK_ORDER) {
        int order = self->plugin->task_order(self, left, right);

        if (order)
            return order;
    }
    if (left->pod.index >= 0 && right->pod.index >= 0 && left->pod.index != right->pod.index)
        return COMPARE(left->pod.index, right->pod.index);
    if (left->pod.created_ms != right->pod.created_ms)
        return COMPARE(left->pod.created_ms, right->pod.created_ms);

    int order = strcmp(task_uid(left), task_uid(right));
    return order ? order : task_name_order(&left, &right);
}

int victim_order(const struct cycle *cycle, const struct task *left, const struct task *right,
                 const struct queue *claimant)
{
    const struct queue *queue = left->job->queue;

    if (queue != right->job->queue)
        return victim_queue_order(cycle, queue, right->job->queue, claimant);

    int order =
        left->job == right->job ? 0 : plugins_job_order(queue->policy, right->job, left->job);
    return order ? order : task_order(right, left);
}

/* Votes. A rejection is final. A tier that ends with a permit spares the later ones. */

typedef enum vote ballot(struct instance *self, const void *subject, struct reason *why);

static bool count_votes(const struct policy *policy, enum hook hook, ballot *ask,
                        const void *subject, struct reason *why, bool otherwise)
{
    uint32_t permitting_tier = UINT32_MAX;

    EACH_PARTICIPANT (policy, hook) {
        if (self->tier > permitting_tier)
            break;

        enum vote vote = ask(self, subject, why);
        if (vote == VOTE_REJECT)
            return false;
        if (vote == VOTE_PERMIT)
            permitting_tier = self->tier;
    }
    return otherwise || permitting_tier != UINT32_MAX;
}

static bool is_waived(const struct job *job, const struct reason *why)
{
    EACH_PARTICIPANT (job_policy(job), HOOK_WAIVES_REFUSAL)
        if (self->plugin->waives_refusal(self, job, why))
            return true;
    return false;
}

static enum vote ask_enqueueable(struct instance *self, const void *job, struct reason *why)
{
    enum vote vote = self->plugin->enqueueable(self, job, why);

    return vote == VOTE_REJECT && is_waived(job, why) ? VOTE_ABSTAIN : vote;
}

static enum vote ask_dequeueable(struct instance *self, const void *job, struct reason *why)
{
    return self->plugin->dequeueable(self, job, why);
}

static enum vote ask_pipelined(struct instance *self, const void *job, struct reason *why)
{
    (void)why;
    return self->plugin->job_pipelined(self, job);
}

static enum vote ask_sub_job_pipelined(struct instance *self, const void *sub_job,
                                       struct reason *why)
{
    (void)why;
    return self->plugin->sub_job_pipelined(self, sub_job);
}

/* Jobs. */

bool job_is_valid(const struct job *job, struct reason *why)
{
    *why = (struct reason){0};
    EACH_PARTICIPANT (job_policy(job), HOOK_JOB_VALID)
        if (!self->plugin->job_valid(self, job, why))
            return false;
    return true;
}

bool job_may_enqueue(const struct cycle *cycle, const struct job *job, struct reason *why)
{
    const struct policy *own = job_policy(job);

    *why = (struct reason){0};
    return count_votes(own, HOOK_ENQUEUEABLE, ask_enqueueable, job, why, true) &&
           (own == cycle->global ||
            count_votes(cycle->global, HOOK_ENQUEUEABLE, ask_enqueueable, job, why, true));
}

bool job_may_dequeue(const struct job *job, struct reason *why)
{
    *why = (struct reason){0};
    return count_votes(job_policy(job), HOOK_DEQUEUEABLE, ask_dequeueable, job, why, false);
}

int64_t job_yield_ms(const struct job *job)
{
    int64_t longest_ms = 0;

    EACH_PARTICIPANT (job_policy(job), HOOK_YIELD) {
        int64_t yield_ms = self->plugin->yield_ms(self, job);

        longest_ms = MAXIMUM(longest_ms, yield_ms);
    }
    return longest_ms;
}

void tell_enqueued(const struct cycle *cycle, const struct job *job)
{
    ARRAY_EACH (policy, &cycle->policies)
        EACH_PARTICIPANT (*policy, HOOK_ENQUEUED)
            self->plugin->enqueued(self, job);
}

void tell_dequeued(const struct cycle *cycle, const struct job *job)
{
    ARRAY_EACH (policy, &cycle->policies)
        EACH_PARTICIPANT (*policy, HOOK_DEQUEUED)
            self->plugin->dequeued(self, job);
}

bool tell_turn_taken(struct job *job)
{
    bool reordered = false;

    EACH_PARTICIPANT (job_policy(job), HOOK_TURN_TAKEN)
        reordered |= self->plugin->turn_taken(self, job);
    return reordered;
}

void tell_line_served(const struct cycle *cycle)
{
    ARRAY_EACH (policy, &cycle->policies)
        EACH_PARTICIPANT (*policy, HOOK_LINE_SERVED)
            self->plugin->line_served(self);
}

bool job_is_ready(const struct job *job)
{
    EACH_PARTICIPANT (job_policy(job), HOOK_JOB_READY)
        if (!self->plugin->job_ready(self, job))
            return false;
    return true;
}

bool job_is_pipelined(const struct job *job)
{
    return count_votes(job_policy(job), HOOK_JOB_PIPELINED, ask_pipelined, job, NULL, true);
}

bool job_is_starving(const struct job *job)
{
    const struct instance_list *participants = &job_policy(job)->hooks[HOOK_JOB_STARVING];

    EACH_PARTICIPANT (job_policy(job), HOOK_JOB_STARVING)
        if (self->tier == participants->items[0]->tier && !self->plugin->job_starving(self, job))
            return false;
    return participants->count > 0;
}

bool sub_job_is_ready(const struct job *job, const struct sub_job *sub_job)
{
    if (!job->group.sub_policies.count)
        return job_is_ready(job);
    EACH_PARTICIPANT (job_policy(job), HOOK_SUB_JOB_READY)
        if (!self->plugin->sub_job_ready(self, sub_job))
            return false;
    return true;
}

bool sub_job_is_pipelined(const struct job *job, const struct sub_job *sub_job)
{
    if (!job->group.sub_policies.count)
        return job_is_pipelined(job);
    return count_votes(job_policy(job), HOOK_SUB_JOB_PIPELINED, ask_sub_job_pipelined, sub_job,
                       NULL, true);
}

bool job_is_gang(const struct job *job)
{
    EACH_PARTICIPANT (job_policy(job), HOOK_JOB_READY)
        if (self->plugin->keeps_gangs_whole)
            return true;
    return false;
}

/* Quota. A policy is no way out of it, so the global conf is asked as well. */

static const struct policy *next_to_ask(const struct cycle *cycle, const struct policy *asked)
{
    return asked == cycle->global ? NULL : cycle->global;
}

bool queue_is_overused(const struct cycle *cycle, const struct queue *queue, struct reason *why)
{
    *why = (struct reason){0};
    for (const struct policy *policy = queue->policy; policy; policy = next_to_ask(cycle, policy))
        EACH_PARTICIPANT (policy, HOOK_OVERUSED)
            if (self->plugin->overused(self, queue, why))
                return true;
    return false;
}

bool task_is_allocatable(const struct cycle *cycle, const struct task *task, struct reason *why)
{
    *why = (struct reason){0};
    for (const struct policy *policy = job_policy(task->job); policy;
         policy = next_to_ask(cycle, policy))
        EACH_PARTICIPANT (policy, HOOK_ALLOCATABLE)
            if (!self->plugin->allocatable(self, task, why))
                return false;
    return true;
}

bool job_may_reclaim(const struct cycle *cycle, const struct job *job, const struct tally *request)
{
    for (const struct policy *policy = job_policy(job); policy; policy = next_to_ask(cycle, policy))
        EACH_PARTICIPANT (policy, HOOK_PREEMPTIVE)
            if (!self->plugin->preemptive(self, job, request))
                return false;
    return true;
}

static bool allocates_claims(const struct policy *policy)
{
    EACH_PARTICIPANT (policy, HOOK_FILTER)
        if (self->plugin->allocates_claims)
            return true;
    return false;
}

bool task_passes_pre_filter(struct cycle *cycle, const struct task *task, struct reason *why)
{
    *why = (struct reason){0};
    if (task->stored->object.fault) {
        *why =
            (struct reason){REASON_INVALID, arena_printf(cycle->arena, "Pod/%s", task_name(task)),
                            .detail = task->stored->object.fault};
        return false;
    }
    if (task->pod.claims.count && !allocates_claims(job_policy(task->job))) {
        *why = (struct reason){REASON_UNSUPPORTED,
                               .object = "a resource claim under a conf without predicates"};
        return false;
    }
    EACH_PARTICIPANT (job_policy(task->job), HOOK_PRE_FILTER)
        if (!self->plugin->pre_filter(self, task, why))
            return false;
    return true;
}

/* Victims. Within a tier every plugin must agree. The first tier to agree on anyone decides,
 * unless the policy wants the cheapest victims: then all tiers count as one. */

static bool any_allowed(const bool *allowed, uint32_t count)
{
    return memchr(allowed, true, count);
}

/* `answer` is scratch, as long as `allowed`. */
static void policy_victims(const struct policy *policy, const struct victim_request *asked,
                           bool *allowed, bool *answer)
{
    enum hook hook = asked->type == EVICTION_PREEMPT   ? HOOK_PREEMPTABLE
                     : asked->type == EVICTION_RECLAIM ? HOOK_RECLAIMABLE
                                                       : HOOK_GANG_EVICTABLE;
    uint32_t count = asked->candidates.count;
    uint32_t answered_tier = UINT32_MAX;
    bool as_one_tier = policy->wants_cheapest_victims;

    memset(allowed, false, count);
    EACH_PARTICIPANT (policy, hook) {
        bool same_tier =
            self->tier == answered_tier || (as_one_tier && answered_tier != UINT32_MAX);

        if (answered_tier != UINT32_MAX && same_tier != any_allowed(allowed, count)) {
            if (same_tier)
                continue; /* This tier has come to nothing. */
            return;       /* The last one has decided. */
        }
        memset(answer, true, count);
        if (!self->plugin->victims(self, asked, answer))
            continue;
        for (uint32_t i = 0; i < count; i++)
            allowed[i] = answer[i] && (allowed[i] || !same_tier);
        answered_tier = self->tier;
    }
}

static bool has_candidate_under(const struct victim_request *asked, const struct policy *policy)
{
    ARRAY_EACH (candidate, &asked->candidates)
        if (job_policy((*candidate)->job) == policy)
            return true;
    return false;
}

void choose_victims(const struct cycle *cycle, struct victim_request *asked)
{
    struct task_list *candidates = &asked->candidates;
    size_t count = candidates->count;
    bool few[3 * 128];
    bool *allowed = 3 * count <= sizeof(few) ? few : NEW_ARRAY(bool, 3 * count);
    bool *by_own_policy = allowed + count;
    uint32_t kept = 0;

    policy_victims(job_policy(asked->job), asked, allowed, allowed + 2 * count);
    ARRAY_EACH (policy, &cycle->policies) {
        if (*policy == job_policy(asked->job) || !has_candidate_under(asked, *policy))
            continue;
        policy_victims(*policy, asked, by_own_policy, allowed + 2 * count);
        for (size_t i = 0; i < count; i++)
            allowed[i] &= by_own_policy[i] || job_policy(candidates->items[i]->job) != *policy;
    }
    for (size_t i = 0; i < count; i++)
        if (allowed[i])
            candidates->items[kept++] = candidates->items[i];
    candidates->count = kept;
    if (allowed != few)
        free(allowed);
}
