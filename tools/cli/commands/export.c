#include "replay/export/export.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/history/csv.h"
#include "tools/cli/history/cursor_file.h"
#include "tools/cli/history/output.h"
#include "watchers/system/log.h"

#define FOLLOW_PAUSE_NS 200000000

enum export_format {
    EXPORT_JSON_LINES,
    EXPORT_CSV,
};

struct export_options {
    enum export_format format;
    struct export_filter filter;
    int64_t after_sequence;
    const char *cursor;
    bool follow;
};

static const struct flag export_flags[] = {
    {"format", FLAG_CHOICE(struct export_options, format, "jsonl", "csv"), .initial = "jsonl",
     .help = "One JSON object a line, or CSV with a header"},
    {"since", FLAG_TIME(struct export_options, filter.since_ms), .help = "Skip what is older"},
    {"until", FLAG_END_TIME(struct export_options, filter.until_ms),
     .help = "Stop before this time"},
    {"after-seq", FLAG_INTEGER(struct export_options, after_sequence),
     .help = "Skip the records up to this one"},
    {"type", FLAG_LIST(struct export_options, filter.types), .value_name = "TYPE",
     .help = "Only rows of these types, such as bind,evict"},
    {"namespace", FLAG_LIST(struct export_options, filter.namespaces), .letter = 'n',
     .value_name = "NS", .help = "Only rows of these namespaces"},
    {"queue", FLAG_LIST(struct export_options, filter.queues), .value_name = "QUEUE",
     .help = "Only rows of these queues"},
    {"events", FLAG_BOOLEAN(struct export_options, filter.events),
     .help = "Also print what the scheduler saw: objects, confs, starts and outcomes"},
    {"follow", FLAG_BOOLEAN(struct export_options, follow), .letter = 'f',
     .help = "Go on printing rows, each once its outcome is known"},
    {"cursor", FLAG_TEXT(struct export_options, cursor), .value_name = "FILE",
     .help = "Go on from where this file says, print only settled rows, and update it"},
};

struct printer {
    enum export_format format;
    struct text_list columns;
    struct buffer line;
};

static bool output_is_sound(struct error *error)
{
    return !ferror(stdout) || error_set(error, ERROR_IO, "standard output: %s", strerror(errno));
}

static bool print_row(void *context, const struct doc *row, struct error *error)
{
    struct printer *printer = context;

    if (text_equal(doc_text(doc_get(row, "type")), RECORD_TYPE_NAMES[RECORD_GAP]))
        log_warning("history is missing: %s", doc_text(doc_get(row, "message")));
    if (printer->format == EXPORT_CSV) {
        csv_write_row(&printer->line, &printer->columns, row);
    } else {
        json_write(&printer->line, row);
        buffer_append_text(&printer->line, "\n");
    }
    output_flush(&printer->line);
    return output_is_sound(error);
}

static void print_header(struct printer *printer, struct arena *arena, bool events)
{
    for (const char *const *field = ROW_FIELDS; *field; field++)
        ARENA_PUSH(arena, &printer->columns, *field);
    for (const char *const *field = ROW_EVENT_FIELDS; events && *field; field++)
        ARENA_PUSH(arena, &printer->columns, *field);
    csv_write_header(&printer->line, &printer->columns);
    output_flush(&printer->line);
}

static bool check_options(const struct invocation *call, struct error *error)
{
    const struct export_options *options = call->options;
    const struct text_list names = export_type_names(call->arena, options->filter.events);
    const struct text_list with_events = export_type_names(call->arena, true);

    ARRAY_EACH (type, &options->filter.types)
        if (!text_list_has(&names, *type))
            return error_set(error, ERROR_USAGE, "--type: no row has the type \"%s\"%s", *type,
                             text_list_has(&with_events, *type)
                                 ? " without --events"
                                 : flags_suggest(call->arena, "", *type, &names));
    if (options->after_sequence && (options->cursor || call->journals.count > 1))
        return error_set(error, ERROR_USAGE,
                         "--after-seq is a place in one journal; --cursor alone serves several");
    return check_time_range(options->filter.since_ms, options->filter.until_ms, error);
}

/* The cursor moves only after the rows have left, so a crash repeats rows and loses none. */
static bool export_pass(struct invocation *call, struct exporter *exporter,
                        struct cursor_file *cursor, struct error *error)
{
    if (!exporter_drain(exporter, error))
        return false;
    fflush(stdout);
    if (!output_is_sound(error))
        return false;
    for (uint32_t index = 0; cursor->path && index < call->journals.count; index++)
        cursor_file_set(cursor, call->journals.items[index], exporter_position(exporter, index));
    return cursor_file_save(cursor, error);
}

/* From here on a signal to stop is taken between passes, which leaves rows and cursor in step. */
static bool follow(struct invocation *call, struct exporter *exporter, struct cursor_file *cursor,
                   struct error *error)
{
    sigset_t stops;

    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    while (!exporter_finished(exporter) &&
           sigtimedwait(&stops, NULL, &(struct timespec){.tv_nsec = FOLLOW_PAUSE_NS}) < 0)
        if (!export_pass(call, exporter, cursor, error))
            return false;
    return true;
}

static bool export_journals(struct invocation *call, struct exporter *exporter,
                            struct printer *printer, struct error *error)
{
    const struct export_options *options = call->options;
    struct cursor_file cursor = {0};

    if (options->cursor && !cursor_file_load(&cursor, call->arena, options->cursor, error))
        return false;
    ARRAY_EACH (journal, &call->journals) {
        const struct export_position given = {.sequence = (uint64_t)options->after_sequence};

        if (!exporter_add(exporter, *journal,
                          options->cursor ? cursor_file_get(&cursor, *journal) : given, error))
            return false;
    }
    if (options->format == EXPORT_CSV)
        print_header(printer, call->arena, options->filter.events);
    return export_pass(call, exporter, &cursor, error) &&
           (!options->follow || follow(call, exporter, &cursor, error));
}

static bool export_run(struct invocation *call, struct error *error)
{
    struct export_options *options = call->options;
    struct printer printer = {.format = options->format};

    call->journals = history_directories(call->arena, &call->journals);
    if (!check_options(call, error))
        return false;
    options->filter.settled_only = options->follow || options->cursor;

    struct exporter *exporter = exporter_create(&options->filter, print_row, &printer);
    const bool ok = export_journals(call, exporter, &printer, error);

    exporter_destroy(exporter);
    buffer_deinit(&printer.line);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", export_flags);

const struct command export_command = {
    .name = "export",
    .summary = "Print the history of decisions, as JSON Lines or CSV",
    .description = "Each row is one decision with its outcome, in the journal's order. Several "
                   "journals are merged by time. Missing history is a row of the type gap.",
    .examples = {{"Last week's evictions", "tephra export --since 7d --type evict"},
                 {"One queue, for a spreadsheet", "tephra export --queue research --format csv"},
                 {"Feed an audit log from two replicas, and resume after a restart",
                  "tephra export --journal a --journal b --follow --cursor audit.cursor"}},
    .journal = JOURNAL_FLAG_MANY,
    .flags = &table,
    .options_size = sizeof(struct export_options),
    .run = export_run,
};
