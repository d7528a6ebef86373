/* reservation.c - short jobs go first, and room is held for a job that has waited too long.
 *
 * Jobs take their turns in the order of forecast/line.h. When an overdue job cannot start, it is
 * given the nodes on which it will fit soonest, by the expected ends of running pods. A later job
 * may use that room only if it should end in time, or takes no more than the holder will leave. A
 * job that waits for its queue's quota holds that instead: its queue's later jobs must end in time.
 *
 * A hold lasts for one cycle and is planned anew in the next, so it follows ends that come early or
 * late, and needs no memory. Nodes are held for one job at a time: other overdue jobs that could
 * use them go back among the rest, which keeps more of the cluster busy than a strict order does.
 * While a hold stands, each cycle costs a pass over the running pods. */
#include "core/base/text.h"
#include "core/cycle/trial.h"
#include "core/plan/commit.h"
#include "core/plan/tasks.h"
#include "core/plugins/forecast/forecast.h"
#include "core/plugins/forecast/holds.h"
#include "core/plugins/queues/demand.h"
#include "core/plugins/queues/durations.h"

#define PATIENCE "reservation.patience"
#define GRACE "reservation.brokenGangGrace"
#define BROKEN_PREFIX "reservation/broken/"
#define DEFAULT_PATIENCE_MS (12 * HOUR_MS)
#define LONGEST_MS (3650 * DAY_MS)

/* Bounds on a cycle's work, so that jobs that can never start cannot stall it, nor one queue's such
 * jobs keep another's from a hold. */
enum {
    PLANS_PER_QUEUE = 4,
    SEARCHES_PER_QUEUE = 1,
    SEARCHES_PER_CYCLE = 8,
};

struct room_hold {
    const struct line_rank *holder;
    struct planned_start start;
    struct ARRAY_OF(uint32_t) nodes; /* None if it holds only quota. */
};

struct held_node {
    const struct room_hold *hold;
    struct tally amounts;
};

struct queue_holds {
    const struct room_hold *quota; /* The hold on its quota, or NULL. */
    int plans;
    int searches;
};

struct reservation_state {
    struct line_ranks ranks;
    struct ARRAY_OF(const struct room_hold *) holds;
    struct held_node *nodes;    /* By index; NULL until one is held. */
    struct queue_holds *queues; /* By index. */
    struct start_planner planner;
    int searches;
    bool planning;
};

static int64_t duration_argument_ms(const struct doc *arguments, const char *name)
{
    int64_t duration_ms = positive_duration_ms(doc_text(doc_get(arguments, name)));

    return MINIMUM(duration_ms, LONGEST_MS);
}

static void reservation_check(const struct doc *arguments, struct checker *checker)
{
    static const char *const names[] = {PATIENCE, GRACE};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (doc_get(arguments, names[i]) && !duration_argument_ms(arguments, names[i]))
            checker_report(checker, SEVERITY_ERROR, doc_get(arguments, names[i]),
                           "%s must be a positive duration, such as 90s or 12h", names[i]);
}

static void *reservation_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct reservation_state *state = ARENA_NEW(cycle->arena, struct reservation_state);
    int64_t patience_ms = duration_argument_ms(self->arguments, PATIENCE);

    ranks_init(&state->ranks, self, patience_ms ? patience_ms : DEFAULT_PATIENCE_MS);
    state->queues = ARENA_ARRAY(cycle->arena, struct queue_holds, cycle->queues.count);
    state->planner.times = &state->ranks.times;
    return state;
}

static int reservation_line_order(struct instance *self, const struct job *left,
                                  const struct job *right)
{
    struct line_ranks *ranks = &((struct reservation_state *)self->state)->ranks;

    return rank_order(rank_of(ranks, left), rank_of(ranks, right), self->cycle->time_ms);
}

static bool is_overdue(struct instance *self, const struct job *job)
{
    struct reservation_state *state = self->state;

    return rank_is_overdue(rank_of(&state->ranks, job), self->cycle->time_ms);
}

/* Without pods it could hold nothing, and smaller jobs would keep the limit filled for ever. */
static bool reservation_waives_refusal(struct instance *self, const struct job *job,
                                       const struct reason *why)
{
    return refusal_is_for_others(why) && is_overdue(self, job);
}

/* Keeping to holds. */

