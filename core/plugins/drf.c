/* drf.c - dominant resource fairness: the job with the smallest share of the cluster goes first.
 * With enableHierarchy, queues are ranked likewise. */
#include "core/plugins/queues/share_tree.h"

/* Shares that differ by no more than this are equal to preemption. */
#define SHARE_TOLERANCE 1e-6

struct holding {
    uint64_t known_at; /* The job's revision plus 1, if the share is known. */
    double share;
    int128 *change; /* Supposed during one choice of victims; otherwise NULL or zeros. */
};

struct drf {
    struct cycle *cycle;
    const double *cluster;
    double *held;             /* Scratch. */
    struct holding *holdings; /* By job slot. */
    struct share_tree *tree;  /* NULL without the hierarchy. */
};

static bool has_hierarchy(struct instance *self)
{
    return switch_is_on(self->switches, SWITCH_HIERARCHY);
}

static void *drf_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct drf *drf = ARENA_NEW(cycle->arena, struct drf);

    *drf = (struct drf){
        .cycle = cycle,
        .cluster = row_of_cluster(cycle),
        .held = ARENA_ARRAY(cycle->arena, double, row_width(cycle)),
        .holdings = ARENA_ARRAY(cycle->arena, struct holding, cycle->model->jobs.count),
        .tree = has_hierarchy(self) ? share_tree_create(cycle) : NULL,
    };
    return drf;
}

/* `change` may be NULL. */
static double share_with(struct drf *drf, const struct job *job, const int128 *change)
{
    uint32_t width = row_width(drf->cycle);

    for (uint32_t dimension = 0; dimension < width; dimension++)
        drf->held[dimension] =
            to_real(tally_get(&job->charged, dimension) + (change ? change[dimension] : 0));
    return dominant_share(drf->held, drf->cluster, width);
}

static double share_of(struct drf *drf, const struct job *job)
{
    struct holding *holding = &drf->holdings[job->slot];

    if (!job->charged.width)
        return 0;
    if (holding->known_at != job->revision + 1) {
        holding->known_at = job->revision + 1;
        holding->share = share_with(drf, job, NULL);
    }
    return holding->share;
}

static int drf_job_order(struct instance *self, const struct job *left, const struct job *right)
{
    double left_share = share_of(self->state, left);
    double right_share = share_of(self->state, right);

    return COMPARE(left_share, right_share);
}

static int drf_queue_order(struct instance *self, const struct queue *left,
                           const struct queue *right)
{
    struct drf *drf = self->state;

    return drf->tree ? share_tree_order(drf->tree, left, right) : 0;
}

/* Supposes that the task's job gains (1) or loses (-1) it, and returns the job's whole change. */
static const int128 *suppose(struct drf *drf, const struct task *task, int times)
{
    struct holding *holding = &drf->holdings[task->job->slot];

    if (!holding->change)
        holding->change = row_of_zeros(drf->cycle);
    row_add(holding->change, task_request(task), times);
    return holding->change;
}

/* The share of the task's job, if the task were placed. */
static double share_claimed(struct drf *drf, const struct task *task)
{
    double claimed = share_with(drf, task->job, suppose(drf, task, 1));

    suppose(drf, task, -1);
    return claimed;
}

static double drf_claim_weight(struct instance *self, enum eviction type, const struct task *task)
{
    return type == EVICTION_PREEMPT ? share_claimed(self->state, task) : 0;
}

/* A job gives up pods while it stays at least level with the claimant. */
static void choose_to_preempt(struct drf *drf, const struct victim_request *asked, bool *allowed)
{
    double claimed = share_claimed(drf, asked->task);

    for (uint32_t i = 0; i < asked->candidates.count; i++) {
        const struct task *candidate = asked->candidates.items[i];
        double left = share_with(drf, candidate->job, suppose(drf, candidate, -1));

        allowed[i] = claimed - left <= SHARE_TOLERANCE;
    }
    ARRAY_EACH (candidate, &asked->candidates)
        suppose(drf, *candidate, 1);
}

static bool drf_victims(struct instance *self, const struct victim_request *asked, bool *allowed)
{
    struct drf *drf = self->state;

    if (asked->type == EVICTION_PREEMPT) {
        choose_to_preempt(drf, asked, allowed);
        return true;
    }
    if (asked->type != EVICTION_RECLAIM || !drf->tree)
        return false;
    for (uint32_t i = 0; i < asked->candidates.count; i++)
        allowed[i] = share_tree_favours(drf->tree, asked->task, asked->candidates.items[i]);
    return true;
}

static void charge(struct drf *drf, const struct task *task, int times)
{
    if (drf->tree && task->job && task->job->queue)
        share_tree_charge(drf->tree, task, times);
}

static bool drf_placed(struct instance *self, const struct task *task, const struct node *node)
{
    (void)node;
    charge(self->state, task, 1);
    return true;
}

static void drf_removed(struct instance *self, const struct task *task, const struct node *node)
{
    (void)node;
    charge(self->state, task, -1);
}

const struct plugin drf_plugin = {
    .name = "drf",
    .open = drf_open,
    .queue_order = drf_queue_order,
    .job_order = drf_job_order,
    .victims = drf_victims,
    .claim_weight = drf_claim_weight,
    /* In the tree, whether a job is saturated depends on all that it requests. */
    .tells_claimants_apart = has_hierarchy,
    .placed = drf_placed,
    .removed = drf_removed,
};
