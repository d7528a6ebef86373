#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tests/support/capture.h"
#include "tests/support/suite.h"
#include "tools/cli/scheduler_flags.h"

static struct arena arena;
static struct scheduler_options *options;
static struct error error;
static const char *logged;

static bool parse(const char *line)
{
    struct text_list words = text_split(&arena, line, ' ');
    struct flag_binding_list bindings = {0};
    struct flag_result result;

    options = scheduler_options_create(&arena, true);
    for (const struct flag_table *const *table = SCHEDULER_FLAG_TABLES; *table; table++)
        ARENA_PUSH(&arena, &bindings, (struct flag_binding){*table, options});
    capture_begin(stderr);

    bool parsed = flags_parse(&arena, &bindings, &words, 0, &result, &error) &&
                  scheduler_options_finish(&arena, options, &result.given, &error);
    logged = capture_end();
    return parsed;
}

TEST(without_flags_the_settings_are_the_defaults_of_the_core)
{
    const struct settings expected = settings_default();

    CHECK_OK(parse(""), error);

    const struct settings *got = &options->settings;
    ck_assert_str_eq(got->scheduler_names.items[0], expected.scheduler_names.items[0]);
    ck_assert_str_eq(got->default_queue, expected.default_queue);
    ck_assert_str_eq(got->shard_name, expected.shard_name);
    ck_assert_int_eq(got->period_ms, expected.period_ms);
    ck_assert_int_eq(got->late_write_ms, expected.late_write_ms);
    ck_assert(got->priority_classes && got->disruption_budgets && got->csi_storage);
    ck_assert(!got->queue_admission_gates && !options->conf.policies && options->election.enabled);
    ck_assert_str_eq(logged, "");
}

TEST(the_arguments_of_the_chart_are_accepted_with_a_line_for_each_idle_one)
{
    CHECK_OK(parse("--logtostderr --scheduler-conf=/volcano.scheduler/volcano-scheduler.conf "
                   "--scheduler-name=batch --enable-healthz=true --enable-metrics=true "
                   "--enable-pprof=true --leader-elect=false --kube-api-qps=2000 "
                   "--kube-api-burst=2000 --schedule-period=2s --node-worker-threads=20 "
                   "--percentage-nodes-to-find=-1 --plugins-dir= --feature-gates= "
                   "--ignored-provisioners=a,b --scheduler-sharding-mode=soft -v=3 2>&1"),
             error);
    ck_assert_uint_eq(options->settings.scheduler_names.count, 1);
    ck_assert_str_eq(options->settings.scheduler_names.items[0], "batch");
    ck_assert_int_eq(options->settings.period_ms, 2 * SECOND_MS);
    ck_assert_int_eq(options->settings.sharding_mode, SHARDING_SOFT);
    ck_assert(options->http.health && options->http.metrics && !options->election.enabled);
    ck_assert(!log_is_enabled(LOG_LEVEL_DEBUG));
    ck_assert_uint_eq(text_split(&arena, logged, '\n').count - 1, 4);
    ck_assert_ptr_nonnull(strstr(logged, "--percentage-nodes-to-find has no effect"));
}

TEST(gates_default_by_the_version_of_the_server_unless_given)
{
    CHECK_OK(parse(""), error);
    ck_assert(!scheduler_settings(options, 32).in_place_resize);
    ck_assert(scheduler_settings(options, 33).in_place_resize);
    ck_assert(!scheduler_settings(options, 33).pod_level_resources);
    ck_assert(scheduler_settings(options, 34).pod_level_resources);

    CHECK_OK(parse("--feature-gates=PodLevelResources=true,SchedulingPolicy=true,WatchList=false "
                   "--feature-gates InPlacePodVerticalScaling=false"),
             error);
    ck_assert(scheduler_settings(options, 30).pod_level_resources);
    ck_assert(!scheduler_settings(options, 35).in_place_resize);
    ck_assert(options->conf.policies);
    ck_assert_ptr_nonnull(strstr(logged, "WatchList has no effect"));
}

TEST(priority_classes_need_both_their_flag_and_their_gate)
{
    CHECK_OK(parse("--priority-class=false --feature-gates=PriorityClass=true"), error);
    ck_assert(!scheduler_settings(options, 34).priority_classes);
    CHECK_OK(parse("--feature-gates=PriorityClass=false"), error);
    ck_assert(!scheduler_settings(options, 34).priority_classes);
}

TEST(the_lease_sets_how_late_a_write_may_be_and_a_shadow_takes_none)
{
    CHECK_OK(parse("--leader-elect-lease-duration=30s --lock-object-namespace=old "
                   "--leader-elect-resource-namespace=new"),
             error);
    ck_assert_int_eq(options->settings.late_write_ms, 20 * SECOND_MS);
    ck_assert_str_eq(options->election.namespace, "old");
    CHECK_OK(parse("--dry-run --leader-elect=true"), error);
    ck_assert(!options->election.enabled);
}

static const char *const refusals[][2] = {
    {"--plugins-dir=/plugins", "--plugins-dir is not supported"},
    {"--feature-gates=StorageCapacityScoring=true", "StorageCapacityScoring=true is not supported"},
    {"--feature-gates=SchedulingPolicies=true", "did you mean SchedulingPolicy?"},
    {"--feature-gates=PriorityClass", "is not NAME=true or NAME=false"},
    {"--feature-gates==true", "unknown feature gate"},
    {"--node-selector=role=train", "is not KEY:VALUE"},
    {"--disable-default-scheduler-config", "needs --scheduler-conf"},
    {"--leader-elect-renew-deadline=15s", "--leader-elect-lease-duration must be longer"},
    {"--leader-elect-retry-period=10s", "shorter than --leader-elect-renew-deadline"},
    {"--schedule-period=0s", "must be at least 1ms"},
    {"--scheduler-name=", "is empty"},
};

TEST_EACH(what_cannot_be_honoured_is_refused_by_name, COUNT_OF(refusals))
{
    ck_assert(!parse(refusals[_i][0]));
    ck_assert_msg(strstr(error.message, refusals[_i][1]), "%s", error.message);
}
