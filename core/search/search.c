/* search.c - the free hooks on top of a ranking.
 *
 * If no plugin scores freely, the ranking's order is the final one, and nodes are taken off the top
 * of its tree. If one does, and can say which nodes it scores alike, only a shortlist is scored.
 * Otherwise, and always in a plain evaluation, every node is gathered and scored. */
#include "core/search/search.h"

#include <string.h>

#include "core/base/heap.h"
#include "core/cycle/trial.h"
#include "core/search/diagnosis.h"
#include "core/search/no_room.h"
#include "core/search/shortlist.h"

/* After this many refusals from the top of the tree, going through all nodes is likely cheaper. */
enum {
    PROBE_LIMIT = 64
};

enum {
    FAILURE_SLOTS = 1024
};

struct scan {
    struct cycle *cycle;
    const struct search *search;
    struct policy *policy;
    const struct roomy_nodes *roomy; /* NULL unless few nodes are known to have room. */
    struct ranking *ranking;
    uint64_t filtering; /* Bit k: participant k of HOOK_FILTER has something to say. */
    uint32_t free_filters;
    struct instance *free_filter; /* The last of them. */
    bool looks_ahead;
    bool may_wait; /* One of them has must_wait(), and it matters in this mode. */
    uint32_t free_scorers;
    struct instance *free_scorer; /* The last of them. */
};

static uint64_t participant_bit(const struct policy *policy, struct instance *const *at)
{
    ptrdiff_t position = at - policy->hooks[HOOK_FILTER].items;

    return UINT64_C(1) << MINIMUM(position, 63);
}

static bool filters(struct instance *self, const struct task *task)
{
    return self->plugin->filter && (!self->plugin->filters || self->plugin->filters(self, task));
}

static uint64_t class_for(struct instance *self, const struct task *task)
{
    return self->plugin->task_class ? self->plugin->task_class(self, task) : 0;
}

static bool scores(struct instance *self, const struct task *task)
{
    return !self->plugin->scores || self->plugin->scores(self, task);
}

static struct scan begin_scan(struct cycle *cycle, const struct search *search,
                              const struct roomy_nodes *roomy)
{
    struct scan scan = {
        cycle, search, job_policy(search->task->job), roomy,
        .ranking = ranking_get(cycle, search->task, search->mode, roomy ? &roomy->listed : NULL)};

    if (!scan.ranking->passing)
        return scan;
    ARRAY_EACH (instance, &scan.policy->hooks[HOOK_FILTER])
        if (filters(*instance, search->task)) {
            scan.filtering |= participant_bit(scan.policy, instance);
            scan.free_filters++;
            scan.free_filter = *instance;
            scan.looks_ahead |= (*instance)->plugin->filter_ahead != NULL;
            scan.may_wait |= (*instance)->plugin->must_wait && search->mode != SEARCH_EVICTION;
        } else if ((*instance)->plugin->may_wait && search->mode != SEARCH_EVICTION) {
            scan.may_wait |= (*instance)->plugin->may_wait(*instance, search->task);
        }
    EACH_PARTICIPANT (scan.policy, HOOK_SCORE)
        if (scores(self, search->task)) {
            scan.free_scorers++;
            scan.free_scorer = self;
        }
    return scan;
}

static bool is_filtering(const struct scan *scan, struct instance *const *instance)
{
    return (scan->filtering & participant_bit(scan->policy, instance)) &&
           (*instance)->plugin->filter;
}

static bool refuses(const struct scan *scan, const struct complaint *complaint)
{
    return complaint &&
           (scan->search->mode != SEARCH_EVICTION || complaint->grade != COMPLAINT_RESOLVABLE);
}

static bool must_wait(const struct task *task, const struct node *node)
{
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER)
        if (self->plugin->must_wait && self->plugin->must_wait(self, task, node))
            return true;
    return false;
}

/* The rank of a node that passes, lowered if the task would have to wait there for what a plugin
 * hands out. A search that tests no room is for a placement at once. */
static enum rank rank_of(const struct scan *scan, const struct node *node, uint32_t index)
{
    enum rank rank = scan->ranking->ranks[index];