static bool would_delay(struct instance *self, const struct room_hold *hold, const struct job *job)
{
    struct reservation_state *state = self->state;
    int64_t now_ms = self->cycle->time_ms;

    return !state->planning && job != hold->holder->job &&
           now_ms + run_time_of(&state->ranks.times, job)->expected_ms > hold->start.time_ms &&
           rank_order(hold->holder, rank_of(&state->ranks, job), now_ms) <= 0 && !job->held &&
           !job_is_within_guarantee(job);
}

static struct reason held_for(const struct room_hold *hold)
{
    const struct job *holder = hold->holder->job;

    return (struct reason){REASON_ROOM_HELD, holder->queue->name, .detail = holder->id};
}

static bool reservation_allocatable(struct instance *self, const struct task *task,
                                    struct reason *why)
{
    const struct reservation_state *state = self->state;
    const struct room_hold *hold = state->queues[task->job->queue->index].quota;

    if (!hold || !would_delay(self, hold, task->job))
        return true;
    *why = held_for(hold);
    return false;
}

static bool reservation_filters(struct instance *self, const struct task *task)
{
    const struct reservation_state *state = self->state;

    ARRAY_EACH (hold, &state->holds)
        if ((*hold)->nodes.count && would_delay(self, *hold, task->job))
            return true;
    return false;
}

static bool reservation_tells_claimants_apart(struct instance *self)
{
    return ((const struct reservation_state *)self->state)->holds.count > 0;
}

/* What the node will have free when the hold is due, beside the holder. */
static double spare_room(struct instance *self, const struct node *node, uint32_t dimension)
{
    struct reservation_state *state = self->state;
    const struct held_node *held = &state->nodes[node->index];
    int128 change = -tally_get(&held->amounts, dimension);

    ARRAY_EACH (task, &node->tasks)
        if (task_is_in_cycle(*task) && status_is_charged((*task)->at.status) &&
            task_end_ms(self->cycle, *task,
                        run_time_of(&state->ranks.times, (*task)->job)->expected_ms) <=
                held->hold->start.time_ms)
            change += amounts_get(task_request(*task), dimension);
    return columns_get(self->cycle->columns, dimension)->future[node->index] + to_real(change);
}

static const struct complaint *reservation_filter(struct instance *self, const struct task *task,
                                                  const struct node *node)
{
    static const struct complaint complaint = {COMPLAINT_RESOLVABLE, "reservation",
                                               "node(s) were held for another job"};
    struct reservation_state *state = self->state;
    const struct held_node *held = &state->nodes[node->index];
    const struct amounts *request = task_request(task);

    if (!held->hold || !would_delay(self, held->hold, task->job))
        return NULL;
    for (uint32_t i = request->count; i-- > 0;) {
        const struct amount *amount = &request->items[i];

        if (amount->value > 0 && tally_get(&held->amounts, amount->dimension) > 0 &&
            (double)amount->value > spare_room(self, node, amount->dimension))
            return &complaint;
    }
    return NULL;
}

/* Making holds. */

static bool lacks_quota(const struct reason *why)
{
    return why->code == REASON_QUEUE_QUOTA || why->code == REASON_QUEUE_SHARE;
}

static bool lacks_room(const struct reason *why)
{
    return why->code == REASON_CLUSTER_FULL || why->code == REASON_FRAGMENTATION ||
           why->code == REASON_FILTER || why->code == REASON_TOPOLOGY ||
           why->code == REASON_GUARANTEE;
}

static bool wants_held_nodes(const struct reservation_state *state, const struct job *job,
                             struct needs *needs)
{
    ARRAY_EACH (hold, &state->holds)
        if (job_suits_any(needs, job, (*hold)->nodes.items, (*hold)->nodes.count))
            return true;
    return false;
}

static void hold_nodes(struct instance *self, struct room_hold *hold)
{
    struct reservation_state *state = self->state;
    struct cycle *cycle = self->cycle;

    if (!state->nodes)
        state->nodes = ARENA_ARRAY(cycle->arena, struct held_node, cycle->columns->nodes.count);
    ARRAY_EACH (pods, &hold->start.pods) {
        struct held_node *held = &state->nodes[pods->node];

        if (!held->hold) {
            held->hold = hold;
            ARENA_PUSH(cycle->arena, &hold->nodes, pods->node);
        }
        if (held->hold == hold)
            tally_add(cycle->arena, &held->amounts, pods->request, pods->count);
    }
}

static bool has_gated_pods(const struct job *job)
{
    ARRAY_EACH (task, &job->tasks)
        if ((*task)->pod.gated)
            return true;
    return false;
}

