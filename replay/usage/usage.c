#include "replay/usage/usage.h"

#include "core/base/rows.h"
#include "core/base/text.h"
#include "replay/usage/daily.h"

/* A bind is seen to take effect well within this, so reading from this far back misses none. */
#define LEAD_IN_MS (5 * MINUTE_MS)

static const char *const PART_NAMES[KEY_FIRST_LABEL] = {[KEY_NAMESPACE] = "namespace",
                                                        [KEY_JOB] = "job",
                                                        [KEY_PODGROUP] = "podgroup",
                                                        [KEY_QUEUE] = "queue"};

static bool parse_word(const char *word, struct usage_grouping *grouping, struct error *error)
{
    const size_t length = strcspn(word, ":=");
    const bool of_node = text_starts_with(word, "node-label") && length == strlen("node-label");

    for (enum key_part part = 0; part < KEY_FIRST_LABEL; part++)
        if (text_equal(word, PART_NAMES[part]))
            return grouping->parts[part] = true;
    if (!(of_node || (text_starts_with(word, "label") && length == strlen("label"))) ||
        !word[length] || !word[length + 1])
        return error_set(
            error, ERROR_USAGE,
            "--by: \"%s\" is not queue, namespace, job, podgroup, label:KEY or node-label:KEY",
            word);
    for (uint32_t index = 0; index < grouping->label_count; index++)
        if (grouping->labels[index].of_node == of_node &&
            text_equal(grouping->labels[index].key, word + length + 1))
            return true;
    if (grouping->label_count == LABEL_KEY_LIMIT)
        return error_set(error, ERROR_USAGE, "--by takes at most %d labels", LABEL_KEY_LIMIT);
    grouping->labels[grouping->label_count++] = (struct label_key){word + length + 1, of_node};
    return true;
}

bool usage_grouping_parse(struct arena *arena, const char *text, struct usage_grouping *grouping,
                          struct error *error)
{
    const struct text_list words = text_split(arena, text, ',');

    *grouping = (struct usage_grouping){0};
    ARRAY_EACH (word, &words)
        if (!parse_word(*word, grouping, error))
            return false;
    grouping->parts[KEY_QUEUE] |= grouping->parts[KEY_PODGROUP];
    grouping->parts[KEY_NAMESPACE] |= grouping->parts[KEY_PODGROUP] || grouping->parts[KEY_JOB];
    return true;
}

struct counting {
    struct history *history;
    const struct usage_request *request;
    struct daily daily;
    bool has_totals;    /* The daily totals can be split as asked, and are used. */
    uint64_t first;     /* The records count from this position... */
    int64_t records_ms; /* ...and so from this time. */
    int64_t pruned_ms;  /* Of the last record that the totals stand for. */
    int64_t since_ms;   /* The range, within what is known. */
    int64_t until_ms;
    struct accounts accounts;
    struct occupancy *occupancy;
    bool from_oldest;
    bool needs_older; /* A pod has outlived its group, of which only older records can tell. */
};

/* NULL for a namespace that was not asked about. */
static struct usage_account *account_for(struct counting *counting, struct account_key key)
{
    const struct usage_request *request = counting->request;

    if (request->namespaces.count && !text_list_has(&request->namespaces, key.parts[KEY_NAMESPACE]))
        return NULL;
    key.day_ms = 0;
    for (enum key_part part = 0; part < KEY_FIRST_LABEL; part++)
        key.parts[part] = request->by.parts[part] ? key.parts[part] : NULL;
    return accounts_open(&counting->accounts, key);
}

static void count_span(void *context, const struct occupied_span *span)
{
    struct counting *counting = context;
    const int64_t duration_ms =
        MINIMUM(span->end_ms, counting->until_ms) - MAXIMUM(span->begin_ms, counting->since_ms);
    struct account_key key = {.parts = {[KEY_NAMESPACE] = span->namespace,
                                        [KEY_JOB] = span->job,
                                        [KEY_PODGROUP] = span->podgroup,
                                        [KEY_QUEUE] = span->queue}};

    if (!*span->podgroup || duration_ms <= 0)
        return;
    memcpy(&key.parts[KEY_FIRST_LABEL], span->labels, sizeof(span->labels));

    struct usage_account *account = account_for(counting, key);

    counting->needs_older |= account && !*span->queue && !counting->from_oldest;
    if (account)
        account_add_span(&counting->accounts.arena, account, span, duration_ms);
}

static bool count_record(void *context, const struct history_entry *entry, struct error *error)
{
    const struct counting *counting = context;

    history_progress_report(&counting->request->progress, counting->history, entry->position);
    return occupancy_see(counting->occupancy, entry, error);
}

