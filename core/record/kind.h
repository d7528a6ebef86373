/* kind.h - the kinds of object that scheduling reads. */
#ifndef TEPHRA_CORE_RECORD_KIND_H
#define TEPHRA_CORE_RECORD_KIND_H

#include <stdbool.h>

/* Records hold a kind's name, not its number. The order is that of checkpoints and dumps. */
enum kind {
    KIND_UNKNOWN,
    KIND_NAMESPACE,
    KIND_PRIORITY_CLASS,
    KIND_QUEUE,
    KIND_CONFIG_MAP, /* Only the one that configures devices. */
    KIND_NODE,
    KIND_NUMA_TOPOLOGY,
    KIND_NODE_USAGE, /* tephra's own: one node's load, from a metrics server. */
    KIND_HYPER_NODE,
    KIND_NODE_SHARD,
    KIND_STORAGE_CLASS,
    KIND_CSI_DRIVER,
    KIND_CSI_NODE,
    KIND_CSI_STORAGE_CAPACITY,
    KIND_VOLUME,
    KIND_VOLUME_CLAIM,
    KIND_VOLUME_ATTACHMENT,
    KIND_DEVICE_CLASS,
    KIND_RESOURCE_SLICE,
    KIND_RESOURCE_CLAIM,
    KIND_RESOURCE_QUOTA,
    KIND_DISRUPTION_BUDGET,
    KIND_SERVICE,
    KIND_REPLICATION_CONTROLLER,
    KIND_REPLICA_SET,
    KIND_STATEFUL_SET,
    KIND_POD_GROUP,
    KIND_POD,
    KIND_COUNT,
};

struct kind_info {
    const char *name;        /* PodGroup */
    const char *api_version; /* scheduling.volcano.sh/v1beta1 */
    const char *plural;      /* podgroups; NULL if no API server has the kind. */
    bool namespaced;
    bool required; /* Nothing can be scheduled without it. */
};

const struct kind_info *kind_info(enum kind kind);
/* KIND_UNKNOWN if there is none. */
enum kind kind_named(const char *name);

#endif