    if (!scan->may_wait || rank < RANK_IDLE_ELSEWHERE || !must_wait(scan->search->task, node))
        return rank;
    return scan->search->mode == SEARCH_ROOM ? rank - (RANK_IDLE - RANK_FUTURE) : RANK_REFUSED;
}

static bool follows_tree(const struct scan *scan)
{
    return !scan->cycle->request->plain && !scan->search->within && !scan->free_scorers &&
           !scan->looks_ahead;
}

static void add_candidate(struct candidates *candidates, struct node *node, uint32_t index)
{
    candidates->indexes[candidates->nodes.count] = index;
    candidates->nodes.items[candidates->nodes.count++] = node;
}

/* The ranks that any of them has, as bits. */
static unsigned ranks_among(const struct scan *scan, const struct candidates *candidates)
{
    unsigned bits = 0;

    for (uint32_t i = 0; i < candidates->nodes.count; i++)
        bits |= 1U << rank_of(scan, candidates->nodes.items[i], candidates->indexes[i]);
    return bits;
}

static void filter_freely(const struct scan *scan, struct instance *self,
                          struct candidates *candidates)
{
    uint32_t count = candidates->nodes.count;

    if (self->plugin->filter_ahead)
        self->plugin->filter_ahead(self, scan->search->task, &candidates->nodes);
    candidates->nodes.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct node *node = candidates->nodes.items[i];
        const struct complaint *complaint = self->plugin->filter(self, scan->search->task, node);

        if (refuses(scan, complaint))
            scan->cycle->searcher->complaints[candidates->indexes[i]] = complaint;
        else
            add_candidate(candidates, node, candidates->indexes[i]);
    }
}

/* The nodes that pass, in the searcher's scratch. */
static struct candidates gather(const struct scan *scan, const struct node_list *within)
{
    const struct node_list *all = &scan->cycle->columns->nodes;
    uint32_t count = scan->ranking->passing ? (within ? within : all)->count : 0;
    struct candidates candidates = scan->cycle->searcher->passing;
    const uint8_t *ranks = scan->ranking->ranks;
    struct node *const *nodes = all->items;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = within ? within->items[i]->index : i;

        candidates.indexes[kept] = index;
        candidates.nodes.items[kept] = nodes[index];
        kept += ranks[index] != RANK_REFUSED;
    }
    candidates.nodes.count = kept;
    ARRAY_EACH (instance, &scan->policy->hooks[HOOK_FILTER])
        if (candidates.nodes.count && is_filtering(scan, instance))
            filter_freely(scan, *instance, &candidates);
    return candidates;
}

/* `present` is their ranks_among(). */
static struct candidates of_rank(const struct scan *scan, const struct candidates *candidates,
                                 unsigned present, enum rank rank)
{
    struct candidates group = scan->cycle->searcher->group;

    if (present == 1U << rank)
        return *candidates;
    if (!(present & 1U << rank))
        return group;

    for (uint32_t i = 0, count = candidates->nodes.count; i < count; i++)
        if (rank_of(scan, candidates->nodes.items[i], candidates->indexes[i]) == rank)
            add_candidate(&group, candidates->nodes.items[i], candidates->indexes[i]);
    return group;
}

/* In the searcher's scratch. */
static struct scores local_scores(const struct scan *scan, const struct candidates *group)
{
    struct scores sums = scan->cycle->searcher->scores;
    struct scores local = scan->ranking->scores;

    for (uint32_t i = 0; i < group->nodes.count; i++) {
        sums.node[i] = local.node[group->indexes[i]];
        sums.batch[i] = local.batch[group->indexes[i]];
    }
    return sums;
}

/* The whole score of each node, in the searcher's scratch; NULL if scoring failed. */
static const double *score(const struct scan *scan, const struct candidates *group)
{
    struct scores sums = local_scores(scan, group);

    EACH_PARTICIPANT (scan->policy, HOOK_SCORE)
        if (scan->free_scorers && scores(self, scan->search->task) &&
            !self->plugin->score(self, scan->search->task, group, sums))
            return NULL;
    for (uint32_t i = 0; i < group->nodes.count; i++)
        sums.node[i] += sums.batch[i];
    return sums.node;
}

