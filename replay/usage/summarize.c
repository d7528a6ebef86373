/* summarize.c - adds the records that are about to be pruned to the daily totals. */
#include "core/base/timestamp.h"
#include "replay/usage/daily.h"
#include "replay/usage/usage.h"

struct summing {
    struct occupancy *occupancy;
    int64_t first_ms;
};

static bool sum_record(void *context, const struct history_entry *entry, struct error *error)
{
    struct summing *summing = context;

    if (!summing->first_ms)
        summing->first_ms = entry->record.time_ms;
    return occupancy_see(summing->occupancy, entry, error);
}

/* A replica that stands by for months has one gap, and not one for each pruning. */
static void keep_gaps(struct daily *daily, const struct history *history, int64_t since_ms,
                      int64_t until_ms)
{
    struct arena *arena = &daily->accounts.arena;
    const struct gap_list gaps = history_gaps(history, daily->last ? since_ms : 0, until_ms, arena);

    ARRAY_EACH (gap, &gaps)
        gaps_append(arena, &daily->gaps, *gap);
}

bool usage_summarize(void *context, struct journal_reader *reader, uint64_t first, uint64_t last,
                     struct buffer *summary, struct error *error)
{
    struct history *history;
    struct daily daily;
    int64_t end_ms;

    if (!history_open_reader(reader, &history, error))
        return false;

    bool ok = daily_unpack(&daily, buffer_bytes(summary), error);
    struct summing summing = {occupancy_create(history, daily_add, &daily), .first_ms = 0};

    (void)context;
    daily_resume(&daily, summing.occupancy);
    daily.runs = DOC_EMPTY_LIST;
    ok = ok && history_unfold(history, first, last, sum_record, &summing, error) &&
         records_time_of(reader, last + 1, &end_ms, error);
    if (ok) {
        occupancy_finish(summing.occupancy, 0);
        keep_gaps(&daily, history, summing.first_ms, end_ms);
        daily.begin_ms = daily.begin_ms ? daily.begin_ms : summing.first_ms;
        daily.itemized_ms = daily.itemized_ms == TIME_NEVER ? summing.first_ms : daily.itemized_ms;
        daily.first = daily.first ? daily.first : first;
        daily.last = last;
        buffer_clear(summary);
        daily_pack(summary, &daily);
    }
    occupancy_destroy(summing.occupancy);
    history_close(history);
    daily_deinit(&daily);
    return ok;
}
