/* Random working days: jobs arrive, run, are evicted, take their grace period to go and are made
 * again at once, while the scheduler restarts and fails over. The test plays the cluster, and holds
 * the core to two things. Every job for which a pod was evicted starts as soon as the terminating
 * pods have gone. And every job finishes, with the cluster never empty for over a minute. */
#include <stdlib.h>

#include "core/base/text.h"
#include "tests/support/scenario.h"

enum {
    SEEDS = 40,
    FULL_SEEDS = 3000,
    QUEUES = 3,
    JOBS = 12,
    MEMBER_LIMIT = 4,
    NODE_CPUS = 8,
    NODE_GPUS = 4,
    CYCLE_LIMIT = 3000,
};

enum pod_stage {
    POD_ABSENT,
    POD_PENDING,
    POD_RUNNING,
    POD_TERMINATING,
    POD_SUCCEEDED,
};

struct day_pod {
    enum pod_stage stage;
    int64_t until_ms; /* When it finishes, or has terminated. */
};

struct day_job {
    const char *name;
    struct gang gang;
    int cpu;
    int gpu;
    bool has_leader; /* Its first pod requests nothing. */
    bool has_port;
    bool restarts_whole; /* When one of its pods is evicted, it deletes the others. */
    int64_t arrival_ms;  /* TIME_NEVER once it has arrived. */
    int64_t run_ms;
    int64_t grace_ms;
    struct day_pod pods[MEMBER_LIMIT];
    bool done;
    bool is_owed; /* A pod was evicted for it, and it has had none bound since. */
};

struct day {
    struct scenario *scenario;
    uint64_t random;
    bool has_mix; /* Of the plugins for shorter waits. */
    int nodes;
    int slots; /* For pods, on each node. */
    struct day_job jobs[JOBS];
    int evictions;
    int64_t empty_since_ms;
};

static int pick(struct day *day, int count)
{
    return random_below(&day->random, count);
}

