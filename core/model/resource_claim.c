#include "core/model/resource_claim.h"

#include "core/base/text.h"
#include "core/record/pack.h"

static const char *text_at(const struct doc *map, const char *key)
{
    return doc_text(doc_get(map, key));
}

static bool uses(const struct claim_uses *list, const char *atom)
{
    ARRAY_EACH (use, list)
        if (use->name == atom)
            return true;
    return false;
}

struct claim_uses claim_uses_read(struct interner *interner, const struct doc *pod)
{
    const struct doc *entries = doc_path(pod, "spec.resourceClaims");
    const struct doc *statuses = entries ? doc_path(pod, "status.resourceClaimStatuses") : NULL;
    struct claim_uses list = {0};

    DOC_EACH_ITEM (entry, entries) {
        bool from_template = !*text_at(entry, "resourceClaimName");
        const struct doc *source =
            from_template ? doc_find(statuses, "name", text_at(entry, "name")) : entry;
        const char *name = text_at(source, "resourceClaimName");
        struct claim_use use = {*name ? intern_text(interner, name) : NULL, from_template};

        /* A status without a name says that the pod needs no claim for the entry. */
        if ((use.name || !source) && !uses(&list, use.name))
            ARENA_PUSH(&interner->arena, &list, use);
    }
    return list;
}

static bool covers(const struct doc *constraint, const char *request, const char *option)
{
    const struct doc *named = doc_get(constraint, "requests");

    DOC_EACH_ITEM (name, named)
        if (text_equal(doc_text(name), request) || text_equal(doc_text(name), option))
            return true;
    return !doc_count(named);
}

static struct device_option read_option(struct claim_spec *spec, const struct doc *constraints,
                                        const char *request, const char *name,
                                        const struct doc *doc)
{
    struct arena *arena = &spec->shared.interner.arena;
    const char *mode = text_at(doc, "allocationMode");
    int64_t count = doc_integer(doc_get(doc, "count"), 1);
    struct device_option option = {
        .name = name,
        .class = text_at(doc, "deviceClassName"),
        .tolerations = doc_get(doc, "tolerations"),
        .count = text_equal(mode, "All") ? 0 : MAXIMUM(count, 1),
        .admin_access = doc_boolean(doc_get(doc, "adminAccess"), false),
    };

    DOC_EACH_ITEM (selector, doc_get(doc, "selectors"))
        ARENA_PUSH(arena, &option.selectors, doc_text(doc_path(selector, "cel.expression")));
    for (uint32_t i = 0; i < spec->constraints.count; i++)
        option.constraints |= (uint32_t)covers(&constraints->items[i], request, name) << i;
    if (!*option.class || (*mode && !text_equal(mode, "All") && !text_equal(mode, "ExactCount")))
        spec->unsupported = "a device request of an unknown form";
    if (doc_get(doc, "capacity"))
        spec->unsupported = "a request for a part of a device's capacity";
    if (option.selectors.count > CLAIM_LIST_LIMIT)
        spec->unsupported = "a device request with more than 32 selectors";
    return option;
}

static void read_request(struct claim_spec *spec, const struct doc *constraints,
                         const struct doc *doc)
{
    struct arena *arena = &spec->shared.interner.arena;
    const char *name = text_at(doc, "name");
    struct device_request request = {0};

    DOC_EACH_ITEM (alternative, doc_get(doc, "firstAvailable")) {
        const char *both = arena_printf(arena, "%s/%s", name, text_at(alternative, "name"));

        request.has_alternatives = true;
        ARENA_PUSH(arena, &request.options,
                   read_option(spec, constraints, name, both, alternative));
    }
    if (!request.has_alternatives)
        ARENA_PUSH(arena, &request.options,
                   read_option(spec, constraints, name, name, doc_get(doc, "exactly")));
    if (request.options.count > DEVICE_OPTION_LIMIT)
        spec->unsupported = "a device request with more than 8 alternatives";
    ARENA_PUSH(arena, &spec->requests, request);
}

static void read_spec(struct claim_spec *spec, const struct doc *devices)
{
    const struct doc *requests = doc_get(devices, "requests");
    const struct doc *constraints = doc_get(devices, "constraints");

    /* Such a claim has been set aside. */
    if (doc_count(constraints) > CLAIM_LIST_LIMIT)
        return;
    DOC_EACH_ITEM (constraint, constraints) {
        bool distinct = doc_get(constraint, "distinctAttribute");
        const char *attribute =
            text_at(constraint, distinct ? "distinctAttribute" : "matchAttribute");

        ARENA_PUSH(&spec->shared.interner.arena, &spec->constraints, {attribute, distinct});
        if (!*attribute)
            spec->unsupported = "a device constraint of an unknown form";
    }
    DOC_EACH_ITEM (request, requests)
        read_request(spec, constraints, request);
}

const struct claim_spec *claim_spec_intern(struct interner *interner, const struct doc *claim)
{
    static const char type[] = "claim spec";
    const struct doc *devices = doc_path(claim, "spec.devices");
    struct buffer *key = &interner->pool->key;
    bool fresh;

    buffer_clear(key);
    pack_doc(key, devices ? devices : &DOC_EMPTY_MAP);

    struct claim_spec *spec =
        intern_shared(interner, type, buffer_bytes(key), sizeof(*spec), &fresh);
    if (fresh) {
        struct doc own = doc_copy(&spec->shared.interner.arena, devices);

        read_spec(spec, &own);
    }
    return spec;
}
