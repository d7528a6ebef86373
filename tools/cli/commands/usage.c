#include "replay/usage/usage.h"

#include "core/base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/history/csv.h"
#include "tools/cli/history/output.h"

enum usage_format {
    USAGE_TEXT,
    USAGE_JSON,
    USAGE_CSV,
};

struct usage_options {
    struct usage_request request;
    const char *by;
    enum usage_format format;
};

static const struct flag usage_flags[] = {
    {"by", FLAG_TEXT(struct usage_options, by), .initial = "queue", .value_name = "LIST",
     .help = "What a row stands for: any of queue, namespace, job, podgroup, label:KEY and "
             "node-label:KEY"},
    {"since", FLAG_TIME(struct usage_options, request.since_ms), .help = "Count from this time"},
    {"until", FLAG_END_TIME(struct usage_options, request.until_ms),
     .help = "Count up to this time"},
    {"namespace", FLAG_LIST(struct usage_options, request.namespaces), .letter = 'n',
     .value_name = "NS", .help = "Count only these namespaces"},
    {"output", FLAG_CHOICE(struct usage_options, format, "text", "json", "csv"), .letter = 'o',
     .initial = "text", .help = "Print for people, for programs, or for a spreadsheet"},
    {"format", FLAG_CHOICE(struct usage_options, format, "text", "json", "csv"),
     .help = "The same as --output"},
};

/* Where a cell is in a row: in a field, or in that field's member. */
struct usage_column {
    const char *heading;
    const char *name; /* In CSV. */
    const char *field;
    const char *member;
    bool is_figure;
};

struct usage_columns ARRAY_OF(struct usage_column);

static const struct doc *cell_of(const struct doc *row, const struct usage_column *column)
{
    const struct doc *value = doc_get(row, column->field);

    return column->member ? doc_get(value, column->member) : value;
}

static struct usage_columns key_columns(struct arena *arena, const struct usage_grouping *by)
{
    static const struct usage_column parts[KEY_FIRST_LABEL] = {
        [KEY_NAMESPACE] = {"NAMESPACE", "namespace", .field = "namespace"},
        [KEY_JOB] = {"JOB", "job", .field = "job"},
        [KEY_PODGROUP] = {"PODGROUP", "podgroup", .field = "podgroup"},
        [KEY_QUEUE] = {"QUEUE", "queue", .field = "queue"}};
    struct usage_columns columns = {0};

    for (enum key_part part = 0; part < KEY_FIRST_LABEL; part++)
        if (by->parts[part])
            ARENA_PUSH(arena, &columns, parts[part]);
    for (const struct label_key *label = by->labels; label < by->labels + by->label_count; label++)
        ARENA_PUSH(arena, &columns,
                   {label->key,
                    arena_printf(arena, "%slabel:%s", label->of_node ? "node-" : "", label->key),
                    label->of_node ? "node_labels" : "labels", .member = label->key});
    return columns;
}

/* For people, a cluster with one kind of GPU needs no second column of it. */
static void add_figure_columns(struct arena *arena, const struct doc *total, bool all,
                               struct usage_columns *columns)
{
    static const char *const figures[][2] = {{">CPU", "cpu_hours"},
                                             {">MEMORY GiB", "memory_gib_hours"},
                                             {">GPU", "gpu_hours"},
                                             {">LOST CPU", "lost_cpu_hours"},
                                             {">LOST GiB", "lost_memory_gib_hours"},
                                             {">LOST GPU", "lost_gpu_hours"}};

    for (size_t index = 0; index < COUNT_OF(figures); index++)
        ARENA_PUSH(arena, columns,
                   {figures[index][0], figures[index][1], figures[index][1], NULL, true});
    DOC_EACH_MEMBER (resource, doc_get(total, "resource_hours")) {
        const char *key = resource->key;
        const char *slash = strrchr(key, '/');

        if (all || !slash || !text_equal(slash, "/gpu") ||
            !doc_equal(&resource->value, doc_get(total, "gpu_hours")))
            ARENA_PUSH(arena, columns,
                       {arena_printf(arena, ">%s", key), arena_printf(arena, "hours:%s", key),
                        "resource_hours", key, true});
        if (all)
            ARENA_PUSH(
                arena, columns,
                {"", arena_printf(arena, "lost_hours:%s", key), "lost_resource_hours", key, true});
    }
}

static void add_cells(struct grid *grid, const struct usage_columns *columns, const struct doc *row,
                      bool is_total)
{
    ARRAY_EACH (column, columns) {
        const struct doc *cell = cell_of(row, column);
        const enum style style = is_total ? STYLE_BOLD : STYLE_PLAIN;

        if (column->is_figure)
            grid_add(grid, doc_real(cell, 0) > 0 ? style : STYLE_DIM, "%.2f", doc_real(cell, 0));
        else if (is_total)
            grid_add(grid, style, "%s", column == columns->items ? "Total" : "");
        else
            grid_add(grid, style, "%s",
                     *doc_text(cell)  ? doc_text(cell)
                     : column->member ? "(none)"
                                      : "(unknown)");
    }
}

