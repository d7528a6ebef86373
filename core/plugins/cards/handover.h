/* handover.h - the annotations that tell a node's device plugin which cards a pod gets. */
#ifndef TEPHRA_CORE_PLUGINS_CARDS_HANDOVER_H
#define TEPHRA_CORE_PLUGINS_CARDS_HANDOVER_H

#include "core/plugins/cards/table.h"

/* Adds the task's shares of those cards to the assignment. False if it has none. */
bool cards_hand_over(struct card_table *table, const struct node_cards *cards,
                     const struct task *task, struct assignment *assignment);

#endif
