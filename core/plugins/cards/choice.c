/* choice.c - cards are chosen container by container, greedily, as Volcano chooses them.
 *
 * For each request every card is tested against its use so far, the pod's earlier containers
 * included. Of those that pass, the policy's first are taken. There is no backtracking. A choice
 * costs the containers times the cards, times the cards that one container asks for. */
#include "core/plugins/cards/choice.h"

#include <inttypes.h>

#include "core/base/text.h"

enum {
    NETWORK_SCORE = 10
};

/* One card, as the request in hand finds it. */
struct card_offer {
    struct card_use use;
    struct card_use share; /* What the request would add. */
    enum card_lack lack;
    bool is_taken; /* By any request of the pod. */
    bool leads;    /* It is the first that some request took. */
};

struct card_chooser {
    const struct card_question *question;
    const struct card *cards;
    uint32_t count;
    enum card_scheme scheme;
    struct card_offer offers[CARD_LIMIT];
};

/* Testing. */

static bool splits_softly(const struct node_cards *cards)
{
    const char *annotation = cards->set->soft_split;

    return annotation ? text_equal(annotation, "true") : cards->kind->soft_split;
}

static bool has_its_mode(const struct card_question *question)
{
    const struct card_demand *demand = question->demand;

    if (demand->mode)
        return text_equal(demand->mode, question->cards->mig ? "mig" : "hami-core");
    return !demand->soft_split || splits_softly(question->cards);
}

bool card_has_room(const struct card *card, const struct card_use *use,
                   const struct card_use *share)
{
    return use->users < card->slots && use->memory + share->memory <= card->memory &&
           use->cores + share->cores <= MAXIMUM(card->cores, ALL_CORES) &&
           !(use->mig.positions & share->mig.positions) &&
           (!use->mig.positions || !share->mig.positions || use->mig.group == share->mig.group);
}

static enum card_lack offer_instance(const struct card_kind *kind, const struct card *card,
                                     struct card_offer *offer)
{
    struct mig_instance instance = mig_choose(kind, card, offer->use.mig, offer->share.memory);

    if (!instance.group)
        return LACKS_INSTANCE;
    offer->share.memory = instance.memory;
    offer->share.mig = (struct mig_use){instance.group, UINT64_C(1) << instance.position};
    return LACKS_NOTHING;
}

/* What no eviction could mend is tested first. Sets offer->share. */
static enum card_lack test_card(const struct card_question *question, uint32_t index,
                                const struct card_request *request, struct card_offer *offer)
{
    const struct card *card = &question->cards->set->cards.items[index];
    const struct card_kind *kind = question->cards->kind;
    const struct card_use *use = &offer->use;
    const char *template;
    int64_t memory = card_request_memory(question->demand, request, card, &template);
    int64_t cores = card_cores(question->demand, card);

    offer->share = (struct card_use){.memory = memory, .cores = request->cores, .users = 1};
    if (!card->healthy)
        return LACKS_HEALTH;
    if (!card_demand_allows(question->demand, question->table->cycle->arena, card))
        return LACKS_SELECTION;
    if (memory < 0)
        return LACKS_TEMPLATE;
    if (memory > card->memory || request->cores > cores || !card->slots ||
        (question->cards->mig && !mig_choose(kind, card, (struct mig_use){0}, memory).group))
        return LACKS_SIZE;
    if (kind->scheme == SCHEME_ASCEND && offer->is_taken)
        return LACKS_CARDS;
    if (use->users >= card->slots)
        return LACKS_SLOT;
    if (use->memory + memory > card->memory)
        return LACKS_MEMORY;
    if (use->cores + request->cores > cores || (cores && use->cores == cores))
        return LACKS_CORES;
    if ((question->barred && question->barred[index]) ||
        (use->users && (request->alone || (request->cores == ALL_CORES && cores == ALL_CORES))))
        return LACKS_SOLITUDE;
    return question->cards->mig ? offer_instance(kind, card, offer) : LACKS_NOTHING;
}

