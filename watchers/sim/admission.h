/* admission.h - what the API server and Volcano's webhooks do to an object on its way in. */
#ifndef TEPHRA_WATCHERS_SIM_ADMISSION_H
#define TEPHRA_WATCHERS_SIM_ADMISSION_H

#include "watchers/sim/world.h"

/* Of one workload. */
#define SIM_REPLICA_LIMIT 1000000

/* Refuses what is wrong whatever else is stored, and sets *line to the offending value's. An
 * object that counts as already stored is only tested for what could not be read at all. */
MUST_CHECK bool admission_check(unsigned kind, const struct doc *object, uint32_t *line,
                                struct error *error);

/* Fills in the defaults. Unless `lenient`, it refuses a pod that disagrees with its classes. */
MUST_CHECK bool admission_default(const struct world *world, struct arena *arena, unsigned kind,
                                  struct doc *object, bool lenient, struct error *error);
MUST_CHECK bool admission_default_pod(const struct world *world, struct arena *arena,
                                      struct doc *pod, bool lenient, struct error *error);

/* The value of a PriorityClass, built in or stored; 0 if there is none. */
int64_t admission_priority(const struct world *world, struct arena *arena, const char *name);

#endif
