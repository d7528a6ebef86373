/* run.c - the clock, the processes, their disks and the Lease. */
#include "tests/faults/run.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "journal/upkeep.h"
#include "tests/support/scratch.h"
#include "watchers/system/log.h"

#define OUTAGE_LIMIT_STEPS 32
#define STOP_GRACE_MS SECOND_MS
/* Small, so that restarts go through checkpoints. */
#define JOURNAL_LIMIT_BYTES (64 << 10)

const char *const PROMISE_NAMES[PROMISE_COUNT] = {
    "none",        "write ahead",  "nothing lost",  "bound once",    "no overbooking",
    "whole gangs", "evicted once", "sound journal", "comes to rest",
};

/* Whose code is running: the wrapped functions have no other way to know. */
static struct simulated_replica *running;

/* SplitMix64. */
uint64_t run_below(struct run *run, uint64_t limit)
{
    uint64_t mixed = run->random += UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ (mixed >> 31)) % limit;
}

static int64_t elapsed_ms(const struct run *run)
{
    return run->world->now_ms - run->start_ms;
}

bool run_chance(struct run *run, unsigned per_thousand)
{
    return elapsed_ms(run) < FAULTS_END_MS && run_below(run, 1000) < per_thousand;
}

int64_t run_delay_ms(struct run *run, int64_t limit_ms)
{
    if (!run_chance(run, run->network_rate))
        return 0;
    return STEP_MS * (1 + (int64_t)run_below(run, (uint64_t)(limit_ms / STEP_MS)));
}

