/* domains.h - the tree of HyperNodes over the usable nodes, under one added root. */
#ifndef TEPHRA_CORE_MODEL_DOMAINS_H
#define TEPHRA_CORE_MODEL_DOMAINS_H

#include "core/model/node.h"

struct domain_list ARRAY_OF(const struct domain *);

struct domain {
    const char *name;
    const char *tier_name;
    int32_t tier;
    uint32_t index;
    uint32_t depth;
    const struct domain *parent; /* NULL only for the root. */
    struct domain_list subtree;  /* Itself and its descendants, by index. */
    struct node_list nodes;      /* Theirs too, in name order. */
};

struct domains {
    struct domain_list all; /* By tier, then name. The root is last. */
    const struct domain *root;
    int32_t lowest_tier;
    struct domain_list *of_node; /* By the node's index: the domains that hold it, by index. */
    /* Why the HyperNodes form no tree, or NULL. The faulty links are then left out. */
    const char *fault;
    const char *faulty_name;

    uint64_t epoch; /* Of the columns. */
    uint64_t revision;
    struct arena arena;
};

/* Rebuilt if a node or a HyperNode has changed. The columns must be up to date. */
const struct domains *domains_get(struct model *model);

/* Each is its own ancestor. If one is NULL it is the other. */
const struct domain *domain_common(const struct domain *left, const struct domain *right);
bool domain_holds(const struct domains *domains, const struct domain *domain,
                  const struct node *node);
/* The domain of the lowest tier that holds the node, or NULL. */
const struct domain *domains_leaf(const struct domains *domains, const struct node *node);

#endif