/* The best node. */

static bool passes_free_filters(const struct scan *scan, const struct node *node)
{
    ARRAY_EACH (instance, &scan->policy->hooks[HOOK_FILTER])
        if (is_filtering(scan, instance) &&
            refuses(scan, (*instance)->plugin->filter(*instance, scan->search->task, node)))
            return false;
    return rank_of(scan, node, node->index) == RANK_IDLE;
}

struct probing {
    const struct scan *scan;
    struct node *best;
    int64_t refusals_left;
};

static bool ends_probing(void *context, struct node *node)
{
    struct probing *probing = context;

    if (!(probing->scan->filtering || probing->scan->may_wait) ||
        passes_free_filters(probing->scan, node))
        probing->best = node;
    return probing->best || !--probing->refusals_left;
}

/* 0 unless the one free filter's refusals of the task's class last. */
static uint64_t lasting_class(const struct scan *scan)
{
    struct instance *self = scan->free_filter;

    return scan->free_filters == 1 && !scan->cycle->onlooking && self->plugin->refusals_last &&
                   self->plugin->refusals_last(self, scan->search->task)
               ? class_for(self, scan->search->task)
               : 0;
}

/* Refusals that last are remembered, so no number of them is wasted. */
static struct node *probe(const struct scan *scan)
{
    const uint64_t class = lasting_class(scan);
    struct probing probing = {scan, .refusals_left = class ? INT64_MAX : PROBE_LIMIT};

    ranking_visit(scan->cycle, scan->ranking, class, ends_probing, &probing);
    return probing.best;
}

/* NULL if there is no shortlist, or no node on it. */
static struct node *best_of_shortlist(const struct scan *scan)
{
    struct instance *self = scan->free_scorer;
    const struct task *task = scan->search->task;
    struct node_classes classes;
    struct candidates shortlist;

    if (scan->cycle->request->plain || scan->search->within || scan->filtering || scan->may_wait ||
        scan->free_scorers != 1 || !self->plugin->score_classes ||
        !self->plugin->score_classes(self, task, &classes) ||
        !shortlist_make(scan->cycle, scan->ranking, &classes, &shortlist) || !shortlist.nodes.count)
        return NULL;

    const struct scores sums = local_scores(scan, &shortlist);
    uint32_t best = 0;

    ASSERT(self->plugin->score(self, task, &shortlist, sums));
    for (uint32_t i = 0; i < shortlist.nodes.count; i++) {
        sums.node[i] += sums.batch[i];
        if (sums.node[i] > sums.node[best] ||
            (sums.node[i] == sums.node[best] && shortlist.indexes[i] < shortlist.indexes[best]))
            best = i;
    }
    return shortlist.nodes.items[best];
}

static struct node *best_of_group(const struct scan *scan, const struct candidates *group)
{
    uint32_t count = group->nodes.count;
    const double *totals = count > 1 ? score(scan, group) : NULL;
    uint32_t best = 0;
    double highest = totals ? totals[0] : 0;

    for (uint32_t i = 1; totals && i < count; i++)
        if (totals[i] > highest)
            highest = totals[best = i];
    return totals || count == 1 ? group->nodes.items[best] : NULL;
}

static void explain_failure(const struct scan *scan, struct reason *why)
{
    struct cycle *cycle = scan->cycle;
    struct ranking *ranking = scan->ranking;

    if (ranking->passing || scan->search->within) {
        *why = diagnose(cycle, scan->search, ranking, cycle->searcher->complaints, scan->roomy,
                        cycle->arena);
        return;
    }
    if (!ranking->diagnosis) {
        arena_reset(ranking->diagnosis_arena);
        *why = diagnose(cycle, scan->search, ranking, NULL, scan->roomy, ranking->diagnosis_arena);
        ranking->diagnosis = arena_copy(ranking->diagnosis_arena, why, sizeof(*why));
    }
    *why = reason_copy(cycle->arena, ranking->diagnosis);
}

