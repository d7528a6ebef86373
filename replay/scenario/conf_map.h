/* conf_map.h - a recorded conf and its policies as the scheduler's ConfigMap. */
#ifndef TEPHRA_REPLAY_SCENARIO_CONF_MAP_H
#define TEPHRA_REPLAY_SCENARIO_CONF_MAP_H

#include "core/record/record.h"

/* Texts are borrowed. */
struct doc conf_map_of(struct arena *arena, const struct config_record *config);

#endif
