#include "replay/remedy/levers.h"

#include <inttypes.h>

#include "core/base/rows.h"
#include "core/base/text.h"
#include "core/record/pack.h"
#include "replay/history/subject.h"
#include "replay/remedy/claims.h"

#define HOSTNAME_LABEL "kubernetes.io/hostname"

enum {
    MOST_AMOUNT_STEPS = 1 << 20,
    MOST_WEIGHT = 65535, /* The CRD's limit. */
    SPARE_NODES = 256,   /* For the rivals that take the first new ones. */
    MOST_NODES = 8192,
};

static const struct {
    enum kind kind;
    const char *name;
    const char *amounts; /* The path of a map of quantities. */
} LEVERS[] = {
    [LEVER_CAPABILITY] = {KIND_QUEUE, "capability", "spec.capability"},
    [LEVER_QUOTA] = {KIND_RESOURCE_QUOTA, "resource-quota", "status.hard"},
    [LEVER_DESERVED] = {KIND_QUEUE, "deserved", "spec.deserved"},
    [LEVER_WEIGHT] = {KIND_QUEUE, "weight", NULL},
    [LEVER_OPEN] = {KIND_QUEUE, "open-queue", NULL},
    [LEVER_RECLAIMABLE] = {KIND_QUEUE, "reclaimable", NULL},
    [LEVER_PRIORITY] = {KIND_POD_GROUP, "priority", NULL},
    [LEVER_NODES] = {KIND_NODE, "nodes", NULL},
};

static const struct doc *amount_of(const struct lever *lever)
{
    return doc_get(doc_path(&lever->original, LEVERS[lever->type].amounts), lever->resource);
}

static int64_t weight_at(const struct lever *lever, int64_t steps)
{
    return MAXIMUM(MINIMUM(doc_integer(doc_path(&lever->original, "spec.weight"), 1), MOST_WEIGHT),
                   0) +
           steps;
}

static int64_t step_milli(const struct lever *lever)
{
    const int64_t gibibyte_milli = INT64_C(1000) << 30;

    return strchr(reason_amount(lever->resource, gibibyte_milli).text, 'G') ? gibibyte_milli : 1000;
}

static struct quantity_text amount_at(const struct lever *lever, int64_t steps)
{
    struct quantity amount;

    if (!doc_quantity(amount_of(lever), &amount))
        amount.milli = 0;
    amount.milli += (int128)steps * step_milli(lever);
    return quantity_format(amount, step_milli(lever) > 1000);
}

static int class_order(const void *left, const void *right)
{
    const struct priority_class *one = left;
    const struct priority_class *other = right;

    return one->value != other->value ? COMPARE(one->value, other->value)
                                      : strcmp(one->name, other->name);
}

/* Kubernetes keeps the system classes for its own pods. */
static void list_classes(struct lever *lever, struct arena *arena, const struct core *core,
                         int64_t above)
{
    const struct object_list classes = core_list(core, KIND_PRIORITY_CLASS, arena);

    ARRAY_EACH (class, &classes) {
        const struct doc doc = unpack_trusted(arena, (*class)->kept);
        const int64_t value = doc_integer(doc_get(&doc, "value"), 0);

        if (value > above && !text_starts_with((*class)->name, "system-"))
            ARENA_PUSH(arena, &lever->classes, {arena_copy_text(arena, (*class)->name), value});
    }
    ARRAY_SORT(&lever->classes, class_order);
}

static int64_t most_steps(const struct lever *lever, const struct group_obstacle *obstacle)
{
    switch (lever->type) {
    case LEVER_CAPABILITY:
    case LEVER_QUOTA:
        return amount_of(lever) ? MOST_AMOUNT_STEPS : 0;
    case LEVER_DESERVED:
        return MOST_AMOUNT_STEPS;
    case LEVER_WEIGHT:
        return MOST_WEIGHT - weight_at(lever, 0);
    case LEVER_PRIORITY:
        return lever->classes.count;
    case LEVER_NODES:
        return MINIMUM(SPARE_NODES + 2 * (int64_t)obstacle->members, MOST_NODES);
    default:
        return 1;
    }
}

bool lever_prepare(struct lever *lever, struct arena *arena, struct core *core,
                   const struct group_obstacle *obstacle)
{
    struct edits reading = {.core = core};

    lever->namespace = lever->namespace ? lever->namespace : "";
    lever->resource = lever->resource ? lever->resource : "";

    const struct doc original =
        edits_read(&reading, LEVERS[lever->type].kind, lever->namespace, lever->name);

    lever->original = doc_copy(arena, &original);
    edits_undo(&reading);
    if (lever->type == LEVER_PRIORITY)
        list_classes(lever, arena, core, obstacle->priority);
    lever->most_steps = most_steps(lever, obstacle);
    return doc_is(&lever->original, DOC_MAP) && lever->most_steps > 0;
}

/* Applying. */

