#include "core/conf_check.h"

#include "core/base/text.h"
#include "core/config/policies.h"
#include "core/metrics_source.h"

static bool expect(struct checker *checker, const struct doc *value, enum doc_type type,
                   const char *what)
{
    if (value && value->type != DOC_NULL && value->type != type)
        checker_report(checker, SEVERITY_ERROR, value, "%s must be %s, not %s", what,
                       doc_type_name(type), doc_type_name(value->type));
    return doc_is(value, type);
}

static void check_keys(struct checker *checker, const struct doc *map, const char *what,
                       const struct text_list *known)
{
    DOC_EACH_MEMBER (member, map)
        if (!text_list_has(known, member->key))
            checker_report_unknown(checker, SEVERITY_IGNORED, &member->value, what, member->key,
                                   known);
}

static const struct action *check_action_name(struct checker *checker, enum severity severity,
                                              const struct doc *where, const char *name)
{
    struct text_list known = {0};

    if (action_named(name))
        return action_named(name);
    for (const struct action *const *action = ACTIONS; *action; action++)
        ARENA_PUSH(checker->arena, &known, (*action)->name);
    checker_report_unknown(checker, severity, where, "action", name, &known);
    return NULL;
}

static struct text_list check_actions(struct checker *checker, const struct doc *document)
{
    const struct doc *actions = doc_get(document, "actions");
    struct text_list names = text_split(checker->arena, doc_text(actions), ',');

    if (!actions)
        checker_report(checker, SEVERITY_ERROR, document, "\"actions\" is missing");
    if (!expect(checker, actions, DOC_STRING, "\"actions\""))
        return names;
    ARRAY_EACH (name, &names) {
        if (**name)
            check_action_name(checker, SEVERITY_ERROR, actions, *name);
        else
            checker_report(checker, SEVERITY_ERROR, actions, "\"actions\" has an empty name");
    }
    return names;
}

static void check_configurations(struct checker *checker, const struct doc *configurations)
{
    const struct text_list keys = {(const char *[]){"name", "arguments"}, 2, 2};

    expect(checker, configurations, DOC_LIST, "\"configurations\"");
    DOC_EACH_ITEM (entry, configurations) {
        const struct doc *name = doc_get(entry, "name");
        const struct doc *arguments = doc_get(entry, "arguments");

        if (!expect(checker, entry, DOC_MAP, "an entry of \"configurations\""))
            continue;
        check_keys(checker, entry, "key", &keys);
        expect(checker, arguments, DOC_MAP, "\"arguments\"");

        const struct action *action =
            check_action_name(checker, SEVERITY_IGNORED, name ? name : entry, doc_text(name));
        if (action && doc_find(configurations, "name", action->name) != entry)
            checker_report(checker, SEVERITY_IGNORED, name,
                           "only the first entry for \"%s\" counts", action->name);
        else if (action)
            checker_check_arguments(checker, arguments, action->arguments);
    }
}

static void report_unknown_plugin(struct checker *checker, const struct doc *where,
                                  const char *name)
{
    struct text_list known = {0};

    for (const struct plugin *const *plugin = PLUGINS; *plugin; plugin++)
        ARENA_PUSH(checker->arena, &known, (*plugin)->name);
    checker_report_unknown(checker, SEVERITY_IGNORED, where, "plugin", name, &known);
}

static void check_plugin(struct checker *checker, const struct doc *entry)
{
    const struct doc *name = doc_get(entry, "name");
    const struct doc *arguments = doc_get(entry, "arguments");
    const struct plugin *plugin = plugin_named(doc_text(name));
    struct text_list keys = {0};

    ARENA_PUSH(checker->arena, &keys, "name");
    ARENA_PUSH(checker->arena, &keys, "arguments");
    for (size_t which = 0; which < SWITCH_COUNT; which++) {
        ARENA_PUSH(checker->arena, &keys, SWITCH_NAMES[which]);
        expect(checker, doc_get(entry, SWITCH_NAMES[which]), DOC_BOOLEAN, SWITCH_NAMES[which]);
    }
    check_keys(checker, entry, "switch", &keys);
    expect(checker, arguments, DOC_MAP, "\"arguments\"");
    if (!plugin) {
        report_unknown_plugin(checker, name ? name : entry, doc_text(name));
        return;
    }
    checker_check_arguments(checker, arguments, plugin->arguments);
    if (plugin->check)
        plugin->check(arguments, checker);
}

