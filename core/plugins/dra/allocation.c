#include "core/plugins/dra/allocation.h"

#include <inttypes.h>

#include "core/record/reservation.h"

static struct doc result_of(struct arena *arena, const struct dra_pick *pick)
{
    const struct device_option *asked = pick->option->asked;
    struct doc result = DOC_EMPTY_MAP;

    doc_add(arena, &result, "request", doc_of_text(asked->name));
    doc_add(arena, &result, "driver", doc_of_text(pick->device->slice->driver));
    doc_add(arena, &result, "pool", doc_of_text(pick->device->slice->pool));
    doc_add(arena, &result, "device", doc_of_text(pick->device->name));
    if (asked->admin_access)
        doc_add(arena, &result, "adminAccess", doc_of_boolean(true));
    if (asked->tolerations)
        doc_add(arena, &result, "tolerations", *asked->tolerations);
    return result;
}

/* The requests that use the class of pick `first`; none if an earlier pick has that class too. */
static struct doc requests_of_class(struct arena *arena, const struct dra_pick_list *picks,
                                    uint32_t first)
{
    struct doc requests = DOC_EMPTY_LIST;

    for (uint32_t i = 0; i < picks->count; i++) {
        const struct dra_option *option = picks->items[i].option;

        if (option->class != picks->items[first].option->class)
            continue;
        if (i < first)
            break;
        if (i == first || option != picks->items[i - 1].option)
            doc_push(arena, &requests, doc_of_text(option->asked->name));
    }
    return requests;
}

static void add_class_config(struct arena *arena, struct doc *allocation,
                             const struct dra_pick_list *picks, uint32_t index)
{
    const struct doc *config = doc_path(picks->items[index].option->class, "spec.config");
    struct doc requests = config ? requests_of_class(arena, picks, index) : DOC_EMPTY_LIST;

    DOC_EACH_ITEM (item, requests.count ? config : NULL) {
        struct doc entry = doc_copy(arena, item);

        doc_put(arena, &entry, "source", doc_of_text("FromClass"));
        doc_put(arena, &entry, "requests", requests);
        doc_push(arena, doc_open(arena, allocation, "devices.config"), entry);
    }
}

static struct doc term_for_node(struct arena *arena, const char *node_name)
{
    struct doc term = DOC_EMPTY_MAP;
    struct doc *field = doc_push(arena, doc_open(arena, &term, "matchFields"), DOC_EMPTY_MAP);

    doc_add(arena, field, "key", doc_of_text("metadata.name"));
    doc_add(arena, field, "operator", doc_of_text("In"));
    doc_push(arena, doc_open(arena, field, "values"), doc_of_text(node_name));
    return term;
}

static void require_once(struct arena *arena, struct doc *list, const struct doc *requirement)
{
    DOC_EACH_ITEM (item, list)
        if (doc_equal(item, requirement))
            return;
    doc_push(arena, list, *requirement);
}

/* One term for the nodes that reach all the devices. It is empty if all nodes do. The API server
 * allows a slice one term; any more, and the pod's own node is the safe answer. */
static struct doc node_term_of(struct arena *arena, const struct dra_pick_list *picks,
                               const char *node_name)
{
    struct doc term = DOC_EMPTY_MAP;

    ARRAY_EACH (pick, picks) {
        const struct dra_device *device = pick->device;
        const struct doc *terms = doc_get(device->access.selector, "nodeSelectorTerms");

        if (device->access.node_name || doc_count(terms) > 1 ||
            doc_boolean(doc_get(device->doc, "bindsToNode"), false))
            return term_for_node(arena, node_name);
        DOC_EACH_MEMBER (part, doc_count(terms) ? &terms->items[0] : NULL)
            DOC_EACH_ITEM (requirement, &part->value)
                require_once(arena, doc_open(arena, &term, part->key), requirement);
    }
    return term;
}

struct doc dra_allocation_of(struct arena *arena, const struct dra_pick_list *picks,
                             const char *node_name)
{
    struct doc allocation = DOC_EMPTY_MAP;
    struct doc term = node_term_of(arena, picks, node_name);

    ARRAY_EACH (pick, picks)
        doc_push(arena, doc_open(arena, &allocation, "devices.results"), result_of(arena, pick));
    for (uint32_t i = 0; i < picks->count; i++)
        add_class_config(arena, &allocation, picks, i);
    if (term.count)
        doc_push(arena, doc_open(arena, &allocation, "nodeSelector.nodeSelectorTerms"), term);
    return allocation;
}

static const char *selector_error(struct arena *arena, const struct dra_failure *failure,
                                  const struct stored *claim)
{
    const struct dra_option *option = failure->option;

    if (failure->count < option->class_selector_count)
        return arena_printf(arena, "class %s: selector #%u: CEL runtime error: %s",
                            option->asked->class, failure->count, failure->detail);
    return arena_printf(arena, "claim %s/%s: selector #%u: CEL runtime error: %s",
                        claim->object.namespace, claim->object.name,
                        failure->count - option->class_selector_count, failure->detail);
}

static const char *what_the_node_has(struct arena *arena, const struct dra_failure *failure)
{
    switch (failure->kind) {
    case DRA_IN_USE:
        return failure->option->asked->count ? arena_printf(arena, "%u free", failure->count)
                                             : "some in use";
    case DRA_TOO_FEW:
        return arena_printf(arena, "%u suitable", failure->count);
    case DRA_TAINTED:
        return arena_printf(arena, "%u tainted", failure->count);
    case DRA_UNSUPPORTED:
        return arena_printf(arena, "%u with %s, which tephra does not support", failure->count,
                            failure->detail);
    case DRA_TOO_MANY:
        return arena_printf(arena, "a claim holds at most %d", CLAIM_DEVICE_LIMIT);
    default:
        return "a pool is incomplete or invalid";
    }
}

const char *dra_failure_text(struct arena *arena, const struct dra_failure *failure,
                             const struct stored *claim)
{
    if (failure->kind == DRA_SELECTOR_FAILED)
        return selector_error(arena, failure, claim);
    if (failure->kind == DRA_GAVE_UP)
        return "gave up trying to allocate devices: the search reached its limit";
    if (failure->kind == DRA_NO_COMBINATION)
        return "cannot allocate all claims: no choice of free devices meets all requests and "
               "constraints together";

    const struct device_option *asked = failure->option->asked;
    return arena_printf(arena, "cannot allocate all claims: request %s needs %s of class %s (%s)",
                        asked->name,
                        asked->count ? arena_printf(arena, "%" PRId64, asked->count) : "all",
                        asked->class, what_the_node_has(arena, failure));
}
