#include "core/plan/second_try.h"

#include "core/base/text.h"
#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/fit.h"
#include "core/search/evaluate.h"

enum {
    POD_LIMIT = 4096,        /* The search recurses once for each. */
    ZONE_LIMIT = 8,          /* Zones in which to begin. */
    ALTERNATIVE_LIMIT = 8,   /* Other nodes for one pod. */
    NODE_VISITS = 64 * 1024, /* The budget for backtracking, in nodes looked at... */
    FEWEST_RETRIES = 16,     /* ...but within these bounds. */
    MOST_RETRIES = 1024,
};

struct gang_pod {
    struct task *task;
    double size;       /* Its largest share of any resource of the cluster. */
    uint32_t suitable; /* How many nodes pass its fixed filters. */
    bool chosen;
};

struct gang_search {
    struct cycle *cycle;
    const struct work *work;
    const struct sub_job *sub_job;
    const struct node_list *within;
    const struct node_list *first_within;
    struct ARRAY_OF(struct gang_pod *) pods; /* In the order of placing. */
    bool only_room_matters; /* So nodes with the same room are as good as each other. */
    int64_t retries;        /* What is left of the budget. */
};

bool second_try_may_help(const struct work *tried, uint32_t placed)
{
    const struct job *job = tried->job;

    if (!tried->failed.count || !job_is_gang(job))
        return false;

    const struct task *failed = tried->failed.items[0];
    if (!placed && !failed->pod.inter_pod && job->group.minimum >= job->members.total)
        return false; /* A pod that it cannot do without fits nowhere, even alone. */
    ARRAY_EACH (task, &job->tasks)
        if (task_needs_room(*task) && !tasks_are_alike(*task, failed))
            return true;
    return placed && failed->pod.inter_pod;
}

/* Choosing the pods. */

static const struct pod_terms *attractions(const struct task *task)
{
    static const struct pod_terms none = {0};

    return task->pod.inter_pod ? &task->pod.inter_pod->terms[TERM_ATTRACTS] : &none;
}

static double size_of(const struct cycle *cycle, const struct task *task)
{
    double size = 0;

    ARRAY_EACH (amount, task_request(task)) {
        double total = tally_real(&cycle->columns->total, amount->dimension);

        if (total > 0 && amount->dimension != DIMENSION_PODS)
            size = MAXIMUM(size, (double)amount->value / total);
    }
    return size;
}

static uint32_t count_suitable(struct cycle *cycle, const struct task *task)
{
    const uint8_t *ranks = fixed_ranks(cycle, task);
    uint32_t count = 0;

    for (uint32_t i = 0; i < cycle->columns->nodes.count; i++)
        count += ranks[i] != RANK_REFUSED;
    return count;
}

static int smallest_first(const void *context, const void *left, const void *right)
{
    (void)context;
    return COMPARE(((const struct gang_pod *)left)->size, ((const struct gang_pod *)right)->size);
}

/* A pod with affinity comes after those that it may be looking for. */
static int hardest_first(const void *context, const void *left, const void *right)
{
    const struct gang_pod *first = left;
    const struct gang_pod *second = right;
    int order = (attractions(first->task)->count > 0) - (attractions(second->task)->count > 0);

    if (!order)
        order = COMPARE(first->suitable, second->suitable);
    return order ? order : smallest_first(context, right, left);
}

/* Lists, in task order, the pods that could be placed at all. */
static void list_pods(struct gang_search *search)
{
    struct cycle *cycle = search->cycle;
    struct heap tasks = heap_copy(&search->work->tasks, cycle->arena);
    struct gang_pod last = {0};
    bool fits = false;
    struct reason why;

    for (struct task *task; (task = heap_pop(&tasks));) {
        if (task->pod.gated || !task_passes_pre_filter(cycle, task, &why))
            continue;
        if (!last.task || !tasks_are_alike(last.task, task)) {
            last = (struct gang_pod){task, size_of(cycle, task),
                                     .suitable = count_suitable(cycle, task)};
            fits =
                task->pod.inter_pod || task_find_node(cycle, task, search->within, FIT_NOW, NULL);
        }
        last.task = task;
        if (fits)
            ARENA_PUSH(cycle->arena, &search->pods, arena_copy(cycle->arena, &last, sizeof(last)));
    }
}

