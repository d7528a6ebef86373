/* workloads.c - Kubernetes' controllers of Jobs and Deployments, and how any workload makes pods.
 */
#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/pack.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"

#define BACKOFF_FIRST_MS (10 * SECOND_MS)
#define BACKOFF_DOUBLINGS 6
#define BACKOFF_LIMIT_DEFAULT 6
#define TEMPLATE_HASH_LABEL "pod-template-hash"

struct doc workload_draft_pod(struct arena *arena, const struct sim_object *workload,
                              const struct doc *document, const struct doc *template,
                              const char *name)
{
    struct doc pod = object_named(arena, workload->namespace, name);
    const char *run_for = annotation_get(document, RUN_FOR_ANNOTATION);

    field_copy(arena, &pod, "metadata.labels", doc_path(template, "metadata.labels"));
    field_copy(arena, &pod, "metadata.annotations", doc_path(template, "metadata.annotations"));
    field_copy(arena, &pod, "spec", doc_get(template, "spec"));
    if (*run_for && !*annotation_get(&pod, RUN_FOR_ANNOTATION))
        annotation_set(arena, &pod, RUN_FOR_ANNOTATION, run_for);
    controller_set(arena, &pod, workload);
    return pod;
}

bool workload_create_pod(struct world *world, struct arena *arena,
                         const struct sim_object *workload, struct doc *pod)
{
    struct workload *state = workload->workload;
    struct error error;

    state->pods_made++;
    if (server_apply(world, arena, KIND_POD, pod, state->lenient, &error))
        return true;
    state->ended = true;
    error_prefix(&error, "%s %s", sim_kind_info(workload->kind)->name, workload->name);
    if (state->place.file)
        error_prefix(&error, "%s:%" PRIu32, state->place.file, state->place.line);
    if (world->failure.kind == ERROR_NONE)
        world->failure = error;
    return false;
}

void workload_dismiss(struct world *world, struct arena *arena, struct sim_object *dependent)
{
    dependent->accounted = true;
    server_delete(world, arena, dependent);
}

static bool is_active(const struct sim_object *object)
{
    return object->kind == KIND_POD && !object->gone && !object->terminating &&
           !stored_finished(object);
}

static int64_t count_active(const struct sim_object *workload)
{
    int64_t active = 0;

    ARRAY_EACH (entry, &workload->dependents)
        active += is_active(*entry);
    return active;
}

/* Pods without a node go first, and the newest before the older. */
static void scale_down(struct world *world, struct arena *arena, const struct sim_object *workload,
                       int64_t wanted)
{
    int64_t excess = count_active(workload) - wanted;

    for (int bound = 0; bound < 2; bound++)
        for (uint32_t i = workload->dependents.count; i-- && excess > 0;) {
            struct sim_object *pod = workload->dependents.items[i];

            if (is_active(pod) && pod->bound == bound) {
                workload_dismiss(world, arena, pod);
                excess--;
            }
        }
}

