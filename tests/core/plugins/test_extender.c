/* The extender plugin's rules, with scripted replies. Each cycle is decided again from its recorded
 * answers, plainly and from a checkpoint. tests/cli has the same over HTTP. */
#include "conf/json.h"
#include "core/base/text.h"
#include "core/extender_client.h"
#include "core/plugins/extender/reply.h"
#include "core/search/search.h"
#include "tests/core/plugins/queue_checks.h"

#define EXTENDER_AT(host, arguments) \
    "{name: extender, arguments: {extender.urlPrefix: 'http://" host "', " arguments "}}"
#define EXTENDER(arguments) EXTENDER_AT("a.test", arguments)
#define VERB(name) "extender." name "Verb: " name ", "
/* clang-format off */
#define ALL_VERBS                                                                          \
    VERB("onSessionOpen") VERB("onSessionClose") VERB("predicate") VERB("prioritize")      \
    VERB("preemptable") VERB("reclaimable") VERB("queueOverused") VERB("jobEnqueueable")   \
    VERB("jobEnqueued") VERB("jobReady") VERB("allocateFunc") VERB("deallocateFunc")
/* clang-format on */

struct extender_script {
    struct extender_client extender_client;
    const char *path;  /* The verb that gets `reply`; the others get no objection. */
    const char *reply; /* NULL: it is late. */
    struct arena *arena;
    const char *calls; /* The paths, each followed by a space. */
    int count;
};

static const char *consent(const char *path)
{
    if (text_equal(path, "jobReady"))
        return "{\"status\": true}";
    return text_equal(path, "prioritize") ? "{\"nodeScore\": {}}" : "{}";
}

static struct doc parsed(struct arena *arena, const char *json)
{
    struct doc doc;

    ck_assert(json_parse_first(arena, (struct bytes){json, strlen(json)}, &doc));
    return doc;
}

static void follow_script(void *context, const struct extender_calls *calls)
{
    struct extender_script *script = context;
    const char *json = text_equal(calls->path, script->path) ? script->reply : consent(calls->path);

    /* Backwards, since the order of replies must not matter. */
    for (uint32_t index = calls->count; index-- > 0; script->count++) {
        struct extender_reply reply = {"no reply in time", .timed_out = true};
        struct doc request = calls->request(calls->context, index, script->arena);

        ck_assert(doc_is(&request, DOC_MAP));
        if (json)
            reply = (struct extender_reply){.body = parsed(script->arena, json)};
        script->calls = arena_printf(script->arena, "%s%s ", script->calls, calls->path);
        calls->take_reply(calls->context, index, &reply);
    }
}

static struct extender_script *given_reply(struct scenario *scenario, const char *path,
                                           const char *reply)
{
    struct extender_script *script = ARENA_NEW(&scenario->arena, struct extender_script);

    *script = (struct extender_script){
        {script, .ask = follow_script}, path, reply, &scenario->arena, .calls = ""};
    scenario->extender_client = &script->extender_client;
    return script;
}

static struct scenario *one_pod_and_two_nodes(const char *tiers)
{
    struct scenario *scenario = scenario_create("enqueue, allocate, backfill", tiers);

    given_node(scenario, "n1", "cpu: 4");
    given_node(scenario, "n2", "cpu: 4");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 1", .reserves = true);
    return scenario;
}

static struct scenario *full_node(const char *tiers)
{
    struct scenario *scenario = scenario_create("enqueue, allocate, preempt", tiers);

    given_node(scenario, "n1", "cpu: 2");
    given_gang(scenario, "old", .members = 2, .minimum = 1, .each = "cpu: 1", .on = "n1,n1");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 1", .priority = 9);
    return scenario;
}

static const struct {
    enum verb verb;
    const char *reply;
    const char *answer;
} READINGS[] = {
    {VERB_PREDICATE, "null", "null"},
    {VERB_PREDICATE, "{\"code\":3,\"errorMessage\":\"old\"} trailing", "null"},
    {VERB_PREDICATE, "{\"STATUS\":\"hot\",\"Code\":2,\"x\":[]}",
     "{\"refused\":\"hot\",\"code\":2}"},
    {VERB_PREDICATE, "{\"status\":\"hot\",\"code\":6}", "null"},
    {VERB_PREDICATE, "{\"status\":[]}", "{\"failed\":\"status must be a string, not a list\"}"},
    {VERB_PRIORITIZE, "{\"nodescore\":{\"b\":1.5,\"z\":9}}", "[0,1.5]"},
    {VERB_PRIORITIZE, "{}", "{\"refused\":\"the reply has no nodeScore\"}"},
    {VERB_PRIORITIZE, "{\"nodeScore\":{},\"errorMessage\":\"no\"}", "{\"refused\":\"no\"}"},
    {VERB_PREEMPTABLE, "{\"victims\":[{\"UID\":\"a\"}]}", "null"},
    {VERB_RECLAIMABLE,
     "{\"status\":-1,\"victims\":[{\"uid\":\"b\"},null,{\"UID\":\"z\"},{\"UID\":\"b\"}]}",
     "[\"b\"]"},
    {VERB_ENQUEUEABLE, "{\"status\":7,\"Status\":-7,\"STATUS\":null}", "-1"},
    {VERB_READY, "null", "false"},
    {VERB_ENQUEUED, "[]", "{\"failed\":\"the reply must be a map, not a list\"}"},
};