static const char *describe_lack(const struct card_chooser *chooser, uint32_t index)
{
    static const char *const fixed[] = {
        [LACKS_NOTHING] = "would do",
        [LACKS_SOLITUDE] = "has a user that the pod may not share it with",
        [LACKS_INSTANCE] = "has no free MIG instance that is large enough",
        [LACKS_TEMPLATE] = "has no template for that memory: several cards must be whole",
        [LACKS_HEALTH] = "is unhealthy",
        [LACKS_SELECTION] = "is not of a type and UUID that the pod accepts",
        [LACKS_CARDS] = "goes to another of the pod's containers",
    };
    const struct card *card = &chooser->cards[index];
    const struct card_offer *offer = &chooser->offers[index];
    struct arena *arena = chooser->question->arena;
    int64_t cores = card_cores(chooser->question->demand, card);

    switch (offer->lack) {
    case LACKS_MEMORY:
        return arena_printf(
            arena, "has %" PRId64 " of its %" PRId64 " memory free, and %" PRId64 " is needed",
            MAXIMUM(card->memory - offer->use.memory, 0), card->memory, offer->share.memory);
    case LACKS_CORES:
        return arena_printf(
            arena, "has %" PRId64 " of its %" PRId64 " cores free, and %" PRId64 " are needed",
            MAXIMUM(cores - offer->use.cores, 0), cores, MAXIMUM(offer->share.cores, 1));
    case LACKS_SLOT:
        return arena_printf(arena, "has all its %" PRId64 " slots in use", card->slots);
    case LACKS_SIZE:
        return arena_printf(arena,
                            "is too small for %" PRId64 " memory and %" PRId64
                            " cores: it has %" PRId64 " and %" PRId64 "%s",
                            offer->share.memory, offer->share.cores, card->memory, cores,
                            chooser->question->cards->mig ? ", in MIG instances" : "");
    default:
        return fixed[offer->lack];
    }
}

static void describe_refusal(const struct card_chooser *chooser, int64_t wanted, int64_t passing)
{
    const struct card_question *question = chooser->question;

    if (wanted > 1)
        ARENA_PUSH(question->arena, question->sentences,
                   arena_printf(question->arena,
                                "%" PRId64 " cards are needed, and %" PRId64 " would do", wanted,
                                passing));
    for (uint32_t i = 0; i < chooser->count; i++)
        if (chooser->offers[i].lack)
            ARENA_PUSH(question->arena, question->sentences,
                       arena_printf(question->arena, "card %s %s", chooser->cards[i].id,
                                    describe_lack(chooser, i)));
}

/* Tests every card. If too few pass, returns the mildest lack that explains why. */
static enum card_lack test_cards(struct card_chooser *chooser, const struct card_request *request)
{
    enum card_lack mildest[2] = {LACKS_CARDS, LACKS_CARDS}; /* That an eviction may mend; or not. */
    int64_t passing = 0;
    int64_t hopeful = 0;

    for (uint32_t i = 0; i < chooser->count; i++) {
        struct card_offer *offer = &chooser->offers[i];
        enum card_lack lack = offer->lack = test_card(chooser->question, i, request, offer);
        bool hopeless = lack >= LACKS_SIZE;

        passing += !lack;
        hopeful += !hopeless;
        if (lack)
            mildest[hopeless] = MINIMUM(mildest[hopeless], lack);
    }
    if (passing >= request->count)
        return LACKS_NOTHING;
    if (chooser->question->sentences)
        describe_refusal(chooser, request->count, passing);
    return mildest[hopeful < request->count];
}

/* Taking. */

/* An Ascend card's, from before the pod came. */
static double ascend_score(const struct card_chooser *chooser, uint32_t index)
{
    const struct card_question *question = chooser->question;
    const struct card_use *use = &question->cards->uses[question->time][index];
    int64_t memory = chooser->cards[index].memory;

    if (!memory || question->policy == CARDS_UNORDERED)
        return 0;
    if (question->policy == CARDS_SPREAD)
        return use->users ? 0 : 100;
    return 100 * ((double)use->memory / (double)memory);
}

/* Whether the card `later` goes before one of a lower index. */
static bool goes_first(const struct card_chooser *chooser, uint32_t later, uint32_t earlier)
{
    const struct card_use *first = &chooser->offers[earlier].use;
    const struct card_use *second = &chooser->offers[later].use;

    if (chooser->scheme == SCHEME_GPUSHARE)
        return false;
    if (chooser->scheme == SCHEME_ASCEND)
        return ascend_score(chooser, later) > ascend_score(chooser, earlier);
    if (chooser->question->policy == CARDS_BINPACK)
        return second->memory > first->memory;
    return chooser->question->policy == CARDS_UNORDERED || second->users < first->users;
}

