/* Volcano stops at an argument of the wrong type here, so that is an error and not a warning. */
#include "core/plugins/nodes/strategy_conf.h"

#include "core/base/text.h"

enum {
    DEFAULT_WEIGHT = 10
};

struct strategy_reader {
    struct arena *arena;
    struct checker *checker;
};

/* The value if it is of that type, else NULL. DOC_REAL stands for any number. */
static const struct doc *expect(const struct strategy_reader *reader, const struct doc *value,
                                const char *name, enum doc_type type)
{
    if (!value || value->type == DOC_NULL)
        return NULL;
    if (value->type == type || (type == DOC_REAL && value->type == DOC_INTEGER))
        return value;
    if (reader->checker)
        checker_report(
            reader->checker, SEVERITY_ERROR, value, "resource-strategy-fit: %s must be %s, not %s",
            name, type == DOC_REAL ? "a number" : doc_type_name(type), doc_type_name(value->type));
    return NULL;
}

static bool same_but_for_case(const char *left, const char *right)
{
    for (; *left && (*left | 0x20) == (*right | 0x20); left++)
        right++;
    return !*left && !*right;
}

static const struct doc *field(const struct strategy_reader *reader, const struct doc *map,
                               const char *name, enum doc_type type)
{
    DOC_EACH_MEMBER (member, map)
        if (same_but_for_case(name, member->key))
            return expect(reader, &member->value, name, type);
    return NULL;
}

/* `names` ends with NULL. */
static void report_strangers(const struct strategy_reader *reader, const struct doc *map,
                             const char *const *names)
{
    struct text_list known = {0};

    if (!reader->checker)
        return;
    for (; *names; names++)
        ARENA_PUSH(reader->arena, &known, *names);
    DOC_EACH_MEMBER (member, map) {
        bool found = false;

        ARRAY_EACH (name, &known)
            found |= same_but_for_case(*name, member->key);
        if (!found)
            checker_report_unknown(reader->checker, SEVERITY_IGNORED, &member->value, "key",
                                   member->key, &known);
    }
}

static int64_t whole(const struct doc *number, int64_t otherwise)
{
    double value = doc_real(number, (double)otherwise);

    return value > INT32_MAX ? INT32_MAX : (value > INT32_MIN ? (int64_t)value : INT32_MIN);
}

static void read_strategy(const struct strategy_reader *reader, struct strategy_conf *conf,
                          const struct doc_member *member)
{
    const struct doc *entry = expect(reader, &member->value, member->key, DOC_MAP);
    const struct doc *type = field(reader, entry, "type", DOC_STRING);
    int64_t weight = whole(field(reader, entry, "weight", DOC_REAL), 1);
    const char *star = strchr(member->key, '*');
    size_t length = star ? (size_t)(star - member->key) : strlen(member->key);
    bool packs = text_equal(doc_text(type), MOST_ALLOCATED);
    bool is_pattern = star && length && !star[1];

    report_strangers(reader, entry, (const char *const[]){"type", "weight", NULL});
    if (reader->checker && type && !packs && !text_equal(doc_text(type), LEAST_ALLOCATED))
        checker_report(reader->checker, SEVERITY_IGNORED, type,
                       "resource-strategy-fit: type \"%s\" is not " MOST_ALLOCATED
                       ", and so is taken for " LEAST_ALLOCATED,
                       doc_text(type));
    if (reader->checker && star && !is_pattern)
        checker_report(reader->checker, SEVERITY_IGNORED, &member->value,
                       "resource-strategy-fit: \"%s\" is ignored: a * must end a longer name",
                       member->key);
    if (!star || is_pattern)
        ARENA_PUSH(reader->arena, &conf->strategies,
                   {arena_copy_span(reader->arena, member->key, length), is_pattern, packs,
                    MAXIMUM(weight, 1)});
}

/* Sorted, without the empty ones; none if the section is not enabled. */
static struct text_list listed_resources(const struct strategy_reader *reader,
                                         const struct doc *section)
{
    bool enabled = doc_boolean(field(reader, section, "enable", DOC_BOOLEAN), false);
    struct text_list parts =
        text_split(reader->arena, doc_text(field(reader, section, "resources", DOC_STRING)), ',');
    struct text_list names = {0};

    ARRAY_EACH (part, &parts)
        if (enabled && **part)
            ARENA_PUSH(reader->arena, &names, *part);
    ARRAY_SORT(&names, text_list_order);
    return names;
}

