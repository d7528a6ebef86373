/* strategy_conf.h - the arguments of resource-strategy-fit. Texts borrow from the conf. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_STRATEGY_CONF_H
#define TEPHRA_CORE_PLUGINS_NODES_STRATEGY_CONF_H

#include "core/cycle/arguments.h"

#define MOST_ALLOCATED "MostAllocated"
#define LEAST_ALLOCATED "LeastAllocated"

struct strategy {
    const char *name;
    bool is_prefix;
    bool packs;
    int64_t weight;
};

struct scarce_resource {
    const char *name;
    int64_t weight;
};

/* What must stay idle for each idle unit of a resource. */
struct proportion {
    const char *name;
    double cores;
    double gigabytes;
};

struct strategy_conf {
    int64_t weight;
    struct ARRAY_OF(struct strategy) strategies;
    int64_t scarce_weight; /* 0 if that score is off. */
    int64_t scarce_total;  /* Of the weights as listed, repeats too. */
    struct ARRAY_OF(struct scarce_resource) scarce;
    struct ARRAY_OF(struct proportion) proportions; /* By name. */
};

/* Reports what is wrong to `checker`, unless that is NULL. */
struct strategy_conf strategy_conf_read(struct arena *arena, const struct doc *arguments,
                                        struct checker *checker);
/* An exact name, else the longest prefix, else NULL. */
const struct strategy *strategy_for(const struct strategy_conf *conf, const char *resource);

#endif
