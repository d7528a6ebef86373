/* run.c - a seed's course: which faults it has, when they strike, and when it is over. */
#include "tests/faults/run.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "tests/support/scratch.h"

const char *const PROMISE_NAMES[PROMISE_COUNT] = {
    "none",         "write ahead",   "nothing lost",  "bound once", "no overbooking", "whole gangs",
    "evicted once", "sound journal", "comes to rest", "one writer", "true readiness", "even time",
};

struct run *current_run;

/* SplitMix64. */
uint64_t run_below(struct run *run, uint64_t limit)
{
    uint64_t mixed = run->random += UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ (mixed >> 31)) % limit;
}

int64_t run_elapsed_ms(const struct run *run)
{
    return run->world->now_ms - run->start_ms;
}

bool run_chance(struct run *run, unsigned per_thousand)
{
    return run_elapsed_ms(run) < FAULTS_END_MS && run_below(run, 1000) < per_thousand;
}

int64_t run_delay_ms(struct run *run, int64_t limit_ms)
{
    return 1 +
           (run_chance(run, run->network_rate) ? (int64_t)run_below(run, (uint64_t)limit_ms) : 0);
}

void run_trace(struct run *run, const char *format, ...)
{
    char text[600];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    run->result.trace = hash_text(text, run->result.trace + (uint64_t)run_elapsed_ms(run));
    if (run->plan->verbose)
        printf("%7.3f %s\n", (double)run_elapsed_ms(run) / 1e3, text);
}

void run_break(struct run *run, enum checked_promise promise, const char *format, ...)
{
    va_list arguments;

    if (run->result.broken)
        return;
    run->result.broken = promise;
    va_start(arguments, format);
    vsnprintf(run->result.message, sizeof(run->result.message), format, arguments);
    va_end(arguments);
}

/* Upsets. */

static int64_t outage_end_ms(struct run *run, int64_t limit_ms)
{
    return run->world->now_ms + (int64_t)run_below(run, (uint64_t)limit_ms);
}

static void stop_process(struct simulated_replica *replica)
{
    replica->run->result.counters.stops++;
    kube_post(replica->process.kube, &(struct cluster_event){.type = CLUSTER_STOP});
}

static void pause_process(struct simulated_replica *replica)
{
    replica->run->result.counters.pauses++;
    replica->process.paused_until_ms = outage_end_ms(replica->run, 2 * LEASE_DURATION_MS);
}

static void fill_disk(struct simulated_replica *replica)
{
    replica->run->result.counters.full_disks++;
    replica->disk->full_until_ms = outage_end_ms(replica->run, OUTAGE_LIMIT_MS);
}

static void set_clock(struct simulated_replica *replica, int64_t skew_ms, int64_t until_ms)
{
    if (skew_ms && !replica->first_jump_ms)
        replica->first_jump_ms = replica->run->world->now_ms;
    replica->wall_skew_ms = skew_ms;
    replica->skew_until_ms = until_ms;
}

static void jump_clock(struct simulated_replica *replica)
{
    static const int64_t skews_ms[] = {40 * DAY_MS, -40 * DAY_MS, 5 * SECOND_MS, -HOUR_MS};
    struct run *run = replica->run;
    int64_t skew_ms = skews_ms[run_below(run, COUNT_OF(skews_ms))];

    run->result.counters.clock_jumps++;
    set_clock(replica, skew_ms,
              run_below(run, 3) ? outage_end_ms(run, OUTAGE_LIMIT_MS) : TIME_NEVER);
}

/* One that is merely slow may stay so for good, and the work must get done all the same. */
static void slow_down_webhook(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    bool hangs = run_below(run, 2);

    run->webhook_delay_ms = hangs ? 2 * LATE_WRITE_MS : LATE_WRITE_MS * 2 / 3;
    run->webhook_until_ms = hangs ? outage_end_ms(run, 2 * OUTAGE_LIMIT_MS) : TIME_NEVER;
}

static void throttle_watches(struct simulated_replica *replica)
{
    replica->run->throttled_until_ms = outage_end_ms(replica->run, 4 * OUTAGE_LIMIT_MS);
}

static void upset(struct simulated_replica *replica)
{
    static const struct {
        const char *name;
        void (*strike)(struct simulated_replica *replica);
    } upsets[] = {
        {"SIGTERM", stop_process},
        {"SIGSTOP", pause_process},
        {"a full disk", fill_disk},
        {"a jump of the clock", jump_clock},
        {"a slow webhook", slow_down_webhook},
        {"throttled watches", throttle_watches},
    };
    struct run *run = replica->run;

    if (run->world->now_ms >= replica->skew_until_ms)
        set_clock(replica, 0, TIME_NEVER);
    if (run->plan->crash_point || !replica->process.loop)
        return;
    if (run_chance(run, run->upset_rate))
        network_strike(replica, (enum connection_fault)run_below(run, CONNECTION_FAULT_COUNT));
    if (!run_chance(run, run->upset_rate))
        return;

    uint64_t which = run_below(run, COUNT_OF(upsets));
    run_trace(run, "%s meets %s", replica->name, upsets[which].name);
    upsets[which].strike(replica);
}

/* The course. */

static void step(struct run *run)
{
    struct error error;

    virtual_timers_ring(run, run->world->now_ms + STEP_MS);
    if (!sim_advance(run->sim, run->world->now_ms, NULL, NULL, &error))
        run_break(run, PROMISE_COMES_TO_REST, "%s", error.message);
    network_broadcast(run);
    for (int i = 0; i < run->replica_count && !run->result.broken; i++) {
        process_step(&run->replicas[i]);
        upset(&run->replicas[i]);
    }
    arena_reset(&run->scratch);
}

