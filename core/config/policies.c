#include "core/config/policies.h"

#include "core/base/text.h"
#include "core/conf_check.h"
#include "core/plugins/declarations.h"

#define ACTION(name) extern const struct action name##_action;
#include "core/actions/list.h"
#undef ACTION

const struct plugin *const PLUGINS[] = {
#define PLUGIN(name) &name##_plugin,
#include "core/plugins/list.h"
#undef PLUGIN
    NULL};

const struct action *const ACTIONS[] = {
#define ACTION(name) &name##_action,
#include "core/actions/list.h" /* NOLINT(readability-duplicate-include) */
#undef ACTION
    NULL};

const struct plugin *plugin_named(const char *name)
{
    const struct plugin *const *plugin = PLUGINS;

    while (*plugin && !text_equal((*plugin)->name, name))
        plugin++;
    return *plugin;
}

const struct action *action_named(const char *name)
{
    const struct action *const *action = ACTIONS;

    while (*action && !text_equal((*action)->name, name))
        action++;
    return *action;
}

struct policy *policies_choose(const struct policies *policies, const char *name)
{
    ARRAY_EACH (policy, &policies->all)
        if (text_equal((*policy)->name, name))
            return *policy;
    return policies->all.items[0];
}

static void add_to_hooks(struct arena *arena, struct policy *policy, struct instance *instance)
{
    const enum plugin_switch always = SWITCH_COUNT;
    const struct plugin *plugin = instance->plugin;
    const struct {
        bool implemented;
        enum plugin_switch which;
    } hooks[HOOK_COUNT] = {
        [HOOK_QUEUE_ORDER] = {plugin->queue_order, SWITCH_QUEUE_ORDER},
        [HOOK_VICTIM_QUEUE_ORDER] = {plugin->victim_queue_order, always},
        [HOOK_JOB_ORDER] = {plugin->job_order, SWITCH_JOB_ORDER},
        [HOOK_LINE_ORDER] = {plugin->line_order, SWITCH_JOB_ORDER},
        [HOOK_SUB_JOB_ORDER] = {plugin->sub_job_order, SWITCH_SUB_JOB_ORDER},
        [HOOK_TASK_ORDER] = {plugin->task_order, SWITCH_TASK_ORDER},
        [HOOK_JOB_VALID] = {plugin->job_valid, always},
        [HOOK_ENQUEUEABLE] = {plugin->enqueueable, SWITCH_JOB_ENQUEUED},
        [HOOK_WAIVES_REFUSAL] = {plugin->waives_refusal, SWITCH_JOB_ENQUEUED},
        [HOOK_ENQUEUED] = {plugin->enqueued, SWITCH_JOB_ENQUEUED},
        [HOOK_DEQUEUEABLE] = {plugin->dequeueable, SWITCH_JOB_ENQUEUED},
        [HOOK_DEQUEUED] = {plugin->dequeued, SWITCH_JOB_ENQUEUED},
        [HOOK_YIELD] = {plugin->yield_ms, SWITCH_JOB_ENQUEUED},
        [HOOK_TURN_TAKEN] = {plugin->turn_taken, always},
        [HOOK_LINE_SERVED] = {plugin->line_served, always},
        [HOOK_ESTIMATE] = {plugin->estimate, always},
        [HOOK_RUN_ENDED] = {plugin->run_ended, always},
        [HOOK_JOB_READY] = {plugin->job_ready, SWITCH_JOB_READY},
        [HOOK_JOB_PIPELINED] = {plugin->job_pipelined, SWITCH_JOB_PIPELINED},
        [HOOK_JOB_STARVING] = {plugin->job_starving, SWITCH_JOB_STARVING},
        [HOOK_SUB_JOB_READY] = {plugin->sub_job_ready, SWITCH_SUB_JOB_READY},
        [HOOK_SUB_JOB_PIPELINED] = {plugin->sub_job_pipelined, SWITCH_SUB_JOB_PIPELINED},
        [HOOK_OVERUSED] = {plugin->overused, SWITCH_OVERUSED},
        [HOOK_ALLOCATABLE] = {plugin->allocatable, SWITCH_ALLOCATABLE},
        [HOOK_PREEMPTIVE] = {plugin->preemptive, SWITCH_PREEMPTIVE},
        [HOOK_PREEMPTABLE] = {plugin->victims && !plugin->abstains_from_preempt,
                              SWITCH_PREEMPTABLE},
        [HOOK_RECLAIMABLE] = {plugin->victims, SWITCH_RECLAIMABLE},
        [HOOK_GANG_EVICTABLE] = {plugin->victims, always},
        [HOOK_NOMINATE_VICTIMS] = {plugin->nominate_victims, SWITCH_VICTIM},
        [HOOK_PLACED] = {plugin->placed, always},
        [HOOK_REMOVED] = {plugin->removed, always},
        [HOOK_BINDING] = {plugin->binding, always},
        [HOOK_DOMAINS] = {plugin->domains, SWITCH_HYPER_NODE_GRADIENT},
        [HOOK_DOMAIN_SCORE] = {plugin->domain_score, SWITCH_HYPER_NODE_ORDER},
        [HOOK_PRE_FILTER] = {plugin->pre_filter, SWITCH_PREDICATE},
        [HOOK_FILTER] = {plugin->fixed_filter || plugin->local_filter || plugin->filter,
                         SWITCH_PREDICATE},
        [HOOK_LOCAL_SCORE] = {plugin->local_score, SWITCH_NODE_ORDER},
        [HOOK_SCORE] = {plugin->score, SWITCH_NODE_ORDER},
    };

    for (size_t hook = 0; hook < HOOK_COUNT; hook++)
        if (hooks[hook].implemented &&
            (hooks[hook].which == always || switch_is_on(instance->switches, hooks[hook].which)))
            ARENA_PUSH(arena, &policy->hooks[hook], instance);
}