static bool note_time(void *context, const struct history_entry *entry, struct error *error)
{
    (void)error;
    *(int64_t *)context = entry->record.time_ms;
    return true;
}

/* Totals are used only if the range begins before the oldest record, be that in an archive. */
static bool read_totals(struct counting *counting, struct error *error)
{
    const struct history_info *info = history_info(counting->history);
    const struct usage_grouping *by = &counting->request->by;
    struct buffer summary = {0};
    uint64_t position;
    const bool ok = history_read_summary(counting->history, &summary, &position, error) &&
                    daily_unpack(&counting->daily, buffer_bytes(&summary), error);

    buffer_deinit(&summary);
    counting->first = info->first;
    counting->records_ms = info->begin_ms;
    counting->pruned_ms = info->pruned_ms;
    if (!ok || !counting->daily.last || counting->daily.last + 1 != position ||
        (position != info->first && counting->request->since_ms >= info->begin_ms)) {
        counting->daily.runs = DOC_EMPTY_LIST;
        return ok;
    }
    counting->has_totals = !by->parts[KEY_JOB] && !by->parts[KEY_PODGROUP] && !by->label_count;
    if (position == info->first)
        return true;
    if (!counting->has_totals) {
        counting->daily.runs = DOC_EMPTY_LIST;
        return true;
    }
    counting->first = position;
    return history_each(counting->history, &(struct journal_range){position, .last = position},
                        note_time, &counting->records_ms, error) &&
           history_each(counting->history,
                        &(struct journal_range){position - 1, .last = position - 1}, note_time,
                        &counting->pruned_ms, error);
}

static bool check_end(const struct counting *counting, int64_t time_ms, int64_t known_ms,
                      struct error *error)
{
    const char *name = history_info(counting->history)->name;

    if (!time_ms || time_ms >= counting->pruned_ms)
        return true;
    if (time_ms < known_ms && (!counting->has_totals || counting->daily.first > 1))
        return error_set(error, ERROR_PRUNED, "%s: what is older than %s has been pruned%s", name,
                         time_format(known_ms).text,
                         counting->has_totals || !counting->daily.last
                             ? ""
                             : "; daily totals are kept by queue and by namespace only, so add the "
                               "archive with another --journal");
    if (counting->has_totals && time_ms > known_ms && time_ms % DAY_MS)
        return error_set(error, ERROR_PRUNED,
                         "%s: only daily totals remain of what is older than %s, so the range "
                         "cannot be cut at %s; give a date",
                         name, time_format(counting->pruned_ms).text, time_format(time_ms).text);
    return true;
}

static bool choose_range(struct counting *counting, struct error *error)
{
    const struct usage_request *request = counting->request;
    const int64_t known_ms = counting->has_totals ? counting->daily.begin_ms : counting->records_ms;
    const int64_t end_ms = history_info(counting->history)->end_ms;

    counting->since_ms = MAXIMUM(request->since_ms, known_ms);
    counting->until_ms = request->until_ms ? MINIMUM(request->until_ms, end_ms) : end_ms;
    counting->until_ms = MAXIMUM(counting->until_ms, counting->since_ms);
    return check_end(counting, request->since_ms, known_ms, error) &&
           check_end(counting, request->until_ms, known_ms, error);
}

/* The range ends at midnight, or else beyond all that the totals hold. */
static void count_days(struct counting *counting)
{
    ARRAY_EACH (entry, &counting->daily.accounts.list) {
        const struct account_key *key = &(*entry)->key;
        struct usage_account *account =
            key->day_ms + DAY_MS > counting->since_ms && key->day_ms < counting->until_ms
                ? account_for(counting, *key)
                : NULL;

        if (account)
            account_add(&counting->accounts.arena, account, *entry);
    }
}

/* It reads to the end, since a later eviction turns hours of the range into lost ones. */
static bool count(struct counting *counting, struct error *error)
{
    const struct usage_grouping *by = &counting->request->by;
    uint64_t first;

    if (counting->since_ms == counting->until_ms)
        return true;
    if (!history_find_time(counting->history, counting->since_ms - LEAD_IN_MS, &first, error))
        return false;
    /* The checkpoint must come before that record, which may be one itself. */
    counting->from_oldest |= first <= counting->first;
    if (counting->has_totals && counting->since_ms < counting->pruned_ms)
        count_days(counting);
    counting->occupancy = occupancy_create(counting->history, count_span, counting);
    occupancy_follow_labels(counting->occupancy, by->labels, by->label_count);
    daily_resume(&counting->daily, counting->occupancy);

    const bool ok =
        history_unfold(counting->history, counting->from_oldest ? counting->first : first - 1, 0,
                       count_record, counting, error);

    occupancy_finish(counting->occupancy, history_info(counting->history)->end_ms);
    occupancy_destroy(counting->occupancy);
    return ok;
}