static void add_nodes(const struct lever *lever, struct edits *edits)
{
    struct arena *arena = &edits->arena;
    struct doc domain = edits_read(edits, KIND_HYPER_NODE, "", lever->domain ? lever->domain : "");
    struct doc node = doc_copy(arena, &lever->original);
    const struct doc slices = edits_read_slices(edits, lever->name);

    for (int64_t number = 1; number <= lever->steps; number++) {
        const struct doc name =
            doc_of_text(arena_printf(arena, "%s-what-if-%" PRId64, lever->name, number));

        *doc_open(arena, &node, "metadata.name") = name;
        *doc_open(arena, &node, "metadata.uid") = name;
        if (doc_get(doc_path(&node, "metadata.labels"), HOSTNAME_LABEL))
            doc_put(arena, doc_open(arena, &node, "metadata.labels"), HOSTNAME_LABEL, name);
        edits_put(edits, KIND_NODE, &node);
        edits_copy_slices(edits, &slices, name.text);
        if (!doc_is(&domain, DOC_MAP))
            continue;

        struct doc *member =
            doc_push(arena, doc_open(arena, &domain, "spec.members"), DOC_EMPTY_MAP);

        put_text(arena, member, "type", "Node");
        *doc_open(arena, member, "selector.exactMatch.name") = name;
    }
    if (doc_is(&domain, DOC_MAP))
        edits_put(edits, KIND_HYPER_NODE, &domain);
}

static void raise_pods(const struct lever *lever, const struct priority_class *class,
                       struct edits *edits)
{
    struct arena *arena = &edits->arena;
    const struct object_list pods =
        query_group_pods(edits->core, object_key(arena, lever->namespace, lever->name), arena);

    ARRAY_EACH (object, &pods) {
        struct doc pod = edits_read(edits, KIND_POD, (*object)->namespace, (*object)->name);

        *doc_open(arena, &pod, "spec.priorityClassName") = doc_of_text(class->name);
        *doc_open(arena, &pod, "spec.priority") = doc_of_integer(class->value);
        edits_put(edits, KIND_POD, &pod);
    }
}

void lever_apply(const struct lever *lever, struct edits *edits)
{
    struct arena *arena = &edits->arena;
    const enum kind kind = LEVERS[lever->type].kind;

    if (!lever->steps)
        return;

    struct doc object = edits_read(edits, kind, lever->namespace, lever->name);

    switch (lever->type) {
    case LEVER_NODES:
        add_nodes(lever, edits);
        return;
    case LEVER_WEIGHT:
        *doc_open(arena, &object, "spec.weight") = doc_of_integer(weight_at(lever, lever->steps));
        break;
    case LEVER_OPEN:
        *doc_open(arena, &object, "status.state") = doc_of_text("Open");
        break;
    case LEVER_RECLAIMABLE:
        *doc_open(arena, &object, "spec.reclaimable") = doc_of_boolean(true);
        break;
    case LEVER_PRIORITY:
        *doc_open(arena, &object, "spec.priorityClassName") =
            doc_of_text(lever->classes.items[lever->steps - 1].name);
        raise_pods(lever, &lever->classes.items[lever->steps - 1], edits);
        break;
    default:
        put_text(arena, doc_open(arena, &object, LEVERS[lever->type].amounts), lever->resource,
                 amount_at(lever, lever->steps).text);
    }
    edits_put(edits, kind, &object);
}

/* Describing. */

static const char *setting_at(const struct lever *lever, struct arena *arena, int64_t steps)
{
    if (LEVERS[lever->type].amounts)
        return arena_copy_text(arena, amount_at(lever, steps).text);
    if (lever->type == LEVER_WEIGHT)
        return arena_printf(arena, "%" PRId64, weight_at(lever, steps));
    if (lever->type != LEVER_PRIORITY)
        return NULL;
    return steps ? lever->classes.items[steps - 1].name
                 : doc_text(doc_path(&lever->original, "spec.priorityClassName"));
}

static const char *phrase(const struct lever *lever, struct arena *arena)
{
    static const char *const settings[] = {[LEVER_CAPABILITY] = "the capability of queue",
                                           [LEVER_QUOTA] = "ResourceQuota",
                                           [LEVER_DESERVED] = "the deserved share of queue",
                                           [LEVER_WEIGHT] = "the weight of queue"};

    switch (lever->type) {
    case LEVER_OPEN:
        return arena_printf(arena, "opening queue %s", lever->name);
    case LEVER_RECLAIMABLE:
        return arena_printf(arena, "making queue %s reclaimable", lever->name);
    case LEVER_PRIORITY:
        return arena_printf(arena, "giving it PriorityClass %s",
                            setting_at(lever, arena, lever->steps));
    case LEVER_NODES:
        return arena_printf(arena, "%s like %s%s%s", counted(arena, lever->steps, "more node"),
                            lever->name, lever->domain ? " in " : "",
                            lever->domain ? lever->domain : "");
    default:
        return arena_printf(arena, "raising %s %s from %s to %s%s%s", settings[lever->type],
                            lever->name, setting_at(lever, arena, 0),
                            setting_at(lever, arena, lever->steps), *lever->resource ? " " : "",
                            lever->resource);
    }
}

struct doc lever_describe(const struct lever *lever, struct arena *arena)
{
    struct doc change = DOC_EMPTY_MAP;

    put_text(arena, &change, "change", LEVERS[lever->type].name);
    put_text(arena, &change, "object", lever->name);
    put_text(arena, &change, "domain", lever->domain);
    if (lever->type == LEVER_NODES)
        put_integer(arena, &change, "count", lever->steps);
    put_text(arena, &change, "resource", lever->resource);
    put_text(arena, &change, "from", setting_at(lever, arena, 0));
    put_text(arena, &change, "to", setting_at(lever, arena, lever->steps));
    put_text(arena, &change, "message", phrase(lever, arena));
    return change;
}
