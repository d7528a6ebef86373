/* allocator.c - a depth-first search that finds what Kubernetes' allocator finds.
 *
 * It goes through the requests in order, a request's alternatives in order, and the devices in the
 * inventory's order, and takes the first solution. A selector that fails on a device that is tried
 * ends the search.
 *
 * Kubernetes tries every ordering of a request's devices. The first solution always has them in
 * the inventory's order, so only that one is tried here. A branch is also left as soon as too few
 * devices remain for its request. Neither changes the result. The worst case is still exponential,
 * so every look at a device is a step, and the search gives up at a limit. */
#include "core/plugins/dra/allocator.h"

#include "core/base/text.h"
#include "core/plugins/dra/support.h"
#include "core/record/reservation.h"

enum {
    ATTRIBUTE_STEPS = 8 /* Looking up an attribute takes about as long as this many steps. */
};

enum dra_progress {
    DEAD_END,
    SOLVED,
    ENDED, /* The failure has been filled in. */
};

/* One device, one option. */

/* Unless it is DRA_YES, *index is the selector that said so. */
static enum dra_answer suits(const struct dra_option *option, const struct dra_device *device,
                             uint32_t *index)
{
    for (*index = 0; *index < option->selectors.count; ++*index) {
        enum dra_answer answer = dra_selector_answer(option->selectors.items[*index], device);

        if (answer != DRA_YES)
            return answer;
    }
    return DRA_YES;
}

static struct dra_failure selector_failure(const struct dra_option *option,
                                           const struct dra_device *device, uint32_t index)
{
    const struct dra_selector *selector = option->selectors.items[index];

    return (struct dra_failure){option, selector->by_slice.items[device->slice->index]->error,
                                DRA_SELECTOR_FAILED, index};
}

/* An empty effect or key of the toleration matches any. */
static bool agrees(const struct doc *toleration, const struct doc *taint, const char *key)
{
    const char *wanted = doc_text(doc_get(toleration, key));

    return !*wanted || text_equal(wanted, doc_text(doc_get(taint, key)));
}

static bool tolerates(const struct doc *tolerations, const struct doc *taint)
{
    DOC_EACH_ITEM (toleration, tolerations)
        if (agrees(toleration, taint, "effect") && agrees(toleration, taint, "key") &&
            (text_equal(doc_text(doc_get(toleration, "operator")), "Exists") ||
             text_equal(doc_text(doc_get(toleration, "value")), doc_text(doc_get(taint, "value")))))
            return true;
    return false;
}

static bool is_tainted(const struct dra_option *option, const struct dra_device *device)
{
    DOC_EACH_ITEM (taint, device->taints)
        if (device_taint_repels(taint) && !tolerates(option->asked->tolerations, taint))
            return true;
    return false;
}

/* Admin access is given to devices in use too, but a claim gets none twice. */
static bool is_available(struct dra_search *search, const struct dra_option *option, uint32_t at)
{
    bool admin_access = option->asked->admin_access;

    search->steps += 1 + search->picks.count / 8;
    if (!admin_access && !search->is_free[at])
        return false;
    ARRAY_EACH (pick, &search->picks)
        if (pick->device == search->reach->devices.items[at] &&
            (!admin_access || pick->option->claim == option->claim))
            return false;
    return true;
}

static bool meets_constraint(struct dra_search *search, const struct dra_option *option,
                             const struct dra_device *device, uint32_t index)
{
    const struct device_constraint *constraint = &option->spec->constraints.items[index];
    const struct doc *value = dra_device_attribute(device, constraint->attribute);

    search->steps += ATTRIBUTE_STEPS;
    for (uint32_t i = search->picks.count; value && i--;) {
        const struct dra_pick *pick = &search->picks.items[i];

        if (pick->option->claim != option->claim)
            break;
        if (!(pick->option->asked->constraints >> index & 1))
            continue;
        search->steps += ATTRIBUTE_STEPS;

        bool same = doc_equal(value, dra_device_attribute(pick->device, constraint->attribute));
        if (same || !constraint->distinct)
            return same && !constraint->distinct;
    }
    return value;
}

