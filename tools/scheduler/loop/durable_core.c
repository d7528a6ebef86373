#include "tools/scheduler/loop/durable_core.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "journal/upkeep.h"
#include "replay/history/rebuild.h"
#include "replay/usage/usage.h"
#include "tools/scheduler/loop/narrate.h"
#include "tools/scheduler/metrics/metrics.h"
#include "watchers/system/allocator.h"
#include "watchers/system/clock.h"
#include "watchers/system/log.h"

#define GROUP_COMMIT_MS SECOND_MS
#define TRIM_INTERVAL_MS (5 * SECOND_MS)
#define BULK_COMMIT_BYTES ((size_t)1 << 20)
#define PRUNE_INTERVAL_MS MINUTE_MS
/* Reading this much back takes milliseconds, however small the cluster. */
#define TAIL_ALLOWANCE_BYTES ((size_t)1 << 20)
/* Pruning cuts at checkpoints, so each limit spans at least this many. */
#define CHECKPOINTS_PER_LIMIT 4

void durable_core_close_journal(struct durable_core *durable)
{
    journal_writer_close(durable->writer);
    durable->writer = NULL;
}

static bool has_journal(const struct durable_core *durable)
{
    return durable->options->journal_directory;
}

static bool open_writer(struct durable_core *durable, const char *cluster, bool must_be_new,
                        struct error *error)
{
    const struct loop_options *options = durable->options;
    struct journal_options wanted = {
        .directory = options->journal_directory,
        .cluster = cluster,
        .mode = options->settings.dry_run ? JOURNAL_MODE_SHADOW : JOURNAL_MODE_REAL,
        .must_be_new = must_be_new,
        .unsynced = options->journal_unsynced,
        .compresses_lightly = options->journal_in_bulk,
    };

    durable_core_close_journal(durable);
    return journal_writer_open(&wanted, &durable->writer, error);
}

static bool read_checkpoint_time(struct durable_core *durable, struct journal_reader *reader,
                                 struct error *error)
{
    struct journal_range range = {.first = journal_reader_info(reader)->checkpoint};
    struct journal_cursor *cursor = journal_cursor_create(reader, &range);
    const struct journal_entry *entry;
    bool read = journal_next(cursor, &entry, error);

    durable->checkpoint_ms = read && entry ? entry->note.time_ms : durable->now_ms;
    journal_cursor_destroy(cursor);
    return read;
}

static void drop_core(struct durable_core *durable)
{
    if (durable->core)
        core_destroy(durable->core);
    durable->core = NULL;
}

bool durable_core_rebuild(struct durable_core *durable, struct error *error)
{
    struct journal_reader *reader;
    struct rebuilt rebuilt = {0};

    drop_core(durable);
    if (!journal_reader_open(durable->options->journal_directory, &reader, error))
        return false;

    bool done =
        read_checkpoint_time(durable, reader, error) && rebuild_latest(reader, &rebuilt, error);

    journal_reader_close(reader);
    durable->core = rebuilt.core;
    durable->tail_bytes = rebuilt.tail_bytes;
    return done;
}

bool durable_core_set_aside(struct durable_core *durable, const struct error *damage,
                            struct error *error)
{
    struct buffer reason = {0};

    durable_core_close_journal(durable);
    durable->batch_records = 0;
    buffer_printf(&reason, "%s; the damaged journal is kept in ", damage->message);

    bool done =
        journal_set_aside(durable->options->journal_directory, durable->now_ms, &reason, error) &&
        open_writer(durable, NULL, true, error) && durable_core_rebuild(durable, error);

    if (done) {
        log_error("%s", buffer_text(&reason));
        durable_core_record(durable, &(struct record){RECORD_GAP, .gap = {buffer_text(&reason)}});
    }
    buffer_deinit(&reason);
    return done && durable_core_commit(durable, error);
}

bool durable_core_open(struct durable_core *durable, const struct loop_options *options,
                       int64_t now_ms, struct error *error)
{
    *durable =
        (struct durable_core){.options = options, .now_ms = now_ms, .commit_due_ms = TIME_NEVER};
    if (!has_journal(durable)) {
        ASSERT(options->simulated && options->journal_in_bulk);
        durable->core = core_create();
        return true;
    }
    if (open_writer(durable, NULL, options->journal_must_be_new, error) &&
        durable_core_rebuild(durable, error))
        return true;

    struct error damage = *error;
    return damage.kind == ERROR_CORRUPT && options->set_aside_on_damage &&
           durable_core_set_aside(durable, &damage, error);
}

