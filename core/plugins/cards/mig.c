#include "core/plugins/cards/mig.h"

#include "core/base/text.h"

const struct doc *mig_groups(const struct card_kind *kind, const struct card *card)
{
    DOC_EACH_ITEM (entry, kind->mig_models)
        DOC_EACH_ITEM (model, doc_get(entry, "models"))
            if (strstr(card->type, doc_text(model)))
                return doc_get(entry, "allowedGeometries");
    return NULL;
}

const char *mig_group_name(const struct doc *group)
{
    return doc_text(doc_get(group, "group"));
}

/* The smallest of the group's instances that are among `positions` and have `least` memory. */
static struct mig_instance smallest_in(const struct card_kind *kind, const struct doc *group,
                                       uint64_t positions, int64_t least)
{
    struct mig_instance best = {0};
    uint32_t position = 0;

    DOC_EACH_ITEM (type, doc_get(group, "geometries")) {
        int64_t memory = MAXIMUM(doc_int32(doc_get(type, "memory"), 0), 0) / kind->memory_factor;

        for (int32_t left = doc_int32(doc_get(type, "count"), 0);
             left > 0 && position < MIG_POSITION_LIMIT; left--, position++)
            if ((positions >> position & 1) && memory >= least &&
                (!best.group || memory < best.memory))
                best = (struct mig_instance){group, position, memory};
    }
    return best;
}

struct mig_instance mig_named(const struct card_kind *kind, const struct card *card,
                              const struct card_share *share)
{
    if (!share->mig_group || share->mig_position >= MIG_POSITION_LIMIT)
        return (struct mig_instance){0};
    return smallest_in(kind, doc_find(mig_groups(kind, card), "group", share->mig_group),
                       UINT64_C(1) << share->mig_position, 0);
}

struct mig_instance mig_choose(const struct card_kind *kind, const struct card *card,
                               struct mig_use use, int64_t memory)
{
    if (use.positions)
        return smallest_in(kind, use.group, ~use.positions, memory);
    DOC_EACH_ITEM (group, mig_groups(kind, card)) {
        struct mig_instance instance = smallest_in(kind, group, UINT64_MAX, memory);

        if (instance.group)
            return instance;
    }
    return (struct mig_instance){0};
}

void mig_use_add(struct mig_use *use, struct mig_use other)
{
    if (!other.positions)
        return;
    use->positions |= use->positions && use->group != other.group ? UINT64_MAX : other.positions;
    use->group = other.group;
}
