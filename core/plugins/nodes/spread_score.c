/* spread_score.c - scores nodes by how crowded a plan's domains are. It may run over every node for
 * every pod, so its loops go by index and avoid divisions. */
#include "core/plugins/nodes/logarithm.h"
#include "core/plugins/nodes/spread.h"

/* The nodes being scored that are not ignored. */
struct entrants {
    uint32_t count;
    const uint32_t *indexes;
    const uint32_t *places;     /* In the group; NULL if they are all of it. */
    const uint32_t *stands_for; /* The group's. */
    double *crowding;
};

static struct entrants find_entrants(struct domain_counts *counted_pods,
                                     const struct spread_plan *plan, const struct candidates *group)
{
    struct entrants entrants = {
        group->nodes.count, group->indexes, .stands_for = group->stands_for,
        .crowding = ARENA_ARRAY(&counted_pods->scratch, double, group->nodes.count)};

    ARRAY_EACH (count, &plan->counts) {
        if (!plan->needs_all_keys || !count->map->has_unlabelled)
            continue;

        uint32_t *indexes = ARENA_ARRAY(&counted_pods->scratch, uint32_t, entrants.count);
        uint32_t *places = ARENA_ARRAY(&counted_pods->scratch, uint32_t, entrants.count);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < entrants.count; i++) {
            indexes[kept] = entrants.indexes[i];
            places[kept] = entrants.places ? entrants.places[i] : i;
            kept += count->map->of_node[entrants.indexes[i]] != NO_DOMAIN;
        }
        entrants = (struct entrants){kept, indexes, places, entrants.stands_for, entrants.crowding};
    }
    return entrants;
}

static uint32_t count_nodes(struct entrants entrants)
{
    uint32_t count = 0;

    if (!entrants.stands_for)
        return entrants.count;
    for (uint32_t i = 0; i < entrants.count; i++)
        count += entrants.stands_for[entrants.places ? entrants.places[i] : i];
    return count;
}

/* A node without the label is in the domain of "". */
static uint32_t count_domains(struct domain_counts *counted_pods, const struct domain_map *map,
                              struct entrants entrants)
{
    bool *seen = ARENA_ARRAY(&counted_pods->scratch, bool, map->count + 1);
    uint32_t blank = map->blank == NO_DOMAIN ? map->count : map->blank;
    uint32_t possible = map->count + (map->has_unlabelled && map->blank == NO_DOMAIN);
    uint32_t count = 0;

    for (uint32_t i = 0; i < entrants.count && count < possible; i++) {
        uint32_t domain = map->of_node[entrants.indexes[i]];

        domain = domain == NO_DOMAIN ? blank : domain;
        count += !seen[domain];
        seen[domain] = true;
    }
    return count;
}

static void add_crowding(struct domain_counts *counted_pods, const struct spread_count *count,
                         struct entrants entrants)
{
    const uint32_t *of_node = count->map->of_node;
    const int64_t *pods = count->pods->by_domain;
    bool per_node = count->per_node;
    uint32_t size =
        per_node ? count_nodes(entrants) : count_domains(counted_pods, count->map, entrants);
    double factor = logarithm(size + 2);
    double slack = (double)(count->max_skew - 1);

    for (uint32_t i = 0; i < entrants.count; i++) {
        uint32_t index = entrants.indexes[i];

        if (of_node[index] != NO_DOMAIN)
            entrants.crowding[i] +=
                (double)pods[per_node ? index : of_node[index]] * factor + slack;
    }
}

/* Halves go away from zero. */
static int64_t nearest_integer(double value)
{
    int64_t whole = (int64_t)value;
    double rest = value - (double)whole;

    return whole + (rest >= 0.5) - (rest <= -0.5);
}

struct scale {
    int64_t lowest;
    int64_t highest;
    double weight;
};

static struct scale scale_of(struct entrants entrants, int64_t weight)
{
    double least = entrants.crowding[0];
    double most = 0;

    for (uint32_t i = 0; i < entrants.count; i++) {
        least = MINIMUM(least, entrants.crowding[i]);
        most = MAXIMUM(most, entrants.crowding[i]);
    }
    return (struct scale){nearest_integer(least), nearest_integer(most), (double)weight};
}

static double score_of(struct scale scale, double crowding)
{
    int64_t percent =
        scale.highest
            ? 100 * (scale.highest + scale.lowest - nearest_integer(crowding)) / scale.highest
            : 100;

    return scale.weight * (double)percent;
}

void spread_score(struct domain_counts *counted_pods, const struct spread_plan *plan,
                  const struct candidates *group, int64_t weight, double *sums)
{
    struct entrants entrants = find_entrants(counted_pods, plan, group);

    if (!entrants.count)
        return;
    ARRAY_EACH (count, &plan->counts)
        add_crowding(counted_pods, count, entrants);

    /* Crowding takes few values, so their scores are remembered, each under its whole part. */
    const struct scale scale = scale_of(entrants, weight);
    struct known {
        double crowding;
        double score;
    } known[64];
    known[0] = (struct known){entrants.crowding[0], score_of(scale, entrants.crowding[0])};
    for (size_t i = 1; i < COUNT_OF(known); i++)
        known[i] = known[0];
    for (uint32_t i = 0; i < entrants.count; i++) {
        double crowding = entrants.crowding[i];
        struct known *entry = &known[(uint64_t)(int64_t)crowding % COUNT_OF(known)];

        if (entry->crowding != crowding)
            *entry = (struct known){crowding, score_of(scale, crowding)};
        sums[entrants.places ? entrants.places[i] : i] += entry->score;
    }
}
