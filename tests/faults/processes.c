/* processes.c - a replica's processes and disks: how they start, take turns, crash and stop. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "journal/upkeep.h"
#include "tests/faults/run.h"
#include "tests/support/scratch.h"
#include "watchers/system/log.h"

#define STOP_GRACE_MS SECOND_MS
/* Small, so that restarts go through checkpoints. */
#define JOURNAL_LIMIT_BYTES (64 << 10)

bool process_point(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    struct process *process = &replica->process;
    int64_t crash_point = run->plan->crash_point;

    if (process->crashed)
        return false;
    if (process->leading && run_elapsed_ms(run) < FAULTS_END_MS)
        process->crashed = ++run->result.counters.points == crash_point;
    if (!crash_point)
        process->crashed = run_chance(run, run->crash_rate);
    return !process->crashed;
}

void replica_give_empty_disk(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    const char *name = arena_printf(&run->scratch, "journal%u", run->disks.count);

    replica->disk = ARENA_NEW(&run->arena, struct disk);
    replica->disk->directory = arena_copy_text(&run->arena, scratch(name).text);
    ARENA_PUSH(&run->arena, &run->disks, replica->disk);
}

/* The loop's cluster is the kube's, with a look at each write on its way there. */

static struct cluster *kube_behind(struct cluster *cluster)
{
    return kube_cluster(((struct simulated_replica *)cluster)->process.kube);
}

static int64_t pass_now_ms(struct cluster *cluster)
{
    return kube_behind(cluster)->methods->now_ms(kube_behind(cluster));
}

static int64_t pass_wall_ms(struct cluster *cluster)
{
    return kube_behind(cluster)->methods->wall_ms(kube_behind(cluster));
}

static void pass_poll(struct cluster *cluster, int64_t until_ms, cluster_sink *sink, void *context)
{
    kube_behind(cluster)->methods->poll(kube_behind(cluster), until_ms, sink, context);
}

static void pass_send(struct cluster *cluster, struct write *write)
{
    struct simulated_replica *replica = (struct simulated_replica *)cluster;

    if (!replica->process.crashed)
        promises_check_write(replica, write);
    kube_behind(cluster)->methods->send(kube_behind(cluster), write);
}

static void pass_health(struct cluster *cluster, const char *trouble)
{
    kube_behind(cluster)->methods->report_health(kube_behind(cluster), trouble);
}

static void pass_resync(struct cluster *cluster)
{
    kube_behind(cluster)->methods->resync(kube_behind(cluster));
}

static void note_lead(struct simulated_replica *replica, bool leading)
{
    struct run *run = replica->run;
    struct process *process = &replica->process;

    process->leading = leading;
    if (!leading)
        return;
    promises_count_cut_gangs(run);
    run->result.counters.failovers += run->terms && replica->disk != run->last_leading_disk;
    run->last_leading_disk = replica->disk;
    process->term = ++run->terms;
    process->term_began_ms = process->turned_ms;
}

static void on_record(void *context, const struct core *core, const struct record *record)
{
    struct simulated_replica *replica = context;

    (void)core;
    promises_check_record_time(replica, record->time_ms);
    if (record->type == RECORD_LEADER)
        note_lead(replica, record->leader.leading);
}

/* Starting and ending. */

static void start_process(struct simulated_replica *replica)
{
    static const struct cluster_methods methods = {
        .now_ms = pass_now_ms,
        .poll = pass_poll,
        .send = pass_send,
        .report_health = pass_health,
        .resync = pass_resync,
        .wall_ms = pass_wall_ms,
    };
    struct run *run = replica->run;
    struct process *process = &replica->process;

    run_trace(run, "%s starts", replica->name);
    replica->cluster.methods = &methods;
    *process = (struct process){.number = ++run->processes,
                                .turned_ms = run->world->now_ms,
                                .record_skew_ms = replica->wall_skew_ms};
    ASSERT(!uv_loop_init(&process->events));
    process->kube = kube_open(
        &process->events,
        &(struct replica_options){
            .connection = &run->connection,
            .version = "test",
            .settings = &run->settings,
            .conf = &sim_conf(run->sim)->record,
            .connect_patience_ms = RUN_LIMIT_MS,
            .elect = run->elect,
            .lease = {"volcano-system", "volcano", LEASE_DURATION_MS, RENEW_DEADLINE_MS, SECOND_MS},
        });
}

static void open_loop(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    struct loop_options options = {
        .journal_directory = replica->disk->directory,
        .journal_unsynced = true,
        .max_size_bytes = JOURNAL_LIMIT_BYTES,
        .version = "test",
        .settings = run->settings,
        .conf = &sim_conf(run->sim)->record,
        .stop_grace_ms = STOP_GRACE_MS,
        .linger_ms = 50,
        .listener = on_record,
        .context = replica,
    };
    struct error error;

    replica->process.loop = loop_open(&replica->cluster, &options, &error);
    if (!replica->process.loop)
        run_break(run, PROMISE_SOUND_JOURNAL, "%s", error.message);
}

void process_close(struct simulated_replica *replica)
{
    struct process *process = &replica->process;

    if (!process->kube)
        return;
    if (process->loop)
        loop_close(process->loop);
    kube_cluster(process->kube)->methods->close(kube_cluster(process->kube));
    uv_run(&process->events, UV_RUN_DEFAULT);
    ASSERT(!uv_loop_close(&process->events));
    ARRAY_DEINIT(&process->clients);
    *process = (struct process){0};
}