void durable_core_close(struct durable_core *durable)
{
    drop_core(durable);
    journal_writer_close(durable->writer);
    recorder_deinit(&durable->recorder);
    arena_deinit(&durable->scratch);
}

bool durable_core_adopt(struct durable_core *durable, const char *cluster, struct error *error)
{
    return !has_journal(durable) ||
           text_equal(journal_writer_info(durable->writer)->cluster, cluster) ||
           open_writer(durable, cluster, false, error);
}

/* Reading this clock is a system call, so it is left unless someone is looking. */
static int64_t cpu_us(const struct durable_core *durable)
{
    return durable->options->metrics ? clock_thread_cpu_us() : 0;
}

static void append(struct durable_core *durable, const struct record *record)
{
    if (has_journal(durable))
        recorder_append(&durable->recorder, durable->writer, durable->core, record);
    else
        recorder_pack(&durable->recorder, record);
    durable->batch_records++;
    durable->untrimmed = true;
    durable->commit_due_ms = MINIMUM(durable->commit_due_ms, durable->now_ms + GROUP_COMMIT_MS);
}

static void publish(struct durable_core *durable, const struct record *record)
{
    const struct loop_options *options = durable->options;

    metrics_observe_record(options->metrics, durable->core, record);
    narrate(record, options->simulated);
    if (options->listener)
        options->listener(options->context, durable->core, record);
}

/* Once, for the index, the core and all who listen. The core reports what is garbled. */
static void decode(struct durable_core *durable, struct record *record)
{
    struct error unused;

    if (record->type == RECORD_CYCLE)
        record->cycle.decoded = cycle_record_verdict(&durable->scratch, &record->cycle, &unused);
    else if (record->type == RECORD_OBJECT && record->object.kept.size)
        record->object.decoded = object_record_doc(&durable->scratch, &record->object, &unused);
}

static bool read_back(struct durable_core *durable, const struct record *written,
                      struct record *read)
{
    if (!record_unpack(&durable->scratch, buffer_bytes(&durable->recorder.packed), read,
                       &durable->fault))
        return false;
    if (written->type == RECORD_CYCLE)
        read->cycle.decoded = written->cycle.decoded;
    else if (written->type == RECORD_OBJECT)
        read->object.decoded = written->object.decoded;
    return true;
}

void durable_core_record(struct durable_core *durable, const struct record *record)
{
    struct record written = *record;
    struct record read;

    if (durable->fault.kind != ERROR_NONE)
        return;
    written.time_ms = durable->now_ms;
    decode(durable, &written);

    int64_t began_cpu_us = cpu_us(durable);
    append(durable, &written);
    durable->batch_cpu_us += cpu_us(durable) - began_cpu_us;

    /* The core is given the record as a restart would read it, so the two cannot differ. */
    if (read_back(durable, &written, &read) && core_apply(durable->core, &read, &durable->fault))
        publish(durable, &read);
    /* A duration's size varies from run to run, and must not move a checkpoint. */
    durable->tail_bytes +=
        record->type == RECORD_CYCLE ? record->cycle.verdict.size : durable->recorder.packed.size;
    arena_reset(&durable->scratch);
}

bool durable_core_put_off_commit(struct durable_core *durable)
{
    if (!durable->options->journal_in_bulk || durable->fault.kind != ERROR_NONE ||
        (has_journal(durable) && journal_batch_bytes(durable->writer) >= BULK_COMMIT_BYTES))
        return false;
    durable->commit_due_ms = TIME_NEVER;
    return true;
}

