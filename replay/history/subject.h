/* subject.h - the history of one job, group, pod, node or queue, found through the journal's index.
 *
 * Tags cost bytes, so a pod's records mostly carry its group's tag alone. Its own tag, and a job's,
 * lead to that group. */
#ifndef TEPHRA_REPLAY_HISTORY_SUBJECT_H
#define TEPHRA_REPLAY_HISTORY_SUBJECT_H

#include "replay/history/history.h"

/* These numbers seed the tags on disk. */
enum subject_type {
    SUBJECT_GROUP = 1, /* The PodGroup, its pods, decisions about either, and evictions for it. */
    SUBJECT_POD,       /* The pod, its groups, decisions about either, and evictions for it. */
    SUBJECT_JOB,       /* As for each PodGroup with an owner of that name. */
    SUBJECT_NODE,      /* The Node, and the decisions that name it. */
    SUBJECT_QUEUE,     /* The Queue, and the decisions about its groups. */
};

struct subject {
    enum subject_type type;
    const char *namespace; /* Empty for a node or a queue. */
    const char *name;
    const char *owner_kind; /* Of a job, in any case; NULL for any. */
    bool unindexed; /* Look for a job in every record: the first release tagged only direct owners.
                     */
    uint64_t first; /* The position at which subject_history() begins; 0 for all of it. */
};

struct group_owner {
    const char *kind;
    const char *name;
};

struct owner_list ARRAY_OF(struct group_owner);

/* A PodGroup's owners, each followed by its own owner if the name gives that away: a ReplicaSet's
 * Deployment, a Job's CronJob, a RayCluster's RayJob. */
struct owner_list group_owners(struct arena *arena, const struct doc *group);
/* Kubernetes' own Jobs have no PodGroup that is named after them. */
bool group_is_volcano_jobs(const struct doc *group);
/* The name that its user gave: the first owner's outermost, or else its own. */
const char *group_known_name(struct arena *arena, const struct doc *group);

uint64_t subject_tag(const struct subject *subject);

/* The names of the PodGroups that a pod has been in or a job has owned, oldest first. */
MUST_CHECK bool subject_groups(struct history *history, const struct subject *subject,
                               struct arena *arena, struct text_list *groups, struct error *error);

/* Visits, in order, the object and cycle records about the subject, and every record of the classes
 * in `also`. A cycle comes whole, with its decisions about others. In a pruned journal the objects
 * that were there at its beginning come first, as inherited records. */
MUST_CHECK bool subject_history(struct history *history, const struct subject *subject,
                                uint32_t also, history_visit *visit, void *context,
                                struct error *error);

/* "namespace/name" */
const char *object_key(struct arena *arena, const char *namespace, const char *name);
/* The name in such a key, if it is in that namespace; else NULL. */
const char *name_within(const char *key, const char *namespace);
bool pod_has_finished(const struct doc *pod);
/* By the condition that a scheduler sets before it evicts. */
bool pod_was_preempted(const struct doc *pod);

/* Each is "" if there is none. */
const char *pod_group_name(const struct doc *pod);
const char *group_job_name(const struct doc *group);
const char *decision_group_name(const struct decision *decision);

#endif
