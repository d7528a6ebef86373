/* The encoding is a msgpack map: first, last, begin, runs, and days, a list of
 * [day, queue, namespace, held and lost for each measure]. A sum is two integers, high and low. */
#include "replay/usage/daily.h"

#include "core/base/timestamp.h"
#include "core/record/pack.h"

#define KEY_ITEMS 3
#define ACCOUNT_ITEMS (KEY_ITEMS + 4 * MEASURE_COUNT)
#define RUN_ITEMS 3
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
    pack_map_header(out, 5);
    pack_text(out, "first");
    pack_integer(out, (int64_t)daily->first);
    pack_text(out, "last");
    pack_integer(out, (int64_t)daily->last);
    pack_text(out, "begin");
    pack_integer(out, daily->begin_ms);
    pack_text(out, "runs");
    pack_doc(out, &daily->runs);
    pack_text(out, "days");
    pack_list_header(out, daily->accounts.list.count);
    ARRAY_EACH (entry, &daily->accounts.list) {
        pack_list_header(out, ACCOUNT_ITEMS);
        pack_integer(out, (*entry)->key.day_ms);
        pack_text(out, (*entry)->key.queue);
        pack_text(out, (*entry)->key.namespace);
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            pack_sum(out, (*entry)->held[measure]);
            pack_sum(out, (*entry)->lost[measure]);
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

bool daily_unpack(struct daily *daily, struct bytes bytes, struct error *error)
{
    struct doc doc;

    *daily = (struct daily){0};
    if (!bytes.size)
        return true;
    if (!unpack_doc(&daily->accounts.arena, bytes, &doc, error) ||
        !has_rows_of(doc_get(&doc, "days"), ACCOUNT_ITEMS) ||
        !has_rows_of(doc_get(&doc, "runs"), RUN_ITEMS))
        return error_set(error, ERROR_CORRUPT, "the daily totals cannot be decoded");
    daily->first = (uint64_t)doc_integer(doc_get(&doc, "first"), 0);
    daily->last = (uint64_t)doc_integer(doc_get(&doc, "last"), 0);
    daily->begin_ms = doc_integer(doc_get(&doc, "begin"), 0);
    if (doc_get(&doc, "runs"))
        daily->runs = *doc_get(&doc, "runs");
    DOC_EACH_ITEM (row, doc_get(&doc, "days")) {
        const struct account_key key = {doc_integer(&row->items[0], 0), doc_text(&row->items[1]),
                                        doc_text(&row->items[2]), ""};
        struct usage_account *account = accounts_open(&daily->accounts, &key);

        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            account->held[measure] = unpack_sum(&row->items[KEY_ITEMS + 4 * measure]);
            account->lost[measure] = unpack_sum(&row->items[KEY_ITEMS + 4 * measure + 2]);
        }
    }
    return true;
}

void daily_deinit(struct daily *daily)
{
    accounts_deinit(&daily->accounts);
}

void daily_resume(struct daily *daily, struct occupancy *occupancy)
{
    DOC_EACH_ITEM (run, &daily->runs)
        occupancy_carry(occupancy, doc_text(&run->items[0]), doc_text(&run->items[1]),
                        doc_integer(&run->items[2], 0));
    daily->runs = DOC_EMPTY_LIST;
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
        const struct account_key key = {at_ms - at_ms % DAY_MS, span->queue, span->namespace, ""};
        const int64_t end_ms = MINIMUM(key.day_ms + DAY_MS, span->end_ms);

        account_charge(accounts_open(&daily->accounts, &key), span, end_ms - at_ms);
        at_ms = end_ms;
    }
}
