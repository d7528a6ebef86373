#include "core/plugins/queues/share_tree.h"

#include "core/base/text.h"

/* Levels below this are ignored, which bounds the recursion. */
enum {
    DEPTH_LIMIT = 64
};

/* A branch, or the leaf of a job. */
struct limb {
    struct limb *parent;
    const char *name;
    double weight;
    struct ARRAY_OF(struct limb *) children;
    struct job_list unplanted; /* Jobs that have no leaf yet. */
    const struct job *job;
    int128 *request; /* Of all the job's tasks. */

    uint64_t era; /* The tree's, if the next three are up to date. */
    double *held;
    double share;
    bool saturated;
};

struct share_path ARRAY_OF(struct limb *);

struct share_tree {
    struct cycle *cycle;
    uint32_t width;
    const double *cluster;
    int128 *allocated;
    uint64_t era;             /* Rises when a resource runs out, or no longer has. */
    struct share_path *paths; /* By queue index, from below the root. */
    struct limb **leaves;     /* By job slot. */
    struct limb *root;
    const struct task *claimant; /* These two are supposed to have changed places. */
    const struct task *victim;
};

static struct limb *sprout(struct share_tree *tree, struct limb *parent)
{
    struct arena *arena = tree->cycle->arena;
    struct limb *limb = ARENA_NEW(arena, struct limb);

    limb->parent = parent;
    limb->held = ARENA_ARRAY(arena, double, tree->width);
    if (parent)
        ARENA_PUSH(arena, &parent->children, limb);
    return limb;
}

static double read_weight(const char *text)
{
    char *end;
    double weight = strtod(text, &end);

    return !*end && weight >= 1 ? weight : 1;
}

/* The first queue by name to mention a branch gives its weight. */
static struct limb *branch_named(struct share_tree *tree, struct limb *parent, const char *name,
                                 const char *weight)
{
    ARRAY_EACH (child, &parent->children)
        if (text_equal((*child)->name, name))
            return *child;

    struct limb *branch = sprout(tree, parent);
    branch->name = name;
    branch->weight = read_weight(weight);
    return branch;
}

static void graft_queue(struct share_tree *tree, const struct queue *queue)
{
    struct arena *arena = tree->cycle->arena;
    const struct doc *annotations = doc_path(queue->stored->doc, "metadata.annotations");
    struct text_list names =
        text_split(arena, doc_text(doc_get(annotations, "volcano.sh/hierarchy")), '/');
    struct text_list weights =
        text_split(arena, doc_text(doc_get(annotations, "volcano.sh/hierarchy-weights")), '/');
    struct limb *branch = tree->root;

    for (uint32_t i = 1; i < MINIMUM(names.count, DEPTH_LIMIT); i++) {
        branch =
            branch_named(tree, branch, names.items[i], i < weights.count ? weights.items[i] : "");
        ARENA_PUSH(arena, &tree->paths[queue->index], branch);
    }
    ARRAY_EACH (job, &queue->jobs) {
        ARENA_PUSH(arena, &branch->unplanted, *job);
        row_add_tally(tree->allocated, &(*job)->charged);
    }
}

struct share_tree *share_tree_create(struct cycle *cycle)
{
    struct share_tree *tree = ARENA_NEW(cycle->arena, struct share_tree);

    *tree = (struct share_tree){
        .cycle = cycle,
        .width = row_width(cycle),
        .cluster = row_of_cluster(cycle),
        .allocated = row_of_zeros(cycle),
        .era = 1,
        .paths = ARENA_ARRAY(cycle->arena, struct share_path, cycle->queues.count),
        .leaves = ARENA_ARRAY(cycle->arena, struct limb *, cycle->model->jobs.count),
    };
    tree->root = sprout(tree, NULL);
    ARRAY_EACH (queue, &cycle->queues)
        if ((*queue)->jobs.count)
            graft_queue(tree, *queue);
    return tree;
}

/* By id, since their shares are summed as doubles. */
static void plant_leaves(struct share_tree *tree, struct limb *branch)
{
    ARRAY_SORT(&branch->unplanted, job_id_order);
    ARRAY_EACH (job, &branch->unplanted) {
        struct limb *leaf = sprout(tree, branch);

        leaf->job = *job;
        leaf->request = row_of_zeros(tree->cycle);
        ARRAY_EACH (task, &(*job)->tasks)
            row_add(leaf->request, task_request(*task), 1);
        tree->leaves[(*job)->slot] = leaf;
    }
    branch->unplanted.count = 0;
}

