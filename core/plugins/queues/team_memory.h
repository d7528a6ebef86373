/* team_memory.h - what a plugin remembers of each team: the jobs of one namespace in one queue. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_TEAM_MEMORY_H
#define TEPHRA_CORE_PLUGINS_QUEUES_TEAM_MEMORY_H

#include "core/cycle/cycle.h"

/* The member of each entry that says when it was written. */
#define TEAM_MEMORY_TIME "at_ms"

/* An empty namespace stands for the whole queue. */
const char *team_key(struct arena *arena, const struct instance *owner, const char *queue,
                     const char *namespace);
/* Stamps the map and stores it. Once a day it also forgets the owner's entries that have not been
 * written for `keep_ms`, so that memory does not grow with teams that have gone. */
void team_remember(const struct instance *owner, const struct ended_run *run, const char *key,
                   struct doc entry, int64_t keep_ms);

#endif
