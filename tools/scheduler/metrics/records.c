/* records.c - the series that follow from the journal's records. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/pack.h"
#include "tools/scheduler/metrics/internal.h"

#define TIME_UNKNOWN INT64_MIN

static int64_t creation_ms(const struct doc *object)
{
    return doc_time_ms(doc_path(object, "metadata.creationTimestamp"), TIME_UNKNOWN);
}

static int64_t find_creation_ms(struct metrics *metrics, const struct core *core, enum kind kind,
                                const char *namespace, const char *name)
{
    const struct object *object = core_find(core, kind, namespace, name);

    arena_reset(&metrics->one_object);

    struct doc doc = object ? unpack_trusted(&metrics->one_object, object->kept) : (struct doc){0};
    return creation_ms(&doc);
}

/* The API server's clock may be ahead of ours. */
static double age_ms(int64_t created_ms, int64_t now_ms)
{
    return (double)MAXIMUM(now_ms - created_ms, 0);
}

static void observe_stage(struct metrics *metrics, const char *stage, int64_t created_ms,
                          int64_t now_ms)
{
    if (created_ms != TIME_UNKNOWN)
        registry_observe(metrics->registry, LABELLED(TASK_LATENCY, stage),
                         age_ms(created_ms, now_ms));
}

#define LONGEST_NAME 253 /* A PodGroup may name a queue that could not exist. */

static const struct doc *applied_doc(struct metrics *metrics, const struct object_record *object)
{
    struct error unused; /* The core has just applied it. */

    return object_record_doc(&metrics->scratch, object, &unused);
}

static void observe_group(struct metrics *metrics, const struct settings *settings,
                          const struct doc *group)
{
    struct owner job = {doc_text(doc_path(group, "metadata.namespace")),
                        doc_text(doc_path(group, "metadata.name"))};
    const char *queue = doc_text(doc_path(group, "spec.queue"));
    int64_t created_ms = creation_ms(group);

    if (created_ms != TIME_UNKNOWN && strlen(queue) <= LONGEST_NAME)
        registry_set(metrics->registry,
                     OWNED(job, JOB_START_TIME, job.name, job.namespace,
                           *queue ? queue : settings->default_queue),
                     (double)time_whole_seconds(created_ms) / 1e3);
}

static void observe_new_pod(struct metrics *metrics, const struct settings *settings,
                            const struct record *record)
{
    const struct doc *pod = applied_doc(metrics, &record->object);

    if (!*doc_text(doc_path(pod, "spec.nodeName")) &&
        text_list_has(&settings->scheduler_names, doc_text(doc_path(pod, "spec.schedulerName"))))
        observe_stage(metrics, "Watched", creation_ms(pod), record->time_ms);
}

static void observe_object(struct metrics *metrics, const struct core *core,
                           const struct record *record)
{
    static const char *const change_names[] = {"none", "added", "modified", "deleted"};
    const struct object_record *object = &record->object;
    const struct start_record *start = core_status(core).start;

    if (object->kind == KIND_UNKNOWN || !start)
        return;
    registry_add(metrics->registry,
                 LABELLED(EVENTS, change_names[object->change], kind_info(object->kind)->name), 1);
    if (object->change == OBJECT_DELETED) {
        if (object->kind == KIND_POD)
            eviction_counter_see_pod_go(&metrics->evictions, object->namespace, object->name);
        if (object->kind == KIND_POD_GROUP || object->kind == KIND_QUEUE)
            registry_forget(metrics->registry, (struct owner){object->namespace, object->name});
    } else if (object->kind == KIND_POD_GROUP && object->change != OBJECT_TOUCHED) {
        observe_group(metrics, &start->settings, applied_doc(metrics, object));
    } else if (object->kind == KIND_POD && object->change == OBJECT_ADDED) {
        observe_new_pod(metrics, &start->settings, record);
    }
}

