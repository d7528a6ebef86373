#include <inttypes.h>

#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "journal/upkeep.h"
#include "replay/scenario/anonymizer.h"
#include "replay/scenario/scenario.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "watchers/system/log.h"

/* A copy goes on for this long to take in the outcomes of its last cycles. */
#define OUTCOME_WAIT_MS (5 * SECOND_MS)

struct extract_options {
    struct scenario_request range;
    const char *out;
    bool scenario;
    bool anonymize;
};

static const struct flag extract_flags[] = {
    {"since", FLAG_TIME(struct extract_options, range.since_ms), .help = "The range's beginning"},
    {"until", FLAG_END_TIME(struct extract_options, range.until_ms),
     .help = "Stop before this time"},
    {"out", FLAG_TEXT(struct extract_options, out), .value_name = "PATH",
     .help = "The new journal's folder, or the scenario's file instead of standard output"},
    {"scenario", FLAG_BOOLEAN(struct extract_options, scenario),
     .help = "Write arrivals and run times for simulate, not a journal"},
    {"anonymize", FLAG_BOOLEAN(struct extract_options, anonymize),
     .help = "Replace the scenario's names and labels, consistently"},
};

struct scenario_printer {
    struct anonymizer *anonymizer; /* Optional. */
    struct buffer text;
    bool streaming;
    int64_t count;
};

static void learn(void *anonymizer, const struct doc *manifest)
{
    anonymizer_learn(anonymizer, manifest);
}

static void print_manifest(void *context, const struct doc *manifest)
{
    struct scenario_printer *printer = context;
    struct arena arena = {0};

    if (printer->anonymizer && anonymizer_omits(manifest))
        return;

    const struct doc shown =
        printer->anonymizer ? anonymizer_apply(printer->anonymizer, &arena, manifest) : *manifest;

    buffer_append_text(&printer->text, "---\n");
    yaml_write(&printer->text, &shown);
    printer->count++;
    if (printer->streaming)
        output_flush(&printer->text);
    arena_deinit(&arena);
}

static void print_result(const struct invocation *call, const char *unit, int64_t count,
                         struct doc result)
{
    const struct extract_options *options = call->options;

    doc_add(call->arena, &result, "out", doc_of_text(options->out));
    doc_add(call->arena, &result, arena_printf(call->arena, "%ss", unit), doc_of_integer(count));
    if (call->output == OUTPUT_JSON)
        output_json(&result);
    else
        terminal_line(STYLE_PLAIN, "Wrote %" PRId64 " %s%s to %s.", count, unit, plural(count),
                      options->out);
}

static bool write_scenario(const struct invocation *call, const struct scenario_writer *scenario,
                           struct error *error)
{
    const struct extract_options *options = call->options;
    struct anonymizer anonymizer = {0};
    const bool streaming = !options->out || text_equal(options->out, "-");
    struct scenario_printer printer = {.streaming = streaming};
    bool ok = true;

    if (options->anonymize) {
        scenario_each(scenario, learn, &anonymizer);
        ok = anonymizer_seal(&anonymizer, error);
        printer.anonymizer = &anonymizer;
    }
    if (ok)
        scenario_each(scenario, print_manifest, &printer);
    if (ok && options->anonymize)
        log_warning("the conf and the names of resources are kept as they are; read them before "
                    "you share the scenario");
    ok = ok && (streaming || output_file(options->out, buffer_bytes(&printer.text), error));
    if (ok && !streaming)
        print_result(call, "manifest", printer.count, DOC_EMPTY_MAP);
    buffer_deinit(&printer.text);
    anonymizer_deinit(&anonymizer);
    return ok;
}

static bool extract_scenario(const struct invocation *call, struct error *error)
{
    struct extract_options *options = call->options;
    struct progress_bar bar;
    struct history *history;

    if (!history_open(&call->journals, call->now_ms, &history, error))
        return false;
    options->range.progress = output_progress(&bar, "Extracting");

    struct scenario_writer *scenario = scenario_extract(history, &options->range, error);

    progress_end(&bar);

    struct doc coverage = DOC_EMPTY_MAP;

    history_describe(history, options->range.since_ms, options->range.until_ms, call->arena,
                     &coverage);
    history_close(history);
    if (!scenario)
        return false;

    const struct doc guesses = scenario_guesses(scenario, call->arena);

    output_warn_of_gaps(&coverage);
    DOC_EACH_ITEM (guess, &guesses)
        log_warning("guessed: %s", doc_text(doc_get(guess, "message")));

    const bool ok = write_scenario(call, scenario, error);

    scenario_writer_destroy(scenario);
    return ok;
}

