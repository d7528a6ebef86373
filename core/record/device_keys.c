#include "core/record/device_keys.h"

#include "core/base/text.h"

#define IS_AMONG(key, ...) is_among(key, (const char *const[]){__VA_ARGS__, NULL})

static bool is_among(const char *key, const char *const *keys)
{
    for (; *keys; keys++)
        if (text_equal(*keys, key))
            return true;
    return false;
}

bool key_describes_cards(const char *key)
{
    return text_starts_with(key, ASCEND_REGISTER_PREFIX) ||
           IS_AMONG(key, VGPU_REGISTER_ANNOTATION, GPUSHARE_UNHEALTHY_ANNOTATION,
                    ASCEND_SOFT_SPLIT_ANNOTATION);
}

bool key_is_about_locks(const char *key)
{
    return IS_AMONG(key, VGPU_LOCK_ANNOTATION, GPUSHARE_LOCK_ANNOTATION, ASCEND_LOCK_ANNOTATION,
                    LOCK_OWNER_ANNOTATION);
}

bool key_asks_for_devices(const char *key)
{
    return IS_AMONG(key, VGPU_MODE_ANNOTATION, VGPU_USE_IDS_ANNOTATION, VGPU_AVOID_IDS_ANNOTATION,
                    VGPU_USE_TYPES_ANNOTATION, VGPU_AVOID_TYPES_ANNOTATION,
                    VGPU_GROUP_POLICY_ANNOTATION, ASCEND_MODE_ANNOTATION, NUMA_POLICY_ANNOTATION);
}

bool key_gives_devices(const char *key)
{
    if (!text_starts_with(key, ASCEND_GIVEN_PREFIX))
        return IS_AMONG(key, VGPU_IDS_ANNOTATION, GPUSHARE_INDEX_ANNOTATION, CPUS_ANNOTATION);

    size_t length = strlen(key);
    return length > strlen(ASCEND_GIVEN_PREFIX ASCEND_GIVEN_SUFFIX) &&
           text_equal(key + length - strlen(ASCEND_GIVEN_SUFFIX), ASCEND_GIVEN_SUFFIX);
}