/* A quick test, so that forgotten jobs do not use up their queue's plans. */
static bool could_ever_start(struct cycle *cycle, const struct job *job, const struct need *need)
{
    struct demand_meter meter = {.cycle = cycle};
    bool could = need->sets.count && demand_measure(&meter, job, row_of_zeros(cycle));

    demand_meter_deinit(&meter);
    ARRAY_EACH (limit, &job->queue->capability)
        could &= !is_rationed(limit) || amounts_get(&need->total, limit->dimension) <= limit->value;
    return could;
}

/* NULL if the job gets none. */
static const struct room_hold *make_hold(struct instance *self, struct job *job,
                                         struct needs *needs)
{
    struct reservation_state *state = self->state;
    struct queue_holds *queue = &state->queues[job->queue->index];
    bool for_quota = lacks_quota(job->why);

    if (queue->quota || queue->plans == PLANS_PER_QUEUE || has_gated_pods(job) ||
        (!for_quota && wants_held_nodes(state, job, needs)))
        return NULL;

    struct need need = need_of(needs, job);
    if (!could_ever_start(self->cycle, job, &need))
        return NULL;

    struct room_hold *hold = ARENA_NEW(self->cycle->arena, struct room_hold);
    bool search = queue->searches < SEARCHES_PER_QUEUE && state->searches < SEARCHES_PER_CYCLE;
    queue->plans++;
    state->planning = true;
    bool found = plan_start(&state->planner, job, &need, &search, &hold->start);
    state->planning = false;
    queue->searches += search;
    state->searches += search;
    if (!found)
        return NULL;
    hold->holder = rank_of(&state->ranks, job);
    if (!for_quota)
        hold_nodes(self, hold);
    if (for_quota || !amounts_are_empty(&job->queue->capability))
        queue->quota = hold;
    ARENA_PUSH(self->cycle->arena, &state->holds, hold);
    return hold;
}

/* Whether one of the job's pending pods could use a node of the hold. */
static bool competes_with(const struct room_hold *hold, const struct job *job, struct needs *needs)
{
    if (!hold->nodes.count)
        return job->queue == hold->holder->job->queue;
    return job_suits_any(needs, job, hold->nodes.items, hold->nodes.count);
}

/* Returns whether any overdue job has lost its place at the front. */
static bool make_rivals_give_way(struct instance *self, const struct room_hold *hold,
                                 struct needs *needs)
{
    struct reservation_state *state = self->state;
    int64_t now_ms = self->cycle->time_ms;
    bool any = false;

    ARRAY_EACH (job, &self->cycle->waiting) {
        struct line_rank *rank = rank_of(&state->ranks, *job);

        if (rank != hold->holder && !rank->broken && rank_is_overdue(rank, now_ms) &&
            !((*job)->why && (*job)->why->code == REASON_HOLDING_ROOM) &&
            rank_order(hold->holder, rank, now_ms) <= 0 && competes_with(hold, *job, needs))
            any = rank->gives_way = true;
    }
    return any;
}

static void give_reason(struct cycle *cycle, struct job *job, struct reason why)
{
    why.nodes = job->why->nodes;
    cycle_overrule(cycle, job, &why);
}

/* The hold that the job waits for, or NULL. Between one end and the next no room is idle, but a job
 * that was told of a hold still waits for that, and its reason is not recorded back and forth. */
static const struct room_hold *hold_in_the_way(struct instance *self, const struct job *job,
                                               struct needs *needs)
{
    const struct reservation_state *state = self->state;
    const struct reason *told = job->wait_reason ? &job->wait_reason->reason : NULL;
    bool filtered = job->why->code == REASON_FILTER;

    if (filtered ? !text_equal(job->why->object, self->plugin->name)
                 : !told || told->code != REASON_ROOM_HELD)
        return NULL;
    ARRAY_EACH (hold, &state->holds)
        if ((filtered || text_equal(told->object, (*hold)->holder->job->queue->name)) &&
            would_delay(self, *hold, job) &&
            job_suits_any(needs, job, (*hold)->nodes.items, (*hold)->nodes.count))
            return *hold;
    return NULL;
}

