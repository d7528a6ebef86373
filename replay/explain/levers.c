#include "replay/explain/levers.h"

#include "core/record/pack.h"
#include "replay/decide/what_if.h"

#define HOSTNAME_LABEL "kubernetes.io/hostname"

static const struct {
    enum kind kind;
    const char *name;
    const char *limits; /* The path of a map of quantities. */
} LEVERS[] = {
    [LEVER_CAPABILITY] = {KIND_QUEUE, "capability", "spec.capability"},
    [LEVER_QUOTA] = {KIND_RESOURCE_QUOTA, "resource-quota", "status.hard"},
    [LEVER_OPEN] = {KIND_QUEUE, "open-queue", NULL},
    [LEVER_NODES] = {KIND_NODE, "nodes", NULL},
};

static struct doc kept_copy(struct arena *arena, const struct object *object)
{
    return object ? unpack_trusted(arena, object->kept) : (struct doc){0};
}

static const struct doc *limit_of(const struct lever *lever)
{
    return doc_get(doc_path(&lever->original, LEVERS[lever->type].limits), lever->resource);
}

bool lever_grasp(struct lever *lever, struct arena *arena, const struct core *core)
{
    lever->namespace = arena_copy_text(arena, lever->namespace ? lever->namespace : "");
    lever->name = arena_copy_text(arena, lever->name);
    lever->resource = arena_copy_text(arena, lever->resource ? lever->resource : "");
    lever->original =
        kept_copy(arena, core_find(core, LEVERS[lever->type].kind, lever->namespace, lever->name));
    if (lever->domain) {
        lever->domain = arena_copy_text(arena, lever->domain);
        lever->original_domain =
            kept_copy(arena, core_find(core, KIND_HYPER_NODE, "", lever->domain));
    }
    return doc_is(&lever->original, DOC_MAP) && (!LEVERS[lever->type].limits || limit_of(lever));
}

static int64_t step_milli(const struct lever *lever)
{
    const int64_t gibibyte_milli = INT64_C(1000) << 30;

    return strchr(reason_amount(lever->resource, gibibyte_milli).text, 'G') ? gibibyte_milli : 1000;
}

static struct quantity_text limit_at(const struct lever *lever, int64_t steps)
{
    struct quantity limit;

    if (!doc_quantity(limit_of(lever), &limit))
        limit.milli = 0;
    limit.milli += (int128)steps * step_milli(lever);
    return quantity_format(limit, step_milli(lever) > 1000);
}

static const char *copy_name(struct arena *arena, const struct lever *lever, int64_t number)
{
    return arena_printf(arena, "%s-what-if-%" PRId64, lever->name, number);
}

static struct doc node_copy(struct arena *arena, const struct lever *lever, int64_t number)
{
    const struct doc name = doc_of_text(copy_name(arena, lever, number));
    struct doc node = doc_copy(arena, &lever->original);

    *doc_open(arena, &node, "metadata.name") = name;
    *doc_open(arena, &node, "metadata.uid") = name;
    if (doc_get(doc_path(&node, "metadata.labels"), HOSTNAME_LABEL))
        doc_put(arena, doc_open(arena, &node, "metadata.labels"), HOSTNAME_LABEL, name);
    return node;
}

static struct doc grown_domain(struct arena *arena, const struct lever *lever, int64_t steps)
{
    struct doc domain = doc_copy(arena, &lever->original_domain);

    for (int64_t number = 1; number <= steps; number++) {
        struct doc *member =
            doc_push(arena, doc_open(arena, &domain, "spec.members"), DOC_EMPTY_MAP);

        put_text(arena, member, "type", "Node");
        *doc_open(arena, member, "selector.exactMatch.name") =
            doc_of_text(copy_name(arena, lever, number));
    }
    return domain;
}

static bool remove_nodes(struct arena *arena, const struct lever *lever, struct core *core,
                         int64_t steps, struct error *error)
{
    for (int64_t number = lever->steps; number > steps; number--) {
        const char *name = copy_name(arena, lever, number);
        const struct record record = {
            .type = RECORD_OBJECT,
            .object = {OBJECT_DELETED, KIND_NODE, "", name, name, .version = ""}};

        if (!core_apply(core, &record, error))
            return false;
    }
    return true;
}

static struct doc changed_object(struct arena *arena, const struct lever *lever, int64_t steps)
{
    struct doc object = doc_copy(arena, &lever->original);

    if (steps && lever->type == LEVER_OPEN)
        *doc_open(arena, &object, "status.state") = doc_of_text("Open");
    else if (steps)
        put_text(arena, doc_open(arena, &object, LEVERS[lever->type].limits), lever->resource,
                 limit_at(lever, steps).text);
    return object;
}

bool lever_set(struct lever *lever, struct core *core, int64_t steps, int64_t time_ms,
               struct error *error)
{
    struct arena arena = {0};
    struct what_if what_if = {0};
    const bool nodes = lever->type == LEVER_NODES;

    for (int64_t number = lever->steps + 1; nodes && number <= steps; number++)
        ARENA_PUSH(&arena, &what_if.objects, {KIND_NODE, node_copy(&arena, lever, number)});
    if (doc_is(&lever->original_domain, DOC_MAP))
        ARENA_PUSH(&arena, &what_if.objects, {KIND_HYPER_NODE, grown_domain(&arena, lever, steps)});
    if (!nodes)
        ARENA_PUSH(&arena, &what_if.objects,
                   {LEVERS[lever->type].kind, changed_object(&arena, lever, steps)});

    const bool ok = (!nodes || remove_nodes(&arena, lever, core, steps, error)) &&
                    what_if_impose(&what_if, core, time_ms, error);

    lever->steps = steps;
    arena_deinit(&arena);
    return ok;
}

static const char *phrase(const struct lever *lever, struct arena *arena)
{
    if (lever->type == LEVER_OPEN)
        return arena_printf(arena, "opening queue %s", lever->name);
    if (lever->type == LEVER_NODES)
        return arena_printf(arena, "%s like %s%s%s", counted(arena, lever->steps, "more node"),
                            lever->name, lever->domain ? " in " : "",
                            lever->domain ? lever->domain : "");
    return arena_printf(arena, "raising %s %s from %s to %s %s",
                        lever->type == LEVER_QUOTA ? "ResourceQuota" : "the capability of queue",
                        lever->name, limit_at(lever, 0).text, limit_at(lever, lever->steps).text,
                        lever->resource);
}

struct doc lever_describe(const struct lever *lever, struct arena *arena)
{
    struct doc change = DOC_EMPTY_MAP;

    put_text(arena, &change, "change", LEVERS[lever->type].name);
    put_text(arena, &change, "object", lever->name);
    put_text(arena, &change, "domain", lever->domain);
    if (lever->type == LEVER_NODES)
        put_integer(arena, &change, "count", lever->steps);
    if (LEVERS[lever->type].limits) {
        put_text(arena, &change, "resource", lever->resource);
        put_text(arena, &change, "from", limit_at(lever, 0).text);
        put_text(arena, &change, "to", limit_at(lever, lever->steps).text);
    }
    put_text(arena, &change, "message", phrase(lever, arena));
    return change;
}
