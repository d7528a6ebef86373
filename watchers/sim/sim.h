/* sim.h - the embedded cluster: an API server, kubelets and controllers on a virtual clock.
 *
 * Each poll is one tick, and jumps over those in which nothing would happen. Writes take effect at
 * once, and are seen in the next tick. The same scenario and options give the same run. */
#ifndef TEPHRA_WATCHERS_SIM_SIM_H
#define TEPHRA_WATCHERS_SIM_SIM_H

#include "conf/manifests.h"
#include "conf/scheduler_conf.h"
#include "watchers/cluster.h"

struct sim;
struct world; /* watchers/sim/world.h */

struct sim_options {
    struct settings settings; /* Its period is the tick. */
    int64_t start_ms;         /* TIME_NEVER: at the newest creationTimestamp given. */
    int64_t until_ms;         /* No tick is later than this, counting from the start. */
    bool stop_when_idle;      /* Stop sooner, once nothing more is due. */
    bool ignore_config_maps;  /* The conf comes from elsewhere. */
    bool full_objects;        /* Events carry whole objects too. */
};

/* What the options point to must outlast it. Closing its cluster destroys it. */
struct sim *sim_create(const struct sim_options *options);
void sim_destroy(struct sim *sim);

/* Each adds to the scenario. Errors begin with "FILE:LINE: ". */
MUST_CHECK bool sim_add(struct sim *sim, const struct manifest *manifest, struct error *error);
MUST_CHECK bool sim_read(struct sim *sim, const char *path, struct error *error);
MUST_CHECK bool sim_parse(struct sim *sim, const char *name, struct bytes text,
                          struct error *error);

/* Sets the clock and plays the first tick, up to the cycle. It comes before any poll. */
MUST_CHECK bool sim_start(struct sim *sim, struct error *error);

struct cluster *sim_cluster(struct sim *sim);
/* The latest that the scenario has applied, valid or not; NULL if there is none. */
const struct scheduler_conf *sim_conf(const struct sim *sim);
int64_t sim_start_ms(const struct sim *sim);
/* What has had no effect so far although its author would expect one: see unplayed.h. */
struct doc sim_unplayed(const struct sim *sim, struct arena *arena);
/* Documents whose time has not come. */
int64_t sim_documents_left(const struct sim *sim);

/* For those who look at the objects, or stand between them and a loop. */

struct world *sim_world(struct sim *sim);
/* Plays a tick at that time, up to the cycle. `sink` is told of each new conf, and may be NULL. */
MUST_CHECK bool sim_advance(struct sim *sim, int64_t time_ms, cluster_sink *sink, void *context,
                            struct error *error);

#endif
