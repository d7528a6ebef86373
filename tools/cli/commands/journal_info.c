/* journal_info.c - what a journal holds, without reading its history. */
#include <inttypes.h>

#include "core/base/timestamp.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/history/snapshot.h"
#include "tools/cli/terminal.h"

static const char *const MODE_NAMES[] = {
    [JOURNAL_MODE_ANY] = "unknown",
    [JOURNAL_MODE_REAL] = "real",
    [JOURNAL_MODE_SHADOW] = "shadow",
};

static bool read_first_time(struct journal_reader *reader, void *context, struct error *error)
{
    struct journal_cursor *cursor = journal_cursor_create(reader, &(struct journal_range){0});
    const struct journal_entry *entry;
    const bool read = journal_next(cursor, &entry, error);

    if (read && entry)
        *(int64_t *)context = entry->note.time_ms;
    journal_cursor_destroy(cursor);
    return read;
}

static void print_json(struct arena *arena, const struct journal_info *info, int64_t first_ms)
{
    struct doc result = snapshot_describe(arena, info);

    if (info->last.sequence > info->base.sequence) {
        doc_add(arena, &result, "first_time", doc_of_time(arena, first_ms));
        doc_add(arena, &result, "last_time", doc_of_time(arena, info->last.time_ms));
    }
    if (info->last.cycle > info->base.cycle) {
        doc_add(arena, &result, "first_cycle", doc_of_integer(info->base.cycle + 1));
        doc_add(arena, &result, "last_cycle", doc_of_integer(info->last.cycle));
    }
    if (info->checkpoint)
        doc_add(arena, &result, "checkpoint_seq", doc_of_integer((int64_t)info->checkpoint));
    doc_add(arena, &result, "used_bytes", doc_of_integer((int64_t)info->used_bytes));
    doc_add(arena, &result, "file_bytes", doc_of_integer((int64_t)info->file_bytes));
    doc_add(arena, &result, "cluster", doc_of_text(info->cluster));
    doc_add(arena, &result, "mode", doc_of_text(MODE_NAMES[info->mode]));
    doc_add(arena, &result, "format", doc_of_integer(info->format));
    output_json(&result);
}

static struct grid *row(struct grid *grid, const char *label)
{
    grid_add(grid, STYLE_BOLD, "%s", label);
    return grid;
}

static void print_text(struct arena *arena, const struct journal_info *info, int64_t first_ms)
{
    struct grid grid;

    grid_init(&grid, ",");
    grid_add(row(&grid, "Holds"), STYLE_PLAIN, "%s%s", snapshot_range_text(arena, info),
             info->base.sequence ? " (earlier ones were pruned)" : "");
    if (info->last.sequence > info->base.sequence)
        grid_add(row(&grid, "Time"), STYLE_PLAIN, "%s to %s", time_format(first_ms).text,
                 time_format(info->last.time_ms).text);
    if (info->last.cycle > info->base.cycle)
        grid_add(row(&grid, "Cycles"), STYLE_PLAIN, "%" PRId64 " to %" PRId64, info->base.cycle + 1,
                 info->last.cycle);
    if (info->checkpoint)
        grid_add(row(&grid, "Checkpoint"), STYLE_PLAIN, "record %" PRIu64, info->checkpoint);
    grid_add(row(&grid, "Size"), STYLE_PLAIN, "%s, in a file of %s",
             terminal_size_text(arena, (int64_t)info->used_bytes),
             terminal_size_text(arena, (int64_t)info->file_bytes));
    if (*info->cluster)
        grid_add(row(&grid, "Cluster"), STYLE_PLAIN, "%s", info->cluster);
    grid_add(row(&grid, "Mode"), STYLE_PLAIN, "%s", MODE_NAMES[info->mode]);
    grid_add(row(&grid, "Format"), STYLE_PLAIN, "%" PRIu32, info->format);
    grid_add(row(&grid, "Head"), STYLE_PLAIN, "%s", journal_hash_format(&info->last.head).text);
    grid_finish(&grid);
}

static bool info_run(struct invocation *call, struct error *error)
{
    struct journal_info info;
    int64_t first_ms = 0;

    if (!snapshot_run(call->journal, read_first_time, &first_ms, &info, error))
        return false;
    if (call->output == OUTPUT_JSON)
        print_json(call->arena, &info, first_ms);
    else
        print_text(call->arena, &info, first_ms);
    return true;
}

const struct command journal_info_command = {
    .name = "journal info",
    .summary = "Show what a journal holds, and the head of its hash chain",
    .description = "It reads only the table of contents and the first record. Keep the head "
                   "elsewhere, and \"journal verify --head\" can later show that the history up "
                   "to it is unaltered.",
    .examples = {{"Note today's head", "tephra journal info -o json | jq -r .head"}},
    .journal = JOURNAL_FLAG_REQUIRED,
    .output = true,
    .run = info_run,
};
