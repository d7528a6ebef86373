/* gauges.c - the series that the core reports through its observer. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/scheduler/metrics/internal.h"
#include "watchers/system/clock.h"

#define VOLCANO_PREFIX "volcano_"

static void on_stage(void *context, enum stage stage, const char *name, bool begins)
{
    struct metrics *metrics = context;
    const struct series_key keys[] = {
        [STAGE_OPEN] = SERIES(OPEN_LATENCY),
        [STAGE_PLUGIN_OPEN] = LABELLED(PLUGIN_LATENCY, "OnSessionOpen", name),
        [STAGE_ACTION] = LABELLED(ACTION_LATENCY, name),
        [STAGE_PLUGIN_CLOSE] = LABELLED(PLUGIN_LATENCY, "OnSessionClose", name),
    };
    int64_t now_us = clock_steady_us();

    if (begins)
        metrics->stage_began_us[stage] = now_us;
    else
        registry_observe(metrics->registry, keys[stage],
                         (double)(now_us - metrics->stage_began_us[stage]) / 1e3);
}

static const struct metric_family *family_named(const char *name)
{
    if (text_equal(name, "queue_policy_unknown"))
        return &FAMILIES[METRIC_UNKNOWN_POLICY];
    /* Backwards, as most gauges are a queue's amounts. */
    for (int metric = METRIC_QUEUE_AMOUNTS_LAST; metric >= 0; metric--)
        if (text_equal(FAMILIES[metric].name + strlen(VOLCANO_PREFIX), name))
            return &FAMILIES[metric];
    return NULL;
}

static void on_cycle_gauge(void *context, const struct gauge *gauge)
{
    struct metrics *metrics = context;
    struct arena *arena = &metrics->reading_arena;
    const char *queue = gauge->queue ? arena_copy_text(arena, gauge->queue) : NULL;
    const char *resource = gauge->resource ? arena_copy_text(arena, gauge->resource) : NULL;
    struct series_key key = {family_named(gauge->name), {queue, resource}, {.name = queue}};

    if (key.family)
        ARENA_PUSH(arena, &metrics->readings, (struct metrics_reading){key, gauge->value});
}

void gauges_init(struct metrics *metrics)
{
    metrics->observer =
        (struct observer){.context = metrics, .stage = on_stage, .gauge = on_cycle_gauge};
}

/* A resource that a queue no longer has is not reported, and must not keep its last value. */
static void zero_scalars(struct registry *registry, const struct series_key *key)
{
    ptrdiff_t position = key->family - &FAMILIES[METRIC_QUEUE_AMOUNTS];

    if (position >= 0 && key->family <= &FAMILIES[METRIC_QUEUE_AMOUNTS_LAST] && position % 3 == 0)
        registry_zero(registry, key->family + 2, key->owner);
}

void gauges_publish(struct metrics *metrics, int64_t cycle_ms)
{
    struct registry *registry = metrics->registry;

    registry_begin(registry);
    ARRAY_EACH (reading, &metrics->readings)
        zero_scalars(registry, &reading->key);
    ARRAY_EACH (reading, &metrics->readings) {
        if (reading->key.family->type == FAMILY_COUNTER)
            registry_add(registry, reading->key, reading->value);
        else
            registry_set(registry, reading->key, reading->value);
    }
    registry_end(registry);

    memset(&metrics->readings, 0, sizeof(metrics->readings));
    arena_reset(&metrics->reading_arena);
    metrics->last_cycle_ms = cycle_ms;
    metrics->jobs_are_stale = true;
}

static void set_backlog(struct registry *registry, const struct gauge *gauge)
{
    struct owner queue = {.name = gauge->queue};

    if (gauge->reason) {
        registry_set(registry, OWNED(queue, WAITING_GROUPS, gauge->queue, gauge->reason),
                     gauge->value);
        return;
    }
    registry_zero(registry, &FAMILIES[METRIC_WAITING_GROUPS], queue);
    registry_set(registry, OWNED(queue, WAITING_SINCE, gauge->queue), gauge->value);
}

static void on_job_gauge(void *context, const struct gauge *gauge)
{
    struct registry *registry = context;
    struct owner job = {gauge->namespace, gauge->job};

    if (gauge->queue) {
        set_backlog(registry, gauge);
        return;
    }
    if (text_equal(gauge->name, "job_share")) {
        registry_set(registry, OWNED(job, JOB_SHARE, job.name, job.namespace), gauge->value);
        return;
    }
    registry_set(registry, OWNED(job, JOB_MISSING_TASKS, job.name), gauge->value);
    if (gauge->value > 0)
        registry_add(registry, OWNED(job, JOB_RETRIES, job.name), 1);
}

/* The second may pass on either clock: a simulation's is virtual, and a quiet cluster has no next
 * cycle to tell the time by. */
void gauges_measure_jobs(struct metrics *metrics, struct core *core)
{
    int64_t now_us = clock_steady_us();
    bool due = metrics->last_cycle_ms - metrics->jobs_cycle_ms >= SECOND_MS ||
               (now_us - metrics->jobs_measured_us) / 1000 >= SECOND_MS;

    if (!metrics->jobs_are_stale || !due)
        return;
    core_measure_jobs(core,
                      &(struct observer){.context = metrics->registry, .gauge = on_job_gauge});
    metrics->jobs_are_stale = false;
    metrics->jobs_cycle_ms = metrics->last_cycle_ms;
    metrics->jobs_measured_us = now_us;
}
