/* mig.h - the instances into which a card in MIG mode can be cut.
 *
 * A card's model allows some groups of instances. Its first user decides the group, which then
 * lasts until the card is empty. An instance is named by its group and its position in that. */
#ifndef TEPHRA_CORE_PLUGINS_CARDS_MIG_H
#define TEPHRA_CORE_PLUGINS_CARDS_MIG_H

#include "core/plugins/cards/config.h"

enum {
    MIG_POSITION_LIMIT = 64 /* A card has at most seven. */
};

/* The instances of one card that are in use. Zeroed, there are none. */
struct mig_use {
    const struct doc *group;
    uint64_t positions; /* As bits. All of them, if its users disagree on the group. */
};

struct mig_instance {
    const struct doc *group; /* NULL: there is no such instance. */
    uint32_t position;
    int64_t memory; /* In the unit of the memory resource. */
};

/* The groups that the card's model allows; NULL if it has none. */
const struct doc *mig_groups(const struct card_kind *kind, const struct card *card);
const char *mig_group_name(const struct doc *group);
/* The instance that a share names. */
struct mig_instance mig_named(const struct card_kind *kind, const struct card *card,
                              const struct card_share *share);
/* The smallest free instance with that much memory, in the first group that has one. */
struct mig_instance mig_choose(const struct card_kind *kind, const struct card *card,
                               struct mig_use use, int64_t memory);
void mig_use_add(struct mig_use *use, struct mig_use other);

#endif