/* Moves *last on to the outcomes that come before the next cycle. */
static bool include_outcomes(struct journal_reader *reader, int64_t until_ms, uint64_t *last,
                             struct error *error)
{
    const struct journal_range range = {
        .first = *last + 1, .classes = JOURNAL_CLASS(RECORD_OUTCOME) | JOURNAL_CLASS(RECORD_CYCLE)};
    const struct history_entry *entry;
    struct record_cursor cursor;
    bool ok;

    record_cursor_open(&cursor, reader, &range);
    while ((ok = record_cursor_next(&cursor, &entry, error)) && entry &&
           entry->record.type == RECORD_OUTCOME &&
           entry->record.time_ms < until_ms + OUTCOME_WAIT_MS)
        *last = entry->sequence;
    record_cursor_close(&cursor);
    return ok;
}

static bool extract_journal(const struct invocation *call, struct journal_reader *reader,
                            struct error *error)
{
    const struct extract_options *options = call->options;
    const struct journal_info *info = journal_reader_info(reader);
    const int64_t until_ms = options->range.until_ms;
    uint64_t first = info->base.sequence + 1;
    uint64_t end = info->last.sequence + 1;
    struct doc result = DOC_EMPTY_MAP;
    struct journal_info copy;

    if ((options->range.since_ms &&
         !journal_find_time(reader, options->range.since_ms, &first, error)) ||
        (until_ms && !journal_find_time(reader, until_ms, &end, error)))
        return false;
    if (first >= end)
        return error_set(error, ERROR_NOT_FOUND, "%s: nothing was recorded in that range",
                         call->journal);

    uint64_t last = end - 1;

    if ((until_ms && !include_outcomes(reader, until_ms, &last, error)) ||
        !journal_copy(reader, first, last, options->out, &copy, error))
        return false;
    doc_add(call->arena, &result, "first_seq", doc_of_integer((int64_t)copy.base.sequence + 1));
    doc_add(call->arena, &result, "last_seq", doc_of_integer((int64_t)copy.last.sequence));
    print_result(call, "record", (int64_t)(copy.last.sequence - copy.base.sequence), result);
    return true;
}

static bool extract_run(struct invocation *call, struct error *error)
{
    struct extract_options *options = call->options;
    struct journal_reader *reader;

    if (options->out && call->operands.count)
        return error_set(error, ERROR_USAGE, "give PATH or --out, not both");
    if (call->operands.count)
        options->out = call->operands.items[0];
    if (options->anonymize && !options->scenario)
        return error_set(error, ERROR_USAGE,
                         "--anonymize needs --scenario: a journal replays only with its own names");
    if (!options->scenario && !options->out)
        return error_set(error, ERROR_USAGE, "give --out, the folder for the new journal");
    if (!options->scenario && call->journals.count > 1)
        return error_set(error, ERROR_USAGE,
                         "a journal is cut from only one --journal; --scenario takes several");
    if (!check_time_range(options->range.since_ms, options->range.until_ms, error))
        return false;
    if (options->scenario)
        return extract_scenario(call, error);
    if (!output_check_folder(options->out, error) ||
        !journal_reader_open(call->journal, &reader, error))
        return false;

    const bool ok = extract_journal(call, reader, error);

    journal_reader_close(reader);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", extract_flags);

const struct command journal_extract_command = {
    .name = "journal extract",
    .summary = "Write a range of time as a small journal, or as a scenario",
    .description = "The new journal begins at the last checkpoint before the range, so it replays "
                   "by itself. A scenario has what arrived when and how long it ran, without the "
                   "scheduler's decisions. PATH is the same as --out.",
    .examples = {{"The last hour, for a bug report", "tephra journal extract --since 1h --out bug"},
                 {"Run last week again under another conf",
                  "tephra journal extract --since 7d --scenario | "
                  "tephra simulate - --until 7d --scheduler-conf new.conf"}},
    .operands = "[PATH]",
    .maximum_operands = 1,
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct extract_options),
    .run = extract_run,
};
