/* nodegroup.c - a queue's pods go to the groups of nodes that it names, within its limits there. */
#include "core/cycle/cycle.h"
#include "core/json/json_read.h"

#define GROUP_LABEL "volcano.sh/nodegroup-name"
#define LIMITS_ANNOTATION "volcano.sh/nodegroup-resource-limits"
#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"

/* What one queue says of one group. */
struct stance {
    const char *group; /* An atom. */
    bool required;
    bool forbidden;
    bool shunned;
    uint32_t preference; /* Its place in the preferred list, from 1; 0 if it has none. */
    struct ARRAY_OF(struct amount) limits;
    struct tally used; /* Kept only if there are limits. */
};

struct queue_groups {
    bool known;
    bool has_affinity;
    bool has_limits;
    bool invalid_limits;
    uint32_t preferred_count;
    struct ARRAY_OF(struct stance) stances;
};

struct nodegroup {
    const char *label; /* An atom. */
    bool strict;
    bool ordered;
    struct queue_groups *queues; /* By queue index. */
};

static void *nodegroup_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct nodegroup *state = ARENA_NEW(cycle->arena, struct nodegroup);

    *state = (struct nodegroup){
        .label = intern_text(&cycle->interner, GROUP_LABEL),
        .strict = argument_boolean(self->arguments, "strict", true),
        .ordered = argument_boolean(self->arguments, "enablePreferredOrder", false),
        .queues = ARENA_ARRAY(cycle->arena, struct queue_groups, cycle->queues.count),
    };
    return state;
}

static struct stance *find_stance(const struct queue_groups *groups, const char *atom)
{
    ARRAY_EACH (stance, &groups->stances)
        if (stance->group == atom)
            return stance;
    return NULL;
}

static struct stance *get_stance(struct cycle *cycle, struct queue_groups *groups, const char *name)
{
    const char *atom = intern_text(&cycle->interner, name);
    struct stance *stance = find_stance(groups, atom);

    if (stance)
        return stance;
    ARENA_PUSH(cycle->arena, &groups->stances, (struct stance){.group = atom});
    return &groups->stances.items[groups->stances.count - 1];
}

static const struct doc *affinity_of(const struct instance *self, const struct queue *queue)
{
    /* Parents may form a loop. */
    uint32_t steps = switch_is_on(self->switches, SWITCH_HIERARCHY) ? self->cycle->queues.count : 1;

    for (; queue && steps > 0; queue = queue->parent, steps--) {
        const struct doc *affinity = doc_path(queue->stored->doc, "spec.affinity");

        if (affinity)
            return affinity;
    }
    return NULL;
}

static void read_affinity(struct cycle *cycle, struct queue_groups *groups,
                          const struct doc *affinity)
{
    uint32_t place = 0;

    DOC_EACH_ITEM (name, doc_path(affinity, "nodeGroupAffinity." REQUIRED))
        get_stance(cycle, groups, doc_text(name))->required = true;
    DOC_EACH_ITEM (name, doc_path(affinity, "nodeGroupAffinity." PREFERRED)) {
        struct stance *stance = get_stance(cycle, groups, doc_text(name));

        groups->preferred_count += !stance->preference;
        stance->preference = ++place;
    }
    DOC_EACH_ITEM (name, doc_path(affinity, "nodeGroupAntiAffinity." REQUIRED))
        get_stance(cycle, groups, doc_text(name))->forbidden = true;
    DOC_EACH_ITEM (name, doc_path(affinity, "nodeGroupAntiAffinity." PREFERRED))
        get_stance(cycle, groups, doc_text(name))->shunned = true;
    groups->has_affinity = groups->stances.count > 0;
}

static bool read_group_limits(struct cycle *cycle, struct stance *stance, const struct doc *list)
{
    DOC_EACH_MEMBER (member, list) {
        uint32_t dimension = dimension_find(&cycle->model->dimensions, member->key);
        bool in_units = dimension_counts_units(dimension);
        struct quantity limit;

        if (!doc_quantity(&member->value, &limit))
            return false;
        if (dimension != NO_DIMENSION)
            ARENA_PUSH(
                cycle->arena, &stance->limits,
                {dimension, MAXIMUM(in_units ? quantity_units(limit) : quantity_milli(limit), 0)});
    }
    return list->type == DOC_MAP || list->type == DOC_NULL;
}

static bool read_limits(struct cycle *cycle, struct queue_groups *groups, const struct queue *queue)
{
    const char *text =
        doc_text(doc_get(doc_path(queue->stored->doc, "metadata.annotations"), LIMITS_ANNOTATION));
    struct doc limits;

    if (!*text)
        return true;
    if (!json_parse_object(cycle->arena, text, &limits))
        return false;
    DOC_EACH_MEMBER (member, &limits)
        if (!read_group_limits(cycle, get_stance(cycle, groups, member->key), &member->value))
            return false;
    groups->has_limits = true;
    return true;
}

static const char *group_of(const struct nodegroup *state, const struct node *node)
{
    return node->index == NOT_LISTED ? NULL : labels_find(node->machine.labels, state->label);
}