static void scale_up(struct world *world, const struct sim_object *workload,
                     const struct doc *document, int64_t wanted)
{
    const struct doc *template = doc_path(document, "spec.template");
    const struct sim_object *set = workload->workload->replica_set;
    const struct sim_object *owner = set ? set : workload;
    struct arena arena = {0};
    bool accepted = template;

    for (int64_t active = count_active(workload); accepted && active < wanted; active++) {
        const char *name = server_free_name(world, &arena, KIND_POD, workload->namespace,
                                            arena_printf(&arena, "%s-", owner->name),
                                            (uint64_t)workload->workload->pods_made);
        struct doc pod = workload_draft_pod(&arena, workload, document, template, name);

        controller_set(&arena, &pod, owner);
        if (set) {
            label_set(&arena, &pod, TEMPLATE_HASH_LABEL, strrchr(set->name, '-') + 1);
        } else {
            label_set(&arena, &pod, "job-name", workload->name);
            label_set(&arena, &pod, "batch.kubernetes.io/job-name", workload->name);
        }
        accepted = workload_create_pod(world, &arena, workload, &pod);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
}

/* Jobs. */

static void count_ended_pods(struct world *world, struct sim_object *job)
{
    struct workload *state = job->workload;

    ARRAY_EACH (entry, &job->dependents) {
        struct sim_object *pod = *entry;

        if (pod->kind != KIND_POD || is_active(pod) || pod->accounted)
            continue;
        pod->accounted = true;
        if (pod->succeeded) {
            state->succeeded++;
            continue;
        }
        state->not_before_ms =
            world->now_ms +
            (BACKOFF_FIRST_MS << MINIMUM((uint64_t)state->failures, BACKOFF_DOUBLINGS));
        state->failures++;
        timer_set(world, TIMER_SYNC, state->not_before_ms, job);
    }
}

static bool has_condition(const struct doc *object, const char *type)
{
    const struct doc *condition = doc_find(doc_path(object, "status.conditions"), "type", type);

    return text_equal(field_text(condition, "status"), "True");
}

static int64_t pods_wanted(const struct doc *job, int64_t succeeded)
{
    int64_t parallelism = field_integer(job, "spec.parallelism", 1);
    int64_t completions = field_integer(job, "spec.completions", -1);

    if (doc_boolean(doc_path(job, "spec.suspend"), false))
        return 0;
    return completions < 0 ? parallelism : MINIMUM(parallelism, completions - succeeded);
}

void batch_job_sync(struct world *world, struct arena *arena, struct sim_object *job)
{
    struct workload *state = job->workload;
    struct doc document = stored_read(job, arena);

    count_ended_pods(world, job);
    state->succeeded = MAXIMUM(state->succeeded, field_integer(&document, "status.succeeded", 0));
    state->ended =
        has_condition(&document, "Complete") || has_condition(&document, "Failed") ||
        state->failures > field_integer(&document, "spec.backoffLimit", BACKOFF_LIMIT_DEFAULT);

    int64_t wanted = state->ended ? 0 : pods_wanted(&document, state->succeeded);
    /* Without a number of completions, one success means that the work has run out. */
    bool draining = state->succeeded && !doc_path(&document, "spec.completions");

    scale_down(world, arena, job, wanted);
    if (!draining && world->now_ms >= state->not_before_ms)
        scale_up(world, job, &document, wanted);
}

/* Deployments. */

static uint64_t hash_template(struct world *world, const struct doc *deployment)
{
    const struct doc *template = doc_path(deployment, "spec.template");

    buffer_clear(&world->packing);
    if (template)
        pack_doc(&world->packing, template);
    return hash_bytes(world->packing.data, world->packing.size, 0) | 1;
}

/* In a dump, the ReplicaSet that is in use is the one that the pods name. */
static const struct doc *reference_in_use(struct arena *arena, const struct sim_object *deployment)
{
    ARRAY_EACH (entry, &deployment->dependents)
        if (is_active(*entry)) {
            struct doc pod = stored_read(*entry, arena);
            const struct doc *reference = controller_get(&pod);

            if (text_equal(field_text(reference, "kind"), "ReplicaSet"))
                return reference;
        }
    return NULL;
}

static struct sim_object *find_or_create_replica_set(struct world *world, struct arena *arena,
                                                     const struct sim_object *deployment,
                                                     const struct doc *document)
{
    const struct doc *reference = reference_in_use(arena, deployment);
    const char *name = reference ? field_text(reference, "name")
                                 : arena_printf(arena, "%s-%08x", deployment->name,
                                                (unsigned)deployment->workload->template_hash);
    struct sim_object *existing = world_find(world, KIND_REPLICA_SET, deployment->namespace, name);
    struct doc set = object_named(arena, deployment->namespace, name);

    if (existing)
        return existing;
    field_copy(arena, &set, "metadata.uid", doc_get(reference, "uid"));
    field_copy(arena, &set, "metadata.annotations", doc_path(document, "metadata.annotations"));
    field_copy(arena, &set, "spec.selector", doc_path(document, "spec.selector"));
    doc_put(arena, doc_open(arena, &set, "spec.selector.matchLabels"), TEMPLATE_HASH_LABEL,
            doc_of_text(strrchr(name, '-') + 1));
    controller_set(arena, &set, deployment);
    return server_create(world, arena, KIND_REPLICA_SET, &set);
}

/* Its PodGroup goes with it. */
static void retire_replica_set(struct world *world, struct workload *state)
{
    if (state->replica_set)
        world_remove(world, state->replica_set);
    stored_release(state->replica_set);
    state->replica_set = NULL;
}

void deployment_sync(struct world *world, struct arena *arena, struct sim_object *deployment)
{
    struct workload *state = deployment->workload;
    struct doc document = stored_read(deployment, arena);
    uint64_t template_hash = hash_template(world, &document);
    int64_t replicas = field_integer(&document, "spec.replicas", 1);

    if (!replicas || (state->template_hash && state->template_hash != template_hash)) {
        scale_down(world, arena, deployment, 0);
        retire_replica_set(world, state);
    }
    state->template_hash = template_hash;
    ARRAY_EACH (entry, &deployment->dependents)
        if ((*entry)->kind == KIND_POD && stored_finished(*entry))
            workload_dismiss(world, arena, *entry);
    if (replicas && !state->replica_set)
        state->replica_set =
            stored_retain(find_or_create_replica_set(world, arena, deployment, &document));
    scale_down(world, arena, deployment, replicas);
    scale_up(world, deployment, &document, replicas);
}
