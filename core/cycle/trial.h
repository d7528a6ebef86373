/* trial.h - placements and evictions that are tried first, then committed or undone.
 *
 * Each step changes the model at once and tells the plugins. Trials nest: a mark names a point
 * of the log. A trial that is neither committed nor undone keeps its room until the
 * cycle ends, and binds nothing. */
#ifndef TEPHRA_CORE_CYCLE_TRIAL_H
#define TEPHRA_CORE_CYCLE_TRIAL_H

#include "core/cycle/cycle.h"

struct step {
    struct task *task;
    struct position before;
    struct position after;
    const struct task *claimant; /* Of an eviction. */
    const struct action *action;
    uint64_t serial;
};

struct step_list ARRAY_OF(struct step);

static inline bool step_evicts(const struct step *step)
{
    return step->after.status == TASK_RELEASING && step->before.status != TASK_RELEASING;
}

static inline uint32_t trial_mark(const struct cycle *cycle)
{
    return cycle->steps.count;
}

/* Names the state at a mark. It is the same later only if no step before the mark was undone. */
static inline uint64_t trial_state_at(const struct cycle *cycle, uint32_t mark)
{
    return mark ? cycle->steps.items[mark - 1].serial : 0;
}

/* Each returns false, having changed nothing, if a plugin refuses. */
bool trial_place(struct cycle *cycle, struct task *task, struct position to);
bool trial_allocate(struct cycle *cycle, struct task *task, struct node *node);
bool trial_pipeline(struct cycle *cycle, struct task *task, struct node *node);
void trial_evict(struct cycle *cycle, struct task *victim, struct task *claimant);
/* Puts a victim back where it was, without undoing the steps since. Such a trial is only ever
 * undone. */
void trial_reprieve(struct cycle *cycle, struct task *victim, struct position before);
/* Changes how a terminating pod counts: whether filters see it, and whether its room is on the way
 * to being free. */
void trial_reconsider(struct cycle *cycle, struct task *terminating, bool in_view, bool overdue);
/* Moves a task anywhere, to see what would follow. Likewise. */
void trial_suppose(struct cycle *cycle, struct task *task, struct position to);
/* Makes a task that was placed in this cycle pending again, taking back any bind. */
void trial_withdraw(struct cycle *cycle, struct task *task);

void trial_undo(struct cycle *cycle, uint32_t mark);
/* A copy of the placements since the mark, to be made again after they have been undone. */
struct step_list trial_save(struct cycle *cycle, uint32_t mark);
bool trial_redo(struct cycle *cycle, const struct step_list *placements);
/* For plan/commit.c: the task has a bind decision now. */
void trial_mark_binding(struct cycle *cycle, struct task *task);

/* For closing: puts the model back, without a word to the plugins. */
void trial_restore(struct cycle *cycle);

#endif
