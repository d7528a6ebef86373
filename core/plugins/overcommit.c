/* overcommit.c - admits jobs until their promises fill a multiple of the cluster. */
#include "core/plugins/queues/reservations.h"
#include "core/plugins/queues/rows.h"

#define FACTOR "overcommit-factor"
#define DEFAULT_FACTOR 1.2

struct overcommit {
    double *limit;
    double *used; /* On the nodes, when the cycle opened. */
    int128 *promised;
    struct reservations reservations;
};

static void overcommit_check(const struct doc *arguments, struct checker *checker)
{
    if (!(argument_real(arguments, FACTOR, DEFAULT_FACTOR) >= 1))
        checker_report(checker, SEVERITY_IGNORED, doc_get(arguments, FACTOR),
                       FACTOR " is below 1, so %g is used", DEFAULT_FACTOR);
}

static void reserve(struct overcommit *state, const struct job *job, enum promise promise)
{
    struct amounts amounts = reservations_make(&state->reservations, job, promise);

    row_add(state->promised, &amounts, 1);
}

/* Anyone may create a pod that names its node and asks for any amount, and it counts until the
 * kubelet refuses it. So a node counts for at most twice its size. */
static double used_on_nodes(struct columns *columns, uint32_t dimension)
{
    double used = tally_real(&columns->used, dimension);
    const struct column *column = used > 0 ? columns_get(columns, dimension) : NULL;
    double plausible = 0;
    bool cut = false;

    for (uint32_t i = 0; column && i < columns->nodes.count; i++) {
        plausible += MINIMUM(column->used[i], 2 * column->allocatable[i]);
        cut |= column->used[i] > 2 * column->allocatable[i];
    }
    return cut ? plausible : used;
}

static void *overcommit_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct overcommit *state = ARENA_NEW(cycle->arena, struct overcommit);
    double factor = argument_real(self->arguments, FACTOR, DEFAULT_FACTOR);

    state->limit = row_of_cluster(cycle);
    state->used = ARENA_ARRAY(cycle->arena, double, row_width(cycle));
    state->promised = row_of_zeros(cycle);
    for (uint32_t dimension = 0; dimension < row_width(cycle); dimension++) {
        if (state->limit[dimension] > 0)
            state->limit[dimension] *= factor >= 1 ? factor : DEFAULT_FACTOR;
    }

    reservations_init(&state->reservations, cycle, state->limit);
    if (!any_group_is_pending(cycle))
        return state; /* Nobody will ask. */
    for (uint32_t dimension = 0; dimension < row_width(cycle); dimension++)
        state->used[dimension] = used_on_nodes(cycle->columns, dimension);
    ARRAY_EACH (job, cycle_active_jobs(cycle)) {
        if ((*job)->queue && (*job)->phase == PHASE_INQUEUE)
            reserve(state, *job, PROMISE_WHOLE);
        else if ((*job)->queue && job_runs_in_full(*job))
            reserve(state, *job, PROMISE_OWED);
    }
    return state;
}

static enum vote overcommit_enqueueable(struct instance *self, const struct job *job,
                                        struct reason *why)
{
    const struct overcommit *state = self->state;

    ARRAY_EACH (minimum, &job->group.min_resources) {
        double limit = state->limit[minimum->dimension];
        double used = state->used[minimum->dimension];
        int128 promised = state->promised[minimum->dimension];

        if (is_rationed(minimum) && to_real(promised + minimum->value) > limit - used) {
            *why = shortage(self->cycle, REASON_OVERCOMMITTED, NULL, minimum,
                            used + to_real(promised), limit);
            if ((double)minimum->value <= limit - used)
                why->detail = reservations_describe_largest(&state->reservations, NULL,
                                                            minimum->dimension, job, NULL);
            return VOTE_REJECT;
        }
    }
    return VOTE_PERMIT;
}

static void overcommit_enqueued(struct instance *self, const struct job *job)
{
    reserve(self->state, job, PROMISE_WHOLE);
}

static void overcommit_dequeued(struct instance *self, const struct job *job)
{
    struct overcommit *state = self->state;
    struct amounts amounts = reservations_release(&state->reservations, job);

    row_add(state->promised, &amounts, -1);
}

const struct plugin overcommit_plugin = {
    .name = "overcommit",
    .arguments = (const struct argument[]){{FACTOR, ARGUMENT_REAL}, {0}},
    .check = overcommit_check,
    .open = overcommit_open,
    .enqueueable = overcommit_enqueueable,
    .enqueued = overcommit_enqueued,
    .dequeued = overcommit_dequeued,
};
