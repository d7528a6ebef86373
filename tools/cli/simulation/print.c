/* print.c - a simulation's summary, for people and as JSON. */
#include <inttypes.h>
#include <stdio.h>

#include "conf/json.h"
#include "core/base/timestamp.h"
#include "tools/cli/simulation/summary.h"
#include "tools/cli/terminal.h"

enum {
    WAITING_SHOWN = 10
};

static const char *const MEASURE_NAMES[MEASURE_COUNT] = {"cpu", "memory", "gpu"};

/* The nearest rank; the queue has waits. */
static int64_t wait_ms(const struct queue_summary *queue, uint64_t percent)
{
    return queue->waits_ms.items[(queue->waits_ms.count * percent + 99) / 100 - 1];
}

static bool has_measure(const struct summary *summary, int measure)
{
    return summary->capacity.total[measure] > 0;
}

static double utilisation(const struct summary *summary, const struct queue_summary *queue,
                          int measure)
{
    return queue->held.total[measure] / summary->capacity.total[measure];
}

static enum style style_of(enum decision_type type)
{
    switch (type) {
    case DECISION_BIND:
        return STYLE_GOOD;
    case DECISION_EVICT:
        return STYLE_BAD;
    case DECISION_DEQUEUE:
    case DECISION_UNSCHEDULABLE:
        return STYLE_WARNING;
    default:
        return STYLE_PLAIN;
    }
}

static void print_timeline(const struct summary *summary)
{
    int64_t elided = summary->line_count - (int64_t)COUNT_OF(summary->lines);
    struct grid grid;

    grid_init(&grid, ">TIME,DECISION,NAME,DETAIL");
    for (int64_t number = 0; number < summary->line_count; number++) {
        if (number == TIMELINE_HEAD_LINES && elided > 0) {
            for (int column = 0; column < 3; column++)
                grid_add(&grid, STYLE_DIM, "...");
            grid_add(&grid, STYLE_DIM, "%" PRId64 " more; --journal keeps them all", elided);
            number += elided;
        }

        const struct timeline_line *line = &summary->lines[summary_line_slot(number)];
        grid_add(&grid, STYLE_DIM, "%s", duration_format(line->time_ms - summary->start_ms).text);
        grid_add(&grid, style_of(line->type), "%s", DECISION_TYPE_NAMES[line->type]);
        grid_add(&grid, STYLE_PLAIN, "%s", line->subject.data);
        grid_add(&grid, STYLE_PLAIN, "%s", line->detail.data);
    }
    grid_finish(&grid);
    terminal_newline();
}

static void print_waiting(const struct summary *summary)
{
    struct grid grid;

    grid_init(&grid, "STILL WAITING,QUEUE,REASON,DETAIL");
    for (uint32_t i = 0; i < MINIMUM(summary->waiting.count, WAITING_SHOWN); i++) {
        const struct group_summary *group = summary->waiting.items[i];

        grid_add(&grid, STYLE_PLAIN, "%s", group->key);
        grid_add(&grid, STYLE_PLAIN, "%s", group->queue->name);
        grid_add(&grid, STYLE_WARNING, "%s", REASON_NAMES[group->reason]);
        grid_add(&grid, STYLE_PLAIN, "%s", group->message);
    }
    grid_finish(&grid);
    if (summary->waiting.count > WAITING_SHOWN)
        terminal_line(STYLE_DIM, "... and %" PRIu32 " more; -o json lists them all",
                      summary->waiting.count - WAITING_SHOWN);
    terminal_newline();
}

static void print_queues(const struct summary *summary)
{
    static const unsigned percents[] = {50, 100};
    struct grid grid;

    grid_init(&grid, "QUEUE,>STARTED,>WAITING,>MEDIAN WAIT,>LONGEST,>BOUND,>EVICTED,"
                     ">CPU,>MEMORY,>GPU");
    ARRAY_EACH (entry, &summary->queues) {
        const struct queue_summary *queue = *entry;

        grid_add(&grid, STYLE_PLAIN, "%s", queue->name);
        grid_add(&grid, STYLE_PLAIN, "%" PRIu32, queue->waits_ms.count);
        grid_add(&grid, STYLE_PLAIN, "%" PRId64, queue->waiting);
        for (size_t i = 0; i < COUNT_OF(percents); i++)
            grid_add(&grid, STYLE_PLAIN, "%s",
                     queue->waits_ms.count ? duration_format(wait_ms(queue, percents[i])).text
                                           : "-");
        grid_add(&grid, STYLE_PLAIN, "%" PRId64, queue->bound);
        grid_add(&grid, STYLE_PLAIN, "%" PRId64, queue->evicted);
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            if (has_measure(summary, measure))
                grid_add(&grid, STYLE_PLAIN, "%.0f%%", 100 * utilisation(summary, queue, measure));
            else
                grid_add(&grid, STYLE_DIM, "-");
        }
    }
    grid_finish(&grid);
    terminal_newline();
}

