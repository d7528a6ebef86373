/* group.c - what a PodGroup's document says about it. */
#include "core/base/text.h"
#include "core/model/model.h"

static struct topology topology_read(struct interner *interner, const struct doc *doc)
{
    const char *tier_name = doc_text(doc_get(doc, "highestTierName"));

    return (struct topology){
        .present = doc,
        .soft = text_equal(doc_text(doc_get(doc, "mode")), "soft"),
        .has_tier = doc_get(doc, "highestTierAllowed"),
        .tier = doc_int32(doc_get(doc, "highestTierAllowed"), 0),
        .tier_name = *tier_name ? intern_text(interner, tier_name) : NULL,
    };
}

static struct sub_policy sub_policy_read(struct interner *interner, const struct doc *doc)
{
    const struct doc *selector = doc_get(doc, "labelSelector");
    struct sub_policy policy = {
        .name = intern_text(interner, doc_text(doc_get(doc, "name"))),

        .size = doc_int32(doc_get(doc, "subGroupSize"), 1),
        .min_groups = doc_int32(doc_get(doc, "minSubGroups"), 0),
        .topology = topology_read(interner, doc_get(doc, "networkTopology")),
    };

    if (selector)
        policy.selector = selector_read(interner, selector);
    DOC_EACH_ITEM (key, doc_get(doc, "matchLabelKeys"))
        ARENA_PUSH(&interner->arena, &policy.keys, intern_text(interner, doc_text(key)));
    return policy;
}

static enum phase phase_read(const char *name)
{
    for (enum phase phase = PHASE_NONE; phase < PHASE_COUNT; phase++)
        if (text_equal(PHASE_NAMES[phase], name))
            return phase;
    return PHASE_UNKNOWN;
}

/* Only Inqueued conditions are kept. The latest counts, whatever its status. */
static struct stamp stamp_read(const struct doc *conditions)
{
    struct stamp stamp = {STAMP_NONE, 0};

    DOC_EACH_ITEM (condition, conditions) {
        int64_t time_ms = doc_time_ms(doc_get(condition, "lastTransitionTime"), INT64_MIN);
        bool dequeued = text_equal(doc_text(doc_get(condition, "reason")), "Dequeued");

        if (time_ms != INT64_MIN && (stamp.type == STAMP_NONE || time_ms >= stamp.time_ms))
            stamp = (struct stamp){dequeued ? STAMP_DEQUEUED : STAMP_ENQUEUED, time_ms};
    }
    return stamp;
}

static int role_order(const void *left, const void *right)
{
    return strcmp(((const struct role *)left)->name, ((const struct role *)right)->name);
}

struct group group_read(struct model *model, struct stored *stored, const struct doc *doc)
{
    struct interner *interner = &stored->interner;
    const struct doc *metadata = doc_get(doc, "metadata");
    const struct doc *spec = doc_get(doc, "spec");
    const struct doc *min_resources = doc_get(spec, "minResources");
    const char *queue = doc_text(doc_get(spec, "queue"));
    struct group group = {
        .namespace = intern_text(interner, stored->object.namespace),
        .queue = intern_text(interner, *queue ? queue : model->settings->default_queue),
        .priority_class = intern_text(interner, doc_text(doc_get(spec, "priorityClassName"))),
        .annotations = labels_intern(interner, doc_get(metadata, "annotations")),
        .created_ms = doc_time_ms(doc_get(metadata, "creationTimestamp"), 0),
        .minimum = doc_int32(doc_get(spec, "minMember"), 0),
        .topology = topology_read(interner, doc_get(spec, "networkTopology")),
        .phase = phase_read(doc_text(doc_path(doc, "status.phase"))),
        .stamp = stamp_read(doc_path(doc, "status.conditions")),
        .owned = doc_count(doc_get(metadata, "ownerReferences")) > 0,
    };

    group.minimum = MAXIMUM(group.minimum, 0);
    group.protected = read_preemptable(metadata, &group.preemptable) && !group.preemptable;
    if (min_resources)
        group.min_resources =
            amounts_read(interner, &model->dimensions, min_resources, RESOURCE_ASKED);
    DOC_EACH_MEMBER (role, doc_get(spec, "minTaskMember")) {
        int32_t minimum = doc_int32(&role->value, 0);

        ARENA_PUSH(&interner->arena, &group.roles,
                   {.name = intern_text(interner, role->key), .minimum = minimum});
        group.role_minimum_total += minimum;
    }
    ARRAY_SORT(&group.roles, role_order);
    DOC_EACH_ITEM (policy, doc_get(spec, "subGroupPolicy"))
        ARENA_PUSH(&interner->arena, &group.sub_policies, sub_policy_read(interner, policy));
    return group;
}
