#include "replay/usage/usage.h"

#include "core/base/timestamp.h"
#include "replay/usage/daily.h"

/* A bind is seen to take effect well within this, so reading from this far back misses none. */
#define LEAD_IN_MS (5 * MINUTE_MS)

struct summing {
    struct occupancy *occupancy;
    struct daily *daily;
};

static bool sum_record(void *context, const struct history_entry *entry, struct error *error)
{
    struct summing *summing = context;

    if (!summing->daily->begin_ms)
        summing->daily->begin_ms = entry->record.time_ms;
    return occupancy_see(summing->occupancy, entry, error);
}

bool usage_summarize(void *context, struct journal_reader *reader, uint64_t first, uint64_t last,
                     struct buffer *summary, struct error *error)
{
    struct history *history;
    struct daily daily;

    if (!history_open_reader(reader, &history, error))
        return false;

    bool ok = daily_unpack(&daily, buffer_bytes(summary), error);
    struct summing summing = {occupancy_create(history, daily_add, &daily), &daily};

    (void)context;
    daily_resume(&daily, summing.occupancy);
    ok = ok && history_unfold(history, first, last, sum_record, &summing, error);
    if (ok) {
        occupancy_finish(summing.occupancy, 0);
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

struct counting {
    struct history *history;
    const struct usage_request *request;
    struct usage *usage;
    struct occupancy *occupancy;
    bool from_oldest;
    bool needs_older; /* A pod has outlived its group, whose queue only older records can tell. */
};

static struct usage_account *account_for(const struct counting *counting, const char *queue,
                                         const char *namespace, const char *podgroup)
{
    const enum usage_grouping by = counting->request->by;
    const struct account_key key = {.queue = by == USAGE_BY_NAMESPACE ? "" : queue,
                                    .namespace = by == USAGE_BY_QUEUE ? "" : namespace,
                                    .podgroup = by == USAGE_BY_PODGROUP ? podgroup : ""};

    return accounts_open(&counting->usage->accounts, &key);
}

static void count_span(void *context, const struct occupied_span *span)
{
    struct counting *counting = context;
    const int64_t duration_ms = MINIMUM(span->end_ms, counting->usage->until_ms) -
                                MAXIMUM(span->begin_ms, counting->usage->since_ms);

    if (!*span->podgroup || duration_ms <= 0)
        return;
    counting->needs_older |= !*span->queue && !counting->from_oldest;
    account_charge(account_for(counting, span->queue, span->namespace, span->podgroup), span,
                   duration_ms);
}

static bool count_record(void *context, const struct history_entry *entry, struct error *error)
{
    const struct counting *counting = context;

    history_progress_report(&counting->request->progress, counting->history, entry->position);
    return occupancy_see(counting->occupancy, entry, error);
}

static bool check_end(const struct counting *counting, int64_t time_ms, int64_t known_ms,
                      bool has_totals, struct error *error)
{
    const int64_t pruned_ms = history_info(counting->history)->pruned_ms;
    const char *directory = history_info(counting->history)->name;

    if (!time_ms || time_ms >= pruned_ms)
        return true;
    if (time_ms < known_ms && counting->usage->incomplete)
        return error_set(error, ERROR_PRUNED, "%s: what is older than %s has been pruned%s",
                         directory, time_format(known_ms).text,
                         counting->request->by == USAGE_BY_PODGROUP
                             ? "; daily totals are kept by queue and by namespace only"
                             : "");
    if (has_totals && time_ms > known_ms && time_ms % DAY_MS)
        return error_set(error, ERROR_PRUNED,
                         "%s: only daily totals remain of what is older than %s, so the range "
                         "cannot be cut at %s; give a date",
                         directory, time_format(pruned_ms).text, time_format(time_ms).text);
    return true;
}

static bool choose_range(const struct counting *counting, const struct daily *daily,
                         bool has_totals, struct error *error)
{
    const struct history_info *info = history_info(counting->history);
    const struct usage_request *request = counting->request;
    struct usage *usage = counting->usage;
    int64_t known_ms = has_totals ? daily->begin_ms : info->begin_ms;

    usage->incomplete = has_totals ? daily->first > 1 : info->first > 1;
    if (!check_end(counting, request->since_ms, known_ms, has_totals, error) ||
        !check_end(counting, request->until_ms, known_ms, has_totals, error))
        return false;
    usage->incomplete &= request->since_ms < known_ms;
    usage->since_ms = MAXIMUM(request->since_ms, known_ms);
    usage->until_ms = MINIMUM(request->until_ms ? request->until_ms : TIME_NEVER, info->end_ms);
    usage->until_ms = MAXIMUM(usage->until_ms, usage->since_ms);
    return true;
}

/* The range ends at midnight, or else beyond all that the totals hold. */
static void count_days(const struct counting *counting, const struct daily *daily)
{
    const struct usage *usage = counting->usage;

    ARRAY_EACH (entry, &daily->accounts.list) {
        const struct account_key *key = &(*entry)->key;

        if (key->day_ms + DAY_MS > usage->since_ms && key->day_ms < usage->until_ms)
            account_add(account_for(counting, key->queue, key->namespace, ""), *entry);
    }
}

/* It reads to the end, since a later eviction turns hours of the range into lost ones. */
static bool count_all(struct counting *counting, struct daily *daily, struct error *error)
{
    const struct history_info *info = history_info(counting->history);
    const struct usage *usage = counting->usage;
    const bool has_totals =
        daily->last && daily->last + 1 == info->first && counting->request->by != USAGE_BY_PODGROUP;
    uint64_t first;

    if (!choose_range(counting, daily, has_totals, error) ||
        !history_find_time(counting->history, usage->since_ms - LEAD_IN_MS, &first, error))
        return false;
    if (usage->since_ms == usage->until_ms)
        return true;
    counting->from_oldest |= first == info->first;
    if (has_totals && usage->since_ms < info->pruned_ms)
        count_days(counting, daily);
    daily_resume(daily, counting->occupancy);
    if (!history_unfold(counting->history, counting->from_oldest ? 0 : first, 0, count_record,
                        counting, error))
        return false;
    occupancy_finish(counting->occupancy, info->end_ms);
    return true;
}

static bool count(struct counting *counting, struct error *error)
{
    struct buffer summary = {0};
    struct daily daily = {0};

    *counting->usage = (struct usage){0};
    counting->occupancy = occupancy_create(counting->history, count_span, counting);

    const bool ok = history_read_summary(counting->history, &summary, &(uint64_t){0}, error) &&
                    daily_unpack(&daily, buffer_bytes(&summary), error) &&
                    count_all(counting, &daily, error);

    occupancy_destroy(counting->occupancy);
    daily_deinit(&daily);
    buffer_deinit(&summary);
    return ok;
}

bool usage_compute(struct history *history, const struct usage_request *request,
                   struct usage *usage, struct error *error)
{
    struct counting counting = {.history = history, .request = request, .usage = usage};
    bool ok = count(&counting, error);

    if (ok && counting.needs_older && request->by != USAGE_BY_NAMESPACE) {
        accounts_deinit(&usage->accounts);
        counting.from_oldest = true;
        ok = count(&counting, error);
    }
    accounts_sort(&usage->accounts);
    ARRAY_EACH (account, &usage->accounts.list)
        account_add(&usage->total, *account);
    return ok;
}
