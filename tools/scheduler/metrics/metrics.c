/* metrics.c - the series about the process, its journal and its requests. */
#include "tools/scheduler/metrics/metrics.h"

#include <stdio.h>

#include "core/base/text.h"
#include "tools/cli/command.h"
#include "tools/scheduler/metrics/internal.h"

/* A rate or an alert misses the first rise of a series that was absent before it. */
static void start_at_zero(struct registry *registry)
{
    for (const struct metric_family *family = FAMILIES; family < FAMILIES + METRIC_COUNT; family++)
        if (!family->labels[0] && family->type != FAMILY_HISTOGRAM)
            registry_set(registry, (struct series_key){.family = family}, 0);
    registry_set(registry, LABELLED(CONF_LOADS, "accepted"), 0);
    registry_set(registry, LABELLED(CONF_LOADS, "rejected"), 0);
    for (enum outcome outcome = OUTCOME_APPLIED; outcome <= OUTCOME_ABANDONED; outcome++)
        registry_set(registry, LABELLED(CLOSED_INTENTS, OUTCOME_NAMES[outcome]), 0);
    for (enum decision_type type = DECISION_UNKNOWN; type < DECISION_TYPE_COUNT; type++)
        if (decision_is_exported(&(struct decision){.type = type}))
            registry_set(registry, LABELLED(DECISIONS, DECISION_TYPE_NAMES[type]), 0);
}

struct metrics *metrics_create(void)
{
    struct metrics *metrics = NEW(struct metrics);
    char revision[16];

    metrics->registry = registry_create();
    gauges_init(metrics);
    eviction_counter_init(&metrics->evictions, metrics->registry);
    start_at_zero(metrics->registry);
    snprintf(revision, sizeof(revision), "%d", RULES_REVISION);
    registry_set(metrics->registry, LABELLED(BUILD, revision, TEPHRA_VERSION), 1);
    return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
    if (!metrics)
        return;
    ARRAY_EACH (cycle, &metrics->open_cycles)
        ARRAY_DEINIT(&cycle->binds);
    ARRAY_DEINIT(&metrics->open_cycles);
    eviction_counter_deinit(&metrics->evictions);
    arena_deinit(&metrics->scratch);
    arena_deinit(&metrics->one_object);
    arena_deinit(&metrics->reading_arena);
    registry_destroy(metrics->registry);
    free(metrics);
}

void metrics_render(struct metrics *metrics, struct buffer *out)
{
    if (metrics)
        registry_render(metrics->registry, out);
}

const struct observer *metrics_observer(struct metrics *metrics)
{
    return metrics ? &metrics->observer : NULL;
}

void metrics_observe_turn(struct metrics *metrics, struct core *core, bool troubled)
{
    if (!metrics)
        return;

    struct core_status status = core_status(core);
    registry_set(metrics->registry, SERIES(LEADER), status.leading);
    registry_set(metrics->registry, SERIES(SYNCED), status.synced);
    registry_set(metrics->registry, SERIES(TROUBLED), troubled);
    registry_set(metrics->registry, SERIES(OBJECTS), (double)status.objects);
    registry_set(metrics->registry, SERIES(PENDING_PODS), (double)status.pending_pods);
    registry_set(metrics->registry, SERIES(OPEN_INTENTS), (double)status.open_intents);
    gauges_measure_jobs(metrics, core);
}

void metrics_observe_commit(struct metrics *metrics, const struct commit_figures *commit)
{
    if (!metrics)
        return;

    struct registry *registry = metrics->registry;
    if (commit->failed) {
        registry_add(registry, SERIES(COMMIT_FAILURES), 1);
        return;
    }
    registry_add(registry, SERIES(COMMITS), 1);
    registry_add(registry, SERIES(JOURNAL_RECORDS), (double)commit->records);
    registry_add(registry, SERIES(JOURNAL_RECORD_BYTES), (double)commit->record_bytes);
    registry_add(registry, SERIES(JOURNAL_CPU), (double)commit->cpu_us / 1e6);
    registry_observe(registry, SERIES(COMMIT_SECONDS), (double)commit->duration_us / 1e6);
    registry_set(registry, SERIES(JOURNAL_SEQUENCE), (double)commit->last_sequence);
    registry_set(registry, SERIES(JOURNAL_SIZE), (double)commit->journal_bytes);
}

void metrics_observe_request(struct metrics *metrics, const char *verb, const char *resource,
                             int code, int64_t duration_us)
{
    char status[16];

    if (!metrics)
        return;
    snprintf(status, sizeof(status), "%d", code);
    registry_add(metrics->registry, LABELLED(REQUESTS, status, resource, verb), 1);
    if (!text_equal(verb, "watch"))
        registry_observe(metrics->registry, LABELLED(REQUEST_SECONDS, verb),
                         (double)duration_us / 1e6);
    if (text_equal(resource, "pods/binding"))
        registry_observe(metrics->registry, LABELLED(STAGE_LATENCY, "Bind"),
                         (double)duration_us / 1e3);
}