static void end_process(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    enum recovery recovery = run->plan->recovery;
    int64_t outage_ms = (int64_t)run_below(run, run->elect ? OUTAGE_LIMIT_MS : LATE_WRITE_MS);

    run_trace(run, "%s %s", replica->name, replica->process.crashed ? "crashes" : "stops");
    run->result.counters.crashes += replica->process.crashed;
    if (replica->process.leading && run_below(run, 2))
        scenario_add_rival(run);
    process_close(replica);
    if (recovery == RECOVERY_STANDBY)
        outage_ms += LEASE_DURATION_MS;
    if (recovery == RECOVERY_EMPTY_JOURNAL || (recovery == RECOVERY_RANDOM && !run_below(run, 3))) {
        run->result.counters.empty_journals++;
        replica_give_empty_disk(replica);
        /* Without a Lease, only the operator can make a new journal wait for late writes. */
        if (!run->elect && run->plan->sabotage != SABOTAGE_LATE_WRITES)
            outage_ms += LATE_WRITE_MS;
    }
    replica->restart_ms = run->world->now_ms + outage_ms;
}

void process_settle(struct simulated_replica *replica)
{
    struct process *process = &replica->process;

    while (process->woken && !process->crashed) {
        process->woken = false;
        uv_run(&process->events, UV_RUN_NOWAIT);
    }
    if (process->crashed || process->finished)
        end_process(replica);
}

STAND_IN(journal_commit);
__typeof__(journal_commit) __real_journal_commit;

static void turn(struct simulated_replica *replica)
{
    struct process *process = &replica->process;
    struct error error;
    bool sound = loop_turn(process->loop, &error);

    if (process->deferred_commit && !process->crashed)
        sound = sound && __real_journal_commit(process->deferred_commit, &error);
    process->deferred_commit = NULL;
    process->turned_ms = replica->run->world->now_ms;
    /* A stop that cannot be put on record ends with that error. */
    if (!sound && !process->crashed && error.kind != ERROR_FULL)
        run_break(replica->run, PROMISE_SOUND_JOURNAL, "%s", error.message);
    if (!loop_finished(process->loop))
        return;
    loop_close(process->loop);
    process->loop = NULL;
    process->finishing = true;
    kube_finish(process->kube);
}

void process_step(struct simulated_replica *replica)
{
    struct run *run = replica->run;
    struct process *process = &replica->process;

    if (run->world->now_ms < MAXIMUM(replica->restart_ms, process->paused_until_ms) ||
        process->finishing)
        return;
    run->running = replica;
    run->reading = NULL;
    if (!process->kube)
        start_process(replica);
    /* Reading the journal takes a while, in which the other thread goes ahead. */
    if (!process->loop && run_below(run, 2))
        open_loop(replica);
    if (process->loop) {
        turn(replica);
        promises_check_readiness(replica);
    }
    process_settle(replica);
    run->running = NULL;
}

/* Disks. */

bool __wrap_journal_commit(struct journal_writer *writer, struct error *error)
{
    struct run *run = current_run;
    struct simulated_replica *replica = run->running;

    if (run->world->now_ms < replica->disk->full_until_ms)
        return error_set(error, ERROR_FULL, "the disk is full");
    if (!process_point(replica))
        return error_set(error, ERROR_IO, "the process has died");
    if (run->plan->sabotage == SABOTAGE_WRITE_AHEAD) {
        replica->process.deferred_commit = writer;
        return true;
    }
    if (!__real_journal_commit(writer, error))
        return false;
    replica->disk->committed = journal_writer_info(writer)->last.sequence;
    run_trace(run, "%s commits up to record %" PRIu64, replica->name, replica->disk->committed);
    return process_point(replica) || error_set(error, ERROR_IO, "the process has died");
}

STAND_IN(journal_prune);

/* The audit needs all of history. */
bool __wrap_journal_prune(struct journal_writer *writer, const struct journal_retention *retention,
                          struct journal_pruned *pruned, struct error *error)
{
    (void)writer, (void)retention, (void)error;
    *pruned = (struct journal_pruned){0};
    return true;
}

/* Threads and the log. */

STAND_IN(inbox_wait);
STAND_IN(uv_async_send);
STAND_IN(uv_stop);
STAND_IN(log_write) PRINTF_LIKE(2);
__typeof__(uv_async_send) __real_uv_async_send;

void __wrap_inbox_wait(struct inbox *inbox, int64_t wait_ms)
{
    (void)inbox, (void)wait_ms;
}

int __wrap_uv_async_send(uv_async_t *handle)
{
    current_run->running->process.woken = true;
    return __real_uv_async_send(handle);
}

void __wrap_uv_stop(uv_loop_t *loop)
{
    (void)loop;
    current_run->running->process.finished = true;
}

void __wrap_log_write(enum log_level level, const char *format, ...)
{
    const struct run *run = current_run;
    va_list arguments;

    (void)level;
    if (!run->running || run->running->process.crashed || !run->plan->verbose)
        return;
    printf("%7.3f   %s: ", (double)run_elapsed_ms(run) / 1e3, run->running->name);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}