static void add_plugins(struct arena *arena, struct policy *policy, const struct doc *tiers)
{
    DOC_EACH_ITEM (tier, tiers)
        DOC_EACH_ITEM (entry, doc_get(tier, "plugins")) {
            const struct plugin *plugin = plugin_named(doc_text(doc_get(entry, "name")));

            if (!plugin)
                continue;

            struct instance *instance = ARENA_NEW(arena, struct instance);
            *instance = (struct instance){.plugin = plugin,
                                          .arguments = doc_get(entry, "arguments"),
                                          .tier = (uint32_t)(tier - tiers->items),
                                          .switches = switches_read(entry),
                                          .policy = policy,
                                          .local_complaints = plugin->local_complaints};
            if (plugin->configure)
                instance->settings = plugin->configure(instance);
            ARENA_PUSH(arena, &policy->instances, instance);
            policy->keeps_gangs_whole |= plugin->keeps_gangs_whole;
            policy->wants_cheapest_victims |= plugin->wants_cheapest_victims;
            add_to_hooks(arena, policy, instance);
        }
}

/* The global actions run as written. One that only policies list comes after, but enqueue first. */
static void add_to_sequence(struct policies *policies, const struct action *action, bool global)
{
    ARRAY_EACH (listed, &policies->sequence)
        if (!global && *listed == action)
            return;
    ARENA_PUSH(&policies->arena, &policies->sequence, action);
    if (!global && action->admits) {
        memmove(policies->sequence.items + 1, policies->sequence.items,
                (policies->sequence.count - 1) * sizeof(action));
        policies->sequence.items[0] = action;
    }
}

static void add_policy(struct policies *policies, const struct conf_file *file,
                       struct lifecycle *lifecycle)
{
    struct arena *arena = &policies->arena;
    struct policy *policy = ARENA_NEW(arena, struct policy);
    struct text_list names = text_split(arena, doc_text(doc_get(&file->document, "actions")), ',');
    bool global = !policies->all.count;

    policy->name = global ? "" : file->name;
    policy->document = &file->document;
    add_plugins(arena, policy, doc_get(&file->document, "tiers"));
    ARRAY_EACH (name, &names) {
        const struct action *action = action_named(*name);
        const struct doc *entry =
            doc_find(doc_get(&file->document, "configurations"), "name", *name);

        add_to_sequence(policies, action, global);
        if (policy_action(policy, action))
            continue;
        ARENA_PUSH(arena, &policy->actions,
                   {action, action->init ? action->init(doc_get(entry, "arguments")) : NULL});
        lifecycle->inits++;
    }
    ARENA_PUSH(arena, &policies->all, policy);
}

static bool is_valid(const struct config_record *config)
{
    struct arena arena = {0};
    struct finding_list findings = {0};
    bool valid = config->files.count > 0;

    ARRAY_EACH (file, &config->files)
        valid = valid && conf_check(&arena, &file->document, &findings);
    arena_deinit(&arena);
    return valid;
}

struct policies *policies_create(const struct config_record *config, struct lifecycle *lifecycle)
{
    if (!is_valid(config))
        return NULL;

    struct policies *policies = NEW(struct policies);
    struct record record = {.type = RECORD_CONFIG, .config = *config};
    policies->config = record_copy(&policies->arena, &record).config;
    ARRAY_EACH (file, &policies->config.files)
        add_policy(policies, file, lifecycle);
    return policies;
}

static void policy_deinit(struct policy *policy, struct lifecycle *lifecycle)
{
    ARRAY_EACH (instance, &policy->actions) {
        if (instance->action->deinit)
            instance->action->deinit(instance->state);
        lifecycle->deinits++;
    }
    ARRAY_EACH (instance, &policy->instances) {
        if ((*instance)->plugin->drop_cache)
            (*instance)->plugin->drop_cache(*instance);
        arena_deinit(&(*instance)->arena);
    }
}

void policies_destroy(struct policies *policies, struct lifecycle *lifecycle)
{
    if (!policies)
        return;
    ARRAY_EACH (policy, &policies->all)
        policy_deinit(*policy, lifecycle);
    arena_deinit(&policies->arena);
    free(policies);
}
