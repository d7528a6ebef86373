/* The encoding is a msgpack map: first, last, begin, runs, gaps, itemized, and days, a list of
 * [day, queue, namespace, held and lost for each measure, then name, held and lost for each
 * extended resource]. A sum is two integers, high and low. The first release wrote no gaps, no
 * extended resources and no `itemized`. */
#include "replay/usage/daily.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/pack.h"

#define KEY_ITEMS 3
#define ACCOUNT_ITEMS (KEY_ITEMS + 4 * MEASURE_COUNT)
#define EXTENDED_ITEMS 5
#define RUN_ITEMS 3
#define GAP_ITEMS 3
#define HALF ((int128)1 << 63)

static void pack_sum(struct buffer *out, int128 sum)
{
    pack_integer(out, saturate(sum / HALF));
    pack_integer(out, (int64_t)(sum % HALF));
}

static int128 unpack_sum(const struct doc *halves)
{
    return doc_integer(&halves[0], 0) * HALF + doc_integer(&halves[1], 0);
}

void daily_pack(struct buffer *out, struct daily *daily)
{
    accounts_sort(&daily->accounts);
    pack_map_header(out, 7);
    pack_text(out, "first");
    pack_integer(out, (int64_t)daily->first);
    pack_text(out, "last");
    pack_integer(out, (int64_t)daily->last);
    pack_text(out, "begin");
    pack_integer(out, daily->begin_ms);
    pack_text(out, "runs");
    pack_doc(out, &daily->runs);
    pack_text(out, "gaps");
    pack_list_header(out, daily->gaps.count);
    ARRAY_EACH (gap, &daily->gaps) {
        pack_list_header(out, GAP_ITEMS);
        pack_text(out, GAP_CAUSE_NAMES[gap->cause]);
        pack_integer(out, gap->since_ms);
        pack_integer(out, gap->until_ms);
    }
    pack_text(out, "itemized");
    pack_integer(out, daily->itemized_ms);
    pack_text(out, "days");
    pack_list_header(out, daily->accounts.list.count);
    ARRAY_EACH (entry, &daily->accounts.list) {
        pack_list_header(out, ACCOUNT_ITEMS + EXTENDED_ITEMS * (*entry)->extended.count);
        pack_integer(out, (*entry)->key.day_ms);
        pack_text(out, (*entry)->key.parts[KEY_QUEUE]);
        pack_text(out, (*entry)->key.parts[KEY_NAMESPACE]);
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            pack_sum(out, (*entry)->held[measure]);
            pack_sum(out, (*entry)->lost[measure]);
        }
        ARRAY_EACH (sum, &(*entry)->extended) {
            pack_text(out, sum->resource);
            pack_sum(out, sum->held);
            pack_sum(out, sum->lost);
        }
    }
}

static bool has_rows_of(const struct doc *list, uint32_t items)
{
    DOC_EACH_ITEM (row, list)
        if (!doc_is(row, DOC_LIST) || row->count < items)
            return false;
    return true;
}

static void unpack_day(struct daily *daily, const struct doc *row)
{
    const struct account_key key = {
        doc_integer(&row->items[0], 0),
        {[KEY_QUEUE] = doc_text(&row->items[1]), [KEY_NAMESPACE] = doc_text(&row->items[2])}};
    struct usage_account *account = accounts_open(&daily->accounts, key);

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        account->held[measure] = unpack_sum(&row->items[KEY_ITEMS + 4 * measure]);
        account->lost[measure] = unpack_sum(&row->items[KEY_ITEMS + 4 * measure + 2]);
    }
    for (uint32_t at = ACCOUNT_ITEMS; at + EXTENDED_ITEMS <= row->count; at += EXTENDED_ITEMS) {
        struct extended_sum *sum =
            account_extended(&daily->accounts.arena, account, doc_text(&row->items[at]));

        sum->held = unpack_sum(&row->items[at + 1]);
        sum->lost = unpack_sum(&row->items[at + 3]);
    }
}

static void unpack_gap(struct daily *daily, const struct doc *row)
{
    struct gap gap = {GAP_UNRECORDED, doc_integer(&row->items[1], 0),
                      doc_integer(&row->items[2], 0), ""};

    for (enum gap_cause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        if (text_equal(GAP_CAUSE_NAMES[cause], doc_text(&row->items[0])))
            gap.cause = cause;
    if (time_is_sane(gap.since_ms) && time_is_sane(gap.until_ms))
        ARENA_PUSH(&daily->accounts.arena, &daily->gaps, gap);
}

bool daily_unpack(struct daily *daily, struct bytes bytes, struct error *error)
{
    struct doc doc;

    *daily = (struct daily){0};
    if (!bytes.size)
        return true;
    if (!unpack_doc(&daily->accounts.arena, bytes, &doc, error) ||
        !has_rows_of(doc_get(&doc, "days"), ACCOUNT_ITEMS) ||
        !has_rows_of(doc_get(&doc, "gaps"), GAP_ITEMS) ||
        !has_rows_of(doc_get(&doc, "runs"), RUN_ITEMS))
        return error_set(error, ERROR_CORRUPT, "the daily totals cannot be decoded");
    daily->first = (uint64_t)doc_integer(doc_get(&doc, "first"), 0);
    daily->last = (uint64_t)doc_integer(doc_get(&doc, "last"), 0);
    daily->begin_ms = doc_integer(doc_get(&doc, "begin"), 0);
    if (doc_get(&doc, "runs"))
        daily->runs = *doc_get(&doc, "runs");
    daily->itemized_ms = doc_integer(doc_get(&doc, "itemized"), TIME_NEVER);
    DOC_EACH_ITEM (row, doc_get(&doc, "days"))
        unpack_day(daily, row);
    DOC_EACH_ITEM (row, doc_get(&doc, "gaps"))
        unpack_gap(daily, row);
    return true;
}

void daily_deinit(struct daily *daily)
{
    accounts_deinit(&daily->accounts);
}

void daily_resume(const struct daily *daily, struct occupancy *occupancy)
{
    DOC_EACH_ITEM (run, &daily->runs)
        occupancy_carry(occupancy, doc_text(&run->items[0]), doc_text(&run->items[1]),
                        doc_integer(&run->items[2], 0));
}

static void carry(struct daily *daily, const struct occupied_span *span)
{
    struct arena *arena = &daily->accounts.arena;
    struct doc *run = doc_push(arena, &daily->runs, DOC_EMPTY_LIST);

    doc_push(arena, run, doc_of_text(arena_copy_text(arena, span->uid)));
    doc_push(arena, run, doc_of_text(arena_copy_text(arena, span->queue)));
    doc_push(arena, run, doc_of_integer(span->begin_ms));
}

void daily_add(void *context, const struct occupied_span *span)
{
    struct daily *daily = context;

    if (!*span->podgroup)
        return;
    if (span->open) {
        carry(daily, span);
        return;
    }
    for (int64_t at_ms = span->begin_ms; at_ms < span->end_ms;) {
        const struct account_key key = {
            at_ms - at_ms % DAY_MS, {[KEY_QUEUE] = span->queue, [KEY_NAMESPACE] = span->namespace}};
        const int64_t end_ms = MINIMUM(key.day_ms + DAY_MS, span->end_ms);

        account_add_span(&daily->accounts.arena, accounts_open(&daily->accounts, key), span,
                         end_ms - at_ms);
        at_ms = end_ms;
    }
}
