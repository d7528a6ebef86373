#include "tests/core/plugins/card_checks.h"

#include "core/base/text.h"

void given_vgpu_node(struct scenario *scenario, const char *name, const char *cards)
{
    given(scenario,
          "{kind: Node, metadata: {name: %s, annotations: {volcano.sh/node-vgpu-register: '%s'}},"
          " status: {allocatable: &room {pods: 110, cpu: 100, memory: 100Gi,"
          "  volcano.sh/vgpu-number: 1k, volcano.sh/vgpu-memory: 1M, volcano.sh/vgpu-cores: 1M},"
          " capacity: *room}}",
          name, cards);
}

void given_device_config(struct scenario *scenario, const char *config)
{
    given(scenario,
          "{kind: ConfigMap, metadata: {name: volcano-vgpu-device-config, namespace: kube-system},"
          " data: {device-config.yaml: {%s}}}",
          config);
}

const char *scenario_cards(struct scenario *scenario)
{
    const char *text = "";

    ARRAY_EACH (decision, &scenario->verdict.decisions) {
        const struct text_list *ids = &decision->assignment.devices;

        if (decision->type != DECISION_BIND)
            continue;
        text = arena_printf(&scenario->arena, "%s%s %s", text, decision->name, decision->node);
        ARRAY_EACH (id, ids)
            text =
                arena_printf(&scenario->arena, "%s%s%s", text, id == ids->items ? " " : ",", *id);
        text = arena_printf(&scenario->arena, "%s\n", text);
    }
    return text;
}

const char *scenario_annotation(struct scenario *scenario, enum kind kind, const char *name,
                                const char *key)
{
    struct doc object = scenario_object(scenario, kind, name);

    return doc_text(doc_get(doc_path(&object, "metadata.annotations"), key));
}

const char *binding_annotation(struct scenario *scenario, const char *pod, const char *key)
{
    ARRAY_EACH (write, &scenario->writes)
        if ((*write)->type == WRITE_BIND && text_equal((*write)->name, pod))
            return doc_text(doc_get(doc_path(&(*write)->changes, "metadata.annotations"), key));
    return NULL;
}
