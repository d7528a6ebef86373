#include "core/plugins/queues/lending.h"

static bool deserves_part_of(const struct account *account, const struct tally *request)
{
    for (uint32_t dimension = 0; dimension < request->width; dimension++)
        if (dimension != DIMENSION_PODS && request->values[dimension] > 0 &&
            at_most_about(to_real(account->allocated[dimension] + request->values[dimension]),
                          or_zero(account->deserved[dimension])))
            return true;
    return false;
}

/* A scalar that is deserved as 0 counts; cpu or memory of 0 was merely left out. */
static bool declares(const struct account *account, uint32_t dimension)
{
    double deserved = account->deserved[dimension];

    return dimension <= DIMENSION_MEMORY ? deserved >= NEGLIGIBLE : deserved != ABSENT;
}

static bool would_borrow(const struct account *account, const struct tally *request)
{
    for (uint32_t dimension = 0; dimension < request->width; dimension++)
        if (dimension != DIMENSION_PODS && request->values[dimension] > 0 &&
            declares(account, dimension) &&
            to_real(account->allocated[dimension] + request->values[dimension]) >
                account->deserved[dimension])
            return true;
    return false;
}

bool lending_may_reclaim(const struct kin *kin, const struct tally *request, int64_t levels,
                         bool strictly)
{
    const struct account *own = kin->account;

    for (uint32_t dimension = 0; dimension < request->width; dimension++)
        if (dimension != DIMENSION_PODS && request->values[dimension] > 0 &&
            to_real(own->allocated[dimension] + request->values[dimension]) >
                own->ceiling[dimension])
            return false;
    for (int64_t level = 0; kin && level <= levels; level++, kin = kin_inner_parent(kin))
        if (deserves_part_of(kin->account, request) &&
            !(strictly && would_borrow(kin->account, request)))
            return true;
    return false;
}

static int128 still_held(const struct kin *kin, uint32_t dimension)
{
    return kin->account->allocated[dimension] - kin->given[dimension];
}

static bool overlap(const struct amounts *left, const struct amounts *right)
{
    ARRAY_EACH (amount, left)
        if (is_rationed(amount) && amounts_get(right, amount->dimension) > 0)
            return true;
    return false;
}

static bool keeps_guarantee_without(const struct kin *kin, const struct amounts *request)
{
    ARRAY_EACH (guarantee, &kin->account->queue->guarantee)
        if (guarantee->value >
            still_held(kin, guarantee->dimension) - amounts_get(request, guarantee->dimension))
            return false;
    return true;
}

/* Whether the queue deserves any of the resources that the request names. */
static bool has_stake_in(const struct kin *kin, const struct amounts *request)
{
    ARRAY_EACH (amount, request)
        if (amount->value > 0 && kin->account->deserved[amount->dimension] >= NEGLIGIBLE)
            return true;
    return false;
}

static bool is_over_in(const struct kin *kin, const struct amounts *request)
{
    ARRAY_EACH (amount, request)
        if (is_rationed(amount) && declares(kin->account, amount->dimension) &&
            to_real(still_held(kin, amount->dimension)) > kin->account->deserved[amount->dimension])
            return true;
    return false;
}

static bool has_borrowed(const struct kin *kin, const struct amounts *request)
{
    return !has_stake_in(kin, request) || is_over_in(kin, request);
}

static bool are_close_kin(const struct kin *left, const struct kin *right, int64_t levels)
{
    const struct kin *common = kin_in_common(left->parent, right->parent);

    return common && common->parent && MAXIMUM(left->depth, right->depth) - common->depth <= levels;
}

/* Steps through the ancestors of a victim's queue that must agree: the nearest ones, but for any
 * that is the claimant's ancestor at the same distance, and so those above it. */
struct ascent {
    struct kin *owner;
    const struct kin *claimant;
    int64_t levels;
};

static bool ascend(struct ascent *ascent)
{
    ascent->owner = kin_inner_parent(ascent->owner);
    ascent->claimant = kin_inner_parent(ascent->claimant);
    return ascent->levels-- > 0 && ascent->owner && ascent->owner != ascent->claimant;
}

static bool may_take(struct ascent ascent, const struct task *claimant, const struct task *victim)
{
    const struct amounts *request = task_request(victim);

    if (!keeps_guarantee_without(ascent.owner, request) || !has_borrowed(ascent.owner, request))
        return false;
    if (!claimant)
        return true;
    if (!overlap(request, task_request(claimant)))
        return false;
    /* Relatives that both deserve nothing would take from each other for ever. */
    if (!has_stake_in(ascent.owner, request) &&
        !has_stake_in(ascent.claimant, task_request(claimant)) &&
        are_close_kin(ascent.owner, ascent.claimant, ascent.levels))
        return false;
    while (ascend(&ascent))
        if (!has_borrowed(ascent.owner, request))
            return false;
    return true;
}

static void give(struct ascent ascent, const struct task *victim, int times)
{
    do
        row_add(ascent.owner->given, task_request(victim), times);
    while (ascend(&ascent));
}

void lending_choose_victims(const struct family *family, const struct victim_request *asked,
                            int64_t levels, bool *allowed)
{
    struct task *const *candidates = asked->candidates.items;
    struct ascent ascent = {
        .claimant = family_member(family, asked->job->queue),
        .levels = asked->task ? levels : 0,
    };

    for (uint32_t i = 0; i < asked->candidates.count; i++) {
        ascent.owner = family_member(family, candidates[i]->job->queue);
        if (asked->whole_gang && i)
            allowed[i] = keeps_guarantee_without(ascent.owner, task_request(candidates[i]));
        else
            allowed[i] =
                kin_takes_jobs(ascent.claimant) && may_take(ascent, asked->task, candidates[i]);
        if (allowed[i])
            give(ascent, candidates[i], 1);
    }
    for (uint32_t i = 0; i < asked->candidates.count; i++) {
        ascent.owner = family_member(family, candidates[i]->job->queue);
        if (allowed[i])
            give(ascent, candidates[i], -1);
    }
}
