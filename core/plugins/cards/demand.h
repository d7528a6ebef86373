/* demand.h - what a pod asks of one kind of card, in that kind's terms. */
#ifndef TEPHRA_CORE_PLUGINS_CARDS_DEMAND_H
#define TEPHRA_CORE_PLUGINS_CARDS_DEMAND_H

#include "core/plugins/cards/config.h"

/* One container's request, or under gpushare the pod's. Amounts are for each card. */
struct card_request {
    int64_t count;      /* At least 1. */
    int64_t memory;     /* If `percentage` is negative. */
    int64_t percentage; /* Of the card's memory. */
    int64_t cores;
    bool alone; /* The card may have no other user. */
};

struct type_verdict {
    const char *type;
    bool allowed;
};

struct card_demand {
    const struct card_kind *kind;
    struct ARRAY_OF(struct card_request) requests; /* Empty if it asks for none. */
    bool is_scheduled;                             /* False: it only holds what it was given. */
    bool takes_lock;
    bool needs_cards; /* It may not go without, as it could on a node that registers none. */

    const char *mode; /* vGPU: the mode that it insists on, or NULL. */
    bool avoids_own_group;
    struct text_list use_ids; /* These two are sorted. */
    struct text_list avoid_ids;
    struct text_list types; /* In upper case. */
    bool types_are_wanted;  /* Else they are to be avoided. */
    struct ARRAY_OF(struct type_verdict) type_verdicts;

    bool soft_split; /* Ascend: it asks for hami-core, and so for no template. */

    struct kept_answer *kept_answers; /* In the first kind's, by node index: see answer.c. */
};

struct card_demand card_demand_read(struct arena *arena, const struct card_kind *kind,
                                    const struct container_requests *request);
/* Whether its lists of ids and types allow the card. Each type is looked up in them once. */
bool card_demand_allows(struct card_demand *demand, struct arena *arena, const struct card *card);
/* What the request takes of that card's memory, unless it is a MIG card; -1 if the kind's
 * templates have nothing for it. `template` receives the name of an Ascend template, or "". */
int64_t card_request_memory(const struct card_demand *demand, const struct card_request *request,
                            const struct card *card, const char **template);

/* An Ascend card has cores of its own, which hami-core counts as 100. */
static inline int64_t card_cores(const struct card_demand *demand, const struct card *card)
{
    return demand->soft_split ? ALL_CORES : card->cores;
}

#endif
