#include "replay/scenario/state.h"

#include <inttypes.h>

#include "conf/json.h"
#include "conf/yaml.h"
#include "core/base/timestamp.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"

enum state_format {
    STATE_YAML,
    STATE_JSON,
};

struct state_options {
    struct moment moment;
    enum state_format format;
    bool digest;
};

static const struct flag state_flags[] = {
    {"cycle", FLAG_INTEGER(struct state_options, moment.cycle), .minimum = 1,
     .help = "The state just before this cycle"},
    {"at", FLAG_END_TIME(struct state_options, moment.time_ms), .help = "The state at this time"},
    {"output", FLAG_CHOICE(struct state_options, format, "yaml", "json"), .letter = 'o',
     .initial = "yaml", .help = "The format"},
    {"digest", FLAG_BOOLEAN(struct state_options, digest),
     .help = "Print only the digest that replay compares"},
};

/* The List is printed item by item, since a large cluster's would be a very large document. */
struct list_printer {
    enum state_format format;
    struct buffer text;
    size_t count;
};

static void print_item(void *context, const struct doc *manifest)
{
    struct list_printer *printer = context;
    struct doc item = *manifest;

    if (printer->format == STATE_JSON) {
        buffer_append_text(&printer->text, printer->count ? ",\n" : "\n");
        json_write(&printer->text, manifest);
    } else {
        buffer_append_text(&printer->text, printer->count ? "" : "\n");
        yaml_write(&printer->text, &(struct doc){.type = DOC_LIST, .count = 1, .items = &item});
    }
    printer->count++;
    output_flush(&printer->text);
}

static void print_list(const struct core *core, int64_t time_ms, enum state_format format)
{
    struct list_printer printer = {.format = format};

    buffer_append_text(&printer.text, format == STATE_JSON
                                          ? "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":["
                                          : "apiVersion: v1\nkind: List\nitems:");
    state_each(core, time_ms, print_item, &printer);
    if (format == STATE_JSON)
        buffer_append_text(&printer.text, "\n]}\n");
    else if (!printer.count)
        buffer_append_text(&printer.text, " []\n");
    output_flush(&printer.text);
    buffer_deinit(&printer.text);
}

static void print_digest(struct arena *arena, const struct core *core, enum state_format format)
{
    const struct core_status status = core_status(core);
    const char *digest = arena_printf(arena, "%016" PRIx64, (uint64_t)status.digest);
    struct doc result = DOC_EMPTY_MAP;

    doc_add(arena, &result, "digest", doc_of_text(digest));
    doc_add(arena, &result, "after_cycle", doc_of_integer(status.cycle));
    if (format == STATE_JSON)
        output_json(&result);
    else
        terminal_line(STYLE_PLAIN, "%s", digest);
}

static bool state_run(struct invocation *call, struct error *error)
{
    const struct state_options *options = call->options;
    struct history *history;
    uint64_t position;
    struct rebuilt rebuilt;

    if (options->moment.cycle && options->moment.time_ms)
        return error_set(error, ERROR_USAGE, "give --cycle or --at, not both");
    if (!history_open(&call->journals, call->now_ms, &history, error))
        return false;

    const bool ok = history_locate(history, options->moment, &position, error) &&
                    history_rebuild(history, position, &rebuilt, error);

    if (ok && options->moment.time_ms) {
        struct doc coverage = DOC_EMPTY_MAP;

        history_describe(history, options->moment.time_ms, options->moment.time_ms + 1, call->arena,
                         &coverage);
        if (options->moment.time_ms != history_info(history)->end_ms)
            output_warn_of_gaps(&coverage);
    }
    history_close(history);
    if (!ok)
        return false;
    if (options->digest)
        print_digest(call->arena, rebuilt.core, options->format);
    else
        print_list(rebuilt.core, rebuilt.time_ms, options->format);
    core_destroy(rebuilt.core);
    return true;
}

static const struct flag_table table = FLAG_TABLE("Flags", state_flags);

const struct command state_command = {
    .name = "state",
    .summary = "Print the cluster as the scheduler saw it",
    .description = "The result is a List, with the conf, that simulate accepts. Objects have only "
                   "the fields that scheduling reads, and show the effects of writes under way.",
    .examples = {{"The cluster two hours ago", "tephra state --at 2h"},
                 {"Run on from just before a cycle",
                  "tephra state --cycle 812 | tephra simulate -"}},
    .journal = JOURNAL_FLAG_MANY,
    .flags = &table,
    .options_size = sizeof(struct state_options),
    .run = state_run,
};
