#include "replay/report/report.h"

#include "core/base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/report/page.h"

struct report_options {
    struct report_request request;
    const char *out;
};

static const struct flag report_flags[] = {
    {"out", FLAG_TEXT(struct report_options, out), .value_name = "FILE", .required = true,
     .help = "The page to write; - for standard output"},
    {"since", FLAG_TIME(struct report_options, request.since_ms), .help = "Begin at this time"},
    {"until", FLAG_END_TIME(struct report_options, request.until_ms), .help = "End at this time"},
};

static bool write_page(const char *path, const struct doc *report, struct error *error)
{
    struct buffer page = {0};
    bool ok = true;

    report_page_write(&page, report);
    if (text_equal(path, "-"))
        output_flush(&page);
    else if ((ok = output_file(path, buffer_bytes(&page), error)))
        terminal_line(STYLE_PLAIN, "Wrote %s.", path);
    buffer_deinit(&page);
    return ok;
}

static bool report_run(struct invocation *call, struct error *error)
{
    struct report_options *options = call->options;
    struct history *history;
    struct progress_bar bar;
    struct doc report;

    if (!check_time_range(options->request.since_ms, options->request.until_ms, error) ||
        !history_open(&call->journals, call->now_ms, &history, error))
        return false;
    options->request.progress = output_progress(&bar, "Reading");

    const bool ok = report_build(history, &options->request, call->arena, &report, error);

    progress_end(&bar);
    history_close(history);
    return ok && write_page(options->out, &report, error);
}

static const struct flag_table table = FLAG_TABLE("Flags", report_flags);

const struct command report_command = {
    .name = "report",
    .summary = "Write one self-contained HTML page about a range of time",
    .description = "It shows utilisation and queue shares over time, why groups waited, a timeline "
                   "of every group, and cycle times. The page makes no request.",
    .examples = {{"Last week", "tephra report --since 7d --out week.html"}},
    .journal = JOURNAL_FLAG_MANY,
    .flags = &table,
    .options_size = sizeof(struct report_options),
    .run = report_run,
};