/* `present` gets the ranks_among() those that pass. */
static struct node *best_of_all(const struct scan *scan, const struct node_list *within,
                                unsigned *present)
{
    struct candidates passing = gather(scan, within);
    struct node *best = NULL;

    *present = ranks_among(scan, &passing);
    for (enum rank rank = RANK_IDLE; !best && rank > RANK_REFUSED; rank--) {
        struct candidates group = of_rank(scan, &passing, *present, rank);

        best = best_of_group(scan, &group);
    }
    return best;
}

/* NULL unless the one free filter leaves the task only a few nodes. */
static const struct node_list *only_nodes(const struct scan *scan)
{
    struct instance *self = scan->free_filter;

    return scan->free_filters == 1 && self->plugin->only_nodes && !scan->search->within &&
                   !scan->cycle->request->plain && !scan->cycle->asks_outside
               ? self->plugin->only_nodes(self, scan->search->task)
               : NULL;
}

/* A failure takes a pass over all nodes, which the reason needs. */
static struct node *find_best(const struct scan *scan, struct reason *why, bool *scoring_failed)
{
    const struct node_list *few = only_nodes(scan);
    unsigned present;
    struct node *best = few                  ? best_of_all(scan, few, &present)
                        : follows_tree(scan) ? probe(scan)
                                             : best_of_shortlist(scan);

    if (best)
        return best;
    best = best_of_all(scan, scan->roomy ? &scan->roomy->listed.nodes : scan->search->within,
                       &present);
    *scoring_failed = !best && present > 1U << RANK_REFUSED;
    if (!best && why && present == 1U << RANK_REFUSED)
        *why = (struct reason){REASON_FILTER, "devices",
                               .detail =
                                   "the devices that it needs are still held by terminating pods"};
    else if (*scoring_failed && why)
        *why = (struct reason){REASON_PLUGIN, "scoring", .detail = "no node could be scored"};
    else if (!best && why)
        explain_failure(scan, why);
    return best;
}

/* Where a failure of this search is noted; NULL if it would say nothing of other tasks. Without
 * free filters, the ranking itself knows that no node passes. */
static struct failed_search *failure_slot(const struct scan *scan, struct failed_search_key *key)
{
    struct cycle *cycle = scan->cycle;
    const struct search *search = scan->search;

    if (scan->free_filters != 1 || search->within || cycle->request->plain || cycle->onlooking)
        return NULL;
    *key = (struct failed_search_key){scan->policy, search->task->pod.shape->shared.serial,
                                      search->mode, class_for(scan->free_filter, search->task)};
    if (!key->class)
        return NULL;
    if (!cycle->searcher->failures)
        cycle->searcher->failures = ARENA_ARRAY(cycle->arena, struct failed_search, FAILURE_SLOTS);
    return &cycle->searcher->failures[hash_bytes(key, sizeof(*key), 0) % FAILURE_SLOTS];
}

struct node *search_best(struct cycle *cycle, const struct search *search, struct reason *why)
{
    const struct roomy_nodes *roomy;

    if (no_room_recall(cycle, search, why, &roomy))
        return NULL;

    struct scan scan = begin_scan(cycle, search, roomy);
    if (!scan.ranking->passing)
        no_room_note(cycle, search);

    uint64_t state = trial_state_at(cycle, trial_mark(cycle));
    struct failed_search_key key;
    struct failed_search *slot = failure_slot(&scan, &key);

    if (slot && !memcmp(&slot->key, &key, sizeof(key)) && slot->state == state &&
        (slot->why || !why)) {
        if (why)
            *why = *slot->why;
        return NULL;
    }

    bool scoring_failed = false;
    struct node *best = find_best(&scan, why, &scoring_failed);
    /* Asked again, since the search may have shown the task to be unlike its class. */
    if (!best && !scoring_failed && (slot = failure_slot(&scan, &key)))
        *slot = (struct failed_search){key, state,
                                       why ? arena_copy(cycle->arena, why, sizeof(*why)) : NULL};
    return best;
}

/* Visiting. A visit may ask single questions, but starts no search. */

static int higher_score_first(const void *totals, const void *left, const void *right)
{
    (void)totals;
    return COMPARE(*(const double *)right, *(const double *)left);
}