static const struct doc *numbers(const struct strategy_reader *reader, const struct doc *section,
                                 const char *name)
{
    const struct doc *map = field(reader, section, name, DOC_MAP);

    DOC_EACH_MEMBER (member, map)
        expect(reader, &member->value, member->key, DOC_REAL);
    return map;
}

static void read_scarce(const struct strategy_reader *reader, struct strategy_conf *conf,
                        const struct doc *section)
{
    struct text_list names = listed_resources(reader, section);
    const struct doc *weights = numbers(reader, section, "resourceWeight");
    int64_t weight = whole(field(reader, section, "weight", DOC_REAL), 0);

    report_strangers(
        reader, section,
        (const char *const[]){"enable", "resources", "weight", "resourceWeight", NULL});
    for (uint32_t i = 0; i < names.count; i++) {
        int64_t given = whole(doc_get(weights, names.items[i]), 1);
        struct scarce_resource resource = {names.items[i], given < 0 ? 1 : given};

        conf->scarce_total += resource.weight;
        if (!i || !text_equal(names.items[i - 1], resource.name))
            ARENA_PUSH(reader->arena, &conf->scarce, resource);
    }
    conf->scarce_weight = conf->scarce_total ? MAXIMUM(weight, 0) : 0;
}

static double ratio(const struct strategy_reader *reader, const struct doc *ratios,
                    const char *resource, const char *part)
{
    double value =
        doc_real(doc_get(ratios, arena_printf(reader->arena, "%s.%s", resource, part)), 1);

    return value < 0 ? 1 : value;
}

static void read_proportions(const struct strategy_reader *reader, struct strategy_conf *conf,
                             const struct doc *section)
{
    struct text_list names = listed_resources(reader, section);
    const struct doc *ratios = numbers(reader, section, "resourceProportion");

    report_strangers(reader, section,
                     (const char *const[]){"enable", "resources", "resourceProportion", NULL});
    ARRAY_EACH (name, &names)
        ARENA_PUSH(
            reader->arena, &conf->proportions,
            {*name, ratio(reader, ratios, *name, "cpu"), ratio(reader, ratios, *name, "memory")});
}

static const struct doc *argument(const struct strategy_reader *reader, const struct doc *arguments,
                                  const char *name, enum doc_type type)
{
    return expect(reader, doc_get(arguments, name), name, type);
}

struct strategy_conf strategy_conf_read(struct arena *arena, const struct doc *arguments,
                                        struct checker *checker)
{
    const struct strategy_reader reader = {arena, checker};
    const struct doc *resources = argument(&reader, arguments, "resources", DOC_MAP);
    int64_t weight = whole(argument(&reader, arguments, "resourceStrategyFitWeight", DOC_REAL), -1);
    struct strategy_conf conf = {.weight = weight < 0 ? DEFAULT_WEIGHT : weight};

    DOC_EACH_MEMBER (member, resources)
        read_strategy(&reader, &conf, member);
    if (!doc_count(resources)) {
        ARENA_PUSH(arena, &conf.strategies, {.name = "cpu", .weight = 1});
        ARENA_PUSH(arena, &conf.strategies, {.name = "memory", .weight = 1});
    }
    read_scarce(&reader, &conf, argument(&reader, arguments, "sra", DOC_MAP));
    read_proportions(&reader, &conf, argument(&reader, arguments, "proportional", DOC_MAP));
    return conf;
}

const struct strategy *strategy_for(const struct strategy_conf *conf, const char *resource)
{
    const struct strategy *best = NULL;

    ARRAY_EACH (strategy, &conf->strategies) {
        if (!strategy->is_prefix && text_equal(strategy->name, resource))
            return strategy;
        if (strategy->is_prefix && text_starts_with(resource, strategy->name) &&
            (!best || strlen(strategy->name) > strlen(best->name)))
            best = strategy;
    }
    return best;
}
