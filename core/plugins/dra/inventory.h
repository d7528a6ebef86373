/* inventory.h - the devices that the ResourceSlices offer, in the order in which they are tried.
 *
 * It borrows from the stored slices, and is built again whenever one of them has changed. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_INVENTORY_H
#define TEPHRA_CORE_PLUGINS_DRA_INVENTORY_H

#include "core/cel/value.h"
#include "core/model/node.h"

/* The nodes from which a device can be used. */
struct dra_access {
    const char *node_name;      /* Either that one node, */
    const struct doc *selector; /* or those that a NodeSelector matches, */
    bool all_nodes;
};

struct dra_device {
    const struct dra_slice *slice;
    const char *name;
    const struct doc *doc;
    const struct doc *taints;
    struct dra_access access;
    const char *unsupported; /* A feature for which it is never given, or NULL. */
    uint32_t index;          /* In the inventory. */
    uint32_t position;       /* In its slice. */
};

struct dra_slice {
    const struct stored *stored;
    const char *driver;
    const char *pool;
    int64_t generation;
    uint32_t index;
    uint64_t digest;          /* Of the kept form. */
    struct dra_access access; /* All nodes, if each device has its own. */
    bool pool_is_unusable;    /* It lacks a slice, or names a device twice. */
    struct dra_device *devices;
    uint32_t device_count;
    struct cel_value *variables; /* What selectors see of each device; made on first use. */
};

struct dra_slice_list ARRAY_OF(struct dra_slice *);

/* Zeroed, it is empty and ready. */
struct dra_inventory {
    uint64_t revision;            /* Of the stored slices that it was built from. */
    struct dra_slice_list slices; /* Of each pool's last generation: by driver, pool and name. */
    uint32_t device_count;
    struct table devices;         /* By driver, pool and name. */
    struct table local;           /* The slices with a nodeName, by that. */
    struct dra_slice_list others; /* The rest. */
    struct arena arena;
};

void dra_inventory_refresh(struct dra_inventory *inventory, const struct store *store);
void dra_inventory_deinit(struct dra_inventory *inventory);

/* The device that an allocation's result names; NULL if no slice offers it. */
const struct dra_device *dra_inventory_find(const struct dra_inventory *inventory,
                                            const struct doc *result);

/* What one node can reach. */
struct dra_reach {
    struct ARRAY_OF(const struct dra_device *) devices; /* In the inventory's order. */
    bool has_unusable_pool;                             /* Its devices are left out. */
    bool has_shared_device;                             /* One that other nodes reach too. */
};

/* The result is in the interner's arena. `terms` is the caller's table for the node selectors that
 * have been read with that interner. */
struct dra_reach dra_inventory_reach(const struct dra_inventory *inventory, const struct node *node,
                                     struct interner *interner, struct table *terms);
/* Whether the node matches a NodeSelector. NULL matches all. */
bool dra_selector_matches_node(const struct doc *selector, const struct node *node,
                               struct interner *interner, struct table *terms);

/* The map with the attribute's one typed value, or NULL. The name is DOMAIN/NAME. */
const struct doc *dra_device_attribute(const struct dra_device *device, const char *name);
/* The variable `device` for each device of the slice. One with an invalid attribute is an error. */
const struct cel_value *dra_slice_variables(struct dra_inventory *inventory,
                                            struct dra_slice *slice);

#endif
