#include "core/model/shard.h"

#include "core/base/text.h"

const struct stored *shard_own(const struct model *model)
{
    const struct stored *own =
        store_find(&model->store, KIND_NODE_SHARD, "", model->settings->shard_name);

    return own && !own->object.fault && model->settings->sharding_mode != SHARDING_NONE ? own
                                                                                        : NULL;
}

struct text_list shard_nodes(struct model *model, struct arena *arena)
{
    const struct stored *own = shard_own(model);
    struct stored_list shards = store_sorted(&model->store, KIND_NODE_SHARD, NULL);
    struct text_list taken = {0};
    struct text_list nodes = {0};

    if (!own)
        return nodes;
    ARRAY_EACH (shard, &shards)
        DOC_EACH_ITEM (name, *shard == own ? NULL : doc_path((*shard)->doc, "status.nodesInUse"))
            ARENA_PUSH(arena, &taken, doc_text(name));
    ARRAY_SORT(&taken, text_list_order);
    DOC_EACH_ITEM (item, doc_path(own->doc, "spec.nodesDesired")) {
        const char *name = doc_text(item);

        if (!text_list_search(&taken, name))
            ARENA_PUSH(arena, &nodes, name);
    }
    ARRAY_SORT(&nodes, text_list_order);
    return nodes;
}
