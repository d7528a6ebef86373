/* journal_backup.c - a consistent copy of a journal that may be in use. */
#include "journal/upkeep.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/history/snapshot.h"
#include "tools/cli/terminal.h"

struct backup_options {
    const char *out;
};

static const struct flag backup_flags[] = {
    {"out", FLAG_TEXT(struct backup_options, out), .value_name = "DIR", .required = true,
     .help = "Where to write the copy; it must not hold a journal"},
};

struct backup {
    const char *directory;
    struct journal_info copy;
};

static bool back_up(struct journal_reader *reader, void *context, struct error *error)
{
    struct backup *backup = context;

    return journal_copy(reader, 0, 0, backup->directory, &backup->copy, error);
}

static bool backup_run(struct invocation *call, struct error *error)
{
    const struct backup_options *options = call->options;
    struct backup backup = {.directory = options->out};
    struct journal_info original;

    if (!output_check_folder(options->out, error) ||
        !snapshot_run(call->journal, back_up, &backup, &original, error))
        return false;

    struct doc result = snapshot_describe(call->arena, &backup.copy);
    const int64_t file_bytes = (int64_t)backup.copy.file_bytes;

    doc_add(call->arena, &result, "file_bytes", doc_of_integer(file_bytes));
    if (call->output == OUTPUT_JSON)
        output_json(&result);
    else
        terminal_line(STYLE_PLAIN, "Copied %s to %s (%s), head %s",
                      snapshot_range_text(call->arena, &backup.copy), options->out,
                      terminal_size_text(call->arena, file_bytes),
                      journal_hash_format(&backup.copy.last.head).text);
    return true;
}

static const struct flag_table table = FLAG_TABLE("Flags", backup_flags);

const struct command journal_backup_command = {
    .name = "journal backup",
    .summary = "Copy a journal, even while the scheduler runs",
    .description = "Every record is checked as it is copied. The copy has the same numbers and "
                   "hash chain, and no free pages. It appears whole or not at all.",
    .examples = {{"Save today's journal", "tephra journal backup --out /backup/tephra-monday"}},
    .journal = JOURNAL_FLAG_REQUIRED,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct backup_options),
    .run = backup_run,
};
