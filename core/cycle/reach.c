#include "core/cycle/reach.h"

#include "core/base/text.h"

/* A limit is a tier's number, or the name that some HyperNode gives its tier. */
static struct reach reach_of(struct cycle *cycle, const struct job *job,
                             const struct topology *topology, int32_t soft_tier)
{
    const struct domains *domains = domains_get(cycle->model);

    if (!topology->present || topology->soft || topology->has_tier)
        return (struct reach){topology->present, topology->present,
                              .tier = topology->soft ? soft_tier : topology->tier};
    for (uint32_t i = 0; topology->tier_name && i < domains->all.count; i++)
        if (text_equal(domains->all.items[i]->tier_name, topology->tier_name))
            return (struct reach){true, true, .tier = domains->all.items[i]->tier};
    if (topology->tier_name)
        cycle_warn(cycle, job->stored, "UnknownTierName",
                   arena_printf(cycle->arena,
                                "no HyperNode has the tier name \"%s\", so it limits nothing",
                                topology->tier_name));
    return (struct reach){.specified = true};
}

static bool is_placed(const struct task *task)
{
    return status_is_charged(task->at.status) && task->at.node &&
           task->at.node->index != NOT_LISTED;
}

/* The lowest domain that holds every placed task, of the sub-job if one is given. */
static const struct domain *find_anchor(const struct domains *domains,
                                        const struct task_list *placed,
                                        const struct sub_job *sub_job)
{
    const struct node *first = NULL;

    for (uint32_t i = 0; !first && i < placed->count; i++)
        if (!sub_job || placed->items[i]->sub_job == sub_job)
            first = placed->items[i]->at.node;
    if (!first)
        return NULL;
    ARRAY_EACH (domain, &domains->of_node[first->index]) {
        bool holds_all = true;

        ARRAY_EACH (task, placed)
            holds_all &= (sub_job && (*task)->sub_job != sub_job) ||
                         domain_holds(domains, *domain, (*task)->at.node);
        if (holds_all)
            return *domain;
    }
    return domains->root;
}

void reach_resolve(struct cycle *cycle, struct job *job)
{
    const struct domains *domains = domains_get(cycle->model);
    struct task_list placed = {0};

    ARRAY_EACH (task, &job->tasks)
        if (is_placed(*task))
            ARRAY_PUSH(&placed, *task);
    job->reach = reach_of(cycle, job, &job->group.topology, domains->root->tier);
    job->reach.anchor = find_anchor(domains, &placed, NULL);
    ARRAY_EACH (entry, &job->sub_jobs) {
        struct sub_job *sub_job = *entry;

        sub_job->reach = !sub_job->policy
                             ? job->reach
                             : reach_of(cycle, job, &sub_job->policy->topology,
                                        job->reach.limited ? job->reach.tier : domains->root->tier);
        sub_job->reach.anchor =
            sub_job->reach.specified ? find_anchor(domains, &placed, sub_job) : NULL;
        sub_job->reach.running_anchor = NULL;
    }
    ARRAY_DEINIT(&placed);
}

bool job_is_confined(const struct job *job)
{
    ARRAY_EACH (sub_job, &job->sub_jobs)
        if ((*sub_job)->reach.limited)
            return true;
    return job->reach.limited;
}

struct domain_list domains_to_try(struct cycle *cycle, const struct job *job,
                                  const struct domain_query *query)
{
    struct domain_list only = {0};

    EACH_PARTICIPANT (job_policy(job), HOOK_DOMAINS)
        if (query->reach->limited)
            return self->plugin->domains(self, query);
    ARENA_PUSH(cycle->arena, &only, query->within);
    return only;
}

struct tally sub_job_request(struct cycle *cycle, const struct job *job,
                             const struct sub_job *sub_job, bool only_pending)
{
    struct tally request = {0};

    ARRAY_EACH (task, &job->tasks)
        if ((*task)->sub_job == sub_job && (!only_pending || (*task)->at.status == TASK_PENDING))
            tally_add(cycle->arena, &request, task_request(*task), 1);
    return request;
}

static bool keeps_within(const struct domains *domains, const struct reach *reach,
                         const struct node *node)
{
    ARRAY_EACH (domain, &domains->of_node[node->index])
        if ((*domain)->tier <= reach->tier && domain_common(*domain, reach->anchor) == *domain)
            return true;
    return !reach->limited;
}

const struct node_list *nodes_in_reach(struct cycle *cycle, struct task *task)
{
    return nodes_in_reach_among(cycle, task, &cycle->columns->nodes);
}

const struct node_list *nodes_in_reach_among(struct cycle *cycle, struct task *task,
                                             const struct node_list *among)
{
    struct job *job = task->job;

    if (!job_has_topology(job))
        return NULL;
    reach_resolve(cycle, job); /* Scores read it even where no limit is enforced. */
    if (!job_policy(job)->hooks[HOOK_DOMAINS].count)
        return NULL;

    const struct domains *domains = domains_get(cycle->model);
    struct node_list *nodes = ARENA_NEW(cycle->arena, struct node_list);
    ARRAY_EACH (node, among)
        if (!domains->fault && keeps_within(domains, &job->reach, *node) &&
            keeps_within(domains, &task->sub_job->reach, *node))
            ARENA_PUSH(cycle->arena, nodes, *node);
    return nodes;
}

bool node_is_in_reach(struct cycle *cycle, struct task *task, struct node *node)
{
    const struct node_list *nodes =
        nodes_in_reach_among(cycle, task, &(struct node_list){&node, 1, 1});

    return !nodes || nodes->count;
}
