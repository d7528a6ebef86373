/* what_if.c - `tephra what-if`: a range of history as it was, and as it would have been.
 *
 * A scenario only approximates history. So the range is also played with nothing changed, and where
 * that control differs from the record, it is shown: that much of a difference is not the change's.
 */
#include <inttypes.h>
#include <math.h>

#include "core/base/rows.h"
#include "core/base/text.h"
#include "replay/scenario/figures.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/simulation/rerun.h"

struct what_if_options {
    struct scenario_request range;
    const char *conf;
    struct rerun_changes changes;
};

static const struct flag what_if_flags[] = {
    {"since", FLAG_TIME(struct what_if_options, range.since_ms), .help = "The range's beginning"},
    {"until", FLAG_END_TIME(struct what_if_options, range.until_ms), .help = "Its end"},
    {"scheduler-conf", FLAG_TEXT(struct what_if_options, conf), .value_name = "PATH",
     .help = "Schedule under this conf; a folder brings its policies"},
    {"with", FLAG_REPEATED(struct what_if_options, changes.with), .value_name = "FILE",
     .help = "Add these objects, such as Queues or Nodes, or put them in place of their namesakes"},
    {"without-nodes", FLAG_LIST(struct what_if_options, changes.without), .value_name = "PATTERN",
     .help = "Leave out the nodes with these names; * matches anything"},
};

enum side {
    SIDE_BEFORE,
    SIDE_CONTROL,
    SIDE_AFTER,
    SIDE_COUNT,
};

static const char *const SIDE_NAMES[SIDE_COUNT] = {"before", "control", "after"};

enum figure_unit {
    UNIT_COUNT,
    UNIT_SECONDS,
    UNIT_FRACTION,
    UNIT_HOURS,
};

/* `slack` is how far the control may be off and still count as true to the record, beside 2%. */
static const struct {
    const char *label;
    const char *path;
    enum figure_unit unit;
    double slack;
} FIGURES[] = {
    {"jobs started", "started", UNIT_COUNT, 0},
    {"never started", "not_started", UNIT_COUNT, 0},
    {"mean wait", "wait_mean_seconds", UNIT_SECONDS, 5},
    {"median wait", "wait_median_seconds", UNIT_SECONDS, 5},
    {"longest wait", "wait_max_seconds", UNIT_SECONDS, 5},
    {"CPU used", "utilisation.cpu", UNIT_FRACTION, 0.005},
    {"GPUs used", "utilisation.gpu", UNIT_FRACTION, 0.005},
    {"evictions", "evictions", UNIT_COUNT, 0},
    {"lost CPU hours", "lost_cpu_hours", UNIT_HOURS, 0.1},
    {"lost GPU hours", "lost_gpu_hours", UNIT_HOURS, 0.1},
};

static double figure_of(const struct doc *queue, enum side side, size_t figure)
{
    return doc_real(doc_path(doc_get(queue, SIDE_NAMES[side]), FIGURES[figure].path), 0);
}

static bool is_faithful(const struct doc *queues)
{
    DOC_EACH_ITEM (queue, queues)
        for (size_t figure = 0; figure < COUNT_OF(FIGURES); figure++) {
            const double before = figure_of(queue, SIDE_BEFORE, figure);

            if (fabs(figure_of(queue, SIDE_CONTROL, figure) - before) >
                FIGURES[figure].slack + before / 50)
                return false;
        }
    return true;
}

static int by_queue(const void *left, const void *right)
{
    return strcmp(doc_text(doc_get(left, "queue")), doc_text(doc_get(right, "queue")));
}

static struct doc side_by_side(struct arena *arena, const struct doc sides[SIDE_COUNT])
{
    struct doc queues = DOC_EMPTY_LIST;

    for (enum side side = 0; side < SIDE_COUNT; side++)
        DOC_EACH_ITEM (row, &sides[side]) {
            struct doc *queue = row_for(arena, &queues, "queue", doc_text(doc_get(row, "queue")));

            doc_remove(doc_put(arena, queue, SIDE_NAMES[side], doc_copy(arena, row)), "queue");
        }
    ARRAY_SORT(&queues, by_queue);
    return queues;
}

/* The change goes first, so that a mistake in it is reported before any long run. */
static bool compare(struct invocation *call, struct history *history,
                    const struct scenario_writer *scenario, struct doc *answer, struct error *error)
{
    const struct what_if_options *options = call->options;
    const struct rerun_changes *changes = &options->changes;
    const struct scenario_range range = scenario_range(scenario);
    const bool changed = changes->conf || changes->with.count || changes->without.count;
    struct arena *arena = call->arena;
    struct doc sides[SIDE_COUNT];

    if (!rerun_play(scenario, changes, arena, &sides[SIDE_AFTER], error))
        return false;
    sides[SIDE_CONTROL] = sides[SIDE_AFTER];
    if ((changed &&
         !rerun_play(scenario, &(struct rerun_changes){0}, arena, &sides[SIDE_CONTROL], error)) ||
        !figures_by_queue(history, range.since_ms, range.until_ms, arena, &sides[SIDE_BEFORE],
                          error))
        return false;

    const struct doc queues = side_by_side(arena, sides);

    put_time(arena, answer, "since", range.since_ms);
    put_time(arena, answer, "until", range.until_ms);
    history_describe(history, options->range.since_ms, options->range.until_ms, arena, answer);
    doc_put(arena, answer, "faithful", doc_of_boolean(is_faithful(&queues)));
    doc_put(arena, answer, "guesses", scenario_guesses(scenario, arena));
    doc_put(arena, answer, "queues", queues);
    return true;
}