#define PICK_OF(day, table) (table)[pick(day, (int)COUNT_OF(table))]
#define TEXT(day, ...) arena_printf(&(day)->scenario->arena, __VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define EACH_JOB(job, day) for (struct day_job *job = (day)->jobs; job < (day)->jobs + JOBS; job++)
#define EACH_POD(pod, job) \
    for (struct day_pod *pod = (job)->pods; pod < (job)->pods + (job)->gang.members; pod++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Making a day. */

/* Any mix of the plugins for shorter waits, each followed by a comma. */
static const char *choose_mix(struct day *day)
{
    static const char *const reservations[] = {
        "",
        "{name: reservation, arguments: {reservation.patience: 1m}}, ",
        "{name: reservation, arguments: {reservation.brokenGangGrace: 3m}}, ",
    };
    static const char *const harms[] = {
        "", "least-harm, ", "{name: least-harm, arguments: {least-harm.minRuntime: 1m}}, "};
    const char *reservation = PICK_OF(day, reservations);
    const char *harm = PICK_OF(day, harms);
    const char *share = pick(day, 2) ? "effective-share, " : "";
    const char *fairshare = pick(day, 3) ? "" : "fairshare, fragmentation, ";

    return TEXT(day, "%s%s%s%s", reservation, harm, share, fairshare);
}

static void choose_conf(struct day *day)
{
    static const char *const actions[] = {
        "enqueue, allocate, backfill, reclaim",
        "enqueue, allocate, preempt, backfill",
        "enqueue, allocate, preempt, reclaim, backfill",
        "enqueue, reclaim, allocate, backfill, preempt",
        "enqueue, allocate, gangpreempt, gangreclaim, backfill",
    };
    static const char *const firsts[] = {
        "priority, gang, conformance",
        "priority, {name: gang, enablePreemptable: false, enableReclaimable: false}, conformance",
        "gang | conformance",
        "{name: sla, arguments: {sla-waiting-time: 1m}} | priority, gang",
    };
    static const char *const quotas[] = {"proportion", "capacity", "capacity",
                                         "overcommit, proportion"};
    static const char *const extras[] = {"binpack", "nodeorder", "drf, binpack"};
    const char *action_list = PICK_OF(day, actions);
    const char *first = PICK_OF(day, firsts);
    const char *quota = PICK_OF(day, quotas);
    const char *extra = PICK_OF(day, extras);
    const char *mix = day->has_mix ? choose_mix(day) : "";

    given_conf(
        day->scenario, NULL,
        TEXT(
            day,
            "%sconfigurations: [{name: preempt, arguments: {enableTopologyAwarePreemption: %s}}]\n",
            scenario_conf(day->scenario, action_list,
                          TEXT(day, "%s | %spredicates, %s, %s", first, mix, quota, extra)),
            pick(day, 5) ? "false" : "true"));
}

/* It fits the empty cluster. */
static void plan_job(struct day *day, struct day_job *job)
{
    static const int graces[] = {0, 5, 30, 120};

    *job = (struct day_job){.name = TEXT(day, "j%02td", job - day->jobs)};
    job->cpu = 1 << pick(day, 4);
    job->gpu = pick(day, NODE_GPUS + 1);
    job->has_port = !pick(day, 8);
    job->restarts_whole = !pick(day, 3);
    job->arrival_ms = SCENARIO_START_MS + pick(day, 600) * SECOND_MS;
    job->run_ms = (200 + pick(day, 800)) * SECOND_MS;
    job->grace_ms = PICK_OF(day, graces) * SECOND_MS;

    int on_a_node = MINIMUM(MINIMUM(NODE_CPUS / job->cpu, day->slots),
                            job->gpu ? NODE_GPUS / job->gpu : NODE_CPUS);
    int most = MINIMUM(MEMBER_LIMIT, day->nodes * (job->has_port ? 1 : on_a_node));
    job->gang.members = 1 + pick(day, most);
    job->gang.minimum = pick(day, 2) ? job->gang.members : 1 + pick(day, job->gang.members);
    job->has_leader = job->gang.minimum > 1 && !pick(day, 5);
    job->gang.each = TEXT(day, "cpu: %d, nvidia.com/gpu: %d", job->cpu, job->gpu);
    job->gang.queue = TEXT(day, "q%d", pick(day, QUEUES));
    job->gang.priority = pick(day, 3);
    job->gang.reserves = pick(day, 2);
}

static void day_init(struct day *day, int seed, bool has_mix)
{
    *day = (struct day){scenario_create("allocate", "gang"), .random = (uint64_t)seed,
                        .has_mix = has_mix};
    choose_conf(day);
    day->nodes = 2 + pick(day, 3);
    day->slots = pick(day, 3) ? 8 : 3;
    for (int i = 0; i < day->nodes; i++)
        given_node(
            day->scenario, TEXT(day, "n%d", i),
            TEXT(day, "cpu: %d, nvidia.com/gpu: %d, pods: %d", NODE_CPUS, NODE_GPUS, day->slots));
    /* Each resource is drawn apart, so a queue is often over in one and short of the other. */
    for (int i = 0; i < QUEUES; i++) {
        int weight = 1 + pick(day, 3);
        int cpu = 1 + pick(day, day->nodes * NODE_CPUS / 2);
        int gpu = pick(day, day->nodes * NODE_GPUS / 2 + 1);

        given_queue(
            day->scenario, TEXT(day, "q%d", i),
            TEXT(day, "weight: %d, deserved: {cpu: %d, nvidia.com/gpu: %d}", weight, cpu, gpu));
    }
    EACH_JOB (job, day)
        plan_job(day, job);
}

/* Playing the cluster. */

static const char *pod_name(struct day *day, const struct day_job *job, const struct day_pod *pod)
{
    return TEXT(day, "%s-%td", job->name, pod - job->pods);
}

static void create_pod(struct day *day, const struct day_job *job, struct day_pod *pod)
{
    given(day->scenario,
          "{kind: Pod, metadata: {name: %s, annotations: {scheduling.k8s.io/group-name: %s}},"
          " spec: {schedulerName: volcano, priority: %d, terminationGracePeriodSeconds: %d,"
          "  containers: [{name: main, ports: [%s], resources: {requests: {%s}}}]},"
          " status: {phase: Pending}}",
          pod_name(day, job, pod), job->name, job->gang.priority, (int)(job->grace_ms / SECOND_MS),
          job->has_port ? "{hostPort: 80}" : "",
          job->has_leader && pod == job->pods ? "" : job->gang.each);
    pod->stage = POD_PENDING;
}

static void delete_pod(struct day *day, const struct day_job *job, struct day_pod *pod)
{
    when_deleted(day->scenario, KIND_POD, pod_name(day, job, pod));
    pod->stage = POD_ABSENT;
}

static int count_pods(struct day_job *job, enum pod_stage stage)
{
    int count = 0;

    EACH_POD (pod, job)
        count += pod->stage == stage;
    return count;
}

static void tend(struct day *day, struct day_job *job)
{
    int64_t now_ms = day->scenario->now_ms;

    if (job->arrival_ms <= now_ms) {
        struct gang group = job->gang;

        job->arrival_ms = TIME_NEVER;
        group.members = 0;
        scenario_add_gang(day->scenario, job->name, group);
    }
    if (job->done || job->arrival_ms != TIME_NEVER)
        return;
    EACH_POD (pod, job) {
        if (pod->stage == POD_TERMINATING && pod->until_ms <= now_ms)
            delete_pod(day, job, pod);
        if (pod->stage == POD_ABSENT)
            create_pod(day, job, pod);
        if (pod->stage == POD_RUNNING && pod->until_ms <= now_ms) {
            given_change(day->scenario, KIND_POD, pod_name(day, job, pod),
                         "status: {phase: Succeeded}");
            pod->stage = POD_SUCCEEDED;
        }
    }
    job->done = count_pods(job, POD_SUCCEEDED) >= job->gang.minimum;
    if (!job->done)
        return;
    EACH_POD (pod, job)
        delete_pod(day, job, pod);
    when_deleted(day->scenario, KIND_POD_GROUP, job->name);
    job->is_owed = false;
}

static struct day_job *job_named(struct day *day, const char *pod)
{
    return &day->jobs[strtol(pod + 1, NULL, 10)];
}

static struct day_pod *pod_named(struct day *day, const char *pod)
{
    return &job_named(day, pod)->pods[strtol(strchr(pod, '-') + 1, NULL, 10)];
}

static void terminate(struct day *day, const struct day_job *job, struct day_pod *pod)
{
    *pod = (struct day_pod){POD_TERMINATING, day->scenario->now_ms + job->grace_ms};
}

/* It gives up what was promised to it, too. */
static void restart_whole(struct day *day, struct day_job *job)
{
    EACH_POD (pod, job) {
        if (pod->stage == POD_PENDING)
            delete_pod(day, job, pod);
        if (pod->stage != POD_RUNNING)
            continue;
        terminate(day, job, pod);
        given_change(
            day->scenario, KIND_POD, pod_name(day, job, pod),
            TEXT(day, "metadata: {deletionTimestamp: '%s'}", time_format(pod->until_ms).text));
    }
    job->is_owed = false;
}

static void carry_out(struct day *day, const struct decision_list *decisions)
{
    when_writes_land(day->scenario);
    ARRAY_EACH (decision, decisions) {
        if (decision->type != DECISION_BIND && decision->type != DECISION_EVICT)
            continue;

        struct day_job *job = job_named(day, decision->name);
        struct day_pod *pod = pod_named(day, decision->name);
        ck_assert_int_eq(pod->stage, decision->type == DECISION_BIND ? POD_PENDING : POD_RUNNING);
        if (decision->type == DECISION_BIND) {
            *pod = (struct day_pod){POD_RUNNING, day->scenario->now_ms + job->run_ms};
            given_change(
                day->scenario, KIND_POD, decision->name,
                TEXT(day, "status: {startTime: '%s'}", time_format(day->scenario->now_ms).text));
            job->is_owed = false;
        } else {
            terminate(day, job, pod);
            if (decision->reason.code != REASON_GANG_BROKEN)
                job_named(day, strchr(decision->beneficiary, '/') + 1)->is_owed = true;
            day->evictions++;
        }
    }
    ARRAY_EACH (decision, decisions)
        if (decision->type == DECISION_EVICT && job_named(day, decision->name)->restarts_whole)
            restart_whole(day, job_named(day, decision->name));
}

/* The two invariants. */

static void check_progress(struct day *day)
{
    int terminating = 0;
    int running = 0;
    int pending = 0;

    EACH_JOB (job, day) {
        terminating += count_pods(job, POD_TERMINATING);
        running += count_pods(job, POD_RUNNING);
        pending += count_pods(job, POD_PENDING);
    }
    EACH_JOB (job, day)
        ck_assert_msg(terminating || !job->is_owed,
                      "the victims of %s have gone, and it has not started: %s", job->name,
                      scenario_reason(day->scenario, job->name));
    ck_assert_msg(!day->empty_since_ms || day->scenario->now_ms - day->empty_since_ms <= MINUTE_MS,
                  "the cluster has stood empty for over a minute");
    if (running || terminating || !pending)
        day->empty_since_ms = 0;
    else if (!day->empty_since_ms)
        day->empty_since_ms = day->scenario->now_ms;
}

static int64_t next_event_ms(struct day *day)
{
    int64_t next_ms = core_cycle_due_ms(day->scenario->core);

    EACH_JOB (job, day) {
        next_ms = MINIMUM(next_ms, job->arrival_ms);
        EACH_POD (pod, job)
            if (pod->stage == POD_RUNNING || pod->stage == POD_TERMINATING)
                next_ms = MINIMUM(next_ms, pod->until_ms);
    }
    return next_ms;
}

/* A failover while the cluster is empty would start the wait for a jam again. */
static void disturb(struct day *day)
{
    int chance = pick(day, 60);

    if (chance == 0)
        when_restarted(day->scenario);
    else if (chance == 1 && !day->empty_since_ms)
        when_failed_over(day->scenario);
}

/* Returns the number of evictions. */
static int play(int seed, bool has_mix)
{
    struct day day;
    int cycles = 0;

    day_init(&day, seed, has_mix);
    for (int64_t next_ms; (next_ms = next_event_ms(&day)) != TIME_NEVER;) {
        ck_assert_msg(++cycles < CYCLE_LIMIT, "the day does not end, after %d evictions",
                      day.evictions);
        when_time_passes(day.scenario, MAXIMUM(next_ms - day.scenario->now_ms, SECOND_MS));
        EACH_JOB (job, &day)
            tend(&day, job);
        disturb(&day);
        when_cycle_runs(day.scenario);
        carry_out(&day, &day.scenario->verdict.decisions);
        check_progress(&day);
    }
    EACH_JOB (job, &day)
        ck_assert_msg(job->done, "%s never finishes: %s", job->name,
                      scenario_reason(day.scenario, job->name));
    scenario_destroy(day.scenario);
    return day.evictions;
}

TEST_EACH(every_eviction_pays_off_and_every_job_finishes, seed_count(SEEDS, FULL_SEEDS))
{
    play(_i, false);
}

TEST_EACH(both_hold_under_any_mix_of_the_plugins_for_shorter_waits, seed_count(SEEDS, FULL_SEEDS))
{
    play(_i, true);
}

/* Days on which gangs that each kept some room under sla once jammed the cluster. */
static const int JAMMED[] = {625, 1036, 1048, 1885, 2136, 2566};

TEST_EACH(no_gang_keeps_the_cluster_empty_with_a_part_of_itself, COUNT_OF(JAMMED))
{
    play(JAMMED[_i], false);
}

static const int UNLIKE_PLAIN[] = {80, 642, 877, 1234};

TEST_EACH(a_mix_decides_as_it_does_when_evaluated_plainly, COUNT_OF(UNLIKE_PLAIN))
{
    play(UNLIKE_PLAIN[_i], true);
}

TEST(the_random_days_do_come_to_evictions)
{
    int evictions = 0;

    for (int seed = 0; seed < 4; seed++)
        evictions += play(seed, false);
    ck_assert_int_ge(evictions, 8);
}