TEST_EACH(a_reply_is_read_as_go_would_and_cut_down_to_its_answer, COUNT_OF(READINGS))
{
    struct arena arena = {0};
    struct buffer text = {0};
    struct doc reply = parsed(&arena, READINGS[_i].reply);
    struct doc answer = answer_of_reply(&arena, READINGS[_i].verb, &reply,
                                        &(struct text_list){(const char *[]){"a", "b"}, 2, 2});

    json_write(&text, &answer);
    ck_assert_str_eq(buffer_text(&text), READINGS[_i].answer);
    buffer_deinit(&text);
    arena_deinit(&arena);
}

TEST(nothing_is_asked_twice_while_no_task_moves_or_of_a_job_that_runs)
{
    struct scenario *scenario = one_pod_and_two_nodes("gang, " EXTENDER(ALL_VERBS));
    struct extender_script *script = given_reply(scenario, "", NULL);

    when_cycle_runs(scenario);
    ck_assert_str_eq(script->calls,
                     "onSessionOpen jobEnqueueable jobEnqueued queueOverused predicate predicate "
                     "prioritize allocateFunc jobReady onSessionClose ");
    when_writes_land(scenario);
    script->calls = "";
    when_cycle_runs(scenario);
    ck_assert_str_eq(script->calls, "onSessionOpen onSessionClose ");
    then_deadline_is(scenario, 0);
    scenario_destroy(scenario);
}

TEST(an_extender_that_a_policy_names_too_hears_everything_once)
{
    const char *tiers = "gang, " EXTENDER(ALL_VERBS);
    struct scenario *scenario = one_pod_and_two_nodes(tiers);
    struct extender_script *script = given_reply(scenario, "", NULL);

    given_conf(scenario, "same", scenario_conf(scenario, "enqueue, allocate", tiers));
    given_queue(scenario, "default", "schedulerPolicy: same");
    when_cycle_runs(scenario);
    ck_assert_int_eq(script->count, 10);
    scenario_destroy(scenario);
}

static const char *const GATES[] = {"jobEnqueueable", "queueOverused", "predicate",
                                    "prioritize",     "allocateFunc",  "jobReady"};

TEST_EACH(a_failure_holds_the_job_until_the_next_period, COUNT_OF(GATES))
{
    struct scenario *scenario = one_pod_and_two_nodes("gang, " EXTENDER(ALL_VERBS));

    given_reply(scenario, GATES[_i], NULL);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    then_deadline_is(scenario, SECOND_MS);
    given_reply(scenario, "", NULL);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind new-0 to n1\n");
    scenario_destroy(scenario);
}

