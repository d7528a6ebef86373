/* Random gangs with random claims, under evictions, slow writes and restarts. After every write
 * that lands, no device serves the pods of two claims; at rest, no claim is reserved for a pod
 * without a node. TEPHRA_FULL=1 runs more seeds. */
#include <stdlib.h>

#include "core/base/text.h"
#include "core/record/pack.h"
#include "core/record/reservation.h"
#include "tests/core/plugins/dra_checks.h"

struct dra_story {
    struct scenario *scenario;
    uint64_t random;
    int gangs;
    int binds;
    int evictions;
};

static const char *const SPECS[] = {
    WANTING(""),
    WANTING("count: 2"),
    WANTING("count: 2") ", constraints: [{matchAttribute: d/pair}]",
    WANTING("allocationMode: All, " WHERE("device.attributes['d'].pair == 1")),
    WANTING(WHERE("!has(device.attributes['d'].index)")),
    ("requests: [{name: r, firstAvailable: [{name: a, deviceClassName: d, count: 3},"
     " {name: b, deviceClassName: d}]}]"),
};

static int draw(struct dra_story *story, int limit)
{
    return random_below(&story->random, limit);
}

static struct doc objects_of(struct dra_story *story, enum kind kind)
{
    struct arena *arena = &story->scenario->arena;
    struct object_list objects = core_list(story->scenario->core, kind, arena);
    struct doc list = DOC_EMPTY_LIST;

    ARRAY_EACH (object, &objects) {
        struct doc borrowed = unpack_trusted(arena, (*object)->kept);

        doc_push(arena, &list, doc_copy(arena, &borrowed));
    }
    return list;
}

static const struct doc *with_name(const struct doc *list, const char *name)
{
    DOC_EACH_ITEM (object, list)
        if (text_equal(doc_text(doc_path(object, "metadata.name")), name))
            return object;
    return NULL;
}

static void then_bound_pods_have_their_own_devices(struct dra_story *story)
{
    struct arena *arena = &story->scenario->arena;
    struct doc pods = objects_of(story, KIND_POD);
    struct doc claims = objects_of(story, KIND_RESOURCE_CLAIM);
    struct doc owners = DOC_EMPTY_MAP;

    DOC_EACH_ITEM (pod, &pods) {
        const char *node = doc_text(doc_path(pod, "spec.nodeName"));

        DOC_EACH_ITEM (entry, *node ? doc_path(pod, "spec.resourceClaims") : NULL) {
            const char *name = doc_text(doc_get(entry, "resourceClaimName"));
            const struct doc *claim = with_name(&claims, name);

            ck_assert_msg(doc_find(resource_claim_consumers(claim), "uid",
                                   doc_text(doc_path(pod, "metadata.uid"))),
                          "%s is not reserved for a pod that is bound", name);
            DOC_EACH_ITEM (result, allocation_results(resource_claim_allocation(claim))) {
                const char *id = allocation_result_id(arena, result);
                const char *pool = doc_text(doc_get(result, "pool"));
                const struct doc *owner = doc_get(&owners, id);

                ck_assert_msg(!owner || text_equal(doc_text(owner), name), "%s is given twice", id);
                ck_assert(text_equal(pool, node) || text_equal(pool, "fabric"));
                doc_put(arena, &owners, id, doc_of_text(name));
            }
        }
    }
}

static void add_gang(struct dra_story *story)
{
    struct scenario *scenario = story->scenario;
    const char *name = arena_printf(&scenario->arena, "g%d", story->gangs++);
    const char *spec = SPECS[draw(story, COUNT_OF(SPECS))];
    struct gang gang = {.members = 1 + draw(story, 3)};

    gang.minimum = 1 + draw(story, gang.members);
    gang.priority = draw(story, 3);
    gang.each = draw(story, 6) ? "cpu: 3" : "";
    gang.queue = draw(story, 3) ? "default" : "other";
    if (draw(story, 4)) {
        scenario_add_gang(scenario, name, gang);
        given_own_claims(scenario, name, gang.members, spec);
        return;
    }
    gang.pod = arena_printf(&scenario->arena,
                            "spec: {resourceClaims: [{name: c, resourceClaimName: shared%d}]}",
                            draw(story, 2));
    scenario_add_gang(scenario, name, gang);
}