bool durable_core_commit(struct durable_core *durable, struct error *error)
{
    if (durable->fault.kind != ERROR_NONE) {
        *error = durable->fault;
        return false;
    }
    if (!has_journal(durable))
        return true;
    if (!durable->batch_records)
        return journal_is_in_place(durable->writer, error);

    struct commit_figures figures = {
        .records = durable->batch_records,
        .record_bytes = (int64_t)journal_batch_bytes(durable->writer),
    };
    int64_t began_us = clock_steady_us();
    int64_t began_cpu_us = cpu_us(durable);

    figures.failed = !journal_commit(durable->writer, error);
    figures.duration_us = clock_steady_us() - began_us;
    figures.cpu_us = durable->batch_cpu_us + cpu_us(durable) - began_cpu_us;
    figures.last_sequence = (int64_t)journal_writer_info(durable->writer)->last.sequence;
    figures.journal_bytes = (int64_t)journal_writer_info(durable->writer)->file_bytes;
    metrics_observe_commit(durable->options->metrics, &figures);
    if (figures.failed)
        return false;
    durable->totals.commits++;
    durable->batch_cpu_us = 0;
    durable->batch_records = 0;
    durable->commit_due_ms = TIME_NEVER;
    return true;
}

/* A restart reads a checkpoint and at most twice as much again, and checkpoints make up at most a
 * third of the journal, unless retention needs them closer together. */
static bool checkpoint_is_due(const struct durable_core *durable)
{
    const struct loop_options *options = durable->options;
    size_t state_bytes = core_status(durable->core).object_bytes;
    size_t allowed_bytes = 2 * state_bytes + TAIL_ALLOWANCE_BYTES;

    if (options->max_size_bytes)
        allowed_bytes =
            MINIMUM(allowed_bytes, (size_t)options->max_size_bytes / CHECKPOINTS_PER_LIMIT);
    if (durable->tail_bytes > MAXIMUM(allowed_bytes, state_bytes))
        return true;
    return durable->tail_bytes && options->retain_ms &&
           imaxabs(durable->now_ms - durable->checkpoint_ms) >=
               MINIMUM(options->retain_ms / CHECKPOINTS_PER_LIMIT, DAY_MS);
}

static void append_part(void *context, const struct record *record)
{
    struct durable_core *durable = context;

    append(durable, record);
    metrics_observe_record(durable->options->metrics, durable->core, record);
}

bool durable_core_checkpoint_if_due(struct durable_core *durable)
{
    if (!has_journal(durable) || !checkpoint_is_due(durable))
        return false;

    int64_t began_cpu_us = cpu_us(durable);
    core_checkpoint(durable->core, durable->now_ms, append_part, durable);
    durable->batch_cpu_us += cpu_us(durable) - began_cpu_us;
    durable->tail_bytes = 0;
    durable->checkpoint_ms = durable->now_ms;
    durable->prune_due_ms = durable->now_ms;
    durable->totals.checkpoints++;
    return true;
}

bool durable_core_prune_if_due(struct durable_core *durable, struct error *error)
{
    const struct loop_options *options = durable->options;
    struct journal_retention retention = {
        .before_ms = options->retain_ms ? MAXIMUM(durable->now_ms - options->retain_ms, 0) : 0,
        .now_ms = durable->now_ms,
        .max_bytes = (uint64_t)options->max_size_bytes,
        .archive = options->archive_directory,
        .summarize = usage_summarize,
    };
    struct journal_pruned pruned;

    if (!has_journal(durable) || durable->now_ms < durable->prune_due_ms)
        return true;
    durable->prune_due_ms = durable->now_ms + PRUNE_INTERVAL_MS;
    if (!journal_prune(durable->writer, &retention, &pruned, error))
        return error_wrap(error, "cannot prune");
    if (pruned.records)
        log_write(options->simulated ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO,
                  "pruned records %" PRIu64 " to %" PRIu64 " (%" PRIu64 " bytes)", pruned.first,
                  pruned.first + pruned.records - 1, pruned.bytes);
    return true;
}

bool durable_core_inspect(struct durable_core *durable, struct error *error)
{
    if (durable->options->simulated || imaxabs(durable->now_ms - durable->inspected_ms) < SECOND_MS)
        return true;
    durable->inspected_ms = durable->now_ms;
    if (durable->untrimmed && imaxabs(durable->now_ms - durable->trimmed_ms) >= TRIM_INTERVAL_MS) {
        journal_writer_trim(durable->writer);
        allocator_give_back();
        durable->trimmed_ms = durable->now_ms;
        durable->untrimmed = false;
    }
    return journal_is_in_place(durable->writer, error);
}
