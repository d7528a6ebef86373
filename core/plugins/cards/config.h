/* config.h - the kinds of card that deviceshare schedules: its arguments and the device ConfigMap.
 */
#ifndef TEPHRA_CORE_PLUGINS_CARDS_CONFIG_H
#define TEPHRA_CORE_PLUGINS_CARDS_CONFIG_H

#include "core/cycle/cycle.h"
#include "core/device_config.h"

#define DEVICESHARE_NAME "deviceshare"
#define ARGUMENT_GPU_MEMORY "deviceshare.GPUSharingEnable"
#define ARGUMENT_GPU_NUMBER "deviceshare.GPUNumberEnable"
#define ARGUMENT_VGPU "deviceshare.VGPUEnable"
#define ARGUMENT_ASCEND "deviceshare.AscendHAMiVNPUEnable"
#define ARGUMENT_MAP_NAME "deviceshare.KnownGeometriesCMName"
#define ARGUMENT_MAP_NAMESPACE "deviceshare.KnownGeometriesCMNamespace"

enum card_scheme {
    SCHEME_VGPU,
    SCHEME_GPUSHARE,
    SCHEME_ASCEND,
};

struct ascend_template {
    const char *name;
    int64_t memory;
};

struct card_kind {
    enum card_scheme scheme;
    const char *family; /* See cards.h. An atom while a cycle has the kind. */
    const char *lock;   /* The annotation that locks a node. */
    /* Resource names, or "". */
    const char *count;
    const char *memory;
    const char *percentage;
    const char *cores;

    bool by_number; /* gpushare: a pod takes part if it asks for cards, and not if for memory. */

    const struct doc *mig_models; /* vGPU: knownMigGeometries. */
    int64_t memory_factor;        /* From the unit of the memory resource to that of those. */

    struct ARRAY_OF(struct ascend_template) templates; /* Ascend, like the rest. Smallest first. */
    int64_t whole_memory;                              /* What a pod gets of a whole card, */
    int64_t most_memory;                               /* and the most that it may ask of one. */
    bool soft_split;                                   /* On a node that does not say. */
};

struct card_kinds ARRAY_OF(struct card_kind);

struct device_config_name device_config_named_by(const struct doc *arguments);
/* NULL if there is none. It may be set aside. */
const struct stored *device_config_find(const struct store *store, const struct doc *arguments);
/* The kinds that the arguments enable. They borrow from the store. */
struct card_kinds card_kinds_read(struct arena *arena, const struct store *store,
                                  const struct doc *arguments);

#endif
