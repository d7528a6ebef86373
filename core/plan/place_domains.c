/* place_domains.c - two nested searches: a domain for the job, and within it one for each sub-job.
 *
 * Each takes the best-scoring domain of the lowest tier in which a trial succeeds. A domain's score
 * does not depend on the trial, so domains are tried in order of the best that they could score,
 * and most are never tried at all. */
#include "core/plan/place_domains.h"

#include <math.h>

#include "core/cycle/hooks.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/prospects.h"
#include "core/plan/second_try.h"

struct turn {
    struct cycle *cycle;
    struct job *job;
    const struct domains *domains;
    bool exhaustive; /* Try every domain, as a check on the shortcut, unless that would ask an
                        extender new questions. */
    /* The second pass, without which an elastic job larger than any domain would never start, nor a
     * job whose minResources is more than the room that was made for its pods. */
    bool settles_for_minimum;
    /* A sub-job that fails in a domain gets a second try there. */
    bool searches;
    bool search_may_help;
    /* The failed trial that placed the most, the first by name of equals. */
    const struct domain *nearest;
    struct reason nearest_reason;
    bool found_no_room;      /* Some trial has found no node for any pod. */
    struct least_need least; /* No amounts until they are needed. */
};

struct solution {
    const struct domain *domain;
    struct domain_score score;
    struct step_list steps;
    struct parts parts; /* As the trial left them. */
};

struct solution_list ARRAY_OF(struct solution);

static int most_promising_first(const void *left, const void *right)
{
    const struct solution *first = left;
    const struct solution *second = right;

    return first->score.alone != second->score.alone
               ? COMPARE(second->score.alone, first->score.alone)
               : COMPARE(first->domain->index, second->domain->index);
}

static struct domain_score score_domain(const struct turn *turn, const struct sub_job *sub_job,
                                        const struct tally *request, const struct domain *domain)
{
    struct domain_score total = {0};

    EACH_PARTICIPANT (job_policy(turn->job), HOOK_DOMAIN_SCORE) {
        struct domain_score score =
            self->plugin->domain_score(self, turn->job, sub_job, request, domain);

        total.alone += score.alone;
        total.if_tied += score.if_tied;
    }
    return total;
}

/* Moves the domains of the next tier from the list to `tier`, which is on the heap. */
static void take_next_tier(struct domain_list *domains, struct solution_list *tier)
{
    tier->count = 0;
    while (domains->count &&
           (!tier->count || domains->items[0]->tier == tier->items[0].domain->tier)) {
        ARRAY_PUSH(tier, {.domain = *domains->items++});
        domains->count--;
    }
}

/* One sub-job. */

static bool would_be_nearest(const struct turn *turn, const struct domain *domain, int64_t placed)
{
    return !turn->nearest || placed > turn->nearest_reason.placed ||
           (placed == turn->nearest_reason.placed && domain->index < turn->nearest->index);
}

static void note_failure(struct turn *turn, const struct domain *domain, const struct reason *why)
{
    TRACE(domain_failed, turn->cycle, turn->job, domain, why);
    if (!would_be_nearest(turn, domain, why->placed))
        return;
    turn->nearest = domain;
    turn->nearest_reason = *why;
}

static bool try_part(struct turn *turn, const struct part *part, struct solution *solution)
{
    struct cycle *cycle = turn->cycle;
    struct job *job = turn->job;
    const struct node_list *within =
        solution->domain == turn->domains->root ? NULL : &solution->domain->nodes;
    struct part *copy = ARENA_NEW(cycle->arena, struct part);
    uint32_t mark = trial_mark(cycle);

    *copy = part_copy(cycle, part);
    job->why = NULL;
    place_tasks(cycle, &copy->work, part->sub_job, within);
    turn->found_no_room |= trial_mark(cycle) == mark;

    bool solved = trial_mark(cycle) > mark && (sub_job_is_ready(job, part->sub_job) ||
                                               sub_job_is_pipelined(job, part->sub_job));
    if (!solved && second_try_may_help(&copy->work, trial_mark(cycle) - mark)) {
        turn->search_may_help = true;
        if (turn->searches) {
            trial_undo(cycle, mark);
            *copy = part_copy(cycle, part);
            solved = second_try(cycle, &copy->work, part->sub_job, within);
        }
    }
    if (solved) {
        solution->steps = trial_save(cycle, mark);
        solution->parts = (struct parts){copy, 1};
    } else if (job->why) {
        note_failure(turn, solution->domain, job->why);
    }
    trial_undo(cycle, mark);
    return solved;
}

/* Where several solutions share the best score, each counts with its bonus. */
static struct solution *best_for_part(struct turn *turn, const struct part *part,
                                      struct solution_list *tier, double *score)
{
    struct solution *best = NULL;
    bool has_bonus = false;

