/* policy.h - a conf in force: its actions, and its plugins sorted by the hooks that they answer. */
#ifndef TEPHRA_CORE_CYCLE_POLICY_H
#define TEPHRA_CORE_CYCLE_POLICY_H

#include "core/cycle/plugin.h"

/* To add an action, write one file and add a line to core/actions/list.h. */
struct action {
    const char *name;
    const struct argument *arguments;
    /* Once for each policy that lists it, when the conf comes into force and when it is replaced;
     * never per cycle. The state holds nothing that a cycle leaves for the next. */
    void *(*init)(const struct doc *arguments);
    void (*deinit)(void *state);
    /* Serves every queue for which cycle_serves() is true. */
    void (*run)(struct cycle *cycle);
};

struct action_instance {
    const struct action *action;
    void *state;
};

/* The plugins that have a hook and its switch on. */
enum hook {
    HOOK_QUEUE_ORDER,
    HOOK_VICTIM_QUEUE_ORDER,
    HOOK_JOB_ORDER,
    HOOK_SUB_JOB_ORDER,
    HOOK_TASK_ORDER,
    HOOK_JOB_VALID,
    HOOK_ENQUEUEABLE,
    HOOK_ENQUEUED,
    HOOK_DEQUEUEABLE,
    HOOK_DEQUEUED,
    HOOK_YIELD,
    HOOK_JOB_READY,
    HOOK_JOB_PIPELINED,
    HOOK_JOB_STARVING,
    HOOK_SUB_JOB_READY,
    HOOK_SUB_JOB_PIPELINED,
    HOOK_OVERUSED,
    HOOK_ALLOCATABLE,
    HOOK_PREEMPTIVE,
    HOOK_PREEMPTABLE,
    HOOK_RECLAIMABLE,
    HOOK_GANG_EVICTABLE,
    HOOK_NOMINATE_VICTIMS,
    HOOK_PLACED,
    HOOK_REMOVED,
    HOOK_BINDING,
    HOOK_DOMAINS,
    HOOK_DOMAIN_SCORE,
    HOOK_PRE_FILTER,
    HOOK_FILTER, /* Fixed, local or free. */
    HOOK_LOCAL_SCORE,
    HOOK_SCORE,
    HOOK_COUNT,
};

struct instance_list ARRAY_OF(struct instance *);

struct policy {
    const char *name; /* Empty for the global conf. */
    const struct doc *document;
    struct instance_list instances;
    struct instance_list hooks[HOOK_COUNT];
    struct ARRAY_OF(struct action_instance) actions; /* Each once. */
    bool in_use;                                     /* By the cycle that is open. */
};

struct policy_list ARRAY_OF(struct policy *);

/* Visits the plugins of a policy that answer a hook, as `self`. */
#define EACH_PARTICIPANT(policy, hook)                                             \
    for (struct instance **at_ = (policy)->hooks[hook].items, *self;               \
         at_ && at_ < (policy)->hooks[hook].items + (policy)->hooks[hook].count && \
         (self = *at_, true);                                                      \
         at_++)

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

/* NULL if the policy does not list it. */
const struct action_instance *policy_action(const struct policy *policy,
                                            const struct action *action);
struct instance *policy_plugin(const struct policy *policy, const struct plugin *plugin);

/* The tables of plugins and actions end with NULL. */
extern const struct plugin *const PLUGINS[];
extern const struct action *const ACTIONS[];

const struct plugin *plugin_named(const char *name);
const struct action *action_named(const char *name);

#define PLUGIN(name) extern const struct plugin name##_plugin;
#include "core/plugins/list.h"
#undef PLUGIN

#define ACTION(name) extern const struct action name##_action;
#include "core/actions/list.h"
#undef ACTION

#endif
