/* policies.h - a conf and its queue policies, built from the tables of plugins and actions. */
#ifndef TEPHRA_CORE_CONFIG_POLICIES_H
#define TEPHRA_CORE_CONFIG_POLICIES_H

#include "core/cycle/policy.h"

/* A conf and its policies, which come and go together. */
struct policies {
    struct arena arena;
    struct config_record config;
    struct policy_list all;                          /* The global conf first. */
    struct ARRAY_OF(const struct action *) sequence; /* What a cycle runs. */
};

/* Counts calls of every action's init and deinit. */
struct lifecycle {
    int64_t inits;
    int64_t deinits;
};

/* Copies the record. NULL if any of its confs is invalid. */
struct policies *policies_create(const struct config_record *config, struct lifecycle *lifecycle);
void policies_destroy(struct policies *policies, struct lifecycle *lifecycle);
/* The policy of that name, or else the global conf. */
struct policy *policies_choose(const struct policies *policies, const char *name);

/* The tables of plugins and actions end with NULL. */
extern const struct plugin *const PLUGINS[];
extern const struct action *const ACTIONS[];

const struct plugin *plugin_named(const char *name);
const struct action *action_named(const char *name);

#endif