static int64_t choose_some(struct gang_search *search, const struct role *role, int64_t wanted)
{
    int64_t chosen = 0;

    ARRAY_EACH (pod, &search->pods)
        if (chosen < wanted && !(*pod)->chosen && (!role || (*pod)->task->role == role)) {
            (*pod)->chosen = true;
            chosen++;
        }
    return chosen;
}

/* Keeps the smallest pods that make up the minimums. Returns whether there are enough. */
static bool choose_pods(struct gang_search *search)
{
    const struct job *job = search->work->job;
    bool whole_job = !job->group.sub_policies.count;
    int64_t lacking =
        whole_job ? (int64_t)job->group.minimum - members_count(&job->members, COUNTED_READY)
                  : (int64_t)search->sub_job->minimum -
                        members_count(&search->sub_job->members, COUNTED_READY);
    uint32_t kept = 0;

    sort_pointers(search->pods.items, search->pods.count, smallest_first, NULL);
    ARRAY_EACH (role, &job->roles)
        if (whole_job && job_counts_roles(job))
            lacking -= choose_some(search, *role,
                                   (int64_t)(*role)->minimum -
                                       members_count(&(*role)->members, COUNTED_READY));
    lacking -= choose_some(search, NULL, lacking);
    ARRAY_EACH (pod, &search->pods)
        if ((*pod)->chosen)
            search->pods.items[kept++] = *pod;
    search->pods.count = kept;
    sort_pointers(search->pods.items, kept, hardest_first, NULL);
    return lacking <= 0 && kept > 0 && kept <= POD_LIMIT;
}

static bool there_is_enough_in_all(const struct gang_search *search)
{
    struct cycle *cycle = search->cycle;
    const struct node_list *nodes = search->within ? search->within : &cycle->columns->nodes;
    struct tally need = {0};

    ARRAY_EACH (pod, &search->pods)
        tally_add(cycle->arena, &need, task_request((*pod)->task), 1);
    for (uint32_t dimension = 0; dimension < need.width; dimension++) {
        double missing = tally_real(&need, dimension);

        if (missing <= 0)
            continue;

        const double *idle = columns_get(cycle->columns, dimension)->idle;
        for (uint32_t i = 0; missing > 0 && i < nodes->count; i++)
            missing -= MAXIMUM(idle[search->within ? nodes->items[i]->index : i], 0);
        if (missing > 0)
            return false;
    }
    return true;
}

/* Backtracking. */

struct alternatives {
    const struct gang_search *search;
    const struct task *task;
    struct node *nodes[1 + ALTERNATIVE_LIMIT]; /* The first has been tried. */
    uint32_t count;
};

static bool have_same_room(const struct alternatives *found, const struct node *left,
                           const struct node *right)
{
    ARRAY_EACH (amount, task_request(found->task)) {
        const struct column *column = columns_get(found->search->cycle->columns, amount->dimension);

        if (amount->dimension != DIMENSION_PODS &&
            column->future[left->index] != column->future[right->index])
            return false;
    }
    return true;
}

static bool add_alternative(void *context, struct node *node)
{
    struct alternatives *found = context;

    for (uint32_t i = 0; i < found->count; i++)
        if (found->nodes[i] == node ||
            (found->search->only_room_matters && have_same_room(found, found->nodes[i], node)))
            return false;
    if (node_has_idle_room(found->search->cycle, found->task, node))
        found->nodes[found->count++] = node;
    return found->count == COUNT_OF(found->nodes);
}

static bool place_from(struct gang_search *search, uint32_t index)
{
    struct cycle *cycle = search->cycle;
    struct reason why;

    if (index == search->pods.count)
        return sub_job_is_ready(search->work->job, search->sub_job);

    struct task *task = search->pods.items[index]->task;
    const struct node_list *within = index ? search->within : search->first_within;
    if (!search->work->ignores_quota && !task_is_allocatable(cycle, task, &why)) {
        search->retries = 0; /* No other node would change that. */
        return false;
    }

    struct alternatives found = {
        search, task, {task_find_node(cycle, task, within, FIT_NOW, NULL)}, 1};
    uint32_t mark = trial_mark(cycle);
    /* If the first kind of pod does not fit by itself, no arrangement helps. */
    if (!found.nodes[0] && !task->pod.inter_pod &&
        tasks_are_alike(task, search->pods.items[0]->task))
        search->retries = 0;
    for (uint32_t i = 0; found.nodes[0] && i < found.count; i++) {
        if (trial_allocate(cycle, task, found.nodes[i]) && place_from(search, index + 1))
            return true;
        trial_undo(cycle, mark);
        if (--search->retries <= 0)
            return false;
        if (i == 0)
            search_by_name(cycle, &(struct search){task, SEARCH_ROOM, .within = within},
                           add_alternative, &found);
    }
    return false;
}