    ARRAY_SORT(tier, most_promising_first);
    ARRAY_EACH (solution, tier)
        has_bonus |= solution->score.if_tied != solution->score.alone;
    ARRAY_EACH (solution, tier) {
        bool ties = best && solution->score.alone == best->score.alone;

        if (best && !turn->exhaustive && !(ties && has_bonus))
            break;
        if (!try_part(turn, part, solution) || (best && !ties))
            continue;
        if (!best || solution->score.if_tied > best->score.if_tied)
            best = solution;
        *score = ties ? best->score.if_tied : best->score.alone;
    }
    return best;
}

static struct domain_list domains_for_part(const struct turn *turn, const struct sub_job *sub_job,
                                           const struct domain *within)
{
    struct domain_query query = {&sub_job->reach, .within = within};

    if (!turn->settles_for_minimum)
        query.need = sub_job_request(turn->cycle, turn->job, sub_job, true);
    return domains_to_try(turn->cycle, turn->job, &query);
}

/* Leaves the best solution's steps in effect, and its remaining work in `part`. */
static bool place_part(struct turn *turn, struct part *part, const struct domain *within,
                       double *score)
{
    struct sub_job *sub_job = part->sub_job;
    struct tally request = sub_job_request(turn->cycle, turn->job, sub_job, false);
    struct domain_list domains = domains_for_part(turn, sub_job, within);
    struct solution_list tier = {0};
    const struct solution *best = NULL;

    while (!best && domains.count) {
        take_next_tier(&domains, &tier);
        ARRAY_EACH (solution, &tier)
            solution->score = score_domain(turn, sub_job, &request, solution->domain);
        best = best_for_part(turn, part, &tier, score);
    }

    bool placed = best && trial_redo(turn->cycle, &best->steps);
    if (placed) {
        *part = best->parts.items[0];
        sub_job->reach.anchor = domain_common(sub_job->reach.anchor, best->domain);
    }
    ARRAY_DEINIT(&tier);
    return placed;
}

/* The whole job. */

static bool try_job(struct turn *turn, const struct parts *parts, struct solution *solution)
{
    struct cycle *cycle = turn->cycle;
    struct job *job = turn->job;
    struct parts copy = {
        arena_copy(cycle->arena, parts->items, parts->count * sizeof(*parts->items)), parts->count};
    struct heap waiting = parts_heap(cycle, &copy);
    uint32_t mark = trial_mark(cycle);

    solution->score.alone = 0;
    for (struct part *part; (part = heap_pop(&waiting));) {
        double score = 0;

        part->sub_job->reach.anchor = part->anchor;
        if (!place_part(turn, part, solution->domain, &score))
            continue;
        part->anchor = part->sub_job->reach.anchor;
        solution->score.alone += score;
        if (job_is_ready(job) || !job->group.sub_policies.count)
            break;
        if (part->work.tasks.count)
            heap_push(&waiting, part);
    }

    bool solved = trial_mark(cycle) > mark && (job_is_ready(job) || job_is_pipelined(job));
    solution->steps = trial_save(cycle, solved ? mark : trial_mark(cycle));
    solution->parts = copy;
    trial_undo(cycle, mark);
    return solved;
}

/* A job of one part scores as the domain that its part takes. Others have no useful bound. */
static void set_bounds(const struct turn *turn, const struct parts *parts,
                       struct solution_list *tier)
{
    const struct sub_job *sub_job = parts->items[0].sub_job;
    struct tally request = sub_job_request(turn->cycle, turn->job, sub_job, false);

    ARRAY_EACH (solution, tier) {
        if (turn->job->group.sub_policies.count)
            solution->score.alone = INFINITY;
        else
            ARRAY_EACH (domain, &solution->domain->subtree) {
                double bound = score_domain(turn, sub_job, &request, *domain).if_tied;

                solution->score.alone = MAXIMUM(solution->score.alone, bound);
            }
    }
    ARRAY_SORT(tier, most_promising_first);
}

/* Whether a trial there would place nothing, as an earlier one has, and so could tell nothing new:
 * not even the reason for the job's failure. */
static bool is_futile(struct turn *turn, const struct domain *domain)
{
    struct cycle *cycle = turn->cycle;
    const struct job *job = turn->job;

    if (!turn->found_no_room || turn->searches || job->group.sub_policies.count ||
        cycle->request->plain || cycle->asks_outside || observer_traces(cycle->request->observer))
        return false;
    ARRAY_EACH (inner, &domain->subtree)
        if (would_be_nearest(turn, *inner, members_count(&job->members, COUNTED_PROMISED)))
            return false;
    if (!turn->least.each.count)
        turn->least = job_least_need(cycle, job);
    ARRAY_EACH (node, &domain->nodes)
        if (pods_that_fit(cycle, &turn->least, (*node)->index, NULL))
            return false;
    return domain != turn->domains->root;
}

