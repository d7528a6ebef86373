#include "core/actions/sleepers.h"

/* Waking a group and putting it to sleep again costs about as much as so many votes. */
enum {
    VOTES_PER_SLEEPER = 8
};

/* The order of a tree of queues is not transitive, so each job's turn can change the next. */
static bool minds_each_group(const struct instance *instance)
{
    const struct plugin *plugin = instance->plugin;

    return plugin->minds_each_group || plugin->line_order || plugin->waives_refusal ||
           plugin->estimate ||
           (plugin->queue_order && switch_is_on(instance->switches, SWITCH_HIERARCHY));
}

/* It would stand in one line with all pending groups: see enqueue.c. */
static bool any_was_sent_back(const struct model *model)
{
    ARRAY_EACH (job, &model->active)
        if ((*job)->stamp.type == STAMP_DEQUEUED && job_is_pending(*job))
            return true;
    return false;
}

bool sleep_is_allowed(const struct cycle *cycle, const struct action *const *actions,
                      uint32_t action_count)
{
    uint32_t admissions = 0;

    if (cycle->request->plain || observer_traces(cycle->request->observer))
        return false;
    ARRAY_EACH (policy, &cycle->policies)
        ARRAY_EACH (instance, &(*policy)->instances)
            if (minds_each_group(*instance))
                return false;
    for (uint32_t i = 0; i < action_count; i++)
        admissions += actions[i]->admits && policy_action(cycle->global, actions[i]);
    return admissions == 1 && !any_was_sent_back(cycle->model);
}

/* How many members have had their turn before `admitted`, which is NULL at the start. */
static uint32_t count_passed(const struct cycle *cycle, const struct cohort *cohort,
                             const struct job *admitted)
{
    const struct queue *queue = cohort->members.items[0]->queue;

    if (!admitted)
        return 0;
    if (queue != admitted->queue)
        return queue_order(cycle, admitted->queue, queue) < 0 ? 0 : cohort->members.count;
    return job_list_place(&cohort->members, admitted, job_order);
}

static void wake(struct sleepers *sleepers, struct job *job)
{
    roster_wake(sleepers->cycle->model, job);
    lineup_add(sleepers->lineup, job);
    ARENA_PUSH(sleepers->cycle->arena, &sleepers->woken, job);
}

/* Returns whether a member that has yet to have its turn sleeps on. If none does, the cohort may
 * have ended. */
static bool review(struct sleepers *sleepers, struct cohort *cohort, const struct job *admitted)
{
    struct job **members = cohort->members.items;
    const uint32_t count = cohort->members.count;
    const uint32_t passed = count_passed(sleepers->cycle, cohort, admitted);
    struct reason why;

    if (passed == count)
        return false;
    if (sleepers->votes_left-- > 0) {
        if (job_may_enqueue(sleepers->cycle, members[0], &why)) {
            wake(sleepers, members[passed]);
            return passed + 1 < count;
        }
        if (reason_same(&why, &members[0]->wait_reason->reason)) {
            job_restate_wait_reason(members[0], &why);
            return true;
        }
    }
    for (uint32_t i = count; i-- > passed;)
        wake(sleepers, members[i]);
    return false;
}

void sleepers_note_admission(struct sleepers *sleepers, const struct job *admitted)
{
    uint32_t kept = 0;

    ARRAY_EACH (cohort, &sleepers->ahead)
        if (review(sleepers, *cohort, admitted))
            sleepers->ahead.items[kept++] = *cohort;
    sleepers->ahead.count = kept;
}

struct sleepers sleepers_open(struct cycle *cycle, struct lineup *lineup)
{
    struct sleepers sleepers = {cycle, lineup,
                                .votes_left = (int64_t)VOTES_PER_SLEEPER * cycle->model->sleepers};

    /* Their order decides only who wakes when the votes run out, which changes no answer. */
    TABLE_EACH (struct cohort, cohort, &cycle->model->cohorts)
        ARENA_PUSH(cycle->arena, &sleepers.ahead, cohort);
    sleepers_note_admission(&sleepers, NULL);
    return sleepers;
}

void sleepers_close(const struct sleepers *sleepers)
{
    struct cycle *cycle = sleepers->cycle;

    if (!sleepers->woken.count)
        return;
    ARRAY_EACH (job, &sleepers->woken)
        ARENA_PUSH(cycle->arena, &cycle->waiting, *job);
    job_list_sort(&cycle->waiting);
    cycle_list_waiting_by_queue(cycle);
}
