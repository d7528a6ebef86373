#include "tools/loop/ledger.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "journal/upkeep.h"
#include "replay/rebuild.h"
#include "replay/usage.h"
#include "tools/loop/narrate.h"
#include "tools/metrics/metrics.h"
#include "watchers/clock.h"
#include "watchers/log.h"

#define GROUP_COMMIT_MS SECOND_MS
#define PRUNE_INTERVAL_MS MINUTE_MS
/* Reading this much back takes milliseconds, however small the cluster. */
#define TAIL_ALLOWANCE_BYTES ((size_t)1 << 20)
/* Pruning cuts at checkpoints, so each limit spans at least this many. */
#define CHECKPOINTS_PER_LIMIT 4

static bool open_writer(struct ledger *ledger, const char *cluster, bool must_be_new,
                        struct error *error)
{
    const struct loop_options *options = ledger->options;
    struct journal_options wanted = {
        .directory = options->journal_directory,
        .cluster = cluster,
        .mode = options->settings.dry_run ? JOURNAL_MODE_SHADOW : JOURNAL_MODE_REAL,
        .must_be_new = must_be_new,
        .unsynced = options->journal_unsynced,
    };

    journal_writer_close(ledger->writer);
    ledger->writer = NULL;
    return journal_writer_open(&wanted, &ledger->writer, error);
}

static bool read_checkpoint_time(struct ledger *ledger, struct journal_reader *reader,
                                 struct error *error)
{
    struct journal_range range = {.first = journal_reader_info(reader)->checkpoint};
    struct journal_cursor *cursor = journal_cursor_create(reader, &range);
    const struct journal_entry *entry;
    bool read = journal_next(cursor, &entry, error);

    ledger->checkpoint_ms = read && entry ? entry->note.time_ms : ledger->now_ms;
    journal_cursor_destroy(cursor);
    return read;
}

static void drop_core(struct ledger *ledger)
{
    if (ledger->core)
        core_destroy(ledger->core);
    ledger->core = NULL;
}

bool ledger_rebuild(struct ledger *ledger, struct error *error)
{
    struct journal_reader *reader;
    struct rebuilt rebuilt = {0};

    drop_core(ledger);
    if (!journal_reader_open(ledger->options->journal_directory, &reader, error))
        return false;

    bool done = read_checkpoint_time(ledger, reader, error) &&
                rebuild_at(reader, (struct moment){0}, &rebuilt, error);

    journal_reader_close(reader);
    ledger->core = rebuilt.core;
    ledger->tail_bytes = rebuilt.tail_bytes;
    return done;
}

bool ledger_set_aside(struct ledger *ledger, const struct error *damage, struct error *error)
{
    struct buffer reason = {0};

    journal_writer_close(ledger->writer);
    ledger->writer = NULL;
    ledger->batch_records = 0;
    buffer_printf(&reason, "%s; the damaged journal is kept in ", damage->message);

    bool done =
        journal_set_aside(ledger->options->journal_directory, ledger->now_ms, &reason, error) &&
        open_writer(ledger, NULL, true, error) && ledger_rebuild(ledger, error);

    if (done) {
        log_error("%s", buffer_text(&reason));
        ledger_record(ledger, &(struct record){RECORD_GAP, .gap = {buffer_text(&reason)}});
    }
    buffer_deinit(&reason);
    return done && ledger_commit(ledger, error);
}

bool ledger_open(struct ledger *ledger, const struct loop_options *options, int64_t now_ms,
                 struct error *error)
{
    *ledger = (struct ledger){.options = options, .now_ms = now_ms, .commit_due_ms = TIME_NEVER};
    if (open_writer(ledger, NULL, options->journal_must_be_new, error) &&
        ledger_rebuild(ledger, error))
        return true;

    struct error damage = *error;
    return damage.kind == ERROR_CORRUPT && options->set_aside_on_damage &&
           ledger_set_aside(ledger, &damage, error);
}

void ledger_close(struct ledger *ledger)
{
    drop_core(ledger);
    journal_writer_close(ledger->writer);
    recorder_deinit(&ledger->recorder);
    arena_deinit(&ledger->scratch);
}

bool ledger_claim(struct ledger *ledger, const char *cluster, struct error *error)
{
    return text_equal(journal_writer_info(ledger->writer)->cluster, cluster) ||
           open_writer(ledger, cluster, false, error);
}

/* Reading this clock is a system call, so it is left unless someone is looking. */
static int64_t cpu_us(const struct ledger *ledger)
{
    return ledger->options->metrics ? clock_thread_cpu_us() : 0;
}

static void append(struct ledger *ledger, const struct record *record)
{
    recorder_append(&ledger->recorder, ledger->writer, ledger->core, record);
    ledger->batch_records++;
    ledger->commit_due_ms = MINIMUM(ledger->commit_due_ms, ledger->now_ms + GROUP_COMMIT_MS);
}

static void publish(struct ledger *ledger, const struct record *record)
{
    const struct loop_options *options = ledger->options;

    metrics_observe_record(options->metrics, ledger->core, record);
    narrate(record, options->simulated);
    if (options->listener)
        options->listener(options->context, ledger->core, record);
}

/* Once, for the index, the core and all who listen. The core reports what is garbled. */
static void decode(struct ledger *ledger, struct record *record)
{
    struct error unused;

    if (record->type == RECORD_CYCLE)
        record->cycle.decoded = cycle_record_verdict(&ledger->scratch, &record->cycle, &unused);
    else if (record->type == RECORD_OBJECT && record->object.kept.size)
        record->object.decoded = object_record_doc(&ledger->scratch, &record->object, &unused);
}

