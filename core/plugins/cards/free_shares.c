#include "core/plugins/cards/free_shares.h"

#include "core/plugins/cards/answer.h"
#include "core/plugins/declarations.h"

/* The node's cards of the first kind that it has; else NULL. */
static const struct node_cards *cards_of(const struct instance *self, const struct node *node)
{
    struct card_table *table = self ? self->state : NULL;

    for (uint32_t i = 0; table && i < table->kinds.count; i++)
        if (card_sets_find(&node->machine.card_sets, table->kinds.items[i].family))
            return card_table_node(table, node, &table->kinds.items[i]);
    return NULL;
}

static struct card_demand *demand_for(const struct instance *self, const struct shape *shape,
                                      const struct node_cards *cards)
{
    struct card_table *table = self->state;
    struct card_demand *demands = shape ? card_table_demands(table, shape) : NULL;
    struct card_demand *demand = demands ? &demands[cards->kind - table->kinds.items] : NULL;

    return demand && demand->is_scheduled ? demand : NULL;
}

bool node_free_shares(const struct policy *policy, const struct node *node,
                      const struct shape *shape, struct free_shares *free)
{
    const struct instance *self = policy_plugin(policy, &deviceshare_plugin);
    const struct node_cards *cards = cards_of(self, node);
    struct card_use after[CARD_LIMIT];
    double score = 0;

    free->count = 0;
    if (!cards)
        return true;

    struct card_question question = {.table = self->state,
                                     .cards = cards,
                                     .demand = demand_for(self, shape, cards),
                                     .policy = ((const struct deviceshare *)self->settings)->policy,
                                     .time = CARDS_FUTURE,
                                     .uses_after = after};
    if (question.demand && cards_choose(&question, &score))
        return false;
    for (uint32_t i = 0; i < cards->set->cards.count; i++) {
        const struct card *card = &cards->set->cards.items[i];
        const struct card_use *use = question.demand ? &after[i] : &cards->uses[CARDS_FUTURE][i];

        if (card->healthy)
            free->milli[free->count++] =
                use->users < card->slots ? 1000 - card_use_milli(card, NULL, use) : 0;
    }
    return true;
}

struct asked_shares shape_asked_shares(const struct policy *policy, const struct node *node,
                                       const struct shape *shape)
{
    const struct instance *self = policy_plugin(policy, &deviceshare_plugin);
    const struct node_cards *cards = cards_of(self, node);
    const struct card_demand *demand = cards ? demand_for(self, shape, cards) : NULL;
    struct asked_shares asked = {0};

    for (uint32_t i = 0; demand && i < demand->requests.count; i++) {
        const struct card_request *request = &demand->requests.items[i];
        const struct card *card = &cards->set->cards.items[0];
        const char *template;
        int64_t memory = card_request_memory(demand, request, card, &template);
        struct card_use use = {.memory = memory < 0 ? card->memory : memory,
                               .cores = request->cores};

        asked.count += request->count;
        asked.milli = MAXIMUM(asked.milli, card_use_milli(card, demand, &use));
    }
    return asked;
}