static void print_table(struct arena *arena, const struct usage_columns *columns,
                        const struct doc *answer)
{
    const char *headings = "";
    struct grid grid;

    terminal_line(STYLE_PLAIN, "Hours from %s to %s", doc_text(doc_get(answer, "since")),
                  doc_text(doc_get(answer, "until")));
    DOC_EACH_ITEM (gap, doc_get(answer, "gaps"))
        terminal_line(STYLE_WARNING, "Incomplete: %s.", doc_text(doc_get(gap, "message")));
    terminal_newline();
    ARRAY_EACH (column, columns)
        headings = arena_printf(arena, "%s%s%.*s", headings, *headings ? "," : "",
                                (int)strcspn(column->heading, ","), column->heading);
    grid_init(&grid, headings);
    DOC_EACH_ITEM (row, doc_get(answer, "rows"))
        add_cells(&grid, columns, row, false);
    add_cells(&grid, columns, doc_get(answer, "total"), true);
    grid_finish(&grid);
}

/* Each line says which range it is for and whether that is whole, as lines get pasted together. */
static void print_csv(struct arena *arena, const struct usage_columns *columns,
                      const struct doc *answer)
{
    static const char *const common[] = {"since", "until", "incomplete"};
    struct text_list names = {0};
    struct buffer line = {0};

    ARRAY_EACH (column, columns)
        ARENA_PUSH(arena, &names, column->name);
    for (size_t index = 0; index < COUNT_OF(common); index++)
        ARENA_PUSH(arena, &names, common[index]);
    csv_write_header(&line, &names);
    DOC_EACH_ITEM (row, doc_get(answer, "rows")) {
        struct doc flat = DOC_EMPTY_MAP;

        ARRAY_EACH (column, columns) {
            const struct doc *cell = cell_of(row, column);

            doc_add(arena, &flat, column->name,
                    cell                ? *cell
                    : column->is_figure ? doc_of_integer(0)
                                        : doc_of_text(""));
        }
        for (size_t index = 0; index < COUNT_OF(common); index++)
            doc_add(arena, &flat, common[index], doc_copy(arena, doc_get(answer, common[index])));
        csv_write_row(&line, &names, &flat);
    }
    output_flush(&line);
    buffer_deinit(&line);
    output_warn_of_gaps(answer);
}

static bool usage_print(struct invocation *call, const struct doc *answer, struct error *error)
{
    const struct usage_options *options = call->options;
    struct usage_grouping by;

    if (!usage_grouping_parse(call->arena, options->by, &by, error))
        return false;

    struct usage_columns columns = key_columns(call->arena, &by);

    add_figure_columns(call->arena, doc_get(answer, "total"), options->format == USAGE_CSV,
                       &columns);
    if (options->format == USAGE_JSON)
        output_json(answer);
    else
        (options->format == USAGE_CSV ? print_csv : print_table)(call->arena, &columns, answer);
    return true;
}

static bool usage_answer(struct invocation *call, struct doc *answer, struct error *error)
{
    struct usage_options *options = call->options;
    struct usage_request *request = &options->request;
    struct history *history;
    struct progress_bar bar;

    if (!usage_grouping_parse(call->arena, options->by, &request->by, error) ||
        !check_time_range(request->since_ms, request->until_ms, error) ||
        !history_open(&call->journals, call->now_ms, &history, error))
        return false;
    request->progress = output_progress(&bar, "Counting");

    const bool ok = usage_compute(history, request, call->arena, answer, error);

    progress_end(&bar);
    history_close(history);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", usage_flags);

const struct command usage_command = {
    .name = "usage",
    .summary = "Add up the hours of CPU, memory, GPUs and other resources",
    .description =
        "A pod counts with what it requests, from its bind until it finishes or is gone. "
        "Lost hours are those of runs that an eviction ended, and are part of the others. A label "
        "is "
        "the pod's, or else its PodGroup's or its namespace's. Daily totals by queue and namespace "
        "outlast pruning.",
    .examples = {{"Each queue's hours in March",
                  "tephra usage --since 2026-03-01 --until 2026-04-01"},
                 {"Each job's, over the last day", "tephra usage --by job --since 1d -o json"},
                 {"A bill by cost centre and GPU model",
                  "tephra usage --by label:cost-center,node-label:nvidia.com/gpu.product -o csv"}},
    .journal = JOURNAL_FLAG_MANY,
    .flags = &table,
    .options_size = sizeof(struct usage_options),
    .answer = usage_answer,
    .print = usage_print,
};