static const struct solution *best_for_job(struct turn *turn, const struct parts *parts,
                                           struct solution_list *tier)
{
    const struct solution *best = NULL;

    set_bounds(turn, parts, tier);
    ARRAY_EACH (solution, tier) {
        if (best && !turn->exhaustive && most_promising_first(best, solution) < 0)
            break;
        if (!is_futile(turn, solution->domain) && try_job(turn, parts, solution) &&
            (!best || most_promising_first(solution, best) < 0))
            best = solution;
    }
    return best;
}

static int32_t tightest_tier(const struct job *job)
{
    int32_t tier = job->reach.limited ? job->reach.tier : INT32_MAX;

    ARRAY_EACH (sub_job, &job->sub_jobs)
        if ((*sub_job)->reach.limited)
            tier = MINIMUM(tier, (*sub_job)->reach.tier);
    return tier;
}

static struct reason explain_failure(const struct turn *turn)
{
    struct reason nearest = turn->nearest_reason;
    struct reason why = {REASON_TOPOLOGY,
                         .needed = tightest_tier(turn->job),
                         .nodes = nearest.nodes,
                         .placed = nearest.placed,
                         .minimum = nearest.minimum,
                         .detail = "none that it may use has enough free in all"};

    /* Then it is not the network that is in the way. */
    if (turn->nearest && (turn->nearest == turn->domains->root || !doc_count(&nearest.nodes)))
        return nearest;
    if (turn->nearest) {
        nearest.minimum = 0;
        why.detail = arena_printf(turn->cycle->arena, "in %s, %s", turn->nearest->name,
                                  reason_sentence(turn->cycle->arena, &nearest));
    }
    return why;
}

/* Drops the domains within which a job's only part would have none to try. */
static void keep_promising(const struct turn *turn, const struct part *part,
                           struct domain_list *domains)
{
    part->sub_job->reach.anchor = part->anchor;

    struct domain_list open = domains_for_part(turn, part->sub_job, turn->domains->root);
    bool *is_open = NEW_ARRAY(bool, turn->domains->all.count);
    uint32_t kept = 0;

    ARRAY_EACH (domain, &open)
        is_open[(*domain)->index] = true;
    for (uint32_t i = 0; open.count && i < domains->count; i++) {
        bool any = false;

        ARRAY_EACH (inner, &domains->items[i]->subtree)
            any |= is_open[(*inner)->index];
        if (any)
            domains->items[kept++] = domains->items[i];
    }
    domains->count = kept;
    free(is_open);
}

static const struct solution *solve(struct turn *turn, const struct parts *parts)
{
    struct job *job = turn->job;
    struct domain_query query = {&job->reach, .within = turn->domains->root};
    struct solution_list tier = {0};
    const struct solution *best = NULL;

    if (!turn->settles_for_minimum || !job->promised_count)
        tally_add(turn->cycle->arena, &query.need, &job->group.min_resources, 1);

    struct domain_list domains = domains_to_try(turn->cycle, job, &query);
    if (domains.count > 1 && !job->group.sub_policies.count && !turn->exhaustive)
        keep_promising(turn, &parts->items[0], &domains);
    while (!best && domains.count) {
        take_next_tier(&domains, &tier);
        best = best_for_job(turn, parts, &tier);
    }
    if (best)
        best = arena_copy(turn->cycle->arena, best, sizeof(*best));
    ARRAY_DEINIT(&tier);
    return best;
}

const struct domain *place_in_domains(struct cycle *cycle, struct job *job, struct parts *parts,
                                      bool *search_may_help)
{
    struct turn turn = {cycle, job, domains_get(cycle->model),
                        .exhaustive = cycle->request->plain && !cycle->asks_outside};
    struct reason *earlier = job->why;
    const struct solution *best = solve(&turn, parts);
    if (!best &&
        (job->members.by_status[TASK_PENDING] > job->group.minimum || job->promised_count)) {
        turn.settles_for_minimum = true;
        best = solve(&turn, parts);
    }
    *search_may_help = !best && turn.search_may_help;

    job->why = earlier;
    if (!best) {
        struct reason why = explain_failure(&turn);

        cycle_refuse(cycle, job, NULL, &why);
        return NULL;
    }
    if (!trial_redo(cycle, &best->steps))
        return NULL;
    *parts = best->parts;
    return best->domain;
}

bool search_in_domains(struct cycle *cycle, struct job *job, const struct parts *parts)
{
    struct turn turn = {cycle,
                        job,
                        domains_get(cycle->model),
                        .exhaustive = cycle->request->plain && !cycle->asks_outside,
                        .settles_for_minimum = true,
                        .searches = true};
    struct reason *earlier = job->why;
    const struct solution *best = solve(&turn, parts);

    job->why = earlier;
    return best && trial_redo(cycle, &best->steps);
}
