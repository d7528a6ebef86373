#include <pthread.h>

#include "tests/support/suite.h"
#include "tools/scheduler/metrics/registry.h"

static const double bounds[] = {0.1, 4999.999999999997};
static const struct metric_family waits = {"waits",   FAMILY_HISTOGRAM, "Waits.",
                                           {"stage"}, bounds,           2};
static const struct metric_family tasks = {"tasks", FAMILY_GAUGE, "Tasks.", {"job"}, NULL, 0};
static const struct metric_family total = {"total", FAMILY_COUNTER, "All.", {NULL}, NULL, 0};

static struct buffer text;

static const char *render(struct registry *registry)
{
    buffer_clear(&text);
    registry_render(registry, &text);
    return buffer_text(&text);
}

TEST(a_histogram_is_cumulative_and_its_bounds_are_inclusive)
{
    struct registry *registry = registry_create();
    const struct series_key key = {.family = &waits, .labels = {"Bound"}};

    registry_observe(registry, key, 0.1);
    registry_observe(registry, key, 5000);
    ck_assert_str_eq(render(registry), "# HELP waits Waits.\n# TYPE waits histogram\n"
                                       "waits_bucket{stage=\"Bound\",le=\"0.1\"} 1\n"
                                       "waits_bucket{stage=\"Bound\",le=\"4999.999999999997\"} 1\n"
                                       "waits_bucket{stage=\"Bound\",le=\"+Inf\"} 2\n"
                                       "waits_sum{stage=\"Bound\"} 5000.1\n"
                                       "waits_count{stage=\"Bound\"} 2\n");
    registry_destroy(registry);
}

TEST(a_label_stays_text)
{
    struct registry *registry = registry_create();

    registry_set(registry, (struct series_key){.family = &tasks, .labels = {"a\"} 1\nb\\"}}, 2);
    ck_assert_ptr_nonnull(strstr(render(registry), "\ntasks{job=\"a\\\"} 1\\nb\\\\\"} 2\n"));
    registry_destroy(registry);
}

TEST(namesakes_are_summed_and_each_goes_with_its_owner)
{
    struct registry *registry = registry_create();
    const struct owner first = {"ml", "train"}, second = {"web", "train"};

    registry_set(registry, (struct series_key){&tasks, {"train"}, first}, 2);
    registry_set(registry, (struct series_key){&tasks, {"train"}, second}, 3);
    ck_assert_str_eq(strstr(render(registry), "\ntasks"), "\ntasks{job=\"train\"} 5\n");
    registry_forget(registry, first);
    ck_assert_str_eq(strstr(render(registry), "\ntasks"), "\ntasks{job=\"train\"} 3\n");
    registry_forget(registry, second);
    ck_assert_str_eq(render(registry), "");
    registry_destroy(registry);
}

static void *add_pairs(void *registry)
{
    for (int i = 0; i < 20000; i++) {
        registry_begin(registry);
        registry_add(registry, (struct series_key){.family = &total}, 0.5);
        registry_add(registry, (struct series_key){.family = &total}, 0.5);
        registry_end(registry);
    }
    return NULL;
}

TEST(threads_lose_no_update_and_a_scrape_sees_no_half_batch)
{
    struct registry *registry = registry_create();
    pthread_t threads[2];

    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, add_pairs, registry);
    for (int i = 0; i < 500; i++)
        ck_assert_ptr_null(strstr(render(registry), ".5"));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert_str_eq(strstr(render(registry), "\ntotal"), "\ntotal 40000\n");
    registry_destroy(registry);
}
