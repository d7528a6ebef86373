/* supply.h - how much of each resource the usable nodes have, and how much pods hold of it. */
#ifndef TEPHRA_REPLAY_ACTIVITY_SUPPLY_H
#define TEPHRA_REPLAY_ACTIVITY_SUPPLY_H

#include "core/base/table.h"
#include "core/query.h"

/* Amounts are in thousandths. */
struct resource_supply {
    const char *resource;
    int128 allocatable;
    int128 held;
};

/* Zeroed, it is empty and ready. */
struct supplies {
    struct table by_resource;
    struct arena arena;
};

struct portion {
    struct resource_supply *supply;
    int128 amount;
};

/* On the heap. */
struct portions ARRAY_OF(struct portion);

void supplies_deinit(struct supplies *supplies);

/* Replaces `portions`. Of a request with absurdly many resources, only the first count. */
void portions_set(struct portions *portions, struct supplies *supplies,
                  const struct resource_amounts *amounts);
/* From a map of quantities. */
void portions_read(struct portions *portions, struct supplies *supplies, const struct doc *map,
                   struct arena *scratch);
/* `times` is 1 or -1. */
void portions_add(struct portions *total, const struct portions *portions, int times);

#endif
