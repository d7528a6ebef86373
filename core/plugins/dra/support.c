#include "core/plugins/dra/support.h"

#include "core/base/text.h"
#include "core/cel/cel.h"
#include "core/model/resource_claim.h"

const char *dra_unsupported_in_device(const struct doc *device)
{
    if (doc_get(device, "consumesCounters"))
        return "shared counters";
    if (doc_get(device, "bindingConditions"))
        return "binding conditions";
    if (doc_boolean(doc_get(device, "allowMultipleAllocations"), false))
        return "multiple allocations";
    return NULL;
}

bool device_taint_repels(const struct doc *taint)
{
    const char *effect = doc_text(doc_get(taint, "effect"));

    return text_equal(effect, "NoSchedule") || text_equal(effect, "NoExecute");
}

static const char *slice_concern(struct arena *arena, const struct doc *slice)
{
    DOC_EACH_ITEM (device, doc_path(slice, "spec.devices"))
        if (dra_unsupported_in_device(device))
            return arena_printf(
                arena, "has devices with %s, such as %s, which would never be given",
                dra_unsupported_in_device(device), doc_text(doc_get(device, "name")));
    return NULL;
}

static const char *selector_concern(struct arena *arena, const char *text)
{
    struct error error;
    struct cel_program *program = cel_compile(text, "device", &error);

    if (!program)
        return arena_printf(arena, "has a selector for which its pods would stay pending: %s",
                            error.message);
    cel_program_destroy(program);
    return NULL;
}

static const char *class_concern(struct arena *arena, const struct doc *class)
{
    const char *concern = NULL;

    DOC_EACH_ITEM (selector, doc_path(class, "spec.selectors"))
        if (!concern)
            concern = selector_concern(arena, doc_text(doc_path(selector, "cel.expression")));
    return concern;
}

static const char *claim_concern(struct arena *arena, const struct doc *claim)
{
    struct pool pool = {0};
    struct interner interner = {.pool = &pool};
    const struct claim_spec *spec = claim_spec_intern(&interner, claim);
    const char *concern = NULL;

    if (spec->unsupported)
        concern =
            arena_printf(arena, "has %s, for which its pods would stay pending", spec->unsupported);
    ARRAY_EACH (request, &spec->requests)
        ARRAY_EACH (option, &request->options)
            for (uint32_t i = 0; !concern && i < option->selectors.count; i++)
                concern = selector_concern(arena, option->selectors.items[i]);
    interner_release(&interner);
    pool_deinit(&pool);
    return concern;
}

const char *dra_concern(struct arena *arena, enum kind kind, const struct doc *object)
{
    if (kind == KIND_RESOURCE_SLICE)
        return slice_concern(arena, object);
    if (kind == KIND_DEVICE_CLASS)
        return class_concern(arena, object);
    return kind == KIND_RESOURCE_CLAIM ? claim_concern(arena, object) : NULL;
}
