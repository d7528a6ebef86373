#include "replay/report/report.h"

#include "core/base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/report/page.h"

struct report_options {
    struct incident_request request;
    const char *out;
};

static const struct flag report_flags[] = {
    {"out", FLAG_TEXT(struct report_options, out), .value_name = "FILE", .required = true,
     .help = "The page to write; - for standard output"},
    {"since", FLAG_TIME(struct report_options, request.range.since_ms),
     .help = "Begin at this time"},
    {"until", FLAG_END_TIME(struct report_options, request.range.until_ms),
     .help = "End at this time"},
    {"last", FLAG_DURATION(struct report_options, request.range.last_ms),
     .help = "Without --since: begin this long before the end"},
    {"max-records", FLAG_INTEGER(struct report_options, request.record_limit), .minimum = 1,
     .help = "Shorten the range to its last so many records"},
    {"namespace", FLAG_TEXT(struct report_options, request.namespace), .letter = 'n',
     .value_name = "NS", .help = "Only this namespace's jobs"},
};

struct report_work {
    const struct invocation *call;
    struct doc *report;
};

static bool build(struct history *history, void *context, struct error *error)
{
    const struct report_work *work = context;
    const struct report_options *options = work->call->options;

    return report_build(history, &options->request, work->call->arena, work->report, error);
}

static bool report_answer(struct invocation *call, struct doc *report, struct error *error)
{
    struct report_options *options = call->options;
    struct progress_bar bar;

    options->request.progress = output_progress(&bar, "Reading");

    const bool ok = history_run(&call->journals, call->now_ms, build,
                                &(struct report_work){call, report}, error);

    progress_end(&bar);
    return ok;
}

static bool report_print(struct invocation *call, const struct doc *report, struct error *error)
{
    const char *path = ((const struct report_options *)call->options)->out;
    struct buffer page = {0};
    bool ok = true;

    output_warn_of_gaps(report);
    report_page_write(&page, report);
    if (text_equal(path, "-"))
        output_flush(&page);
    else if ((ok = output_file(path, buffer_bytes(&page), error)))
        terminal_line(STYLE_PLAIN, "Wrote %s.", path);
    buffer_deinit(&page);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", report_flags);

const struct command report_command = {
    .name = "report",
    .summary = "Write one self-contained HTML page about a range of time",
    .description = "It shows incidents, then utilisation, backlog, completions and evictions over "
                   "time, every job's story, queue shares, why jobs waited, and cycle times. The "
                   "page makes no request.",
    .examples = {{"Last week", "tephra report --since 7d --out week.html"}},
    .journal = JOURNAL_FLAG_MANY,
    .flags = &table,
    .options_size = sizeof(struct report_options),
    .answer = report_answer,
    .print = report_print,
};