/* Where the totals stand in for records, their own gaps stand in for the pruned time. */
static struct gap_list gaps_of(const struct counting *counting, struct arena *arena)
{
    const struct usage_request *request = counting->request;
    const struct daily *daily = &counting->daily;
    const int64_t until_ms = request->until_ms ? request->until_ms : TIME_NEVER;
    struct gap_list gaps = {0};

    if (!counting->has_totals || request->since_ms >= counting->records_ms)
        return history_gaps(counting->history, request->since_ms, request->until_ms, arena);
    if (request->since_ms < daily->begin_ms && (request->since_ms || daily->first > 1))
        gaps_append(arena, &gaps,
                    (struct gap){daily->first > 1 ? GAP_PRUNED : GAP_BEFORE, request->since_ms,
                                 MINIMUM(daily->begin_ms, until_ms), ""});
    if (counting->since_ms < daily->itemized_ms && counting->since_ms < counting->until_ms)
        gaps_append(
            arena, &gaps,
            (struct gap){GAP_PRUNED, counting->since_ms,
                         MINIMUM(MINIMUM(daily->itemized_ms, counting->records_ms), until_ms),
                         "an earlier release kept its totals without resource_hours"});
    ARRAY_EACH (gap, &daily->gaps)
        if (gap->until_ms > request->since_ms && gap->since_ms < until_ms)
            gaps_append(arena, &gaps,
                        (struct gap){gap->cause, MAXIMUM(gap->since_ms, request->since_ms),
                                     MINIMUM(gap->until_ms, until_ms), ""});
    if (until_ms > counting->records_ms) {
        const struct gap_list later =
            history_gaps(counting->history, counting->records_ms, request->until_ms, arena);

        ARRAY_EACH (gap, &later)
            gaps_append(arena, &gaps, *gap);
    }
    return gaps;
}

static struct doc row_of(struct arena *arena, const struct usage_grouping *by,
                         const struct usage_account *account)
{
    struct doc row = DOC_EMPTY_MAP;

    for (enum key_part part = 0; part < KEY_FIRST_LABEL; part++)
        put_text(arena, &row, PART_NAMES[part], account->key.parts[part]);
    for (uint32_t index = 0; index < by->label_count; index++)
        doc_put(arena, doc_open(arena, &row, by->labels[index].of_node ? "node_labels" : "labels"),
                arena_copy_text(arena, by->labels[index].key),
                doc_of_text(arena_copy_text(arena, account->key.parts[KEY_FIRST_LABEL + index])));
    account_describe(arena, account, &row);
    return row;
}

static struct doc describe(struct counting *counting, struct arena *arena)
{
    const struct gap_list gaps = gaps_of(counting, arena);
    struct usage_account total = {0};
    struct doc answer = DOC_EMPTY_MAP;
    struct doc rows = DOC_EMPTY_LIST;

    accounts_sort(&counting->accounts);
    ARRAY_EACH (account, &counting->accounts.list) {
        doc_push(arena, &rows, row_of(arena, &counting->request->by, *account));
        account_add(&counting->accounts.arena, &total, *account);
    }
    if (counting->request->namespaces.count == 1)
        put_text(arena, &answer, "namespace", counting->request->namespaces.items[0]);
    put_time(arena, &answer, "since", counting->since_ms);
    put_time(arena, &answer, "until", counting->until_ms);
    put_time(arena, &answer, "as_of", history_info(counting->history)->end_ms);
    doc_put(arena, &answer, "incomplete", doc_of_boolean(gaps.count));
    put_list(arena, &answer, "gaps", gaps_describe(arena, &gaps));
    doc_put(arena, &answer, "rows", rows);
    account_describe(arena, &total, doc_put(arena, &answer, "total", DOC_EMPTY_MAP));
    return answer;
}

bool usage_compute(struct history *history, const struct usage_request *request,
                   struct arena *arena, struct doc *answer, struct error *error)
{
    struct counting counting = {history, .request = request};
    bool ok =
        read_totals(&counting, error) && choose_range(&counting, error) && count(&counting, error);

    if (ok && counting.needs_older) {
        accounts_deinit(&counting.accounts);
        counting.accounts = (struct accounts){0};
        counting.from_oldest = true;
        ok = count(&counting, error);
    }
    if (ok)
        *answer = describe(&counting, arena);
    accounts_deinit(&counting.accounts);
    daily_deinit(&counting.daily);
    return ok;
}
