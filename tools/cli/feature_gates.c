#include "tools/cli/feature_gates.h"

#include "core/base/text.h"

#define NEVER INT64_MAX
#define CURRENT_MINOR_VERSION 36
#define MEMBER(member) offsetof(struct scheduler_options, member)

/* Gates that tephra honours. Each is on by default from a minor version of the API server. */
static const struct feature_gate {
    const char *name;
    size_t offset;
    int64_t on_from;
} gates[] = {
    {"InPlacePodVerticalScaling", MEMBER(settings.in_place_resize), 33},
    {"PodDisruptionBudgetsSupport", MEMBER(settings.disruption_budgets), 0},
    {"PodLevelResources", MEMBER(settings.pod_level_resources), 34},
    {"PriorityClass", MEMBER(settings.priority_classes), 0},
    {"SchedulingGatesQueueAdmission", MEMBER(settings.queue_admission_gates), NEVER},
    {"SchedulingPolicy", MEMBER(conf.policies), NEVER},
    {"WorkLoadSupport", MEMBER(api.watch_workloads), 0},
};

/* Gates that alter decisions, with the one value that tephra implements. */
static const struct fixed_gate {
    const char *name;
    bool value;
} fixed_gates[] = {
    {"AllAlpha", false},
    {"AllBeta", true},
    {"MatchLabelKeysInPodTopologySpread", true},
    {"NodeInclusionPolicyInPodTopologySpread", true},
    {"SidecarContainers", true},
    {"StorageCapacityScoring", false},
    {"TaintTolerationComparisonOperators", false},
    {"VolumeLimitScaling", false},
};

/* These concern Volcano's controller, a plugin that tephra refuses, or nothing. */
#define IDLE_VOLCANO_GATES \
    "CSIStorage CronVolcanoJobSupport QueueCommandSync ResourceTopology VolcanoJobSupport"

struct gate_choice {
    const char *name;
    bool value;
};

static bool read_choice(struct arena *arena, const char *text, struct gate_choice *choice)
{
    struct text_list parts = text_split(arena, text, '=');

    choice->name = parts.items[0];
    return parts.count == 2 && text_to_boolean(parts.items[1], &choice->value);
}

static bool *member_of(struct scheduler_options *options, const struct feature_gate *gate)
{
    return (bool *)((char *)options + gate->offset);
}

static void set_gates(struct scheduler_options *options, int64_t minor_version)
{
    bool priority_classes = options->settings.priority_classes;
    struct arena arena = {0};
    struct gate_choice choice;

    for (const struct feature_gate *gate = gates; gate < gates + COUNT_OF(gates); gate++) {
        *member_of(options, gate) = gate->on_from != NEVER && minor_version >= gate->on_from;
        ARRAY_EACH (text, &options->feature_gates)
            if (read_choice(&arena, *text, &choice) && text_equal(choice.name, gate->name))
                *member_of(options, gate) = choice.value;
    }
    /* It needs its flag as well as its gate. */
    options->settings.priority_classes &= priority_classes;
    arena_deinit(&arena);
}

static bool check_choice(struct arena *arena, const struct gate_choice *choice, struct error *error)
{
    struct text_list names = text_split(
        arena, arena_printf(arena, "%s %s", IDLE_VOLCANO_GATES, KUBERNETES_GATE_NAMES), ' ');

    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        if (text_equal(choice->name, gates[i].name))
            return true;
        ARENA_PUSH(arena, &names, gates[i].name);
    }
    for (size_t i = 0; i < COUNT_OF(fixed_gates); i++) {
        if (text_equal(choice->name, fixed_gates[i].name) && choice->value != fixed_gates[i].value)
            return error_set(error, ERROR_REFUSED,
                             "the feature gate %s=%s is not supported, and would alter decisions",
                             choice->name, choice->value ? "true" : "false");
        ARENA_PUSH(arena, &names, fixed_gates[i].name);
    }
    if (!text_list_has(&names, choice->name))
        return error_set(error, ERROR_USAGE, "unknown feature gate \"%.200s\"%s", choice->name,
                         flags_suggest(arena, "", choice->name, &names));
    log_info("the feature gate %s has no effect", choice->name);
    return true;
}

bool feature_gates_apply(struct arena *arena, struct scheduler_options *options,
                         struct error *error)
{
    struct gate_choice choice;

    ARRAY_EACH (text, &options->feature_gates) {
        if (!read_choice(arena, *text, &choice))
            return error_set(error, ERROR_USAGE,
                             "--feature-gates: \"%.200s\" is not NAME=true or NAME=false", *text);
        if (!check_choice(arena, &choice, error))
            return false;
    }
    set_gates(options, CURRENT_MINOR_VERSION);
    return true;
}

struct settings scheduler_settings(const struct scheduler_options *options, int64_t minor_version)
{
    struct scheduler_options copy = *options;

    set_gates(&copy, minor_version);
    return copy.settings;
}