/* The first `count` land, in their order. */
static void land(struct dra_story *story, uint32_t count)
{
    struct scenario *scenario = story->scenario;

    for (; count && scenario->writes.count; count--) {
        struct write *write = scenario->writes.items[0];

        memmove(scenario->writes.items, scenario->writes.items + 1,
                --scenario->writes.count * sizeof(write));
        when_write_lands(scenario, write);
        story->binds += write->type == WRITE_BIND;
        story->evictions += write->type == WRITE_EVICT;
        if (write->type == WRITE_BIND || write->kind == KIND_RESOURCE_CLAIM)
            then_bound_pods_have_their_own_devices(story);
        write_destroy(write);
        when_writes_are_taken(scenario);
    }
}

/* Terminating pods go, and each other pod with a chance of one in `odds`. */
static void end_pods(struct dra_story *story, int odds)
{
    struct doc pods = objects_of(story, KIND_POD);

    DOC_EACH_ITEM (pod, &pods)
        if (doc_path(pod, "metadata.deletionTimestamp") || (odds && !draw(story, odds)))
            when_pod_ends(story->scenario, doc_text(doc_path(pod, "metadata.name")));
}

static void then_no_reservation_is_left_over(struct dra_story *story)
{
    struct doc pods = objects_of(story, KIND_POD);
    struct doc claims = objects_of(story, KIND_RESOURCE_CLAIM);

    DOC_EACH_ITEM (claim, &claims) {
        ck_assert(!resource_claim_allocation(claim) == !resource_claim_consumers(claim));
        DOC_EACH_ITEM (consumer, resource_claim_consumers(claim)) {
            const struct doc *pod = with_name(&pods, doc_text(doc_get(consumer, "name")));

            /* One for a pod that has gone is the claim controller's to remove. */
            ck_assert_msg(!pod || doc_path(pod, "spec.nodeName"), "%s stays reserved",
                          doc_text(doc_path(claim, "metadata.name")));
        }
    }
}

static void tell(struct dra_story *story)
{
    struct scenario *scenario = story->scenario;

    given_queue(scenario, "other", "deserved: {cpu: 24}, capability: {deviceclass/d: 6}");
    given_device_node(scenario, "n1", 4);
    given_device_node(scenario, "n2", 4);
    given(scenario, "{kind: ResourceSlice, metadata: {name: fabric}, spec: {driver: d,"
                    " allNodes: true, pool: {name: fabric, resourceSliceCount: 1},"
                    " devices: [{name: f0, attributes: {pair: {int: 9}}}]}}");
    given_resource_claim(scenario, "shared0", SPECS[1]);
    given_resource_claim(scenario, "shared1", SPECS[4]);
    for (int step = 0; step < 14; step++) {
        add_gang(story);
        when_cycle_runs(scenario);
        land(story, (uint32_t)draw(story, 16));
        if (!draw(story, 2))
            end_pods(story, 8);
        if (!draw(story, 6)) {
            when_writes_are_lost(scenario);
            when_restarted(scenario);
        }
        when_time_passes(scenario, draw(story, 8) * SECOND_MS);
    }
    for (int round = 0; round < 4; round++) {
        when_time_passes(scenario, MINUTE_MS);
        end_pods(story, 0);
        when_cycle_runs(scenario);
        land(story, UINT32_MAX);
    }
    then_no_reservation_is_left_over(story);
}

TEST_EACH(no_device_is_given_twice_and_no_claim_stays_reserved_in_vain, seed_count(1, 100))
{
    struct dra_story story = {0};

    for (int seed = 20 * _i; seed < 20 * (_i + 1); seed++) {
        story.random = (uint64_t)seed;
        story.scenario = dra_scenario("enqueue, allocate, preempt, reclaim, backfill",
                                      "priority, gang | predicates, capacity, binpack");
        tell(&story);
        scenario_destroy(story.scenario);
    }
    ck_assert_int_gt(story.binds, 100);
    ck_assert_int_gt(story.evictions, 0);
}
