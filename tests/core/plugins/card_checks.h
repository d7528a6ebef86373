/* card_checks.h - nodes with cards, pods that ask for them, and what their binds say. */
#ifndef TEPHRA_TESTS_CORE_PLUGINS_CARD_CHECKS_H
#define TEPHRA_TESTS_CORE_PLUGINS_CARD_CHECKS_H

#include "tests/support/scenario.h"

/* For a conf's tiers. */
#define DEVICESHARE(arguments) "{name: deviceshare, arguments: {" arguments "}}"
#define VGPU(arguments) DEVICESHARE("deviceshare.VGPUEnable: true, " arguments)

/* For a gang's .pod: containers that have these limits and no others. */
#define ASKING(limits) "{name: c, resources: {limits: {" limits "}, requests: {" limits "}}}"
#define CONTAINERS(list) "spec: {containers: [" list "]}"
#define SHARE(count, memory, cores)                                               \
    ASKING("volcano.sh/vgpu-number: " #count ", volcano.sh/vgpu-memory: " #memory \
           ", volcano.sh/vgpu-cores: " #cores)
#define ANNOTATED(annotations) ", metadata: {annotations: {" annotations "}}"
#define HOLDING(ids) ANNOTATED("volcano.sh/vgpu-ids-new: '" ids "'")

/* One entry of a node's register: a T4 with 1000 of memory and 4 slots. */
#define CARD(id) #id ",4,1000,NVIDIA-T4,true,hami-core:"

/* Its totals never stand in the way, so that only single cards do. */
void given_vgpu_node(struct scenario *scenario, const char *name, const char *cards);
/* `config` is the parsed form of device-config.yaml. */
void given_device_config(struct scenario *scenario, const char *config);

/* The last cycle's binds, one a line: "POD NODE DEVICE,DEVICE". */
const char *scenario_cards(struct scenario *scenario);
#define then_cards_are(scenario, expected) ck_assert_str_eq(scenario_cards(scenario), expected)
/* Of the object as last observed; "" if it has none. */
const char *scenario_annotation(struct scenario *scenario, enum kind kind, const char *name,
                                const char *key);
/* Of the pod's Binding among the writes taken; "" if it has none, and NULL if there is no such. */
const char *binding_annotation(struct scenario *scenario, const char *pod, const char *key);

#endif
