/* world.h - the embedded cluster's objects and timers, and who has yet to hear of a change.
 *
 * An object is held as msgpack, beside the few facts that controllers ask for most. It stays
 * allocated, marked `gone`, for as long as a timer, a queue or an owner refers to it. */
#ifndef TEPHRA_WATCHERS_SIM_WORLD_H
#define TEPHRA_WATCHERS_SIM_WORLD_H

#include "core/base/array.h"
#include "core/base/doc.h"
#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/base/table.h"
#include "core/record/kind.h"

#define RUN_FOR_ANNOTATION "tephra.sim/run-for"

/* Kinds that only the embedded cluster knows. Their numbers follow those of enum kind. */
enum {
    SIM_KIND_RUNTIME_CLASS = KIND_COUNT,
    SIM_KIND_VOLCANO_JOB,
    SIM_KIND_JOB,
    SIM_KIND_DEPLOYMENT,
    SIM_KIND_CLAIM_TEMPLATE,
    SIM_KIND_COUNT,
};

const struct kind_info *sim_kind_info(unsigned kind);
/* KIND_UNKNOWN if it does not concern scheduling. The version within a group is ignored. */
unsigned sim_kind_named(const char *api_version, const char *name);

struct place {
    const char *file; /* NULL for what no file gave. */
    uint32_t line;
};

struct sim_object_list ARRAY_OF(struct sim_object *);

/* What the controller of a Job or a Deployment remembers. */
struct workload {
    struct place place;
    bool lenient; /* It was given as already stored, so its pods are not refused either. */
    bool ended;
    bool follows_phases_only; /* No other change of a dependent would make it do anything. */
    int64_t pods_made;
    int64_t succeeded;
    int64_t failures;
    int64_t not_before_ms;
    uint64_t template_hash;
    int64_t synced_version;
    struct sim_object *replica_set; /* A Deployment's current one, retained. */
};

struct sim_object {
    unsigned kind;
    uint32_t references;
    const char *namespace;
    const char *name;
    const char *uid;
    struct bytes packed;
    struct bytes kept; /* Its kept form, only until the scheduler has heard of it. */
    int64_t serial;    /* In order of creation. */
    int64_t version;

    int64_t run_for_ms; /* A pod's RUN_FOR_ANNOTATION; else TIME_NEVER. */

    struct sim_object *owner;
    struct sim_object_list dependents; /* Retained. */
    struct workload *workload;

    bool gone;
    bool unwatched;     /* In world.unwatched. */
    bool uncontrolled;  /* In world.uncontrolled. */
    bool unsynced;      /* In world.unsynced. */
    bool unseen_state;  /* It went with a change that no watch had shown. */
    bool phase_is_news; /* Since the controllers last ran, it came, went or changed its phase. */
    bool has_owner_reference;
    bool has_group;  /* A pod that names its PodGroup. */
    bool has_claims; /* A pod with resourceClaims or volumes. */
    bool is_default; /* A PriorityClass that is the globalDefault. */
    bool pending;    /* By its phase, as the next two. */
    bool succeeded;
    bool failed;
    bool terminating;
    bool bound;        /* A pod with a node. */
    bool started;      /* A pod that its kubelet, or a queue that its controller, has taken on. */
    bool lacks_claims; /* A pod that names a ResourceClaimTemplate that is not there. */
    bool accounted;    /* Its owner has dealt with its end, or has caused it. */
};

/* In the order in which a tick fires them. */
enum timer_type {
    TIMER_REMOVE,
    TIMER_START,
    TIMER_FINISH,
    TIMER_SYNC,
    TIMER_TYPE_COUNT,
};

/* A zeroed world is empty and ready. */
struct world {
    int64_t now_ms;
    int64_t version;
    struct table objects[SIM_KIND_COUNT];
    struct heap timers[TIMER_TYPE_COUNT];
    /* Each of these retains what it holds. */
    struct sim_object_list unwatched;    /* Changed since the scheduler last heard. */
    struct sim_object_list uncontrolled; /* Changed since the controllers last ran. */
    struct sim_object_list unsynced;     /* Workloads whose controller has something to look at. */
    struct text_list scheduler_names;    /* Borrowed: the pods that get a PodGroup. */
    struct error failure; /* The first refusal of something that a controller made. */
    bool any_pod_lacked_claims;
    struct table stand_ins; /* These three are stand_in.c's. */
    struct ARRAY_OF(struct stand_in *) due_stand_ins;
    struct arena stand_in_arena;
    struct buffer packing;
};

void world_deinit(struct world *world);

struct sim_object *world_find(const struct world *world, unsigned kind, const char *namespace,
                              const char *name);
/* In order of creation. */
struct sim_object_list world_list(const struct world *world, unsigned kind, struct arena *arena);
struct doc stored_read(const struct sim_object *object, struct arena *arena);

/* The document has its name and UID, and the name is free. */
struct sim_object *world_insert(struct world *world, unsigned kind, const struct doc *document);
/* Does nothing if the document is the same as before. */
void world_update(struct world *world, struct sim_object *object, const struct doc *document);
void stored_forget_kept(struct sim_object *object);
/* The object stays allocated until the controllers have run. */
void world_remove(struct world *world, struct sim_object *object);
/* Asks for the controller of `workload` to run. Accepts NULL, and any other kind. */
void world_request_sync(struct world *world, struct sim_object *workload);

struct sim_object *stored_retain(struct sim_object *object);
/* Accepts NULL. */
void stored_release(struct sim_object *object);

static inline bool stored_finished(const struct sim_object *pod)
{
    return pod->succeeded || pod->failed;
}

void timer_set(struct world *world, enum timer_type type, int64_t time_ms,
               struct sim_object *object);
/* The object of the next timer that is due, to be released by the caller; else NULL. */
struct sim_object *timer_take_due(struct world *world, enum timer_type type);
/* Of any type, for an object that still exists; else TIME_NEVER. */
int64_t timer_next_ms(struct world *world);
void timers_deinit(struct world *world);

#endif
