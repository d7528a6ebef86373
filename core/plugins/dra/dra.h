/* dra.h - dynamic resource allocation: the part of predicates that serves pods with ResourceClaims.
 *
 * Each function but the first four is the plugin hook of its name, for a task that has claims. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_DRA_H
#define TEPHRA_CORE_PLUGINS_DRA_DRA_H

#include "core/plugins/dra/demands.h"

/* Makes cycle->dra, which all policies share, and lends it the cache. */
struct dra *dra_open(struct cycle *cycle, struct dra_cache *cache);
/* Accepts a cycle without one. */
void dra_close(struct cycle *cycle);
void dra_cache_deinit(struct dra_cache *cache);
/* How often a selector has been evaluated, over the life of the cache that this cycle uses. */
uint64_t dra_evaluations(const struct cycle *cycle);

bool dra_pre_filter(struct dra *dra, const struct task *task, struct reason *why);
uint64_t dra_task_class(struct dra *dra, const struct task *task);
const struct complaint *dra_filter(struct dra *dra, const struct task *task,
                                   const struct node *node);
bool dra_must_wait(struct dra *dra, const struct task *task, const struct node *node);
bool dra_scores(struct dra *dra, const struct task *task);
void dra_score(struct dra *dra, const struct task *task, const struct candidates *group,
               struct scores scores);

bool dra_placed(struct dra *dra, const struct task *task, const struct node *node);
void dra_removed(struct dra *dra, const struct task *task);
void dra_binding(struct dra *dra, const struct task *task, struct decision *bind);

#endif
