/* choice.h - which of a node's cards a pod would get. */
#ifndef TEPHRA_CORE_PLUGINS_CARDS_CHOICE_H
#define TEPHRA_CORE_PLUGINS_CARDS_CHOICE_H

#include "core/plugins/cards/table.h"

enum card_policy {
    CARDS_UNORDERED,
    CARDS_BINPACK,
    CARDS_SPREAD,
};

/* Why a card, or a node's cards, will not do. */
enum card_lack {
    LACKS_NOTHING,
    /* An eviction may help. */
    LACKS_MEMORY,
    LACKS_CORES,
    LACKS_SLOT,
    LACKS_SOLITUDE, /* It has a user, and the pod wants none, or not that one. */
    LACKS_INSTANCE,
    /* None can. */
    LACKS_SIZE,
    LACKS_TEMPLATE,
    LACKS_HEALTH,
    LACKS_SELECTION,
    LACKS_MODE,
    LACKS_CARDS,
};

struct card_question {
    struct card_table *table;
    const struct node_cards *cards;
    struct card_demand *demand;
    enum card_policy policy;
    enum card_time time;
    const bool *barred; /* By card index: it has a pod that this one may not join. Or NULL. */

    struct card_use *uses_after; /* Optional: receives the uses, with the pod's, by card index. */
    /* Both are optional, and are appended to in the arena. */
    struct card_shares *shares;
    struct text_list *sentences; /* After a refusal: what each card lacks. */
    struct arena *arena;
};

/* The node must have such cards. On success, adds the choice's score to *score. */
enum card_lack cards_choose(const struct card_question *question, double *score);
/* Whether the card, with that use, could take the share too. */
bool card_has_room(const struct card *card, const struct card_use *use,
                   const struct card_use *share);

#endif
