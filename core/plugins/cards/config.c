#include "core/plugins/cards/config.h"

#include "core/base/text.h"
#include "core/record/device_keys.h"

static const char *text_or(const struct doc *text, const char *otherwise)
{
    return *doc_text(text) ? doc_text(text) : otherwise;
}

static int64_t amount_of(const struct doc *map, const char *key)
{
    return MAXIMUM(doc_int32(doc_get(map, key), 0), 0);
}

struct device_config_name device_config_named_by(const struct doc *arguments)
{
    return (struct device_config_name){
        text_or(doc_get(arguments, ARGUMENT_MAP_NAMESPACE), "kube-system"),
        text_or(doc_get(arguments, ARGUMENT_MAP_NAME), "volcano-vgpu-device-config")};
}

struct device_config_name device_config_needed_by(const struct config_record *config)
{
    ARRAY_EACH (file, &config->files)
        DOC_EACH_ITEM (tier, doc_get(&file->document, "tiers")) {
            const struct doc *arguments =
                doc_get(doc_find(doc_get(tier, "plugins"), "name", DEVICESHARE_NAME), "arguments");

            if (argument_boolean(arguments, ARGUMENT_VGPU, false) ||
                argument_boolean(arguments, ARGUMENT_ASCEND, false))
                return device_config_named_by(arguments);
        }
    return (struct device_config_name){"", ""};
}

const struct stored *device_config_find(const struct store *store, const struct doc *arguments)
{
    struct device_config_name map = device_config_named_by(arguments);

    return store_find(store, KIND_CONFIG_MAP, map.namespace, map.name);
}

/* A ConfigMap that leaves out the count's name would let every pod by without a card. */
static struct card_kind vgpu_kind(const struct doc *nvidia)
{
    return (struct card_kind){
        .scheme = SCHEME_VGPU,
        .family = FAMILY_VGPU,
        .lock = VGPU_LOCK_ANNOTATION,
        .count = text_or(doc_get(nvidia, "resourceCountName"), VGPU_NUMBER_RESOURCE),
        .memory = text_or(doc_get(nvidia, "resourceMemoryName"), VGPU_MEMORY_RESOURCE),
        .percentage = doc_text(doc_get(nvidia, "resourceMemoryPercentageName")),
        .cores = text_or(doc_get(nvidia, "resourceCoreName"), VGPU_CORES_RESOURCE),
        .mig_models = doc_get(nvidia, "knownMigGeometries"),
        .memory_factor = MAXIMUM(amount_of(nvidia, "gpuMemoryFactor"), 1),
    };
}

static struct card_kind ascend_kind(struct arena *arena, const char *type, const char *count,
                                    const char *memory)
{
    return (struct card_kind){.scheme = SCHEME_ASCEND,
                              .family = type,
                              .lock = ASCEND_LOCK_ANNOTATION,
                              .count = count,
                              .memory = memory,
                              .percentage = "",
                              .cores = arena_printf(arena, "%s-core", count)};
}

static struct card_kind default_ascend_kind(struct arena *arena)
{
    struct card_kind kind =
        ascend_kind(arena, "Ascend310P", "huawei.com/Ascend310P", "huawei.com/Ascend310P-memory");

    kind.whole_memory = 21527;
    kind.most_memory = 24576;
    ARENA_PUSH(arena, &kind.templates, {"vir01", 3072});
    ARENA_PUSH(arena, &kind.templates, {"vir02", 6144});
    ARENA_PUSH(arena, &kind.templates, {"vir04", 12288});
    return kind;
}

static int template_order(const void *left, const void *right)
{
    const struct ascend_template *first = left;
    const struct ascend_template *second = right;

    return first->memory != second->memory ? COMPARE(first->memory, second->memory)
                                           : strcmp(first->name, second->name);
}

static void add_ascend_kinds(struct arena *arena, struct card_kinds *kinds, const struct doc *vnpus)
{
    const struct doc *configs = doc_get(vnpus, "configs");

    DOC_EACH_ITEM (config, configs) {
        const char *type = doc_text(doc_get(config, "commonWord"));
        struct card_kind kind = ascend_kind(arena, type, doc_text(doc_get(config, "resourceName")),
                                            doc_text(doc_get(config, "resourceMemoryName")));

        kind.whole_memory = amount_of(config, "memoryAllocatable");
        kind.most_memory = amount_of(config, "memoryCapacity");
        kind.soft_split = doc_boolean(doc_get(vnpus, "hamiVnpuCore"), false);
        DOC_EACH_ITEM (item, doc_get(config, "templates"))
            ARENA_PUSH(arena, &kind.templates,
                       {doc_text(doc_get(item, "name")), amount_of(item, "memory")});
        ARRAY_SORT(&kind.templates, template_order);
        if (*type && doc_find(configs, "commonWord", type) == config)
            ARENA_PUSH(arena, kinds, kind);
    }
}

struct card_kinds card_kinds_read(struct arena *arena, const struct store *store,
                                  const struct doc *arguments)
{
    const struct stored *map = device_config_find(store, arguments);
    const struct doc *config =
        map && !map->object.fault ? doc_get(doc_get(map->doc, "data"), DEVICE_CONFIG_KEY) : NULL;
    bool by_number = argument_boolean(arguments, ARGUMENT_GPU_NUMBER, false);
    struct card_kinds kinds = {0};

    if (argument_boolean(arguments, ARGUMENT_VGPU, false))
        ARENA_PUSH(arena, &kinds, vgpu_kind(doc_get(config, "nvidia")));
    if (by_number || argument_boolean(arguments, ARGUMENT_GPU_MEMORY, false))
        ARENA_PUSH(arena, &kinds,
                   {SCHEME_GPUSHARE, FAMILY_GPUSHARE, GPUSHARE_LOCK_ANNOTATION,
                    GPUSHARE_NUMBER_RESOURCE, GPUSHARE_MEMORY_RESOURCE, "", "",
                    .by_number = by_number});
    if (!argument_boolean(arguments, ARGUMENT_ASCEND, false))
        return kinds;
    if (config)
        add_ascend_kinds(arena, &kinds, doc_get(config, "vnpus"));
    else
        ARENA_PUSH(arena, &kinds, default_ascend_kind(arena));
    return kinds;
}