static bool has_run_out(const struct share_tree *tree, uint32_t dimension)
{
    return to_real(tree->allocated[dimension]) >= tree->cluster[dimension];
}

static int64_t request_within(const struct task *task, const struct job *job, uint32_t dimension)
{
    return task && task->job == job ? amounts_get(task_request(task), dimension) : 0;
}

static void weigh_leaf(const struct share_tree *tree, struct limb *leaf)
{
    leaf->saturated = false;
    for (uint32_t dimension = 0; dimension < tree->width; dimension++) {
        int128 held = tally_get(&leaf->job->charged, dimension) +
                      request_within(tree->claimant, leaf->job, dimension) -
                      request_within(tree->victim, leaf->job, dimension);

        leaf->held[dimension] = to_real(held);
        if (held > 0 && (held >= leaf->request[dimension] || has_run_out(tree, dimension)))
            leaf->saturated = true;
    }
}

static void weigh_branch(const struct share_tree *tree, struct limb *branch)
{
    double least = 1;

    branch->saturated = true;
    ARRAY_EACH (child, &branch->children) {
        if ((*child)->saturated)
            continue;
        branch->saturated = false;
        if ((*child)->share != 0)
            least = MINIMUM(least, (*child)->share);
    }
    memset(branch->held, 0, tree->width * sizeof(*branch->held));
    ARRAY_EACH (child, &branch->children) {
        if ((*child)->share == 0)
            continue;

        double scale = (*child)->saturated ? 1 : least / (*child)->share;
        for (uint32_t dimension = 0; dimension < tree->width; dimension++)
            branch->held[dimension] += (*child)->held[dimension] * scale;
    }
}

static void refresh(struct share_tree *tree, struct limb *limb)
{
    if (limb->era == tree->era)
        return;
    if (limb->job) {
        weigh_leaf(tree, limb);
    } else {
        plant_leaves(tree, limb);
        ARRAY_EACH (child, &limb->children)
            refresh(tree, *child);
        weigh_branch(tree, limb);
    }
    limb->share = dominant_share(limb->held, tree->cluster, tree->width);
    limb->era = tree->era;
}

void share_tree_charge(struct share_tree *tree, const struct task *task, int times)
{
    ARRAY_EACH (amount, task_request(task)) {
        bool had_run_out = has_run_out(tree, amount->dimension);

        tree->allocated[amount->dimension] += times * amount->value;
        tree->era += had_run_out != has_run_out(tree, amount->dimension);
    }
    /* A job without a leaf is under branches that have not been weighed yet. */
    for (struct limb *limb = tree->leaves[task->job->slot]; limb; limb = limb->parent)
        limb->era = 0;
}

int share_tree_order(struct share_tree *tree, const struct queue *left, const struct queue *right)
{
    const struct share_path *left_path = &tree->paths[left->index];
    const struct share_path *right_path = &tree->paths[right->index];

    for (uint32_t level = 0; level < MINIMUM(left_path->count, right_path->count); level++) {
        struct limb *ours = left_path->items[level];
        struct limb *theirs = right_path->items[level];

        if (ours == theirs)
            continue;
        refresh(tree, ours);
        refresh(tree, theirs);
        if (ours->saturated != theirs->saturated)
            return ours->saturated ? 1 : -1;

        int order = COMPARE(ours->share / ours->weight, theirs->share / theirs->weight);
        if (order)
            return order;
    }
    return 0;
}

bool share_tree_favours(struct share_tree *tree, const struct task *claimant,
                        const struct task *victim)
{
    tree->claimant = claimant;
    tree->victim = victim;
    share_tree_charge(tree, victim, -1);
    share_tree_charge(tree, claimant, 1);

    int order = share_tree_order(tree, claimant->job->queue, victim->job->queue);

    share_tree_charge(tree, claimant, -1);
    share_tree_charge(tree, victim, 1);
    tree->claimant = tree->victim = NULL;
    return order < 0;
}
