/* Short jobs come and go through the embedded cluster; TEPHRA_FULL=1 runs 200,000 of them. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "tests/tools/loop/script.h"
#include "tools/scheduler/metrics/metrics.h"
#include "watchers/sim/sim.h"
#include "watchers/sim/world.h"

enum {
    JOBS_A_SECOND = 20,
    LIFE_SECONDS = 10,
    QUARTERS = 4,
};

/* The most that a quarter of the run saw. */
struct peaks {
    size_t heap_bytes;
    size_t series;
    size_t file_bytes;
};

#ifdef TEPHRA_SANITIZED

size_t __sanitizer_get_current_allocated_bytes(void);

static size_t heap_bytes(void)
{
    return __sanitizer_get_current_allocated_bytes();
}

#else

#include <jemalloc/jemalloc.h>

static size_t heap_bytes(void)
{
    size_t bytes = 0;

    mallctl("epoch", NULL, NULL, &(uint64_t){1}, sizeof(uint64_t)); /* Refreshes the figures. */
    ck_assert_int_eq(mallctl("stats.allocated", &bytes, &(size_t){sizeof(bytes)}, NULL, 0), 0);
    return bytes;
}

#endif

static size_t count_series(struct metrics *metrics)
{
    struct buffer text = {0};
    size_t series = 0;

    metrics_render(metrics, &text);
    for (size_t i = 1; i < text.size; i++)
        series += text.data[i - 1] == '\n' && text.data[i] != '#';
    buffer_deinit(&text);
    return series;
}

static void submit(struct sim *sim, struct buffer *text)
{
    struct error error;

    CHECK_OK(sim_parse(sim, "soak", buffer_bytes(text), &error), error);
    buffer_deinit(text);
}

/* Names, labels and requests never repeat, so nothing that is kept for one can hide. */
static void submit_jobs(struct sim *sim, int64_t second)
{
    struct buffer text = {0};

    for (int64_t job = second * JOBS_A_SECOND; job < (second + 1) * JOBS_A_SECOND; job++)
        buffer_printf(&text,
                      "---\napiVersion: batch.volcano.sh/v1alpha1\nkind: Job\nmetadata: {name: "
                      "job%" PRId64 ", annotations: {tephra.sim/at: %" PRId64
                      "s, tephra.sim/delete-at: %" PRId64 "s, tephra.sim/run-for: 8s}}\n"
                      "spec: {tasks: [{replicas: 2, template: {spec: {containers: [{name: c, "
                      "resources: {requests: {cpu: 1, memory: %" PRId64 "}}}]}}}]}\n",
                      job, second, second + LIFE_SECONDS, 1000000 + job);
    submit(sim, &text);
}

static struct sim *given_cluster(int64_t seconds)
{
    struct sim *sim = sim_create(&(struct sim_options){
        settings_default(), .start_ms = SCRIPT_START_MS, .until_ms = seconds * SECOND_MS});
    struct buffer text = {0};
    struct error error;

    for (int node = 0; node < 16; node++)
        buffer_printf(&text,
                      "---\napiVersion: v1\nkind: Node\nmetadata: {name: node%d}\n"
                      "status: {capacity: {cpu: 32, memory: 64Gi, pods: 110}}\n",
                      node);
    submit(sim, &text);
    submit_jobs(sim, 0);
    CHECK_OK(sim_start(sim, &error), error);
    return sim;
}

static void count_binds(void *context, const struct core *core, const struct record *record)
{
    (void)core;
    if (record->type == RECORD_CYCLE)
        ARRAY_EACH (decision, &record->cycle.decoded->decisions)
            *(int64_t *)context += decision->type == DECISION_BIND;
}

static void then_it_levels_off(const char *what, size_t second_quarter, size_t last_quarter)
{
    printf("soak: %s: at most %zu in the second quarter, and %zu in the last\n", what,
           second_quarter, last_quarter);
    fflush(stdout);
    ck_assert_msg(second_quarter && last_quarter <= second_quarter + second_quarter / 10,
                  "%s grew from %zu to %zu", what, second_quarter, last_quarter);
}

TEST(the_heap_the_series_and_the_pruned_journal_level_off)
{
    int64_t seconds = (getenv("TEPHRA_FULL") ? 200000 : 4000) / JOBS_A_SECOND;
    struct sim *sim = given_cluster(seconds + LIFE_SECONDS);
    struct script *script = script_create();
    struct metrics *metrics = metrics_create();
    struct peaks peaks[QUARTERS] = {0};
    int64_t binds = 0;
    struct error error;

    script->options.max_size_bytes = getenv("TEPHRA_FULL") ? 4 << 20 : 128 << 10;
    script->options.fixed_period = true;
    script->options.metrics = metrics;
    script->options.listener = count_binds;
    script->options.context = &binds;
    script->loop = loop_open(sim_cluster(sim), &script->options, &error);
    CHECK_OK(script->loop, error);
    for (int64_t second = 1; second < seconds; second++) {
        struct peaks *peak = &peaks[second * QUARTERS / seconds];

        submit_jobs(sim, second);
        when_turning(script, 0);
        peak->heap_bytes = MAXIMUM(peak->heap_bytes, heap_bytes());
        if (second % 5 == 0) {
            struct peaks now = {0, count_series(metrics), info_of(script->journal.text).file_bytes};

            peak->series = MAXIMUM(peak->series, now.series);
            peak->file_bytes = MAXIMUM(peak->file_bytes, now.file_bytes);
        }
    }
    CHECK_OK(loop_run(script->loop, &error), error);

    ck_assert_int_eq(binds, 2 * seconds * JOBS_A_SECOND);
    ck_assert_uint_gt(info_of(script->journal.text).base.sequence, 0);
    then_it_levels_off("heap bytes", peaks[1].heap_bytes, peaks[3].heap_bytes);
    then_it_levels_off("series", peaks[1].series, peaks[3].series);
    then_it_levels_off("journal bytes", peaks[1].file_bytes, peaks[3].file_bytes);
    script_destroy(script);
    metrics_destroy(metrics);
    sim_destroy(sim);
}
