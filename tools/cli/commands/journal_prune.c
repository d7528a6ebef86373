/* journal_prune.c - removes old history from a journal that no scheduler is writing. */
#include <inttypes.h>

#include "replay/usage/usage.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/history/snapshot.h"
#include "tools/cli/terminal.h"

struct prune_options {
    int64_t before_ms;
    int64_t max_size_bytes;
    const char *archive;
    bool dry_run;
};

static const struct flag prune_flags[] = {
    {"before", FLAG_END_TIME(struct prune_options, before_ms),
     .help = "Prune history older than this"},
    {"max-size", FLAG_SIZE(struct prune_options, max_size_bytes), .minimum = 1,
     .help = "Prune the oldest history beyond this size"},
    {"archive", FLAG_TEXT(struct prune_options, archive), .value_name = "DIR",
     .help = "Save what is pruned here first, as a self-contained journal"},
    {"dry-run", FLAG_BOOLEAN(struct prune_options, dry_run), .help = "Only say what would go"},
};

static bool verify(struct journal_reader *reader, void *context, struct error *error)
{
    return journal_verify(reader, NULL, context, error);
}

/* Old history is not given up while what stays is damaged. */
static bool prune(const char *directory, const struct journal_retention *retention,
                  struct journal_pruned *pruned, struct journal_info *info, struct error *error)
{
    const struct journal_options options = {.directory = directory, .must_exist = true};
    struct journal_verified verified;
    struct journal_writer *writer;

    if (!snapshot_run(directory, verify, &verified, info, error) ||
        !journal_writer_open(&options, &writer, error))
        return false;

    const bool done = journal_prune(writer, retention, pruned, error);

    *info = *journal_writer_info(writer);
    journal_writer_close(writer);
    return done;
}

static void print_json(struct arena *arena, const struct journal_pruned *pruned,
                       const struct journal_info *info, bool dry_run)
{
    struct doc result = snapshot_describe(arena, info);

    doc_add(arena, &result, "pruned_records", doc_of_integer((int64_t)pruned->records));
    doc_add(arena, &result, "pruned_bytes", doc_of_integer((int64_t)pruned->bytes));
    doc_add(arena, &result, "dry_run", doc_of_boolean(dry_run));
    output_json(&result);
}

static void print_text(struct arena *arena, const struct journal_pruned *pruned,
                       const struct journal_info *info, bool dry_run)
{
    if (!pruned->records) {
        terminal_line(STYLE_PLAIN, "Nothing to prune: %s.",
                      info->checkpoint > pruned->first
                          ? "the limits do not reach as far as the next checkpoint"
                          : "history is cut only at a checkpoint, and none follows its beginning");
        return;
    }
    terminal_line(STYLE_PLAIN, "%s records %" PRIu64 " to %" PRIu64 " (%s).",
                  dry_run ? "Would prune" : "Pruned", pruned->first,
                  pruned->first + pruned->records - 1,
                  terminal_size_text(arena, (int64_t)pruned->bytes));
    if (!dry_run)
        terminal_line(STYLE_PLAIN, "The journal holds %s (%s).", snapshot_range_text(arena, info),
                      terminal_size_text(arena, (int64_t)info->used_bytes));
}

static bool prune_run(struct invocation *call, struct error *error)
{
    const struct prune_options *options = call->options;
    const struct journal_retention retention = {
        .before_ms = options->before_ms,
        .max_bytes = (uint64_t)options->max_size_bytes,
        .archive = options->archive,
        .summarize = usage_summarize,
        .dry_run = options->dry_run,
    };
    struct journal_pruned pruned;
    struct journal_info info;

    if (!invocation_has_flag(call, "before") && !options->max_size_bytes)
        return error_set(error, ERROR_USAGE, "give --before, --max-size or both");
    if (!prune(call->journal, &retention, &pruned, &info, error))
        return false;
    if (call->output == OUTPUT_JSON)
        print_json(call->arena, &pruned, &info, options->dry_run);
    else
        print_text(call->arena, &pruned, &info, options->dry_run);
    return true;
}

static const struct flag_table table = FLAG_TABLE("Flags", prune_flags);

const struct command journal_prune_command = {
    .name = "journal prune",
    .summary = "Remove the oldest history, up to a checkpoint",
    .description =
        "What remains still replays, and daily usage totals are kept. The file does not shrink: "
        "its freed pages are reused, and \"journal backup\" writes a compact copy.\n"
        "No scheduler may be writing the journal. A running one prunes by itself, as "
        "--journal-retain and --journal-max-size say.",
    .examples = {{"Keep a week", "tephra journal prune --before 7d"},
                 {"Keep 1 GiB, and archive the rest",
                  "tephra journal prune --max-size 1Gi --archive /backup/tephra"}},
    .journal = JOURNAL_FLAG_REQUIRED,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct prune_options),
    .run = prune_run,
};
