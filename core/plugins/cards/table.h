/* table.h - one cycle's account of who uses which card.
 *
 * It is worked out from the tasks on a node, and kept until that node changes. So a placement, an
 * eviction and the undoing of either need no bookkeeping here. */
#ifndef TEPHRA_CORE_PLUGINS_CARDS_TABLE_H
#define TEPHRA_CORE_PLUGINS_CARDS_TABLE_H

#include "core/plugins/cards/demand.h"
#include "core/plugins/cards/mig.h"

struct card_use {
    int64_t memory;
    int64_t cores;
    int64_t users;
    struct mig_use mig;
};

/* As with a node's room. */
enum card_time {
    CARDS_NOW,    /* For an allocation: both idle, and not promised to a pipelined pod. */
    CARDS_FUTURE, /* For a promise: once the terminating pods have gone. */
    CARD_TIME_COUNT,
};

/* One node's cards of one kind. */
struct node_cards {
    const struct node *node;
    const struct card_kind *kind;
    const struct card_set *set;             /* NULL if it has none, and then nothing else is set. */
    bool mig;                               /* It asks for MIG, and its model has geometries. */
    struct card_use *uses[CARD_TIME_COUNT]; /* Indexed like the cards. */
    uint64_t changed_at;
};

struct card_table {
    struct cycle *cycle;
    struct card_kinds kinds;
    struct table demands;             /* Of struct known_request. */
    const struct known_request *last; /* The one that was last looked up. */
    uint32_t demands_with_kept_answers;
    struct node_cards *nodes; /* By node index, and then by kind. NULL until needed. */
};

/* It lives in the cycle's arena. */
struct card_table *card_table_open(struct cycle *cycle, const struct doc *arguments);
void card_table_close(struct card_table *table);

/* One for each kind; NULL if the shape asks for no card. */
struct card_demand *card_table_demands(struct card_table *table, const struct shape *shape);
/* Without their uses. */
struct node_cards node_cards_of(const struct node *node, const struct card_kind *kind);
/* With them. Valid until the node changes. */
const struct node_cards *card_table_node(struct card_table *table, const struct node *node,
                                         const struct card_kind *kind);

/* A share that a task really has: on a card that exists, and no more than its spec asks for. */
struct held_share {
    uint32_t card; /* Its index. */
    struct card_use use;
    int64_t request_memory;
    const char *template;
    const struct card_request *request;
};

/* Goes through a task's shares of those cards. Start with all but the first three zeroed. */
struct share_cursor {
    struct card_table *table;
    const struct node_cards *cards;
    const struct task *task;
    uint32_t next_share;
    uint32_t request;
    int64_t taken; /* Of that request's cards. */
};

bool share_cursor_next(struct share_cursor *cursor, struct held_share *held);
void card_use_add(struct card_use *use, const struct card_use *other);
/* In thousandths of the card: the larger of its parts of the memory and of the cores. */
int32_t card_use_milli(const struct card *card, const struct card_demand *demand,
                       const struct card_use *use);
/* `uses` is indexed like the cards. */
void card_uses_add_task(struct card_table *table, const struct node_cards *cards,
                        const struct task *task, struct card_use *uses);

#endif
