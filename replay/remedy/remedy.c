/* A search begins with some levers at their most, or with none. Whatever still refuses the group is
 * then relieved generously, one obstacle after another, until it starts. Last, each change is made
 * as small as it can be, by doubling and bisection. Only a setting that was seen to work is ever
 * kept, so the result holds even where more is not always better.
 *
 * One search may add nodes. The others share out the nodes that there are: by `reclaimable`,
 * weight, deserved share or priority. A search that fails costs a play or two, and one that
 * succeeds about twice the logarithm of each change. */
#include "replay/remedy/remedy.h"

#include "replay/decide/what_if.h"
#include "replay/remedy/levers.h"
#include "replay/remedy/play.h"

#define LEVER_LIMIT 16

struct experiment {
    struct arena *arena;
    struct play play;
    struct group_obstacle first; /* What refuses it with nothing changed. */
    struct doc remedies;

    /* Of the present search. */
    struct lever levers[LEVER_LIMIT];
    uint32_t lever_count;
    struct edits nodes; /* Apart from the rest, since many nodes are slow to add again. */
    struct edits settings;
    struct reason remaining; /* What refused it although every lever was at its most. */
};

static bool add_lever(struct experiment *experiment, struct lever lever)
{
    if (experiment->lever_count == LEVER_LIMIT ||
        !lever_prepare(&lever, experiment->arena, experiment->play.query->core, &experiment->first))
        return false;
    for (uint32_t i = 0; i < experiment->lever_count; i++) {
        const struct lever *taken = &experiment->levers[i];

        if (taken->type == lever.type && text_equal(taken->name, lever.name) &&
            text_equal(taken->resource, lever.resource))
            return false;
    }
    lever.steps = lever.most_steps;
    experiment->levers[experiment->lever_count++] = lever;
    return true;
}

/* Brings the core in line with the levers of one type's class. */
static void apply_levers(struct experiment *experiment, enum lever_type changed)
{
    struct edits *edits = changed == LEVER_NODES ? &experiment->nodes : &experiment->settings;

    edits_undo(edits);
    for (uint32_t i = 0; i < experiment->lever_count; i++)
        if ((experiment->levers[i].type == LEVER_NODES) == (changed == LEVER_NODES))
            lever_apply(&experiment->levers[i], edits);
}

static bool is_about_quota(enum reason_code code)
{
    return code == REASON_QUEUE_QUOTA || code == REASON_QUEUE_SHARE;
}

static bool is_about_room(enum reason_code code)
{
    return is_about_quota(code) || code == REASON_OVERCOMMITTED || code == REASON_NODE_TOO_SMALL ||
           code == REASON_FRAGMENTATION || code == REASON_CLUSTER_FULL || code == REASON_FILTER ||
           code == REASON_TOPOLOGY || code == REASON_SHARE_LENT || code == REASON_GUARANTEE ||
           code == REASON_HOLDING_ROOM || code == REASON_ROOM_HELD || code == REASON_FIFO;
}

/* A queue's limit may be its own, an ancestor's, or the size of the cluster. */
static bool add_lever_against(struct experiment *experiment, const struct group_obstacle *obstacle,
                              bool may_add_nodes)
{
    const struct reason *why = &obstacle->reason;

    if (why->code == REASON_QUEUE_CLOSED)
        return add_lever(experiment, (struct lever){LEVER_OPEN, .name = why->object});
    if (why->code == REASON_NAMESPACE_QUOTA)
        return add_lever(experiment, (struct lever){LEVER_QUOTA, experiment->play.namespace,
                                                    why->object, .resource = why->resource});
    ARRAY_EACH (queue, &obstacle->limiting)
        if (is_about_quota(why->code) &&
            add_lever(experiment,
                      (struct lever){LEVER_CAPABILITY, .name = *queue, .resource = why->resource}))
            return true;
    return may_add_nodes && obstacle->node && is_about_room(why->code) &&
           add_lever(experiment, (struct lever){LEVER_NODES, .name = obstacle->node,
                                                .domain = obstacle->domain});
}

