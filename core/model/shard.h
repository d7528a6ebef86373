/* shard.h - this scheduler's part of a cluster that several share, from the NodeShards. */
#ifndef TEPHRA_CORE_MODEL_SHARD_H
#define TEPHRA_CORE_MODEL_SHARD_H

#include "core/model/model.h"

/* NULL if sharding is off or the NodeShard has not been seen. */
const struct stored *shard_own(const struct model *model);
/* The nodes that it desires and no other shard has in use, by name. */
struct text_list shard_nodes(struct model *model, struct arena *arena);

#endif
