#include "tools/cli/survey/survey.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/core.h"
#include "core/plugins/dra/support.h"
#include "core/record/pack.h"
#include "tools/cli/survey/unwatched.h"
#include "watchers/kube/kube.h"
#include "watchers/system/clock.h"

#define SILENCE_LIMIT_MS (20 * SECOND_MS)

struct visit {
    struct core *core;
    int64_t listed_ms; /* When a list last moved on. */
    bool listing[KIND_COUNT];
    bool synced;
    struct error error;
};

/* Reading. */

static void apply(struct visit *visit, const struct record *record)
{
    struct error error;

    if (!core_apply(visit->core, record, &error))
        visit->error = error;
}

static void take_event(void *context, const struct cluster_event *event)
{
    struct visit *visit = context;

    switch (event->type) {
    case CLUSTER_LIST_BEGIN:
    case CLUSTER_LIST_END:
        visit->listing[event->listed] = event->type == CLUSTER_LIST_BEGIN;
        break;
    case CLUSTER_OBJECT:
        if (visit->listing[event->object.kind])
            visit->listed_ms = clock_wall_ms();
        apply(visit, &(struct record){RECORD_OBJECT, .object = event->object});
        break;
    case CLUSTER_SYNCED:
        visit->synced = true;
        break;
    case CLUSTER_STOP:
        visit->error = event->stop;
        break;
    default:
        break;
    }
}

static void read_cluster(struct visit *visit, const struct survey_request *request,
                         const struct kubeconfig *connection)
{
    struct settings settings = request->settings;
    uv_loop_t loop;

    settings.dry_run = true;
    apply(visit, &(struct record){RECORD_START,
                                  .start = {request->version, "", "", RULES_REVISION, settings}});
    ASSERT(!uv_loop_init(&loop));

    struct kube *kube = kube_open(&loop, &(struct replica_options){
                                             .connection = connection,
                                             .version = request->version,
                                             .settings = &settings,
                                             .lease.duration_ms = SILENCE_LIMIT_MS,
                                             .lease.renew_deadline_ms = SILENCE_LIMIT_MS,
                                         });
    struct cluster *cluster = kube_cluster(kube);

    kube_start(kube);
    visit->listed_ms = clock_wall_ms();
    while (!visit->synced && !visit->error.kind) {
        cluster->methods->poll(cluster, visit->listed_ms + SILENCE_LIMIT_MS, take_event, visit);
        if (!visit->synced && clock_wall_ms() >= visit->listed_ms + SILENCE_LIMIT_MS)
            error_format(&visit->error, ERROR_IO, "API server %s: not every kind could be listed",
                         connection->server);
    }
    cluster->methods->close(cluster);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
}

/* Judging. */

static const char *policy_of(const struct doc *queue)
{
    const char *names[] = {
        doc_text(doc_path(queue, "spec.schedulerPolicy")),
        doc_text(doc_path(queue, "spec.SchedulerPolicy")),
        doc_text(doc_get(doc_path(queue, "metadata.annotations"), "volcano.sh/scheduler-policy")),
    };

    return *names[0] ? names[0] : *names[1] ? names[1] : names[2];
}

static bool is_policy(const struct config_record *conf, const char *name)
{
    ARRAY_EACH (file, &conf->files)
        if (text_equal(file->name, name))
            return true;
    return !*name;
}

/* The code is NULL if there is nothing to say. */
static struct concern judge(struct arena *arena, const struct survey_request *request,
                            const struct object *object, const struct doc *kept)
{
    struct concern concern = {.kind = kind_info(object->kind)->name};

    if (object->fault) {
        concern.code = "invalid";
        concern.message = arena_printf(arena, "would be set aside: %s", object->fault);
    } else if ((concern.message = dra_concern(arena, object->kind, kept))) {
        concern.code = "unsupported";
    } else if (object->kind == KIND_QUEUE && !is_policy(request->conf, policy_of(kept))) {
        concern.code = "unknown-policy";
        concern.message = arena_printf(
            arena, "names the policy \"%s\", which does not exist: the global conf would apply",
            policy_of(kept));
    }
    return concern;
}

static void judge_kind(struct arena *arena, const struct survey_request *request,
                       const struct core *core, enum kind kind, struct survey *survey)
{
    struct object_list objects = core_list(core, kind, arena);
    struct arena scratch = {0};

    survey->objects += objects.count;
    ARRAY_EACH (entry, &objects) {
        struct doc kept = unpack_trusted(&scratch, (*entry)->kept);
        struct concern concern = judge(arena, request, *entry, &kept);

        if (concern.code) {
            concern.namespace = arena_copy_text(arena, (*entry)->namespace);
            concern.name = arena_copy_text(arena, (*entry)->name);
            ARENA_PUSH(arena, &survey->concerns, concern);
        }
        arena_reset(&scratch);
    }
    arena_deinit(&scratch);
}

bool survey_cluster(struct arena *arena, const struct survey_request *request,
                    struct survey *survey, struct error *error)
{
    struct kubeconfig connection;
    struct visit visit = {.core = core_create()};

    *survey = (struct survey){0};
    if (kubeconfig_load(&connection, &request->connection, &visit.error))
        read_cluster(&visit, request, &connection);
    for (enum kind kind = KIND_UNKNOWN + 1; !visit.error.kind && kind < KIND_COUNT; kind++)
        judge_kind(arena, request, visit.core, kind, survey);
    kubeconfig_deinit(&connection);
    core_destroy(visit.core);
    *error = visit.error;
    return !error->kind && survey_unwatched(arena, &request->connection, survey, error);
}