static bool relieve(struct experiment *experiment, bool may_add_nodes)
{
    struct group_obstacle obstacle = experiment->first;

    apply_levers(experiment, LEVER_CAPABILITY);
    while (!experiment->lever_count || !play_starts(&experiment->play, &obstacle)) {
        experiment->remaining = obstacle.reason;
        if (!add_lever_against(experiment, &obstacle, may_add_nodes))
            return false;
        apply_levers(experiment, experiment->levers[experiment->lever_count - 1].type);
    }
    return true;
}

/* With `alone`, it is known that no steps are too few. */
static void shrink(struct experiment *experiment, struct lever *lever, bool alone)
{
    int64_t too_few = alone ? 0 : -1;
    int64_t enough = lever->steps;

    while (enough - too_few > 1) {
        lever->steps = too_few < 1 ? too_few + 1 : MINIMUM(2 * too_few, (too_few + enough) / 2);
        apply_levers(experiment, lever->type);
        if (play_starts(&experiment->play, NULL))
            enough = lever->steps;
        else
            too_few = lever->steps;
    }
    if (lever->steps != enough) {
        lever->steps = enough;
        apply_levers(experiment, lever->type);
    }
}

static struct doc remedy_of(const struct experiment *experiment, struct doc changes)
{
    struct arena *arena = experiment->arena;
    struct doc remedy = DOC_EMPTY_MAP;
    const char *message = "";

    DOC_EACH_ITEM (change, &changes)
        message = arena_printf(arena, "%s%s%s", message, *message ? " and " : "",
                               doc_text(doc_get(change, "message")));
    put_text(arena, &remedy, "effect", "started");
    put_text(arena, &remedy, "message", message);
    put_list(arena, &remedy, "changes", changes);
    if (experiment->play.guessed_rivals)
        put_integer(arena, &remedy, "guessed_rivals", experiment->play.guessed_rivals);
    return remedy;
}

/* Returns a remedy, or null, and leaves the core as it was and no lever. */
static struct doc search(struct experiment *experiment, bool may_add_nodes)
{
    const bool started = relieve(experiment, may_add_nodes);
    struct doc changes = DOC_EMPTY_LIST;

    /* Twice, since a generous quota also lets in rivals, who then need nodes of their own. */
    for (uint32_t round = 0; started && round < MINIMUM(experiment->lever_count, 2); round++)
        for (uint32_t i = experiment->lever_count; i-- > 0;)
            shrink(experiment, &experiment->levers[i], experiment->lever_count == 1);
    for (uint32_t i = 0; started && i < experiment->lever_count; i++)
        if (experiment->levers[i].steps)
            doc_push(experiment->arena, &changes,
                     lever_describe(&experiment->levers[i], experiment->arena));
    experiment->lever_count = 0;
    edits_undo(&experiment->settings);
    edits_undo(&experiment->nodes);
    return changes.count ? remedy_of(experiment, changes) : (struct doc){0};
}

static void keep(struct experiment *experiment, struct doc remedy)
{
    if (doc_is(&remedy, DOC_MAP) &&
        !doc_find(&experiment->remedies, "message", doc_text(doc_get(&remedy, "message"))))
        doc_push(experiment->arena, &experiment->remedies, remedy);
}

/* The scarce resource comes first, and so is made smaller last: the others are dropped if it will
 * do. */
static void add_deserved_levers(struct experiment *experiment)
{
    const struct group_obstacle *first = &experiment->first;
    struct lever lever = {LEVER_DESERVED, .name = first->queue, .resource = first->reason.resource};

    if (*lever.resource)
        add_lever(experiment, lever);
    ARRAY_EACH (resource, &first->resources) {
        lever.resource = *resource;
        add_lever(experiment, lever);
    }
}

#define LEVER_BIT(type) (1U << (type))

static void try_sharing(struct experiment *experiment, unsigned types)
{
    const struct group_obstacle *first = &experiment->first;

    if (types & LEVER_BIT(LEVER_RECLAIMABLE))
        ARRAY_EACH (queue, &first->unreclaimable)
            if (experiment->lever_count < LEVER_LIMIT / 2)
                add_lever(experiment, (struct lever){LEVER_RECLAIMABLE, .name = *queue});
    if (types & LEVER_BIT(LEVER_WEIGHT) && first->has_rivals)
        add_lever(experiment, (struct lever){LEVER_WEIGHT, .name = first->queue});
    if (types & LEVER_BIT(LEVER_DESERVED) && first->has_rivals)
        add_deserved_levers(experiment);
    if (types & LEVER_BIT(LEVER_PRIORITY))
        add_lever(experiment, (struct lever){LEVER_PRIORITY, experiment->play.namespace,
                                             .name = experiment->play.group});
    if (experiment->lever_count)
        keep(experiment, search(experiment, false));
}