/* NULL if it has seen all that there is, and has nothing left to do. */
static const char *business_of(const struct run *run, const struct simulated_replica *replica)
{
    const struct process *process = &replica->process;
    struct buffer reason = {0};

    if (!process->loop || run->world->now_ms < process->paused_until_ms)
        return "a replica is not running";
    if (core_status(loop_core(process->loop)).open_intents)
        return "an intent is open";
    if (process->record_skew_ms != replica->wall_skew_ms)
        return "the records have yet to follow the wall clock";
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (process->seen[kind] != run->server.logs[kind].count)
            return "a watch is behind";

    bool ready = kube_is_ready(process->kube, &reason);
    buffer_deinit(&reason);
    return ready ? NULL : "a replica is not ready";
}

static const char *business(struct run *run, int64_t version_before)
{
    const char *found = NULL;
    bool led = false;

    if (run_elapsed_ms(run) <= FAULTS_END_MS + OUTAGE_LIMIT_MS)
        return "there may be faults";
    if (run->world->version != version_before || timer_next_ms(run->world) != TIME_NEVER)
        return "objects are changing";
    for (int i = 0; i < run->replica_count && !found; i++) {
        found = business_of(run, &run->replicas[i]);
        led |= run->replicas[i].process.leading;
    }
    return found || led ? found : "nobody leads";
}

static void play(struct run *run)
{
    /* Until nothing has happened for so long that every deadline has passed. */
    for (int64_t busy_ms = run->world->now_ms;
         !run->result.broken && run->world->now_ms - busy_ms <= 2 * LATE_WRITE_MS;) {
        int64_t version = run->world->version;

        step(run);

        const char *found = business(run, version);
        busy_ms = found ? run->world->now_ms : busy_ms;
        if (found && run_elapsed_ms(run) > RUN_LIMIT_MS)
            run_break(run, PROMISE_COMES_TO_REST, "long after the last fault, %s", found);
    }
    if (!run->result.broken)
        promises_check_rest(run);
    ARRAY_EACH (disk, &run->disks)
        if (!run->result.broken)
            audit_journal(run, *disk);
}

static void choose_faults(struct run *run)
{
    static const unsigned crash_rates[] = {3, 10, 25};
    static const unsigned network_rates[] = {0, 20, 60, 150};

    run->crash_rate = crash_rates[run_below(run, COUNT_OF(crash_rates))];
    run->network_rate = network_rates[run_below(run, COUNT_OF(network_rates))];
    run->upset_rate = 8 * (unsigned)run_below(run, 4);
    run->http2 = run_below(run, 2);
    run->replica_count = 1 + (int)run_below(run, 2);
    if (run->plan->recovery != RECOVERY_RANDOM)
        run->replica_count = run->plan->recovery == RECOVERY_STANDBY ? 2 : 1;
    run->elect = !run_below(run, 4) || run->replica_count > 1;
    /* A plan that asks for random crashes into empty journals is after cut gangs and late writes,
     * which are rare. Many crashes, no Lease and a slow webhook bring them about. */
    if (run->plan->recovery == RECOVERY_EMPTY_JOURNAL && !run->plan->crash_point) {
        run->crash_rate = 2 * crash_rates[COUNT_OF(crash_rates) - 1];
        run->elect = false;
        run->replica_count = 1;
        run->webhook_delay_ms = LATE_WRITE_MS * 2 / 3;
        run->webhook_until_ms = TIME_NEVER;
    }
}

static void set_up(struct run *run)
{
    struct error error;

    TAILQ_INIT(&run->timers);
    run->settings = settings_default();
    run->settings.period_ms = 2 * STEP_MS;
    run->settings.late_write_ms = LATE_WRITE_MS;
    /* Nothing is sent there: network.c takes every request. */
    ASSERT(kubeconfig_load(&run->connection,
                           &(struct kubeconfig_request){.master = "http://127.0.0.1"}, &error));
    run->sim = sim_create(&(struct sim_options){run->settings, .start_ms = TIME_NEVER});
    run->world = sim_world(run->sim);
    choose_faults(run);
    for (int i = 0; i < run->replica_count; i++) {
        run->replicas[i] = (struct simulated_replica){.run = run, .name = i ? "b" : "a"};
        replica_give_empty_disk(&run->replicas[i]);
    }
    fault_scenario_create(run);
    if (!sim_start(run->sim, &error))
        run_break(run, PROMISE_COMES_TO_REST, "%s", error.message);
    run->start_ms = run->world->now_ms;
}

struct result faults_run(const struct fault_plan *plan)
{
    struct run run = {.plan = plan, .random = plan->seed};

    current_run = &run;
    set_up(&run);
    play(&run);
    for (int i = 0; i < run.replica_count; i++) {
        run.running = &run.replicas[i];
        process_close(run.running);
    }
    ARRAY_EACH (disk, &run.disks)
        scratch_remove((*disk)->directory);
    api_server_deinit(&run.server);
    kubeconfig_deinit(&run.connection);
    sim_destroy(run.sim);
    table_deinit(&run.facts);
    arena_deinit(&run.scratch);
    arena_deinit(&run.arena);
    current_run = NULL;
    return run.result;
}