static bool heeds_networks(const struct card_chooser *chooser)
{
    bool heeds = chooser->scheme == SCHEME_ASCEND &&
                 text_starts_with(chooser->question->cards->kind->family, "Ascend910");

    for (uint32_t i = 0; heeds && i < chooser->count; i++)
        heeds = chooser->cards[i].network != NO_NETWORK;
    return heeds;
}

/* The network with the most cards that pass, or else that lead, and how many those are. */
static uint32_t largest_network(const struct card_chooser *chooser, bool leading, int64_t *network)
{
    uint32_t most = 0;

    for (uint32_t i = 0; i < chooser->count; i++) {
        uint32_t size = 0;

        for (uint32_t j = 0; j < chooser->count; j++)
            size += chooser->cards[j].network == chooser->cards[i].network &&
                    (leading ? chooser->offers[j].leads : !chooser->offers[j].lack);
        if (size > most) {
            most = size;
            *network = chooser->cards[i].network;
        }
    }
    return most;
}

/* Of the cards that pass, in that network unless it is NO_NETWORK. There must be one. */
static uint32_t first_card(const struct card_chooser *chooser, int64_t network)
{
    uint32_t best = CARD_LIMIT;

    for (uint32_t i = 0; i < chooser->count; i++)
        if (!chooser->offers[i].lack &&
            (network == NO_NETWORK || chooser->cards[i].network == network) &&
            (best == CARD_LIMIT || goes_first(chooser, i, best)))
            best = i;
    ASSERT(best < CARD_LIMIT);
    return best;
}

static void note_share(const struct card_chooser *chooser, uint32_t index)
{
    const struct card_question *question = chooser->question;
    const struct mig_use *mig = &chooser->offers[index].share.mig;
    struct card_share share = {.family = question->cards->kind->family,
                               .card = chooser->cards[index].id};

    if (mig->positions) {
        share.mig_group = mig_group_name(mig->group);
        share.mig_position = (uint32_t)__builtin_ctzll(mig->positions);
    }
    ARENA_PUSH(question->arena, question->shares, share);
}

/* Returns their score. */
static double take_cards(struct card_chooser *chooser, int64_t count, bool by_network)
{
    int64_t network = NO_NETWORK;
    uint32_t left_in_network = 0;
    double score = 0;

    for (int64_t taken = 0; taken < count; taken++, left_in_network--) {
        if (by_network && !left_in_network)
            left_in_network = largest_network(chooser, false, &network);

        uint32_t index = first_card(chooser, network);
        struct card_offer *offer = &chooser->offers[index];
        int64_t memory = chooser->cards[index].memory;
        card_use_add(&offer->use, &offer->share);
        offer->lack = LACKS_CARDS;
        offer->is_taken = true;
        offer->leads |= !taken;
        if (chooser->question->shares)
            note_share(chooser, index);
        if (chooser->scheme == SCHEME_ASCEND && !taken)
            score += ascend_score(chooser, index);
        if (chooser->scheme == SCHEME_VGPU && chooser->question->policy == CARDS_BINPACK && memory)
            score += 100 * ((double)offer->use.memory / (double)memory);
    }
    return score;
}

enum card_lack cards_choose(const struct card_question *question, double *score)
{
    const struct card_demand *demand = question->demand;
    struct card_chooser chooser; /* Not zeroed: it is large, and few of its offers are used. */
    double sum = 0;

    if (!has_its_mode(question))
        return LACKS_MODE;
    chooser.question = question;
    chooser.cards = question->cards->set->cards.items;
    chooser.count = question->cards->set->cards.count;
    chooser.scheme = demand->kind->scheme;
    for (uint32_t i = 0; i < chooser.count; i++) {
        chooser.offers[i].use = question->cards->uses[question->time][i];
        chooser.offers[i].is_taken = chooser.offers[i].leads = false;
    }

    bool by_network = heeds_networks(&chooser);
    ARRAY_EACH (request, &demand->requests) {
        enum card_lack lack = test_cards(&chooser, request);

        if (lack)
            return lack;
        sum += take_cards(&chooser, request->count, by_network);
    }

    for (uint32_t i = 0; question->uses_after && i < chooser.count; i++)
        question->uses_after[i] = chooser.offers[i].use;

    int64_t network;
    if (by_network)
        sum += NETWORK_SCORE *
               ((double)largest_network(&chooser, true, &network) / demand->requests.count);
    *score += sum;
    return LACKS_NOTHING;
}
