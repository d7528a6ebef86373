/* shuffle.c - evicts the running tasks that plugins nominate, for nobody in particular. */
#include "core/cycle/trial.h"
#include "core/plan/commit.h"

static struct task_list running_under(struct cycle *cycle, const struct policy *policy)
{
    struct task_list running = {0};

    ARRAY_EACH (queue, &cycle->queues) {
        if ((*queue)->policy != policy)
            continue;
        ARRAY_EACH (job, &(*queue)->jobs)
            ARRAY_EACH (task, &(*job)->tasks)
                if ((*task)->at.status == TASK_RUNNING && task_is_in_cycle(*task))
                    ARENA_PUSH(cycle->arena, &running, *task);
    }
    ARRAY_SORT(&running, task_name_order);
    return running;
}

/* The first tier that nominates anyone decides. */
static struct task_list nominees(struct cycle *cycle, const struct policy *policy)
{
    struct task_list running = running_under(cycle, policy);
    struct task_list victims = {0};
    uint32_t tier = 0;

    EACH_PARTICIPANT (policy, HOOK_NOMINATE_VICTIMS) {
        if (victims.count && self->tier != tier)
            break;
        tier = self->tier;
        self->plugin->nominate_victims(self, &running, &victims);
    }
    return victims;
}

static void shuffle_run(struct cycle *cycle)
{
    ARRAY_EACH (policy, &cycle->policies) {
        if (!policy_action(*policy, cycle->action) ||
            !(*policy)->hooks[HOOK_NOMINATE_VICTIMS].count)
            continue;

        struct task_list victims = nominees(cycle, *policy);
        ARRAY_EACH (victim, &victims) {
            uint32_t mark = trial_mark(cycle);

            if ((*victim)->at.status != TASK_RUNNING)
                continue;
            trial_evict(cycle, *victim, NULL);
            commit_steps(cycle, mark, NULL);
        }
    }
}

const struct action shuffle_action = {.name = "shuffle", .run = shuffle_run};