static bool read_back(struct ledger *ledger, const struct record *written, struct record *read)
{
    if (!record_unpack(&ledger->scratch, buffer_bytes(&ledger->recorder.packed), read,
                       &ledger->fault))
        return false;
    if (written->type == RECORD_CYCLE)
        read->cycle.decoded = written->cycle.decoded;
    else if (written->type == RECORD_OBJECT)
        read->object.decoded = written->object.decoded;
    return true;
}

void ledger_record(struct ledger *ledger, const struct record *record)
{
    struct record written = *record;
    struct record read;

    if (ledger->fault.kind != ERROR_NONE)
        return;
    written.time_ms = ledger->now_ms;
    decode(ledger, &written);

    int64_t began_cpu_us = cpu_us(ledger);
    append(ledger, &written);
    ledger->batch_cpu_us += cpu_us(ledger) - began_cpu_us;

    /* The core is given the record as a restart would read it, so the two cannot differ. */
    if (read_back(ledger, &written, &read) && core_apply(ledger->core, &read, &ledger->fault))
        publish(ledger, &read);
    /* A duration's size varies from run to run, and must not move a checkpoint. */
    ledger->tail_bytes +=
        record->type == RECORD_CYCLE ? record->cycle.verdict.size : ledger->recorder.packed.size;
    arena_reset(&ledger->scratch);
}

bool ledger_commit(struct ledger *ledger, struct error *error)
{
    if (ledger->fault.kind != ERROR_NONE) {
        *error = ledger->fault;
        return false;
    }
    if (!ledger->batch_records)
        return true;

    struct commit_figures figures = {
        .records = ledger->batch_records,
        .record_bytes = (int64_t)journal_batch_bytes(ledger->writer),
    };
    int64_t began_us = clock_steady_us();
    int64_t began_cpu_us = cpu_us(ledger);

    figures.failed = !journal_commit(ledger->writer, error);
    figures.duration_us = clock_steady_us() - began_us;
    figures.cpu_us = ledger->batch_cpu_us + cpu_us(ledger) - began_cpu_us;
    figures.last_sequence = (int64_t)journal_writer_info(ledger->writer)->last.sequence;
    figures.journal_bytes = (int64_t)journal_writer_info(ledger->writer)->file_bytes;
    metrics_observe_commit(ledger->options->metrics, &figures);
    if (figures.failed)
        return false;
    ledger->totals.commits++;
    ledger->batch_cpu_us = 0;
    ledger->batch_records = 0;
    ledger->commit_due_ms = TIME_NEVER;
    return true;
}

/* A restart reads a checkpoint and at most twice as much again, and checkpoints make up at most a
 * third of the journal, unless retention needs them closer together. */
static bool checkpoint_is_due(const struct ledger *ledger)
{
    const struct loop_options *options = ledger->options;
    size_t state_bytes = core_status(ledger->core).object_bytes;
    size_t allowed_bytes = 2 * state_bytes + TAIL_ALLOWANCE_BYTES;

    if (options->max_size_bytes)
        allowed_bytes =
            MINIMUM(allowed_bytes, (size_t)options->max_size_bytes / CHECKPOINTS_PER_LIMIT);
    if (ledger->tail_bytes > MAXIMUM(allowed_bytes, state_bytes))
        return true;
    return ledger->tail_bytes && options->retain_ms &&
           ledger->now_ms - ledger->checkpoint_ms >=
               MINIMUM(options->retain_ms / CHECKPOINTS_PER_LIMIT, DAY_MS);
}

static void append_part(void *context, const struct record *record)
{
    struct ledger *ledger = context;

    append(ledger, record);
    metrics_observe_record(ledger->options->metrics, ledger->core, record);
}

bool ledger_checkpoint_if_due(struct ledger *ledger)
{
    if (!checkpoint_is_due(ledger))
        return false;

    int64_t began_cpu_us = cpu_us(ledger);
    core_checkpoint(ledger->core, ledger->now_ms, append_part, ledger);
    ledger->batch_cpu_us += cpu_us(ledger) - began_cpu_us;
    ledger->tail_bytes = 0;
    ledger->checkpoint_ms = ledger->now_ms;
    ledger->prune_due_ms = ledger->now_ms;
    ledger->totals.checkpoints++;
    return true;
}

bool ledger_prune_if_due(struct ledger *ledger, struct error *error)
{
    const struct loop_options *options = ledger->options;
    struct journal_retention retention = {
        .before_ms = options->retain_ms ? MAXIMUM(ledger->now_ms - options->retain_ms, 0) : 0,
        .max_bytes = (uint64_t)options->max_size_bytes,
        .archive = options->archive_directory,
        .summarize = usage_summarize,
    };
    struct journal_pruned pruned;

    if (ledger->now_ms < ledger->prune_due_ms)
        return true;
    ledger->prune_due_ms = ledger->now_ms + PRUNE_INTERVAL_MS;
    if (!journal_prune(ledger->writer, &retention, &pruned, error))
        return error_wrap(error, "cannot prune");
    if (pruned.records)
        log_write(options->simulated ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO,
                  "pruned records %" PRIu64 " to %" PRIu64 " (%" PRIu64 " bytes)", pruned.first,
                  pruned.first + pruned.records - 1, pruned.bytes);
    return true;
}
