#include "core/plugins/cards/demand.h"

#include "core/base/text.h"
#include "core/record/device_keys.h"

static int64_t limit_or_request(const struct container_request *container, const char *resource,
                                int64_t otherwise)
{
    return doc_integer(doc_get(&container->limits, resource),
                       doc_integer(doc_get(&container->requests, resource), otherwise));
}

static void read_containers(struct arena *arena, struct card_demand *demand,
                            const struct container_requests *request)
{
    const struct card_kind *kind = demand->kind;

    ARRAY_EACH (container, &request->containers) {
        const struct doc *count = doc_get(&container->limits, kind->count);
        struct card_request one = {
            .count = doc_integer(count, doc_get(&container->limits, kind->memory) != NULL),
            .memory = limit_or_request(container, kind->memory, 0),
            .percentage = limit_or_request(container, kind->percentage, -1),
            .cores = limit_or_request(container, kind->cores, 0)};

        if (container->init || !one.count)
            continue;
        if (one.percentage < 0 && !one.memory)
            one.percentage = 100;
        /* No node's totals limit an Ascend card's memory. */
        demand->needs_cards |= !count && kind->scheme == SCHEME_ASCEND;
        ARENA_PUSH(arena, &demand->requests, one);
    }
    demand->is_scheduled = demand->takes_lock = demand->requests.count > 0;
}

static int64_t pod_limit(const struct container_requests *request, const char *resource)
{
    int64_t sum = 0;
    int64_t largest_init = 0;

    ARRAY_EACH (container, &request->containers) {
        int64_t limit = doc_integer(doc_get(&container->limits, resource), 0);

        if (container->init)
            largest_init = MAXIMUM(largest_init, limit);
        else
            sum += limit;
    }
    return MINIMUM(MAXIMUM(sum, largest_init), INT32_MAX);
}

static void read_gpushare(struct arena *arena, struct card_demand *demand,
                          const struct container_requests *request)
{
    int64_t memory = pod_limit(request, demand->kind->memory);
    int64_t count = pod_limit(request, demand->kind->count);

    if (memory)
        ARENA_PUSH(arena, &demand->requests, {.count = 1, .memory = memory, .percentage = -1});
    else if (count)
        ARENA_PUSH(arena, &demand->requests, {.count = count, .percentage = 100, .alone = true});
    demand->is_scheduled = (demand->kind->by_number ? count : memory) > 0;
    demand->takes_lock = memory > 0;
}

static struct text_list read_ids(struct arena *arena, const char *text)
{
    struct text_list parts = text_split(arena, text ? text : "", ',');
    struct text_list ids = {0};

    ARRAY_EACH (part, &parts)
        if (**part)
            ARENA_PUSH(arena, &ids, *part);
    ARRAY_SORT(&ids, text_list_order);
    return ids;
}

static char *in_upper_case(struct arena *arena, const char *text)
{
    char *copy = arena_copy_text(arena, text);

    for (char *letter = copy; *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
    return copy;
}

/* The items are not trimmed, and an empty one is part of every type. */
static struct text_list read_types(struct arena *arena, const char *text)
{
    struct text_list types = {0};

    for (char *item = text ? in_upper_case(arena, text) : NULL; item;) {
        char *comma = strchr(item, ',');

        ARENA_PUSH(arena, &types, item);
        if (comma)
            *comma++ = '\0';
        item = comma;
    }
    return types;
}

static bool says(const struct labels *annotations, const char *key, const char *value)
{
    const char *found = labels_get(annotations, key);

    return found && text_equal(found, value);
}

static void read_vgpu_annotations(struct arena *arena, struct card_demand *demand,
                                  const struct labels *annotations)
{
    const char *wanted = labels_get(annotations, VGPU_USE_TYPES_ANNOTATION);

    demand->mode = labels_get(annotations, VGPU_MODE_ANNOTATION);
    demand->avoids_own_group = says(annotations, VGPU_GROUP_POLICY_ANNOTATION, "spread");
    demand->use_ids = read_ids(arena, labels_get(annotations, VGPU_USE_IDS_ANNOTATION));
    demand->avoid_ids = read_ids(arena, labels_get(annotations, VGPU_AVOID_IDS_ANNOTATION));
    demand->types_are_wanted = wanted;
    demand->types =
        read_types(arena, wanted ? wanted : labels_get(annotations, VGPU_AVOID_TYPES_ANNOTATION));
}

struct card_demand card_demand_read(struct arena *arena, const struct card_kind *kind,
                                    const struct container_requests *request)
{
    struct card_demand demand = {.kind = kind};

    if (kind->scheme == SCHEME_GPUSHARE)
        read_gpushare(arena, &demand, request);
    else
        read_containers(arena, &demand, request);
    if (kind->scheme == SCHEME_VGPU && demand.requests.count)
        read_vgpu_annotations(arena, &demand, request->annotations);
    demand.soft_split = kind->scheme == SCHEME_ASCEND &&
                        says(request->annotations, ASCEND_MODE_ANNOTATION, "hami-core");
    return demand;
}

static bool allows_type(struct card_demand *demand, struct arena *arena, const char *type)
{
    ARRAY_EACH (verdict, &demand->type_verdicts)
        if (verdict->type == type)
            return verdict->allowed;

    const char *upper = in_upper_case(arena, type);
    bool listed = false;
    for (uint32_t i = 0; !listed && i < demand->types.count; i++)
        listed = strstr(upper, demand->types.items[i]);

    bool allowed = strstr(type, "NVIDIA") && listed == demand->types_are_wanted;
    ARENA_PUSH(arena, &demand->type_verdicts, {type, allowed});
    return allowed;
}

bool card_demand_allows(struct card_demand *demand, struct arena *arena, const struct card *card)
{
    return (!demand->use_ids.count || text_list_search(&demand->use_ids, card->id)) &&
           !(demand->avoid_ids.count && text_list_search(&demand->avoid_ids, card->id)) &&
           (!card->type || allows_type(demand, arena, card->type));
}

int64_t card_request_memory(const struct card_demand *demand, const struct card_request *request,
                            const struct card *card, const char **template)
{
    const struct card_kind *kind = demand->kind;
    int64_t memory =
        request->percentage < 0 ? request->memory : card->memory * request->percentage / 100;

    *template = "";
    if (kind->scheme != SCHEME_ASCEND || demand->soft_split)
        return memory;
    ARRAY_EACH (item, &kind->templates)
        if (memory <= item->memory) {
            *template = item->name;
            return request->count == 1 || item->memory == kind->whole_memory ? item->memory : -1;
        }
    return memory <= kind->most_memory ? kind->whole_memory : -1;
}
