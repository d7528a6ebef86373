#include "tests/core/plugins/dra_checks.h"

#include "core/base/text.h"
#include "core/record/reservation.h"

struct scenario *dra_scenario(const char *actions, const char *tiers)
{
    struct scenario *scenario = scenario_create(actions, tiers);

    given(scenario,
          "{kind: DeviceClass, metadata: {name: d}, spec: {" WHERE("device.driver == 'd'") "}}");
    return scenario;
}

void given_device_node(struct scenario *scenario, const char *name, int devices)
{
    struct buffer list = {0};

    for (int i = 0; i < devices; i++)
        buffer_printf(&list, "{name: g%d, attributes: {index: {int: %d}, pair: {int: %d}}},", i, i,
                      i / 2);
    given_node(scenario, name, "cpu: 16");
    given(scenario,
          "{kind: ResourceSlice, metadata: {name: %s}, spec: {driver: d, nodeName: %s,"
          " pool: {name: %s, generation: 1, resourceSliceCount: 1}, devices: [%s]}}",
          name, name, name, buffer_text(&list));
    buffer_deinit(&list);
}

void given_resource_claim(struct scenario *scenario, const char *name, const char *devices)
{
    given(scenario, "{kind: ResourceClaim, metadata: {name: %s}, spec: {devices: {%s}}}", name,
          devices);
}

void given_own_claims(struct scenario *scenario, const char *gang, int members, const char *devices)
{
    for (int i = 0; i < members; i++) {
        const char *name = arena_printf(&scenario->arena, "%s-%d", gang, i);

        given_resource_claim(scenario, name, devices);
        given_change(scenario, KIND_POD, name,
                     arena_printf(&scenario->arena,
                                  "spec: {resourceClaims: [{name: c, resourceClaimName: %s}]}",
                                  name));
    }
}

static void keep(void *context, struct write *write)
{
    ARRAY_PUSH(&((struct scenario *)context)->writes, write);
}

void when_writes_are_taken(struct scenario *scenario)
{
    core_take_writes(scenario->core, WRITES_ALL, keep, scenario);
}

void when_all_writes_land(struct scenario *scenario)
{
    do {
        when_writes_land(scenario);
        when_writes_are_taken(scenario);
    } while (scenario->writes.count);
}

void when_writes_are_lost(struct scenario *scenario)
{
    ARRAY_EACH (write, &scenario->writes)
        write_destroy(*write);
    scenario->writes.count = 0;
}

void when_pod_ends(struct scenario *scenario, const char *name)
{
    struct doc pod = scenario_object(scenario, KIND_POD, name);
    struct write write = {
        .type = WRITE_STATUS, .kind = KIND_RESOURCE_CLAIM, .namespace = "default"};

    when_deleted(scenario, KIND_POD, name);
    changes_add_release(&scenario->arena, &write.changes, doc_text(doc_path(&pod, "metadata.uid")));
    DOC_EACH_ITEM (entry, doc_path(&pod, "spec.resourceClaims")) {
        write.name = doc_text(doc_get(entry, "resourceClaimName"));

        struct doc claim = scenario_object(scenario, KIND_RESOURCE_CLAIM, write.name);
        write.uid = doc_text(doc_path(&claim, "metadata.uid"));
        when_write_lands(scenario, &write);
    }
}

const char *scenario_devices(struct scenario *scenario)
{
    const char *lines = "";

    ARRAY_EACH (decision, &scenario->verdict.decisions) {
        if (decision->type != DECISION_BIND)
            continue;
        lines = arena_printf(&scenario->arena, "%s%s", lines, decision->name);
        ARRAY_EACH (id, &decision->assignment.devices)
            lines = arena_printf(&scenario->arena, "%s %s", lines, *id + strlen("d/"));
        lines = arena_printf(&scenario->arena, "%s\n", lines);
    }
    return lines;
}
