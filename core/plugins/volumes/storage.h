/* storage.h - claims and volumes as one cycle sees them, decoded when first asked for.
 *
 * It includes what is reserved and not yet written: by open binds, and by the cycle's own trials.
 * All policies share it, so that no two pods are given one volume. */
#ifndef TEPHRA_CORE_PLUGINS_VOLUMES_STORAGE_H
#define TEPHRA_CORE_PLUGINS_VOLUMES_STORAGE_H

#include "core/cycle/cycle.h"

/* What counts against a node's attach limit. Both are atoms, or NULL if nothing does. */
struct attachment {
    const char *driver;
    const char *id;
};

struct volume {
    const struct stored *stored;
    const char *class_name;
    struct quantity size;
    const struct labels *labels;
    bool has_affinity;
    struct node_terms affinity;
    struct attachment attachment;
    bool reserved;
};

struct volume_claim {
    const struct stored *stored;
    const char *class_name;
    const struct doc *class; /* NULL if it is not there. */
    struct quantity size;
    struct selector selector;
    const char *volume_name;
    struct volume *volume; /* The one that it names, if that exists. */
    bool bound;
    bool awaits_consumer; /* The scheduler must choose for it. */
    struct attachment attachment;
    struct ARRAY_OF(struct volume *) earmarked; /* By their claimRef; made with the offers. */

    /* While it has interners, the choice for it: a volume, or else a node to provision for. */
    uint32_t interners;
    struct volume *chosen_volume;
    const char *chosen_node;
    bool ordered;    /* An open bind waits for it. */
    bool remembered; /* That wait is in this cycle's memory. */
    bool overdue;    /* A bind has waited for it in vain, and is not to be tried again yet. */
};

struct claim_list ARRAY_OF(struct volume_claim *);

struct storage {
    struct cycle *cycle;
    struct arena scratch;
    struct table decoded; /* By their stored objects. */
    struct table holding; /* A set of the tasks whose trials hold claims. */
    bool reviewed;        /* By volume_waits_review(). */

    /* Each made on first use. */
    bool has_offers;
    struct selector_index available; /* Unclaimed volumes, by node affinity. */
    bool has_capacities;
    struct selector_index capacities;
    struct node_drivers *drivers; /* By node index. */
    struct text_list driver_names;
    struct complaint *complaints;
};

/* The cycle's own. */
struct storage *storage_get(struct cycle *cycle);
/* When the cycle closes. It may be called more than once. */
void storage_close(struct cycle *cycle);

/* NULL if there is none. */
struct volume_claim *storage_claim(struct storage *storage, const char *namespace,
                                   const char *name);
struct volume *storage_volume(struct storage *storage, const char *name);

/* The first interner makes the choice, and it ends with the last. */
void claim_hold(struct volume_claim *claim, struct volume *volume, const char *node_name);
void claim_release(struct volume_claim *claim);

bool volume_reaches(const struct volume *volume, const struct node *node);
/* Of a claim or a volume. */
const char *storage_class_name(const struct doc *object);
/* 0 if it is absent. */
struct quantity storage_quantity(const struct doc *doc);

#endif