/* Groups that a restart found in the journal have had no record since. */
static void observe_every_group(struct metrics *metrics, const struct core *core)
{
    struct object_list groups = core_list(core, KIND_POD_GROUP, &metrics->scratch);
    const struct start_record *start = core_status(core).start;

    if (start)
        ARRAY_EACH (group, &groups) {
            arena_reset(&metrics->one_object);

            struct doc doc = unpack_trusted(&metrics->one_object, (*group)->kept);
            observe_group(metrics, &start->settings, &doc);
        }
}

/* The PodGroup of the previous bind: a gang's binds are neighbours. */
struct known_group {
    struct owner job;
    int64_t created_ms;
};

static void observe_placement(struct metrics *metrics, const struct core *core,
                              const struct decision *bind, int64_t time_ms,
                              struct known_group *known)
{
    struct owner job = {bind->namespace, bind->podgroup};

    if (!text_equal(known->job.name, job.name) || !text_equal(known->job.namespace, job.namespace))
        *known = (struct known_group){
            job, find_creation_ms(metrics, core, KIND_POD_GROUP, job.namespace, job.name)};
    if (known->created_ms == TIME_UNKNOWN)
        return;

    double age = age_ms(known->created_ms, time_ms);
    registry_observe(metrics->registry, SERIES(JOB_LATENCY), age);
    registry_set(metrics->registry, OWNED(job, JOB_DURATION, job.name, job.namespace, bind->queue),
                 age);
    registry_set(metrics->registry, OWNED(job, JOB_LAST_TIME, job.name, job.namespace, bind->queue),
                 (double)time_whole_seconds(time_ms) / 1e3);
}

static void observe_decisions(struct metrics *metrics, const struct core *core,
                              const struct verdict *verdict, int64_t time_ms)
{
    struct known_group known = {{"", ""}, TIME_UNKNOWN};
    struct open_cycle open = {.cycle = verdict->cycle};

    ARRAY_EACH (decision, &verdict->decisions) {
        if (decision_is_exported(decision))
            registry_add(metrics->registry,
                         LABELLED(DECISIONS, DECISION_TYPE_NAMES[decision->type]), 1);
        if (decision->type != DECISION_BIND)
            continue;

        int64_t created_ms =
            find_creation_ms(metrics, core, KIND_POD, decision->namespace, decision->name);
        observe_placement(metrics, core, decision, time_ms, &known);
        observe_stage(metrics, "Assumed", created_ms, time_ms);
        if (verdict->dry_run)
            continue;
        observe_stage(metrics, "PreBound", created_ms, time_ms);
        ARRAY_PUSH(&open.binds,
                   (struct timed_bind){decision - verdict->decisions.items, created_ms});
    }
    open.unsettled = open.binds.count;
    if (open.unsettled)
        ARRAY_PUSH(&metrics->open_cycles, open);
}

/* The PodGroup of the pod that an eviction is for, as namespace/name. */
static const char *claimant_group(struct metrics *metrics, const struct core *core,
                                  const struct decision *eviction)
{
    struct text_list parts = text_split(&metrics->scratch, eviction->beneficiary, '/');

    if (parts.count != 2)
        return "";

    const struct object *pod = core_find(core, KIND_POD, parts.items[0], parts.items[1]);
    return arena_printf(&metrics->scratch, "%s/%s", parts.items[0], pod ? pod->group : "");
}

/* A transaction's evictions are neighbours, by one action and for one job. */
static void count_transactions(struct metrics *metrics, const struct core *core,
                               const struct verdict *verdict)
{
    const char *action = NULL, *group = "";

    ARRAY_EACH (decision, &verdict->decisions) {
        if (decision->type != DECISION_EVICT)
            continue;

        const char *claimant = claimant_group(metrics, core, decision);
        if (!action || !text_equal(action, decision->action) || !text_equal(group, claimant))
            registry_add(metrics->registry, LABELLED(EVICTION_TRANSACTIONS, decision->action), 1);
        action = decision->action;
        group = claimant;
    }
}