static bool place_all(struct gang_search *search, const struct node_list *first_within,
                      int64_t tries)
{
    int64_t retries = NODE_VISITS / MAXIMUM(search->cycle->columns->nodes.count, 1) / tries;

    search->first_within = first_within;
    search->retries = MAXIMUM(MINIMUM(retries, MOST_RETRIES / tries), FEWEST_RETRIES);
    return place_from(search, 0);
}

/* Zones: the nodes that agree in the label that an affinity term names. */

struct gang_zone {
    const char *value;
    struct node_list nodes;
    double room; /* For how many of the pod. */
};

static double room_for(struct cycle *cycle, const struct task *task, const struct node *node)
{
    double room = POD_LIMIT;

    ARRAY_EACH (amount, task_request(task))
        if (amount->value > 0)
            room = MINIMUM(room, columns_get(cycle->columns, amount->dimension)->idle[node->index] /
                                     (double)amount->value);
    return room >= 1 ? (double)(int64_t)room : 0;
}

static int roomiest_first(const void *context, const void *left, const void *right)
{
    (void)context;
    return COMPARE(((const struct gang_zone *)right)->room, ((const struct gang_zone *)left)->room);
}

static bool place_in_some_zone(struct gang_search *search, const struct task *task, const char *key)
{
    struct cycle *cycle = search->cycle;
    const uint8_t *ranks = fixed_ranks(cycle, task);
    struct ARRAY_OF(struct gang_zone *) zones = {0};
    struct table by_value = {0};

    ARRAY_EACH (node, search->within ? search->within : &cycle->columns->nodes) {
        const char *value = labels_get((*node)->machine.labels, key);
        struct gang_zone *zone = value ? table_find_named(&by_value, value) : NULL;

        if (value && !zone) {
            zone = ARENA_NEW(cycle->arena, struct gang_zone);
            zone->value = value;
            table_insert_named(&by_value, zone);
            ARENA_PUSH(cycle->arena, &zones, zone);
        }
        if (zone) {
            ARENA_PUSH(cycle->arena, &zone->nodes, *node);
            zone->room += ranks[(*node)->index] != RANK_REFUSED ? room_for(cycle, task, *node) : 0;
        }
    }
    table_deinit(&by_value);
    sort_pointers(zones.items, zones.count, roomiest_first, NULL);
    for (uint32_t i = 0; i < MINIMUM(zones.count, ZONE_LIMIT) && zones.items[i]->room > 0; i++)
        if (place_all(search, &zones.items[i]->nodes, ZONE_LIMIT))
            return true;
    return false;
}

static bool place_chosen(struct gang_search *search)
{
    const struct task *first = search->pods.items[0]->task;
    const struct task *attracted = NULL;

    search->only_room_matters = true;
    ARRAY_EACH (pod, &search->pods) {
        const struct task *task = (*pod)->task;

        search->only_room_matters &=
            !task->pod.inter_pod && task->pod.shape->constraints == first->pod.shape->constraints;
        attracted = !attracted && attractions(task)->count ? task : attracted;
    }
    if (attracted)
        ARRAY_EACH (term, attractions(attracted))
            if (place_in_some_zone(search, attracted, term->topology_key))
                return true;
    return place_all(search, search->within, 1);
}

bool second_try(struct cycle *cycle, struct work *work, struct sub_job *sub_job,
                const struct node_list *within)
{
    struct gang_search search = {cycle, work, sub_job, .within = within};
    struct heap left = {cycle->arena, .order = work->tasks.order};

    list_pods(&search);
    if (!choose_pods(&search) || !there_is_enough_in_all(&search) || !place_chosen(&search))
        return false;
    for (struct task *task; (task = heap_pop(&work->tasks));)
        if (task->at.status == TASK_PENDING)
            heap_push(&left, task);
    work->tasks = left;
    return true;
}