/* Whether a suitable, available device can join the picks. */
static bool can_join(struct dra_search *search, const struct dra_option *option,
                     const struct dra_device *device)
{
    if (device->unsupported || is_tainted(option, device))
        return false;
    for (uint32_t left = option->asked->constraints; left; left &= left - 1)
        if (!meets_constraint(search, option, device, (uint32_t)__builtin_ctz(left)))
            return false;
    return true;
}

/* Each request alone. This settles most failures, and says what was lacking. */

struct dra_supply {
    uint32_t suitable;
    uint32_t tainted;     /* Of those. */
    uint32_t unsupported; /* Likewise. */
    uint32_t free;        /* Of the rest. */
    const char *feature;
    struct dra_failure error; /* The first on a device that may be tried; else without an option. */
};

static struct dra_supply supply_for(const struct dra_search *search,
                                    const struct dra_option *option)
{
    struct dra_supply supply = {0};

    for (uint32_t at = 0, index; at < search->reach->devices.count; at++) {
        const struct dra_device *device = search->reach->devices.items[at];
        enum dra_answer answer = suits(option, device, &index);
        bool is_free = search->is_free[at] || option->asked->admin_access;

        if (answer == DRA_ERROR && !supply.error.option && (is_free || !option->asked->count))
            supply.error = selector_failure(option, device, index);
        if (answer != DRA_YES)
            continue;
        supply.suitable++;
        if (device->unsupported) {
            supply.unsupported++;
            supply.feature = device->unsupported;
        } else if (is_tainted(option, device)) {
            supply.tainted++;
        } else {
            supply.free += is_free;
        }
    }
    return supply;
}

/* True, with the failure, if the option cannot be met even alone. */
static bool is_lacking(const struct dra_option *option, const struct dra_supply *supply,
                       struct dra_failure *failure)
{
    int64_t needed = option->asked->count ? option->asked->count : MAXIMUM(supply->suitable, 1);

    if (needed <= supply->free && needed <= CLAIM_DEVICE_LIMIT)
        return false;
    if (needed > CLAIM_DEVICE_LIMIT)
        *failure =
            (struct dra_failure){option, NULL, DRA_TOO_MANY, (uint32_t)MINIMUM(needed, UINT32_MAX)};
    else if (supply->error.option)
        *failure = supply->error;
    else if (needed > supply->suitable)
        *failure = (struct dra_failure){option, NULL, DRA_TOO_FEW, supply->suitable};
    else if (needed > supply->suitable - supply->unsupported)
        *failure =
            (struct dra_failure){option, supply->feature, DRA_UNSUPPORTED, supply->unsupported};
    else if (needed > supply->suitable - supply->unsupported - supply->tainted)
        *failure = (struct dra_failure){option, NULL, DRA_TAINTED, supply->tainted};
    else
        *failure = (struct dra_failure){option, NULL, DRA_IN_USE, supply->free};
    return true;
}

/* Of several alternatives that are lacking, one that waits for devices in use is reported. */
static bool can_be_met_alone(struct dra_search *search, const struct dra_request *request)
{
    bool can_be_met = false;

    ARRAY_EACH (option, request) {
        struct dra_supply supply = supply_for(search, option);
        bool takes_all = !option->asked->count;
        struct dra_failure failure;

        search->steps += search->reach->devices.count;
        /* What All stands for must be known, whether or not that alternative is ever tried. */
        if (takes_all && (search->reach->has_unusable_pool || supply.error.option)) {
            search->failure = search->reach->has_unusable_pool
                                  ? (struct dra_failure){option, .kind = DRA_UNUSABLE_POOL}
                                  : supply.error;
            return false;
        }
        if (!is_lacking(option, &supply, &failure))
            can_be_met = true;
        else if (!option->rank || search->failure.kind != DRA_IN_USE)
            search->failure = failure;
    }
    if (search->failure.kind == DRA_TOO_FEW && search->reach->has_unusable_pool)
        search->failure = (struct dra_failure){search->failure.option, .kind = DRA_UNUSABLE_POOL};
    return can_be_met;
}

/* The search. */

static enum dra_progress meet_request(struct dra_search *search, uint32_t request);

static enum dra_progress end(struct dra_search *search, struct dra_failure failure)
{
    search->failure = failure;
    return ENDED;
}