static bool visit_by_score(const struct scan *scan, const struct candidates *group,
                           node_visitor *visit, void *context)
{
    const double *totals = score(scan, group);
    const double **order = NEW_ARRAY(const double *, group->nodes.count);
    bool done = false;

    for (uint32_t i = 0; totals && i < group->nodes.count; i++)
        order[i] = &totals[i];
    sort_pointers(order, totals ? group->nodes.count : 0, higher_score_first, NULL);
    for (uint32_t i = 0; totals && !done && i < group->nodes.count; i++)
        done = visit(context, group->nodes.items[order[i] - totals]);
    free(order);
    return done;
}

static bool visit_nodes(struct cycle *cycle, const struct search *search, bool by_score,
                        node_visitor *visit, void *context)
{
    struct scan scan = begin_scan(cycle, search, NULL);

    if (by_score && follows_tree(&scan) && !scan.filtering && search->mode != SEARCH_ROOM &&
        cycle->settings->sharding_mode != SHARDING_SOFT)
        return ranking_visit(cycle, scan.ranking, search->refusals, visit, context);

    struct candidates passing = gather(&scan, search->within);
    unsigned present = ranks_among(&scan, &passing);
    for (enum rank rank = RANK_IDLE; rank > RANK_REFUSED; rank--) {
        struct candidates group = of_rank(&scan, &passing, present, rank);

        if (by_score && group.nodes.count && visit_by_score(&scan, &group, visit, context))
            return true;
        for (uint32_t i = 0; !by_score && i < group.nodes.count; i++)
            if (visit(context, group.nodes.items[i]))
                return true;
    }
    return false;
}

bool search_by_score(struct cycle *cycle, const struct search *search, node_visitor *visit,
                     void *context)
{
    return visit_nodes(cycle, search, true, visit, context);
}

bool search_by_name(struct cycle *cycle, const struct search *search, node_visitor *visit,
                    void *context)
{
    return visit_nodes(cycle, search, false, visit, context);
}

/* Single questions. */

bool node_is_within(const struct node_list *within, const struct node *node)
{
    for (uint32_t i = 0; within && i < within->count; i++)
        if (within->items[i] == node)
            return true;
    return !within;
}

static bool has_room(struct cycle *cycle, const struct task *task, const struct node *node,
                     bool now)
{
    ARRAY_EACH (amount, task_request(task)) {
        const struct column *column = columns_get(cycle->columns, amount->dimension);

        if ((now ? column->idle : column->future)[node->index] < (double)amount->value)
            return false;
    }
    return true;
}

bool node_has_idle_room(struct cycle *cycle, const struct task *task, const struct node *node)
{
    return has_room(cycle, task, node, true) && !must_wait(task, node);
}

bool node_has_future_room(struct cycle *cycle, const struct task *task, const struct node *node)
{
    return has_room(cycle, task, node, false);
}

const struct complaint *node_complaint(struct cycle *cycle, const struct task *task,
                                       struct node *node)
{
    const struct complaint *fixed = fixed_complaint(cycle, task, node);

    if (fixed)
        return fixed;
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER) {
        const struct complaint *gravest = local_complaint(self, task, node);

        if (filters(self, task)) {
            if (self->plugin->filter_ahead)
                self->plugin->filter_ahead(self, task, &(struct node_list){&node, 1, 1});

            const struct complaint *complaint = self->plugin->filter(self, task, node);
            if (complaint && (!gravest || complaint->grade > gravest->grade))
                gravest = complaint;
        }
        if (gravest)
            return gravest;
    }
    return NULL;
}

bool search_is_particular(const struct task *task, uint64_t *class)
{
    const struct instance *classifier = NULL;

    *class = 0;
    EACH_PARTICIPANT (job_policy(task->job), HOOK_FILTER) {
        if (!filters(self, task))
            continue;
        if (classifier || !(*class = class_for(self, task)))
            return true;
        classifier = self;
    }
    EACH_PARTICIPANT (job_policy(task->job), HOOK_SCORE)
        if (self != classifier && scores(self, task))
            return true;
    return false;
}
