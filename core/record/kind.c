#include "core/record/kind.h"

#include "core/base/text.h"

#define DRA "resource.k8s.io/v1"
#define STORAGE "storage.k8s.io/v1"
#define VOLCANO "scheduling.volcano.sh/v1beta1"

static const struct kind_info KINDS[KIND_COUNT] = {
    [KIND_UNKNOWN] = {"", "", NULL, false, false},
    [KIND_NAMESPACE] = {"Namespace", "v1", "namespaces", false, true},
    [KIND_PRIORITY_CLASS] = {"PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", false,
                             true},
    [KIND_QUEUE] = {"Queue", VOLCANO, "queues", false, true},
    [KIND_NODE] = {"Node", "v1", "nodes", false, true},
    [KIND_CONFIG_MAP] = {"ConfigMap", "v1", "configmaps", true, false},
    [KIND_NUMA_TOPOLOGY] = {"Numatopology", "nodeinfo.volcano.sh/v1alpha1", "numatopologies", false,
                            false},
    [KIND_NODE_USAGE] = {"NodeUsage", "tephra/v1", NULL, false, false},
    [KIND_HYPER_NODE] = {"HyperNode", "topology.volcano.sh/v1alpha1", "hypernodes", false, false},
    [KIND_NODE_SHARD] = {"NodeShard", "shard.volcano.sh/v1alpha1", "nodeshards", false, false},
    [KIND_STORAGE_CLASS] = {"StorageClass", STORAGE, "storageclasses", false, false},
    [KIND_CSI_DRIVER] = {"CSIDriver", STORAGE, "csidrivers", false, false},
    [KIND_CSI_NODE] = {"CSINode", STORAGE, "csinodes", false, false},
    [KIND_CSI_STORAGE_CAPACITY] = {"CSIStorageCapacity", STORAGE, "csistoragecapacities", true,
                                   false},
    [KIND_VOLUME] = {"PersistentVolume", "v1", "persistentvolumes", false, false},
    [KIND_VOLUME_CLAIM] = {"PersistentVolumeClaim", "v1", "persistentvolumeclaims", true, false},
    [KIND_VOLUME_ATTACHMENT] = {"VolumeAttachment", STORAGE, "volumeattachments", false, false},
    [KIND_DEVICE_CLASS] = {"DeviceClass", DRA, "deviceclasses", false, false},
    [KIND_RESOURCE_SLICE] = {"ResourceSlice", DRA, "resourceslices", false, false},
    [KIND_RESOURCE_CLAIM] = {"ResourceClaim", DRA, "resourceclaims", true, false},
    [KIND_RESOURCE_QUOTA] = {"ResourceQuota", "v1", "resourcequotas", true, false},
    [KIND_DISRUPTION_BUDGET] = {"PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", true,
                                false},
    [KIND_SERVICE] = {"Service", "v1", "services", true, false},
    [KIND_REPLICATION_CONTROLLER] = {"ReplicationController", "v1", "replicationcontrollers", true,
                                     false},
    [KIND_REPLICA_SET] = {"ReplicaSet", "apps/v1", "replicasets", true, false},
    [KIND_STATEFUL_SET] = {"StatefulSet", "apps/v1", "statefulsets", true, false},
    [KIND_POD_GROUP] = {"PodGroup", VOLCANO, "podgroups", true, true},
    [KIND_POD] = {"Pod", "v1", "pods", true, true},
};

const struct kind_info *kind_info(enum kind kind)
{
    return &KINDS[kind];
}

enum kind kind_named(const char *name)
{
    enum kind kind = KIND_COUNT - 1;

    while (kind != KIND_UNKNOWN && !text_equal(KINDS[kind].name, name))
        kind--;
    return kind;
}