static uint32_t room_in_claim(const struct dra_search *search, const struct dra_option *option)
{
    uint32_t room = CLAIM_DEVICE_LIMIT;

    for (uint32_t i = search->picks.count;
         i-- && search->picks.items[i].option->claim == option->claim;)
        room--;
    return room;
}

/* False only if trying the devices from `from` on would find too few, and meet no error. */
static bool may_suffice(struct dra_search *search, const struct dra_option *option, uint32_t from,
                        int64_t needed)
{
    for (uint32_t at = from, index; needed && at < search->reach->devices.count; at++) {
        const struct dra_device *device = search->reach->devices.items[at];
        enum dra_answer answer =
            is_available(search, option, at) ? suits(option, device, &index) : DRA_NO;

        if (answer == DRA_ERROR)
            return true;
        needed -= answer == DRA_YES && can_join(search, option, device);
    }
    return !needed;
}

static enum dra_progress take_count(struct dra_search *search, uint32_t request,
                                    const struct dra_option *option, uint32_t from, int64_t needed)
{
    if (!needed)
        return meet_request(search, request + 1);
    if (needed > 1 && !may_suffice(search, option, from, needed))
        return DEAD_END;
    for (uint32_t at = from, index; at < search->reach->devices.count; at++) {
        const struct dra_device *device = search->reach->devices.items[at];
        enum dra_answer answer =
            is_available(search, option, at) ? suits(option, device, &index) : DRA_NO;

        if (search->steps > search->step_limit)
            return end(search, (struct dra_failure){.kind = DRA_GAVE_UP});
        if (answer == DRA_ERROR)
            return end(search, selector_failure(option, device, index));
        if (answer == DRA_NO || !can_join(search, option, device))
            continue;
        ARRAY_PUSH(&search->picks, {device, option});

        enum dra_progress progress = take_count(search, request, option, at + 1, needed - 1);
        if (progress != DEAD_END)
            return progress;
        search->picks.count--;
    }
    return DEAD_END;
}

/* The caller takes back the picks at a dead end. */
static enum dra_progress take_all(struct dra_search *search, uint32_t request,
                                  const struct dra_option *option)
{
    uint32_t room = room_in_claim(search, option);
    uint32_t taken = 0;

    search->steps += search->reach->devices.count;
    for (uint32_t at = 0, index; at < search->reach->devices.count; at++) {
        const struct dra_device *device = search->reach->devices.items[at];

        if (suits(option, device, &index) != DRA_YES)
            continue;
        if (taken++ == room || !is_available(search, option, at) || device->unsupported ||
            is_tainted(option, device))
            return DEAD_END;
        /* Kubernetes does not go back from a constraint that All breaks, not even to try the next
         * alternative. */
        if (!can_join(search, option, device))
            return end(search, (struct dra_failure){.kind = DRA_NO_COMBINATION});
        ARRAY_PUSH(&search->picks, {device, option});
    }
    return taken ? meet_request(search, request + 1) : DEAD_END;
}

static enum dra_progress meet_request(struct dra_search *search, uint32_t request)
{
    uint32_t pick_count = search->picks.count;

    if (request == search->requests->count)
        return SOLVED;
    ASSERT(search->requests->items);
    ARRAY_EACH (option, &search->requests->items[request]) {
        int64_t count = option->asked->count;
        enum dra_progress progress = DEAD_END;

        if (++search->steps > search->step_limit)
            return end(search, (struct dra_failure){.kind = DRA_GAVE_UP});
        if (!count)
            progress = take_all(search, request, option);
        else if (count <= room_in_claim(search, option))
            progress = take_count(search, request, option, 0, count);
        if (progress != DEAD_END)
            return progress;
        search->picks.count = pick_count;
    }
    return DEAD_END;
}

bool dra_search_run(struct dra_search *search)
{
    search->steps = 0;
    search->picks.count = 0;
    search->failure = (struct dra_failure){0};
    ARRAY_EACH (request, search->requests) {
        if (search->steps > search->step_limit)
            break;
        if (!can_be_met_alone(search, request))
            return false;
    }
    search->failure = (struct dra_failure){.kind = DRA_NO_COMBINATION};
    return meet_request(search, 0) == SOLVED;
}
