/* answer.h - what one instance of deviceshare says of a pod on a node, over all kinds of card.
 *
 * The instance's settings are a struct deviceshare, and its state is a struct card_table. */
#ifndef TEPHRA_CORE_PLUGINS_CARDS_ANSWER_H
#define TEPHRA_CORE_PLUGINS_CARDS_ANSWER_H

#include "core/plugins/cards/choice.h"

enum card_complaint {
    SHORT_OF_MEMORY,
    SHORT_OF_CORES,
    SHORT_OF_SLOTS,
    CARDS_UNSUITABLE,
    COMPLAINTS_PER_VENDOR, /* NVIDIA's come first, and then Ascend's. */
};

struct deviceshare {
    enum card_policy policy;
    double weight;
    bool locks;
    const struct doc *exclusive_rules;
    struct complaint complaints[2 * COMPLAINTS_PER_VENDOR + 1];
};

struct card_answer {
    const struct complaint *complaint; /* NULL if the pod finds all its cards. */
    double score;
};

/* The caller sets the question's time and what is optional. Without a task, the answer is the
 * shape's, which avoids no pods. */
struct card_answer cards_ask(const struct instance *self, const struct shape *shape,
                             const struct task *task, const struct node *node,
                             struct card_question question);
/* The same, for when the terminating pods have gone. */
struct card_answer cards_ask_ahead(const struct instance *self, const struct shape *shape,
                                   const struct task *task, const struct node *node);
/* That, without a task. It is kept until the node changes. */
struct card_answer cards_ask_for_shape(const struct instance *self, const struct shape *shape,
                                       uint32_t node_index);
/* Whether the cards that a placed task has still have room for it, beside the node's other tasks.
 */
bool cards_still_fit(const struct instance *self, const struct task *task);
/* Whether the task's answer can differ from its shape's. */
bool task_avoids_pods(const struct instance *self, const struct task *task);
/* Whether it is a map from labels to strings, and not empty. */
bool is_exclusive_rule(const struct doc *rule);

#endif