/* What costs nothing comes first, and new nodes last. */
static void try_levers(struct experiment *experiment)
{
    const struct doc plain = search(experiment, true);
    const struct reason remaining = experiment->remaining;
    const unsigned shares = LEVER_BIT(LEVER_WEIGHT) | LEVER_BIT(LEVER_DESERVED);

    if (!doc_find(doc_get(&plain, "changes"), "change", "nodes"))
        keep(experiment, plain);
    if (is_about_room(experiment->first.reason.code) && remaining.code != REASON_NODE_TOO_SMALL) {
        const uint32_t before = experiment->remedies.count;

        try_sharing(experiment, LEVER_BIT(LEVER_RECLAIMABLE));
        try_sharing(experiment, shares);
        if (before == experiment->remedies.count && experiment->first.unreclaimable.count)
            try_sharing(experiment, shares | LEVER_BIT(LEVER_RECLAIMABLE));
        try_sharing(experiment, LEVER_BIT(LEVER_PRIORITY));
    }
    keep(experiment, plain);
    experiment->remaining = remaining;
}

static bool try_earlier_conf(struct experiment *experiment, const struct remedy_request *request,
                             struct error *error)
{
    const struct query *query = experiment->play.query;
    struct arena *arena = experiment->arena;
    struct doc changes = DOC_EMPTY_LIST;

    if (!request->earlier)
        return true;
    if (!what_if_impose(&(struct what_if){.conf = request->earlier}, query->core, query->time_ms,
                        error))
        return false;
    if (!play_starts(&experiment->play, NULL))
        return true;

    struct doc *change = row_for(arena, &changes, "change", "conf");

    put_time(arena, change, "replaced", request->replaced_ms);
    put_text(arena, change, "message",
             arena_printf(arena, "the conf that was replaced at %s",
                          time_format(request->replaced_ms).text));
    keep(experiment, remedy_of(experiment, changes));
    return true;
}

static void conclude(struct inquiry *inquiry, const struct experiment *experiment,
                     struct doc *analysis)
{
    const enum reason_code code = experiment->first.reason.code;
    const bool curable =
        is_about_room(code) || code == REASON_QUEUE_CLOSED || code == REASON_NAMESPACE_QUOTA;
    const bool checked = !experiment->play.unanswered;
    struct arena *arena = inquiry->arena;

    if (!checked)
        inquiry_note(inquiry, "Some changes could not be checked: an extender would have been "
                              "asked something that has no answer on record.");
    if (experiment->play.guessed)
        inquiry_note(inquiry, "It had no pods yet, so changes were tried on pods guessed from its "
                              "minMember and minResources, without selectors or affinity.");
    if (!experiment->remedies.count && !(curable && checked))
        return;
    doc_put(arena, analysis, "remedies", experiment->remedies);
    put_time(arena, analysis, "remedies_at", experiment->play.query->time_ms);
    if (!experiment->remedies.count && experiment->remaining.code != REASON_NONE &&
        !reason_same(&experiment->remaining, &experiment->first.reason))
        put_reason(arena, doc_open(arena, analysis, "remaining"), &experiment->remaining);
}

bool remedies_find(struct inquiry *inquiry, struct query *query,
                   const struct remedy_request *request, struct doc *analysis, struct error *error)
{
    struct experiment experiment = {
        inquiry->arena,
        {query, request->namespace, request->group, .pod = request->pod},
        .remedies = DOC_EMPTY_LIST,
        .nodes.core = query->core,
        .settings.core = query->core};

    if (play_starts(&experiment.play, &experiment.first) || !experiment.first.queue)
        return true;
    try_levers(&experiment);
    if (!try_earlier_conf(&experiment, request, error))
        return false;
    conclude(inquiry, &experiment, analysis);
    return true;
}
