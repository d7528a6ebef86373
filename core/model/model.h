/* model.h - the cluster as the scheduler holds it, updated in place by events.
 *
 * Everything here follows from the stored objects, the settings and the open intents, whatever
 * order they came in. It is never saved, so it is free to change between releases. */
#ifndef TEPHRA_CORE_MODEL_MODEL_H
#define TEPHRA_CORE_MODEL_MODEL_H

#include "core/model/cohort.h"
#include "core/model/columns.h"
#include "core/model/domains.h"
#include "core/model/open_bind.h"
#include "core/model/pod_index.h"
#include "core/model/roster.h"

struct model {
    const struct settings *settings;
    struct pool pool;
    struct dimensions dimensions;
    struct store store;
    struct table unlisted;    /* By namespace: see unlisted.h. */
    struct table outdated;    /* A set of the objects that must be given to model_update() again. */
    struct table unannounced; /* A set of those that are set aside, and have had no Event for it. */
    struct table nodes_by_name;
    struct table jobs_by_id;
    struct job_list jobs;      /* Those with a PodGroup, in no order. */
    struct job_list active;    /* Those of them that do not rest. */
    struct table cohorts;      /* By likeness. */
    uint32_t sleepers;         /* The members of all cohorts. */
    int64_t decoding_revision; /* Rises when the same pod might be decoded differently. */
    bool any_job_resolved;
    bool keeps_given; /* A bound pod keeps its devices, whatever its annotations say later. */
    struct columns columns;
    struct domains domains;
    struct pod_index pod_index;
    struct table open_binds;    /* A set of struct open_bind. */
    uint64_t unapplied_binds;   /* How many of those have ended without a bind. */
    size_t pending_tasks;       /* Of any job. */
    size_t tasks_in_transit;    /* Releasing or pipelined on a node. */
    struct job_list unreported; /* Jobs whose status may have changed since it was reported. */
    bool queues_unreported;
    struct ARRAY_OF(struct write *) warnings; /* Events not yet handed over. */
    struct arena scratch;                     /* For decoding one object. */
};

void model_init(struct model *model, const struct settings *settings);
void model_deinit(struct model *model);

/* Takes a new version of a stored object, whose decoded kept form is `doc`. Its task or job is
 * left as observed, without the effects of intents. Either call may leave other objects outdated.
 */
void model_update(struct model *model, struct stored *stored, struct bytes kept,
                  const struct doc *doc);
void model_remove(struct model *model, struct stored *stored);

/* NULL if it is not there, or is set aside. */
struct queue *model_queue(const struct model *model, const char *name);
/* NULL unless it is in the columns. */
struct node *model_node(const struct model *model, const char *name);
void model_mark_unreported(struct model *model, struct job *job);
void model_mark_reported(struct model *model, struct job *job);

/* An integer field that the API server would hold in 32 bits. */
int32_t doc_int32(const struct doc *doc, int32_t otherwise);
/* Whether volcano.sh/preemptable is given, as an annotation or else a label, and if so its value.
 */
bool read_preemptable(const struct doc *metadata, bool *preemptable);

#endif
