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
    bool evicts; /* For a claimant, by the rules of `eviction`. */
    enum eviction eviction;
    bool admits;    /* It admits pending groups. It runs first, and the global conf's serves all. */
    bool backfills; /* It places the pods that request nothing. */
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
    HOOK_LINE_ORDER,
    HOOK_SUB_JOB_ORDER,
    HOOK_TASK_ORDER,
    HOOK_JOB_VALID,
    HOOK_ENQUEUEABLE,
    HOOK_WAIVES_REFUSAL,
    HOOK_ENQUEUED,
    HOOK_DEQUEUEABLE,
    HOOK_DEQUEUED,
    HOOK_YIELD,
    HOOK_TURN_TAKEN,
    HOOK_LINE_SERVED,
    HOOK_ESTIMATE,
    HOOK_RUN_ENDED,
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
    bool keeps_gangs_whole;      /* Some plugin does, whatever its switches say. */
    bool wants_cheapest_victims; /* Likewise. */
    bool in_use;                 /* By the cycle that is open. */
};

struct policy_list ARRAY_OF(struct policy *);

/* Visits the plugins of a policy that answer a hook, as `self`. */
#define EACH_PARTICIPANT(policy, hook)                                             \
    for (struct instance **at_ = (policy)->hooks[hook].items, *self;               \
         at_ && at_ < (policy)->hooks[hook].items + (policy)->hooks[hook].count && \
         (self = *at_, true);                                                      \
         at_++)

/* NULL if the policy does not list it. */
const struct action_instance *policy_action(const struct policy *policy,
                                            const struct action *action);
struct instance *policy_plugin(const struct policy *policy, const struct plugin *plugin);

#endif