static void check_tier(struct checker *checker, const struct doc *tier)
{
    const struct text_list keys = {(const char *[]){"plugins"}, 1, 1};
    const struct doc *plugins = doc_get(tier, "plugins");

    check_keys(checker, tier, "key", &keys);
    expect(checker, plugins, DOC_LIST, "\"plugins\"");
    DOC_EACH_ITEM (entry, plugins) {
        if (!expect(checker, entry, DOC_MAP, "a plugin"))
            continue;
        check_plugin(checker, entry);
        if (text_equal(doc_text(doc_get(entry, "name")), "drf") &&
            switch_is_on(switches_read(entry), SWITCH_HIERARCHY) &&
            doc_find(plugins, "name", "proportion"))
            checker_report(checker, SEVERITY_ERROR, entry,
                           "proportion and drf with hierarchy enabled conflicts");
    }
}

/* A tier that names no victim passes the question on, so gang protects only its own tier. */
static void advise_on_gangs(struct checker *checker, const struct doc *tiers, const char *action,
                            enum plugin_switch which, const struct text_list *naming_victims)
{
    bool has_gang = false;
    const struct doc *unguarded = NULL;

    DOC_EACH_ITEM (tier, tiers) {
        const struct doc *plugins = doc_get(tier, "plugins");
        const struct doc *gang = doc_find(plugins, "name", "gang");

        if (doc_find(plugins, "name", "least-harm"))
            return;
        has_gang |= gang != NULL;
        DOC_EACH_ITEM (entry, gang && switch_is_on(switches_read(gang), which) ? NULL : plugins)
            if (!unguarded && switch_is_on(switches_read(entry), which) &&
                text_list_has(naming_victims, doc_text(doc_get(entry, "name"))))
                unguarded = entry;
    }
    if (has_gang && unguarded)
        checker_report(checker, SEVERITY_ADVICE, unguarded,
                       "%s can take a gang below its minimum: \"%s\" names victims in a tier that "
                       "gang does not guard",
                       action, doc_text(doc_get(unguarded, "name")));
}

bool conf_check(struct arena *arena, const struct doc *document, struct finding_list *findings)
{
    const struct text_list keys = {
        (const char *[]){"actions", "tiers", "configurations", "metrics"}, 4, 4};
    const struct text_list preempting = {
        (const char *[]){"priority", "conformance", "drf", "pdb", "cdp", "tdm"}, 6, 6};
    const struct text_list reclaiming = {
        (const char *[]){"conformance", "proportion", "capacity", "pdb", "cdp"}, 5, 5};
    struct checker checker = {arena, findings, false};
    const struct doc *tiers = doc_get(document, "tiers");

    expect(&checker, document, DOC_MAP, "a conf");
    if (checker.invalid)
        return false;
    check_keys(&checker, document, "key", &keys);

    struct text_list actions = check_actions(&checker, document);
    expect(&checker, tiers, DOC_LIST, "\"tiers\"");
    DOC_EACH_ITEM (tier, tiers)
        if (expect(&checker, tier, DOC_MAP, "a tier"))
            check_tier(&checker, tier);
    check_configurations(&checker, doc_get(document, "configurations"));
    expect(&checker, doc_get(document, "metrics"), DOC_MAP, "\"metrics\"");
    metrics_source_check(&checker, document);
    if (text_list_has(&actions, "preempt"))
        advise_on_gangs(&checker, tiers, "preempt", SWITCH_PREEMPTABLE, &preempting);
    if (text_list_has(&actions, "reclaim"))
        advise_on_gangs(&checker, tiers, "reclaim", SWITCH_RECLAIMABLE, &reclaiming);
    return !checker.invalid;
}