void summary_print_text(const struct summary *summary)
{
    int64_t bound = summary->decisions[DECISION_BIND];

    if (summary->line_count)
        print_timeline(summary);
    if (summary->waiting.count)
        print_waiting(summary);
    if (summary->queues.count)
        print_queues(summary);
    terminal_line(STYLE_BOLD,
                  "%" PRId64 " pod%s bound, %" PRId64 " evicted, %" PRId64
                  " pending after %s and %" PRId64 " cycle%s",
                  bound, bound == 1 ? "" : "s", summary->decisions[DECISION_EVICT],
                  summary->pending_pods, duration_format(summary->end_ms - summary->start_ms).text,
                  summary->totals.cycles, summary->totals.cycles == 1 ? "" : "s");
}

static struct doc seconds_of_ms(int64_t duration_ms)
{
    return doc_of_real((double)duration_ms / 1e3);
}

static struct doc queue_document(struct arena *arena, const struct summary *summary,
                                 const struct queue_summary *queue)
{
    struct doc row = DOC_EMPTY_MAP;
    struct doc shares = DOC_EMPTY_MAP;

    doc_add(arena, &row, "name", doc_of_text(queue->name));
    doc_add(arena, &row, "started", doc_of_integer(queue->waits_ms.count));
    doc_add(arena, &row, "waiting", doc_of_integer(queue->waiting));
    doc_add(arena, &row, "bound", doc_of_integer(queue->bound));
    doc_add(arena, &row, "evicted", doc_of_integer(queue->evicted));
    if (queue->waits_ms.count) {
        doc_add(arena, &row, "wait_median_seconds", seconds_of_ms(wait_ms(queue, 50)));
        doc_add(arena, &row, "wait_p95_seconds", seconds_of_ms(wait_ms(queue, 95)));
        doc_add(arena, &row, "wait_max_seconds", seconds_of_ms(wait_ms(queue, 100)));
    }
    for (int measure = 0; measure < MEASURE_COUNT; measure++)
        if (has_measure(summary, measure))
            doc_add(arena, &shares, MEASURE_NAMES[measure],
                    doc_of_real(utilisation(summary, queue, measure)));
    doc_add(arena, &row, "utilisation", shares);
    return row;
}

static struct doc waiting_document(struct arena *arena, const struct group_summary *group)
{
    struct doc row = DOC_EMPTY_MAP;

    doc_add(arena, &row, "podgroup", doc_of_text(group->key));
    doc_add(arena, &row, "queue", doc_of_text(group->queue->name));
    doc_add(arena, &row, "reason", doc_of_text(REASON_NAMES[group->reason]));
    doc_add(arena, &row, "message", doc_of_text(group->message));
    return row;
}

void summary_print_json(const struct summary *summary)
{
    const struct loop_totals *totals = &summary->totals;
    struct arena arena = {0};
    struct buffer out = {0};
    struct doc root = DOC_EMPTY_MAP;

    doc_add(&arena, &root, "start", doc_of_time(&arena, summary->start_ms));
    doc_add(&arena, &root, "end", doc_of_time(&arena, summary->end_ms));
    doc_add(&arena, &root, "cycles", doc_of_integer(totals->cycles));
    doc_add(&arena, &root, "enqueued", doc_of_integer(summary->decisions[DECISION_ENQUEUE]));
    doc_add(&arena, &root, "dequeued", doc_of_integer(summary->decisions[DECISION_DEQUEUE]));
    doc_add(&arena, &root, "bound", doc_of_integer(summary->decisions[DECISION_BIND]));
    doc_add(&arena, &root, "evicted", doc_of_integer(summary->decisions[DECISION_EVICT]));
    doc_add(&arena, &root, "pending", doc_of_integer(summary->pending_pods));
    doc_add(&arena, &root, "decide_seconds", doc_of_real((double)totals->decide_us / 1e6));
    doc_add(&arena, &root, "last_cycle_seconds", doc_of_real((double)totals->last_cycle_us / 1e6));

    struct doc *queues = doc_add(&arena, &root, "queues", DOC_EMPTY_LIST);
    ARRAY_EACH (queue, &summary->queues)
        doc_push(&arena, queues, queue_document(&arena, summary, *queue));

    struct doc *waiting = doc_add(&arena, &root, "waiting", DOC_EMPTY_LIST);
    ARRAY_EACH (group, &summary->waiting)
        doc_push(&arena, waiting, waiting_document(&arena, *group));

    doc_add(&arena, &root, "not_played", summary->unplayed);
    json_write_indented(&out, &root);
    puts(buffer_text(&out));
    buffer_deinit(&out);
    arena_deinit(&arena);
}