static const char *figure_text(struct arena *arena, const struct doc *queue, enum side side,
                               size_t figure)
{
    const double value = figure_of(queue, side, figure);
    /* Neither the wait of no job, nor a part of what no node offers, is 0. */
    const bool known = doc_path(doc_get(queue, SIDE_NAMES[side]), FIGURES[figure].path);

    switch (FIGURES[figure].unit) {
    case UNIT_SECONDS:
        return known ? arena_copy_text(arena,
                                       duration_format((int64_t)(value + 0.5) * SECOND_MS).text)
                     : "-";
    case UNIT_FRACTION:
        return known ? arena_printf(arena, "%.1f%%", 100 * value) : "-";
    default:
        return arena_printf(arena, "%.*f", FIGURES[figure].unit == UNIT_HOURS, value);
    }
}

static void print_text(struct arena *arena, const struct doc *answer)
{
    const bool faithful = doc_boolean(doc_get(answer, "faithful"), true);
    struct grid grid;

    terminal_line(STYLE_PLAIN, "From %s to %s", doc_text(doc_get(answer, "since")),
                  doc_text(doc_get(answer, "until")));
    terminal_newline();
    grid_init(&grid,
              faithful ? "QUEUE,FIGURE,>BEFORE,>AFTER" : "QUEUE,FIGURE,>BEFORE,>CONTROL,>AFTER");
    DOC_EACH_ITEM (queue, doc_get(answer, "queues"))
        for (size_t figure = 0; figure < COUNT_OF(FIGURES); figure++) {
            const bool moved = !text_equal(figure_text(arena, queue, SIDE_CONTROL, figure),
                                           figure_text(arena, queue, SIDE_AFTER, figure));

            grid_add(&grid, STYLE_BOLD, "%s", figure ? "" : doc_text(doc_get(queue, "queue")));
            grid_add(&grid, STYLE_PLAIN, "%s", FIGURES[figure].label);
            for (enum side side = 0; side < SIDE_COUNT; side++)
                if (side != SIDE_CONTROL || !faithful)
                    grid_add(&grid, moved ? STYLE_BOLD : STYLE_DIM, "%s",
                             figure_text(arena, queue, side, figure));
        }
    grid_finish(&grid);
    terminal_newline();
    terminal_line(faithful ? STYLE_PLAIN : STYLE_WARNING, "%s",
                  faithful ? "A re-run with nothing changed agrees with the record."
                           : "CONTROL is a re-run with nothing changed. It differs from the "
                             "record, so compare AFTER with it.");
    DOC_EACH_ITEM (guess, doc_get(answer, "guesses"))
        terminal_line(STYLE_WARNING, "Guessed: %s.", doc_text(doc_get(guess, "message")));
    DOC_EACH_ITEM (gap, doc_get(answer, "gaps"))
        terminal_line(STYLE_WARNING, "Missing: %s.", doc_text(doc_get(gap, "message")));
}

static bool answer_from_history(struct invocation *call, struct doc *answer, struct error *error)
{
    struct what_if_options *options = call->options;
    struct history *history;
    struct progress_bar bar;

    if (!history_open(&call->journals, call->now_ms, &history, error))
        return false;
    options->range.progress = output_progress(&bar, "Reading");

    struct scenario_writer *scenario = scenario_extract(history, &options->range, error);

    progress_end(&bar);

    const bool ok = scenario && compare(call, history, scenario, answer, error);

    if (scenario)
        scenario_writer_destroy(scenario);
    history_close(history);
    return ok;
}

static bool what_if_run(struct invocation *call, struct error *error)
{
    struct what_if_options *options = call->options;
    struct scheduler_conf conf = {0};
    struct doc answer = DOC_EMPTY_MAP;

    options->changes.conf = options->conf ? &conf : NULL;

    const bool ok = check_time_range(options->range.since_ms, options->range.until_ms, error) &&
                    (!options->conf || read_other_conf(options->conf, &conf, error)) &&
                    answer_from_history(call, &answer, error);

    if (ok && call->output == OUTPUT_JSON)
        output_json(&answer);
    else if (ok)
        print_text(call->arena, &answer);
    options->changes.conf = NULL;
    scheduler_conf_deinit(&conf);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", what_if_flags);

const struct command what_if_command = {
    .name = "what-if",
    .summary = "Run real history again with a change, and compare by queue",
    .description =
        "The jobs of the range arrive when they did and run for as long, in the embedded "
        "cluster. Waits, utilisation, evictions and lost hours are printed as recorded "
        "and as they would have been, with whatever had to be guessed.",
    .examples = {{"Last week under another conf",
                  "tephra what-if --since 7d --scheduler-conf new.conf"},
                 {"With a larger quota", "tephra what-if --since 7d --with queue.yaml"},
                 {"Without one rack", "tephra what-if --since 7d --without-nodes 'rack3-*'"}},
    .journal = JOURNAL_FLAG_MANY,
    .output = true,
    .flags = &table,
    .options_size = sizeof(struct what_if_options),
    .run = what_if_run,
};
