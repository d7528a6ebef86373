/* volume_checks.h - claims and volumes for scenarios. Snippets are merged into the object. */
#ifndef TEPHRA_TESTS_CORE_PLUGINS_VOLUME_CHECKS_H
#define TEPHRA_TESTS_CORE_PLUGINS_VOLUME_CHECKS_H

#include "tests/core/plugins/node_checks.h"

#define MOUNT(claim) "{name: " claim ", persistentVolumeClaim: {claimName: " claim "}}"
#define MOUNTS(mounts) "spec: {volumes: [" mounts "]}"
#define ONLY_ON(key, value)                                                        \
    "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: " key \
    ", operator: In, values: [" value "]}]}]}}"

/* A zoned scenario with the WaitForFirstConsumer classes `local`, which has no provisioner, and
 * `cloud`, whose driver is disk.example.com. `arguments` are those of predicates. */
struct scenario *storage_scenario(const char *arguments);
/* Unbound, for 10Gi. */
void given_claim(struct scenario *scenario, const char *name, const char *class,
                 const char *snippet);
/* Available, of 10Gi and the class `local`. */
void given_volume(struct scenario *scenario, const char *name, const char *snippet);
/* What the PersistentVolume controller does. */
void when_claim_is_bound(struct scenario *scenario, const char *claim, const char *volume);
/* A claim that is bound to a volume of disk.example.com with the same name. */
void given_disk(struct scenario *scenario, const char *name, const char *snippet);

#endif