TEST_EACH(an_ignorable_failure_holds_nothing_up, COUNT_OF(GATES))
{
    struct scenario *scenario =
        one_pod_and_two_nodes("gang, " EXTENDER(ALL_VERBS "extender.ignorable: true"));

    given_reply(scenario, GATES[_i], NULL);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind new-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_failed_open_leaves_only_the_close)
{
    struct scenario *scenario = one_pod_and_two_nodes("gang, " EXTENDER(ALL_VERBS));
    struct extender_script *script = given_reply(scenario, "onSessionOpen", NULL);

    when_cycle_runs(scenario);
    ck_assert_str_eq(script->calls, "onSessionOpen onSessionClose ");
    then_binds_are(scenario, "bind new-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(an_extender_that_hangs_is_given_up_for_the_cycle)
{
    struct scenario *scenario = one_pod_and_two_nodes("gang, " EXTENDER(VERB("predicate")));
    struct extender_script *script = given_reply(scenario, "predicate", NULL);

    for (int i = 0; i < 100; i++)
        given_node(scenario, arena_printf(&scenario->arena, "more%d", i), "cpu: 4");
    given_gang(scenario, "other", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    ck_assert_int_eq(script->count, 64);
    scenario_destroy(scenario);
}

static const struct {
    const char *tiers;
    const char *reply;
    const char *evicted;
} VICTIMS[] = {
    {"gang, " EXTENDER(ALL_VERBS), "{\"status\": 0}", "old-1"},
    {"gang, " EXTENDER(ALL_VERBS), "{\"status\": 1, \"victims\": [{\"UID\": \"other\"}]}", ""},
    {"gang, " EXTENDER(ALL_VERBS), NULL, ""},
    {"gang, " EXTENDER(ALL_VERBS "extender.ignorable: true"), NULL, "old-1"},
    {EXTENDER(ALL_VERBS) " | gang", NULL, "old-1"},
};

TEST_EACH(no_victims_end_the_tier_but_an_ignorable_failure_abstains, COUNT_OF(VICTIMS))
{
    struct scenario *scenario = full_node(VICTIMS[_i].tiers);

    given_reply(scenario, "preemptable", VICTIMS[_i].reply);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, VICTIMS[_i].evicted);
    scenario_destroy(scenario);
}

TEST_EACH(nothing_is_evicted_for_a_pod_that_the_extender_would_still_refuse, 4)
{
    struct scenario *scenario = full_node("gang, " EXTENDER(ALL_VERBS));

    given_reply(scenario, "predicate",
                arena_printf(&scenario->arena, "{\"status\": \"no\", \"code\": %d}", _i));
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    then_deadline_is(scenario, SECOND_MS);
    scenario_destroy(scenario);
}

TEST(claimants_that_are_alike_are_each_asked_about)
{
    struct scenario *scenario = full_node("gang, " EXTENDER(VERB("preemptable")));
    struct extender_script *script = given_reply(scenario, "preemptable", "{\"status\": 1}");

    given_gang(scenario, "twin", .members = 1, .each = "cpu: 1", .priority = 9);
    when_cycle_runs(scenario);
    ck_assert_int_eq(script->count, 2);
    scenario_destroy(scenario);
}

TEST(a_refused_placement_is_rolled_back_except_in_backfill)
{
    struct scenario *scenario =
        one_pod_and_two_nodes("gang, " EXTENDER(VERB("allocateFunc") VERB("deallocateFunc")));
    struct extender_script *script =
        given_reply(scenario, "allocateFunc", "{\"errorMessage\": \"busy\"}");

    given_gang(scenario, "tiny", .members = 1, .each = "");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind tiny-0 to n1\n");
    ck_assert(text_starts_with(script->calls, "allocateFunc deallocateFunc allocateFunc "));
    scenario_destroy(scenario);
}

TEST(of_two_extenders_the_later_answers_a_shared_verb)
{
    struct scenario *scenario = one_pod_and_two_nodes(EXTENDER(VERB("predicate") VERB(
        "jobEnqueued")) ", " EXTENDER_AT("b.test", "extender.predicateVerb: later"));
    struct extender_script *script = given_reply(scenario, "", NULL);

    when_cycle_runs(scenario);
    ck_assert_str_eq(script->calls, "jobEnqueued later later ");
    scenario_destroy(scenario);
}

static void ask_about_every_node(void *complaints, struct cycle *cycle, struct job *job,
                                 struct task *task, const struct reason *reason)
{
    (void)job;
    (void)reason;
    ARRAY_EACH (node, &cycle->columns->nodes)
        *(int *)complaints += node_complaint(cycle, task, *node) != NULL;
}

TEST(an_observer_hears_what_was_answered_and_causes_no_call)
{
    struct scenario *scenario = one_pod_and_two_nodes(EXTENDER(VERB("predicate")));
    struct extender_script *script = given_reply(scenario, "predicate", "{\"status\": \"no\"}");
    int complaints = 0;

    given_node(scenario, "small", "cpu: 100m");
    scenario->observer = &(struct observer){&complaints, .refused = ask_about_every_node};
    when_cycle_runs(scenario);
    ck_assert_int_eq(complaints, 2);
    ck_assert_int_eq(script->count, 2);
    scenario_destroy(scenario);
}

TEST(managed_resources_that_are_no_names_make_the_conf_invalid)
{
    struct scenario *scenario = scenario_create("allocate", "gang");

    ck_assert_str_eq(
        load_doubtful_conf(scenario, "allocate", EXTENDER("extender.managedResources: [1]")),
        "error: \"extender.managedResources\" must be a list of names, or names separated by "
        "commas");
    scenario_destroy(scenario);
}
