/* cards.h - the GPUs and NPUs that a node's device plugin offers in shares. Texts are atoms. */
#ifndef TEPHRA_CORE_MODEL_CARDS_H
#define TEPHRA_CORE_MODEL_CARDS_H

#include "core/base/doc.h"
#include "core/model/pool.h"

/* A card's family is one of these, or the name of an Ascend type, such as Ascend310P. */
#define FAMILY_VGPU "/vgpu"
#define FAMILY_GPUSHARE "/gpushare"

#define GPUSHARE_NUMBER_RESOURCE "volcano.sh/gpu-number"
#define GPUSHARE_MEMORY_RESOURCE "volcano.sh/gpu-memory"
#define VGPU_NUMBER_RESOURCE "volcano.sh/vgpu-number"
#define VGPU_MEMORY_RESOURCE "volcano.sh/vgpu-memory"
#define VGPU_CORES_RESOURCE "volcano.sh/vgpu-cores"

enum {
    CARD_LIMIT = 256, /* Of one family on one node. Any further cards are not used. */
    ALL_CORES = 100,
    NO_NETWORK = -1,
};

struct card {
    const char *id;
    const char *type; /* "NVIDIA-Tesla T4"; NULL unless it is a vGPU card. */
    int64_t memory;   /* In the unit of its resource, as a rule MiB. At most INT32_MAX. */
    int64_t cores;
    int64_t slots;   /* How many containers may share it. */
    int64_t network; /* Of an Ascend card; else NO_NETWORK. */
    bool healthy;
};

/* A node's cards of one family, in the order of their indexes. There is at least one. */
struct card_set {
    const char *family;
    struct ARRAY_OF(struct card) cards;
    bool mig;               /* vGPU: the device plugin hands out MIG instances. */
    const char *soft_split; /* Ascend: the node's annotation hami-vnpu-core, or NULL. */
};

struct card_sets ARRAY_OF(struct card_set);

struct card_sets card_sets_read(struct interner *interner, struct arena *scratch,
                                const struct doc *node);
/* NULL if there is none. */
const struct card_set *card_sets_find(const struct card_sets *sets, const char *family);

#endif