void run_trace(struct run *run, const char *format, ...)
{
    char text[600];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    run->result.trace = hash_text(text, run->result.trace + (uint64_t)elapsed_ms(run));
    if (run->plan->verbose)
        printf("%6.2f %s\n", (double)elapsed_ms(run) / 1e3, text);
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

/* The Lease. */

void run_depose(struct simulated_replica *replica)
{
    struct run *run = replica->run;

    if (run->leader != replica)
        return;
    run_trace(run, "%s loses the lead", replica->name);
    run->leader = NULL;
    run->term_began_ms = run->world->now_ms;
    watch_post(replica, KIND_UNKNOWN, 0,
               &(struct cluster_event){CLUSTER_LEADER, .leader = {false, .holder = ""}});
}

/* A journal knows its own late writes. Any other waits them out, as a Lease makes it. */
static bool may_lead(const struct run *run, const struct simulated_replica *replica)
{
    return replica->loop && !replica->troubled && !replica->stopping &&
           (!run->term || replica->disk == run->last_leading_disk ||
            run->plan->sabotage == SABOTAGE_LEASE ||
            run->world->now_ms >= run->term_began_ms + run->settings.late_write_ms);
}

static void elect(struct run *run, struct simulated_replica *replica)
{
    const char *predecessor = run->holder ? run->holder->name : "";

    promises_count_cut_gangs(run);
    run->result.counters.failovers += run->term && replica->disk != run->last_leading_disk;
    run_trace(run, "%s wins the lead", replica->name);
    run->leader = run->holder = replica;
    run->last_leading_disk = replica->disk;
    run->term++;
    run->term_began_ms = run->world->now_ms;
    watch_post(
        replica, KIND_UNKNOWN, 0,
        &(struct cluster_event){CLUSTER_LEADER, .leader = {true, replica->name, .elected = true,
                                                           .predecessor = predecessor}});
    watch_resync(replica);
}

/* Processes. */

bool run_point(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    int64_t crash_point = run->plan->crash_point;

    if (replica->crashed)
        return false;
    if (run->leader == replica && elapsed_ms(run) < FAULTS_END_MS)
        replica->crashed = ++run->result.counters.points == crash_point;
    if (!crash_point)
        replica->crashed = run_chance(run, run->crash_rate);
    return !replica->crashed;
}

static void give_empty_disk(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    const char *name = arena_printf(&run->scratch, "journal%u", run->disks.count);

    replica->disk = ARENA_NEW(&run->arena, struct disk);
    replica->disk->directory = arena_copy_text(&run->arena, scratch(name).text);
    ARENA_PUSH(&run->arena, &run->disks, replica->disk);
}

static void start_process(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    struct loop_options options = {
        .journal_directory = replica->disk->directory,
        .journal_unsynced = true,
        .max_size_bytes = JOURNAL_LIMIT_BYTES,
        .version = "test",
        .settings = run->settings,
        .conf = &sim_conf(run->sim)->record,
        .fixed_period = true, /* Pacing goes by the real clock, which no seed governs. */
        .stop_grace_ms = STOP_GRACE_MS,
        .linger_ms = 50,
    };
    struct error error;

    run_trace(run, "%s starts", replica->name);
    replica->crashed = replica->stopping = replica->troubled = false;
    replica->loop = loop_open(&replica->cluster, &options, &error);
    if (replica->loop)
        watch_connect(replica);
    else
        run_break(run, PROMISE_SOUND_JOURNAL, "%s", error.message);
}

static void end_process(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    enum recovery recovery = run->plan->recovery;
    int64_t outage_ms = STEP_MS * (1 + (int64_t)run_below(run, OUTAGE_LIMIT_STEPS));

    run_trace(run, "%s %s", replica->name, replica->crashed ? "crashes" : "stops");
    run->result.counters.crashes += replica->crashed;
    if (run->leader == replica && run_below(run, 2))
        scenario_add_rival(run);
    run_depose(replica);
    loop_close(replica->loop);
    replica->loop = NULL;
    replica->restart_ms = run->world->now_ms + outage_ms;
    if (recovery == RECOVERY_STANDBY)
        replica->restart_ms += run->settings.late_write_ms;
    if (recovery == RECOVERY_EMPTY_JOURNAL || (recovery == RECOVERY_RANDOM && !run_below(run, 3))) {
        run->result.counters.empty_journals++;
        give_empty_disk(replica);
    }
}

/* The linker's names for a wrapped function and the real one. */
bool __real_journal_commit(struct journal_writer *writer, struct error *error);
bool __wrap_journal_commit(struct journal_writer *writer, struct error *error);
bool __wrap_journal_prune(struct journal_writer *writer, const struct journal_retention *retention,
                          struct journal_pruned *pruned, struct error *error);
void __wrap_log_write(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

bool __wrap_journal_commit(struct journal_writer *writer, struct error *error)
{
    struct run *run = running->run;

    if (run->world->now_ms < running->disk->full_until_ms)
        return error_set(error, ERROR_FULL, "the disk is full");
    if (!run_point(running))
        return error_set(error, ERROR_IO, "the process has died");
    if (run->plan->sabotage == SABOTAGE_WRITE_AHEAD) {
        running->deferred_commit = writer;
        return true;
    }
    if (!__real_journal_commit(writer, error))
        return false;
    running->disk->committed = journal_writer_info(writer)->last.sequence;
    run_trace(run, "%s commits up to record %" PRIu64, running->name, running->disk->committed);
    return run_point(running) || error_set(error, ERROR_IO, "the process has died");
}

/* The audit needs all of history. */
bool __wrap_journal_prune(struct journal_writer *writer, const struct journal_retention *retention,
                          struct journal_pruned *pruned, struct error *error)
{
    (void)writer, (void)retention, (void)error;
    *pruned = (struct journal_pruned){0};
    return true;
}

void __wrap_log_write(enum log_level level, const char *format, ...)
{
    va_list arguments;

    (void)level;
    if (!running || running->crashed || !running->run->plan->verbose)
        return;
    printf("       %s: ", running->name);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static void turn(struct simulated_replica *replica)
{
    struct error error;
    bool sound = loop_turn(replica->loop, &error);

    if (replica->deferred_commit && !replica->crashed)
        sound = sound && __real_journal_commit(replica->deferred_commit, &error);
    replica->deferred_commit = NULL;
    /* A stop that cannot be put on record ends with that error. */
    if (!sound && !replica->crashed && error.kind != ERROR_FULL)
        run_break(replica->run, PROMISE_SOUND_JOURNAL, "%s", error.message);
    if (replica->crashed || loop_finished(replica->loop))
        end_process(replica);
}

static void upset(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    struct counters *counters = &run->result.counters;

    if (run_chance(run, run->network_rate / 8)) {
        counters->relists++;
        watch_relist(replica, run_below(run, 2) ? KIND_POD : KIND_POD_GROUP);
    }
    if (run->plan->crash_point || !run_chance(run, run->upset_rate))
        return;

    uint64_t which = run_below(run, 3);
    if (which == 0) {
        counters->stops++;
        replica->stopping = true;
        watch_post(replica, KIND_UNKNOWN, 0, &(struct cluster_event){.type = CLUSTER_STOP});
    } else if (which == 1) {
        counters->full_disks++;
        replica->disk->full_until_ms =
            run->world->now_ms + STEP_MS * (int64_t)run_below(run, OUTAGE_LIMIT_STEPS);
    } else {
        run_depose(replica);
    }
}

static void step(struct run *run)
{
    struct error error;

    if (!sim_advance(run->sim, run->world->now_ms + STEP_MS, NULL, NULL, &error))
        run_break(run, PROMISE_COMES_TO_REST, "%s", error.message);
    watch_broadcast(run);
    requests_advance(run);
    for (int i = 0; i < run->replica_count && !run->result.broken; i++) {
        run->reading = NULL;
        running = &run->replicas[i];
        if (!running->loop && run->world->now_ms >= running->restart_ms)
            start_process(running);
        if (!run->leader && may_lead(run, running))
            elect(run, running);
        if (running->loop) {
            upset(running);
            turn(running);
        }
    }
    running = NULL;
    arena_reset(&run->scratch);
}

/* Whether nothing has happened for long enough that every deadline has passed. */
static bool is_at_rest(struct run *run, int64_t *changed_ms, int64_t *version)
{
    if (run->world->version != *version || run->requests.count || !run->leader ||
        !run->replicas[0].loop || !run->replicas[run->replica_count - 1].loop ||
        timer_next_ms(run->world) != TIME_NEVER)
        *changed_ms = run->world->now_ms;
    *version = run->world->version;
    if (elapsed_ms(run) <= FAULTS_END_MS + OUTAGE_LIMIT_STEPS * STEP_MS)
        *changed_ms = run->world->now_ms;
    return run->world->now_ms - *changed_ms > 2 * run->settings.late_write_ms;
}

static void play(struct run *run)
{
    int64_t changed_ms = 0;
    int64_t version = 0;

    while (!run->result.broken && !is_at_rest(run, &changed_ms, &version)) {
        step(run);
        if (elapsed_ms(run) > RUN_LIMIT_MS)
            run_break(run, PROMISE_COMES_TO_REST, "it is still busy long after the last fault");
    }
    if (!run->result.broken)
        promises_check_rest(run);
    ARRAY_EACH (disk, &run->disks)
        if (!run->result.broken)
            audit_journal(run, *disk);
}

static void set_up(struct run *run)
{
    static const unsigned crash_rates[] = {5, 15, 40};
    static const unsigned network_rates[] = {0, 30, 100, 250};
    struct error error;

    run->settings = settings_default();
    run->settings.period_ms = 2 * STEP_MS;
    run->sim = sim_create(&(struct sim_options){run->settings, .start_ms = TIME_NEVER});
    run->world = sim_world(run->sim);
    run->crash_rate = crash_rates[run_below(run, COUNT_OF(crash_rates))];
    run->network_rate = network_rates[run_below(run, COUNT_OF(network_rates))];
    run->upset_rate = 10 * (unsigned)run_below(run, 3);
    run->replica_count = 1 + (int)run_below(run, 2);
    if (run->plan->recovery != RECOVERY_RANDOM)
        run->replica_count = run->plan->recovery == RECOVERY_STANDBY ? 2 : 1;
    for (int i = 0; i < run->replica_count; i++) {
        run->replicas[i] =
            (struct simulated_replica){{&REPLICA_METHODS, NULL}, run, .name = i ? "b" : "a"};
        give_empty_disk(&run->replicas[i]);
    }
    fault_scenario_create(run);
    if (!sim_start(run->sim, &error))
        run_break(run, PROMISE_COMES_TO_REST, "%s", error.message);
    run->start_ms = run->world->now_ms;
}

struct result faults_run(const struct fault_plan *plan)
{
    struct run run = {.plan = plan, .random = plan->seed};

    set_up(&run);
    play(&run);
    for (int i = 0; i < run.replica_count; i++)
        if (run.replicas[i].loop)
            loop_close(run.replicas[i].loop);
    ARRAY_EACH (disk, &run.disks)
        scratch_remove((*disk)->directory);
    requests_deinit(&run);
    sim_destroy(run.sim);
    table_deinit(&run.facts);
    arena_deinit(&run.scratch);
    arena_deinit(&run.arena);
    return run.result;
}
