#include "core/plugins/cards/table.h"

#include <string.h>

struct known_request {
    const struct container_requests *request;
    struct card_demand *demands;
};

struct card_table *card_table_open(struct cycle *cycle, const struct doc *arguments)
{
    struct card_table *table = ARENA_NEW(cycle->arena, struct card_table);

    table->cycle = cycle;
    table->kinds = card_kinds_read(cycle->arena, &cycle->model->store, arguments);
    ARRAY_EACH (kind, &table->kinds)
        kind->family = intern_text(&cycle->interner, kind->family);
    return table;
}

void card_table_close(struct card_table *table)
{
    table_deinit(&table->demands);
}

static bool is_about(const void *known, const void *request)
{
    return ((const struct known_request *)known)->request == request;
}

struct card_demand *card_table_demands(struct card_table *table, const struct shape *shape)
{
    const struct container_requests *request = shape->devices;
    struct arena *arena = table->cycle->arena;

    if (!request)
        return NULL;
    if (!table->last || table->last->request != request)
        table->last = table_find(&table->demands, request->shared.hash, is_about, request);
    if (table->last)
        return table->last->demands;

    struct known_request *known = ARENA_NEW(arena, struct known_request);
    struct card_demand *demands = ARENA_ARRAY(arena, struct card_demand, table->kinds.count);
    known->request = request;
    for (uint32_t i = 0; i < table->kinds.count; i++) {
        demands[i] = card_demand_read(arena, &table->kinds.items[i], request);
        if (demands[i].requests.count)
            known->demands = demands;
    }
    table_insert(&table->demands, request->shared.hash, known);
    return known->demands;
}

void card_use_add(struct card_use *use, const struct card_use *other)
{
    use->memory += other->memory;
    use->cores += other->cores;
    use->users += other->users;
    if (other->mig.positions)
        mig_use_add(&use->mig, other->mig);
}

int32_t card_use_milli(const struct card *card, const struct card_demand *demand,
                       const struct card_use *use)
{
    int64_t cores = demand ? card_cores(demand, card) : card->cores;
    int64_t of_memory = card->memory ? 1000 * MINIMUM(use->memory, card->memory) / card->memory : 0;

    return (int32_t)MAXIMUM(of_memory, cores ? 1000 * MINIMUM(use->cores, cores) / cores : 0);
}

/* False if the node has no such card. */
static bool resolve(const struct node_cards *cards, const struct card_demand *demand,
                    const struct card_share *share, struct held_share *held)
{
    const struct card_set *set = cards->set;

    for (held->card = 0; set->cards.items[held->card].id != share->card;)
        if (++held->card == set->cards.count)
            return false;

    const struct card *card = &set->cards.items[held->card];
    int64_t memory = card_request_memory(demand, held->request, card, &held->template);
    held->request_memory = memory < 0 ? card->memory : memory;
    held->use = (struct card_use){
        .memory = held->request_memory, .cores = held->request->cores, .users = 1};

    struct mig_instance instance =
        cards->mig ? mig_named(cards->kind, card, share) : (struct mig_instance){0};
    if (instance.group) {
        held->use.memory = instance.memory;
        held->use.mig = (struct mig_use){instance.group, UINT64_C(1) << instance.position};
    }
    return true;
}

bool share_cursor_next(struct share_cursor *cursor, struct held_share *held)
{
    const struct holdings *holdings = task_holdings(cursor->task);
    const struct card_kind *kind = cursor->cards->kind;

    if (!holdings || cursor->next_share == holdings->shares.count)
        return false;

    const struct card_demand *demand = card_table_demands(cursor->table, cursor->task->pod.shape);
    if (!demand)
        return false;
    demand += kind - cursor->table->kinds.items;
    while (cursor->next_share < holdings->shares.count &&
           cursor->request < demand->requests.count) {
        const struct card_share *share = &holdings->shares.items[cursor->next_share++];

        if (share->family != kind->family)
            continue;
        held->request = &demand->requests.items[cursor->request];
        if (++cursor->taken == held->request->count) {
            cursor->request++;
            cursor->taken = 0;
        }
        if (resolve(cursor->cards, demand, share, held))
            return true;
    }
    return false;
}

void card_uses_add_task(struct card_table *table, const struct node_cards *cards,
                        const struct task *task, struct card_use *uses)
{
    struct share_cursor cursor = {.table = table, .cards = cards, .task = task};

    for (struct held_share held; share_cursor_next(&cursor, &held);)
        card_use_add(&uses[held.card], &held.use);
}

/* An allocation must fit beside the terminating pods, and also beside those that follow them. */
static void count_uses(struct card_table *table, struct node_cards *cards)
{
    struct card_use *now = cards->uses[CARDS_NOW];
    struct card_use *future = cards->uses[CARDS_FUTURE];
    size_t size = cards->set->cards.count * sizeof(*now);

    memset(future, 0, size);
    bool any_releasing = false;
    ARRAY_EACH (task, &cards->node->tasks) {
        if (task_is_leaving(*task))
            any_releasing = true;
        else
            card_uses_add_task(table, cards, *task, future);
    }
    if (!any_releasing) {
        memcpy(now, future, size);
        return;
    }
    memset(now, 0, size);
    ARRAY_EACH (task, &cards->node->tasks)
        if ((*task)->at.status != TASK_PIPELINED)
            card_uses_add_task(table, cards, *task, now);
    for (uint32_t i = 0; i < cards->set->cards.count; i++) {
        now[i].memory = MAXIMUM(now[i].memory, future[i].memory);
        now[i].cores = MAXIMUM(now[i].cores, future[i].cores);
        now[i].users = MAXIMUM(now[i].users, future[i].users);
        mig_use_add(&now[i].mig, future[i].mig);
    }
}

struct node_cards node_cards_of(const struct node *node, const struct card_kind *kind)
{
    const struct card_set *set = card_sets_find(&node->machine.card_sets, kind->family);
    bool mig = set && set->mig && mig_groups(kind, &set->cards.items[set->cards.count - 1]);

    return (struct node_cards){.node = node, .kind = kind, .set = set, .mig = mig};
}

const struct node_cards *card_table_node(struct card_table *table, const struct node *node,
                                         const struct card_kind *kind)
{
    struct cycle *cycle = table->cycle;
    size_t width = table->kinds.count;

    ASSERT(node->index != NOT_LISTED);
    if (!table->nodes)
        table->nodes =
            ARENA_ARRAY(cycle->arena, struct node_cards, width * cycle->columns->nodes.count);

    struct node_cards *cards =
        &table->nodes[width * node->index + (size_t)(kind - table->kinds.items)];
    bool is_new = !cards->node;
    if (is_new) {
        *cards = node_cards_of(node, kind);
        for (size_t time = 0; cards->set && time < CARD_TIME_COUNT; time++)
            cards->uses[time] = ARENA_ARRAY(cycle->arena, struct card_use, cards->set->cards.count);
    }

    uint64_t changed_at = cycle->columns->changed_at[node->index];
    if (cards->set && (is_new || cards->changed_at != changed_at || cycle->request->plain))
        count_uses(table, cards);
    cards->changed_at = changed_at;
    return cards;
}