static void charge(struct instance *self, const struct task *task, const struct node *node,
                   int times)
{
    const struct nodegroup *state = self->state;
    const struct queue_groups *groups = &state->queues[task->job->queue->index];
    struct stance *stance = groups->has_limits ? find_stance(groups, group_of(state, node)) : NULL;

    if (stance && stance->limits.count)
        tally_add(self->cycle->arena, &stance->used, task_request(task), times);
}

static void charge_queue(struct instance *self, const struct queue *queue)
{
    ARRAY_EACH (job, &queue->jobs)
        ARRAY_EACH (task, &(*job)->tasks) {
            struct position at = (*task)->at;

            if (at.node && status_is_charged(at.status))
                charge(self, *task, at.node, 1);
        }
}

/* Read when the queue's first pod is tried; placed() and removed() keep it up from then on. */
static const struct queue_groups *groups_of(struct instance *self, const struct task *task)
{
    const struct nodegroup *state = self->state;
    const struct queue *queue = task->job->queue;
    struct queue_groups *groups = &state->queues[queue->index];

    if (groups->known)
        return groups;
    groups->known = true;
    read_affinity(self->cycle, groups, affinity_of(self, queue));
    groups->invalid_limits = !read_limits(self->cycle, groups, queue);
    if (groups->has_limits)
        charge_queue(self, queue);
    return groups;
}

static bool nodegroup_placed(struct instance *self, const struct task *task,
                             const struct node *node)
{
    charge(self, task, node, 1);
    return true;
}

static void nodegroup_removed(struct instance *self, const struct task *task,
                              const struct node *node)
{
    charge(self, task, node, -1);
}

static bool nodegroup_filters(struct instance *self, const struct task *task)
{
    (void)self;
    (void)task;
    return true;
}

static bool exceeds_limit(const struct stance *stance, const struct task *task)
{
    ARRAY_EACH (limit, &stance->limits)
        if (tally_get(&stance->used, limit->dimension) +
                amounts_get(task_request(task), limit->dimension) >
            limit->value)
            return true;
    return false;
}

static bool admits(const struct stance *stance)
{
    return stance->shunned || ((stance->required || stance->preference) && !stance->forbidden);
}

static const struct complaint *nodegroup_filter(struct instance *self, const struct task *task,
                                                const struct node *node)
{
    static const struct complaint invalid = {COMPLAINT_UNRESOLVABLE, "node-group-limit",
                                             "node group resource limit annotation invalid"};
    static const struct complaint unlabelled = {COMPLAINT_UNRESOLVABLE, "node-group",
                                                "node group label not found"};
    static const struct complaint unspecified = {COMPLAINT_UNRESOLVABLE, "node-group",
                                                 "node group affinity not specified"};
    static const struct complaint unwanted = {COMPLAINT_UNRESOLVABLE, "node-group",
                                              "node does not satisfy the node group affinity"};
    static const struct complaint full = {COMPLAINT_UNRESOLVABLE, "node-group-limit",
                                          "node group resource limit exceeded"};
    const struct nodegroup *state = self->state;
    const struct queue_groups *groups = groups_of(self, task);
    const char *group = group_of(state, node);
    const struct stance *stance = find_stance(groups, group);

    if (groups->invalid_limits)
        return &invalid;
    if (!group)
        return state->strict || groups->has_affinity ? &unlabelled : NULL;
    if (!groups->has_affinity)
        return &unspecified;
    if (!stance || !admits(stance))
        return &unwanted;
    return exceeds_limit(stance, task) ? &full : NULL;
}

static bool nodegroup_scores(struct instance *self, const struct task *task)
{
    return groups_of(self, task)->has_affinity;
}

static double stance_score(const struct stance *stance, const struct queue_groups *groups,
                           bool ordered)
{
    double score = stance->required ? 100 : 0;
    double count = groups->preferred_count;

    if (stance->shunned)
        return -1;
    if (stance->preference)
        score += ordered ? 50 * (count - (stance->preference - 1)) / count : 50;
    return score;
}

static bool nodegroup_score(struct instance *self, const struct task *task,
                            const struct candidates *group, struct scores scores)
{
    const struct nodegroup *state = self->state;
    const struct queue_groups *groups = groups_of(self, task);

    for (uint32_t i = 0; i < group->nodes.count; i++) {
        const struct stance *stance = find_stance(groups, group_of(state, group->nodes.items[i]));

        if (stance)
            scores.node[i] += stance_score(stance, groups, state->ordered);
    }
    return true;
}

const struct plugin nodegroup_plugin = {
    .name = "nodegroup",
    .arguments = (const struct argument[]){{"strict", ARGUMENT_BOOLEAN},
                                           {"enablePreferredOrder", ARGUMENT_BOOLEAN},
                                           {0}},
    .open = nodegroup_open,
    .placed = nodegroup_placed,
    .removed = nodegroup_removed,
    .filters = nodegroup_filters,
    .filter = nodegroup_filter,
    .scores = nodegroup_scores,
    .score = nodegroup_score,
};
