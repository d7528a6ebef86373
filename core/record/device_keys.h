/* device_keys.h - the annotations through which node agents and the scheduler share devices. */
#ifndef TEPHRA_CORE_RECORD_DEVICE_KEYS_H
#define TEPHRA_CORE_RECORD_DEVICE_KEYS_H

#include <stdbool.h>

/* On a Node: its cards. */
#define VGPU_REGISTER_ANNOTATION "volcano.sh/node-vgpu-register"
#define GPUSHARE_UNHEALTHY_ANNOTATION "volcano.sh/gpu-unhealthy-ids"
#define ASCEND_REGISTER_PREFIX "hami.io/node-register-"
#define ASCEND_SOFT_SPLIT_ANNOTATION "hami-vnpu-core"

/* On a Node: its locks, and for whom tephra last took one. */
#define VGPU_LOCK_ANNOTATION "hamivgpu"
#define GPUSHARE_LOCK_ANNOTATION "gpu"
#define ASCEND_LOCK_ANNOTATION "hami.io/mutex.lock"
#define LOCK_OWNER_ANNOTATION "tephra/lock"

/* On a Pod: what it asks for. */
#define VGPU_MODE_ANNOTATION "volcano.sh/vgpu-mode"
#define VGPU_USE_IDS_ANNOTATION "volcano.sh/vgpu-use-gpuuuid"
#define VGPU_AVOID_IDS_ANNOTATION "volcano.sh/vgpu-nouse-gpuuuid"
#define VGPU_USE_TYPES_ANNOTATION "nvidia.com/use-gputype"
#define VGPU_AVOID_TYPES_ANNOTATION "nvidia.com/nouse-gputype"
#define VGPU_GROUP_POLICY_ANNOTATION "volcano.sh/vgpu-podgroup-policy"
#define ASCEND_MODE_ANNOTATION "huawei.com/vnpu-mode"
#define NUMA_POLICY_ANNOTATION "volcano.sh/numa-topology-policy"

/* On a Pod: what it was given. An Ascend type's name stands between the prefix and the suffix. */
#define VGPU_IDS_ANNOTATION "volcano.sh/vgpu-ids-new"
#define GPUSHARE_INDEX_ANNOTATION "volcano.sh/gpu-index"
#define ASCEND_GIVEN_PREFIX "hami.io/"
#define ASCEND_GIVEN_SUFFIX "-devices-allocated"
#define CPUS_ANNOTATION "tephra/cpus"

/* On a Pod, for accounts alone: its shares of cards in all, as a quantity. */
#define CARD_SHARES_ANNOTATION "tephra/card-shares"

#define DEVICE_CONFIG_KEY "device-config.yaml" /* In the device ConfigMap. */

/* Each of these tests for one of the groups above. */
bool key_describes_cards(const char *key);
bool key_is_about_locks(const char *key);
bool key_asks_for_devices(const char *key);
bool key_gives_devices(const char *key);

#endif
