/* question.h - what an extender can be asked. */
#ifndef TEPHRA_CORE_PLUGINS_EXTENDER_QUESTION_H
#define TEPHRA_CORE_PLUGINS_EXTENDER_QUESTION_H

#include "core/model/model.h"

/* Each name is also a key of the recorded answers. */
#define EACH_VERB(VERB)                      \
    VERB(VERB_OPEN, "onSessionOpen")         \
    VERB(VERB_CLOSE, "onSessionClose")       \
    VERB(VERB_PREDICATE, "predicate")        \
    VERB(VERB_PRIORITIZE, "prioritize")      \
    VERB(VERB_PREEMPTABLE, "preemptable")    \
    VERB(VERB_RECLAIMABLE, "reclaimable")    \
    VERB(VERB_OVERUSED, "queueOverused")     \
    VERB(VERB_ENQUEUEABLE, "jobEnqueueable") \
    VERB(VERB_ENQUEUED, "jobEnqueued")       \
    VERB(VERB_READY, "jobReady")             \
    VERB(VERB_ALLOCATE, "allocateFunc")      \
    VERB(VERB_DEALLOCATE, "deallocateFunc")

enum verb {
#define VERB(constant, name) constant,
    EACH_VERB(VERB)
#undef VERB
    VERB_COUNT,
};

/* What the verb has no use for is NULL. */
struct extender_question {
    enum verb verb;
    const struct task *task;
    const struct job *job;
    const struct queue *queue;
    const struct node *node;
    const struct node_list *nodes;      /* To be scored. */
    const struct task_list *candidates; /* For eviction. */
};

#endif