static void observe_cycle(struct metrics *metrics, const struct core *core,
                          const struct record *record)
{
    double duration_us = (double)record->cycle.duration_us;
    struct error error;
    const struct verdict *verdict = cycle_record_verdict(&metrics->scratch, &record->cycle, &error);

    registry_add(metrics->registry, SERIES(CYCLES), 1);
    registry_set(metrics->registry, SERIES(LAST_CYCLE_TIME), (double)record->time_ms / 1e3);
    registry_observe(metrics->registry, SERIES(CYCLE_LATENCY), duration_us / 1e3);
    registry_observe(metrics->registry, SERIES(CYCLE_SECONDS), duration_us / 1e6);
    gauges_publish(metrics, record->time_ms);
    ASSERT(verdict); /* The core has just applied it. */
    observe_decisions(metrics, core, verdict, record->time_ms);
    count_transactions(metrics, core, verdict);
    eviction_counter_see_cycle(&metrics->evictions, verdict);
}

static int bind_order(const void *index, const void *bind)
{
    return COMPARE(*(const int64_t *)index, ((const struct timed_bind *)bind)->index);
}

static void close_binds(struct metrics *metrics, const struct closure *closure, int64_t time_ms)
{
    ARRAY_EACH (open, &metrics->open_cycles) {
        if (open->cycle != closure->first.cycle)
            continue;
        for (int64_t index = closure->first.index; index < closure->first.index + closure->count;
             index++) {
            const struct timed_bind *bind = bsearch(&index, open->binds.items, open->binds.count,
                                                    sizeof(struct timed_bind), bind_order);

            open->unsettled -= bind != NULL;
            if (bind && closure->outcome == OUTCOME_APPLIED)
                observe_stage(metrics, "Bound", bind->pod_created_ms, time_ms);
        }
        if (open->unsettled <= 0) {
            ARRAY_DEINIT(&open->binds);
            ARRAY_SWAP_REMOVE(&metrics->open_cycles, open - metrics->open_cycles.items);
        }
        return;
    }
}

static void observe_outcome(struct metrics *metrics, const struct record *record)
{
    ARRAY_EACH (closure, &record->outcome.closures) {
        registry_add(metrics->registry, LABELLED(CLOSED_INTENTS, OUTCOME_NAMES[closure->outcome]),
                     (double)closure->count);
        close_binds(metrics, closure, record->time_ms);
        eviction_counter_see_closure(&metrics->evictions, closure);
    }
}

static void observe_conf(struct metrics *metrics, const struct config_record *config)
{
    bool rejected = config->rejection && *config->rejection;

    registry_add(metrics->registry, LABELLED(CONF_LOADS, rejected ? "rejected" : "accepted"), 1);
    registry_set(metrics->registry, SERIES(CONF_REJECTED), rejected);
}

void metrics_observe_record(struct metrics *metrics, const struct core *core,
                            const struct record *record)
{
    if (!metrics)
        return;
    switch (record->type) {
    case RECORD_OBJECT:
        observe_object(metrics, core, record);
        break;
    case RECORD_CYCLE:
        observe_cycle(metrics, core, record);
        break;
    case RECORD_OUTCOME:
        observe_outcome(metrics, record);
        break;
    case RECORD_CONFIG:
        observe_conf(metrics, &record->config);
        break;
    case RECORD_SYNCED:
        observe_every_group(metrics, core);
        break;
    case RECORD_LEADER:
        registry_add(metrics->registry, SERIES(TERMS), record->leader.leading);
        eviction_counter_end_term(&metrics->evictions);
        break;
    case RECORD_CHECKPOINT:
        registry_add(metrics->registry, SERIES(CHECKPOINTS), record->checkpoint.last);
        break;
    default:
        break;
    }
    arena_reset(&metrics->scratch);
}