static bool reservation_turn_taken(struct instance *self, struct job *job)
{
    struct cycle *cycle = self->cycle;
    struct needs needs = {.cycle = cycle};

    if (!job->why || job->members.by_status[TASK_PIPELINED] ||
        !(lacks_room(job->why) || lacks_quota(job->why)))
        return false;

    const struct room_hold *hold = is_overdue(self, job) ? make_hold(self, job, &needs) : NULL;
    bool reorders = hold && make_rivals_give_way(self, hold, &needs);
    if (hold) {
        give_reason(cycle, job, (struct reason){.code = REASON_HOLDING_ROOM});
        cycle_wake_at(cycle, hold->start.time_ms);
    } else if (lacks_room(job->why) && (hold = hold_in_the_way(self, job, &needs))) {
        give_reason(cycle, job, held_for(hold));
    }
    needs_deinit(&needs);
    return reorders;
}

/* Broken gangs. */

static bool is_on_a_node(const struct task *task)
{
    return (task->at.status == TASK_BOUND || task->at.status == TASK_RUNNING) &&
           !task->pod.critical;
}

static void release_gang(struct cycle *cycle, struct job *job, int64_t grace_ms)
{
    struct task_list pods = tasks_where(cycle, job, is_on_a_node);
    struct decision_list *decisions = &cycle->verdict.decisions;
    uint32_t first = decisions->count;
    uint32_t mark = trial_mark(cycle);

    ARRAY_EACH (task, &pods)
        trial_evict(cycle, *task, NULL);
    commit_steps(cycle, mark, job);
    for (uint32_t i = first; i < decisions->count; i++)
        decisions->items[i].reason = (struct reason){REASON_GANG_BROKEN, .limit = grace_ms};
}

/* A gang that is promised the room it lacks is about to be whole again. */
static void review_broken_gangs(struct instance *self, int64_t grace_ms)
{
    struct cycle *cycle = self->cycle;
    const char *prefix = arena_printf(cycle->arena, BROKEN_PREFIX "%s/", self->policy->name);
    struct text_list known = cycle_recall_keys(cycle, prefix);
    struct job_list broken = {0};

    ARRAY_EACH (key, &known)
        cycle_remember(cycle, *key, NULL);
    JOBS_EACH (job, &cycle->model->jobs) /* One whose lost member is terminating may rest. */
        if ((*job)->queue && job_policy(*job) == self->policy && gang_is_broken(*job) &&
            !job_has_minimums(*job, COUNTED_PIPELINED))
            ARENA_PUSH(cycle->arena, &broken, *job);
    job_list_sort(&broken);
    ARRAY_EACH (job, &broken) {
        const char *key = arena_printf(cycle->arena, "%s%s", prefix, (*job)->stored->object.uid);
        int64_t since_ms = doc_integer(cycle_recall(cycle, key), cycle->time_ms);
        struct doc since = doc_of_integer(MINIMUM(since_ms, cycle->time_ms));

        cycle_remember(cycle, key, &since);
        if (since.integer > cycle->time_ms - grace_ms)
            cycle_wake_at(cycle, since.integer + grace_ms);
        else
            release_gang(cycle, *job, grace_ms);
    }
}

static void reservation_line_served(struct instance *self)
{
    int64_t grace_ms = duration_argument_ms(self->arguments, GRACE);

    if (grace_ms)
        review_broken_gangs(self, grace_ms);
}

/* A job that becomes overdue is admitted, or starts to hold room, without any other change. */
static void reservation_close(struct instance *self)
{
    struct reservation_state *state = self->state;

    ARRAY_EACH (job, &self->cycle->waiting)
        if (job_is_pending(*job) && job_policy(*job) == self->policy)
            cycle_wake_at(self->cycle, rank_of(&state->ranks, *job)->due_ms);
}

static void reservation_estimate(struct instance *self, const struct job_list *jobs,
                                 struct start_estimate *estimates)
{
    forecast_starts(&((struct reservation_state *)self->state)->ranks, jobs, estimates);
}

static void reservation_run_ended(struct instance *self, const struct ended_run *run)
{
    run_times_note(self, run);
}

const struct plugin reservation_plugin = {
    .name = "reservation",
    .arguments =
        (const struct argument[]){{PATIENCE, ARGUMENT_OTHER}, {GRACE, ARGUMENT_OTHER}, {0}},
    .check = reservation_check,
    .open = reservation_open,
    .close = reservation_close,
    .run_ended = reservation_run_ended,
    .estimate = reservation_estimate,
    .line_order = reservation_line_order,
    .waives_refusal = reservation_waives_refusal,
    .turn_taken = reservation_turn_taken,
    .line_served = reservation_line_served,
    .allocatable = reservation_allocatable,
    .tells_claimants_apart = reservation_tells_claimants_apart,
    .filters = reservation_filters,
    .filter = reservation_filter,
};
