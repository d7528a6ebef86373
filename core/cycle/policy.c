#include "core/cycle/policy.h"

const struct action_instance *policy_action(const struct policy *policy,
                                            const struct action *action)
{
    ARRAY_EACH (instance, &policy->actions)
        if (instance->action == action)
            return instance;
    return NULL;
}

struct instance *policy_plugin(const struct policy *policy, const struct plugin *plugin)
{
    ARRAY_EACH (instance, &policy->instances)
        if ((*instance)->plugin == plugin)
            return *instance;
    return NULL;
}
