#include "core/plugins/cards/handover.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "core/base/timestamp.h"
#include "core/record/device_keys.h"

struct card_handover {
    struct arena *arena;
    struct assignment *assignment;
    const struct node_cards *cards;
    int64_t time_ms;
    struct buffer list; /* The shares, as the kind's device plugin reads them. */
    yajl_gen runtime;   /* Ascend: the same, as its container runtime does. */
};

static void annotate(const struct card_handover *handover, const char *prefix, const char *key,
                     const char *value)
{
    assignment_annotate(handover->arena, handover->assignment,
                        arena_printf(handover->arena, "%s%s", prefix, key), value);
}

static const char *share_id(const struct card_handover *handover, const struct held_share *held)
{
    const char *id = handover->cards->set->cards.items[held->card].id;
    const struct mig_use *mig = &held->use.mig;

    if (!mig->positions)
        return id;
    return arena_printf(handover->arena, "%s[%s-%d]", id, mig_group_name(mig->group),
                        __builtin_ctzll(mig->positions));
}

static void write_text(yajl_gen json, const char *text)
{
    yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

static void write_amount(yajl_gen json, const char *key, int64_t amount)
{
    if (!amount)
        return;
    write_text(json, key);
    yajl_gen_integer(json, amount);
}

static void add_runtime_entry(yajl_gen json, const char *id, const struct held_share *held,
                              bool soft_split)
{
    yajl_gen_map_open(json);
    write_text(json, "UUID");
    write_text(json, id);
    if (*held->template) {
        write_text(json, "temp");
        write_text(json, held->template);
    }
    write_amount(json, "memory", soft_split ? held->use.memory : 0);
    write_amount(json, "core", soft_split ? held->use.cores : 0);
    yajl_gen_map_close(json);
}

static void list_shares(struct card_handover *handover, struct card_table *table,
                        const struct task *task)
{
    const struct card_kind *kind = handover->cards->kind;
    const struct card_demand *demand =
        &card_table_demands(table, task->pod.shape)[kind - table->kinds.items];
    struct share_cursor cursor = {.table = table, .cards = handover->cards, .task = task};
    const struct card_request *last = NULL;

    for (struct held_share held; share_cursor_next(&cursor, &held); last = held.request) {
        const char *id = share_id(handover, &held);

        assignment_add_device(handover->arena, handover->assignment, id);
        handover->assignment->card_milli +=
            card_use_milli(&handover->cards->set->cards.items[held.card], demand, &held.use);
        if (kind->scheme == SCHEME_GPUSHARE)
            buffer_printf(&handover->list, "%s%s", last ? "," : "", id);
        else
            buffer_printf(&handover->list, "%s%s,%s,%" PRId64 ",%" PRId64 ":",
                          last && last != held.request ? ";" : "", id,
                          kind->scheme == SCHEME_VGPU ? "NVIDIA" : kind->family,
                          held.request_memory, held.use.cores);
        if (kind->scheme == SCHEME_ASCEND)
            add_runtime_entry(handover->runtime, id, &held, demand->soft_split);
    }
}

/* What HAMi's device plugins look for. Returns the time as they write it. */
static const char *announce(const struct card_handover *handover, const char *prefix)
{
    const char *seconds = arena_printf(handover->arena, "%" PRId64, handover->time_ms / SECOND_MS);

    annotate(handover, prefix, "vgpu-node", handover->cards->node->name);
    annotate(handover, prefix, "vgpu-time", seconds);
    annotate(handover, prefix, "bind-time", seconds);
    annotate(handover, prefix, "bind-phase", "allocating");
    return seconds;
}

static void annotate_ascend(struct card_handover *handover)
{
    const char *type = handover->cards->kind->family;
    const char *prefix = arena_printf(handover->arena, ASCEND_GIVEN_PREFIX "%s", type);
    const unsigned char *json;
    size_t size;

    buffer_append_text(&handover->list, ";");
    annotate(handover, prefix, ASCEND_GIVEN_SUFFIX, buffer_text(&handover->list));
    annotate(handover, prefix, "-devices-to-allocate", buffer_text(&handover->list));
    yajl_gen_array_close(handover->runtime);
    yajl_gen_get_buf(handover->runtime, &json, &size);
    annotate(handover, "huawei.com/", type,
             arena_copy_span(handover->arena, (const char *)json, size));
    annotate(handover, "", "predicate-time", announce(handover, ASCEND_GIVEN_PREFIX));
}

static void annotate_all(struct card_handover *handover)
{
    annotate(handover, "", CARD_SHARES_ANNOTATION,
             quantity_format((struct quantity){handover->assignment->card_milli}, false).text);
    switch (handover->cards->kind->scheme) {
    case SCHEME_VGPU:
        annotate(handover, "", VGPU_IDS_ANNOTATION, buffer_text(&handover->list));
        annotate(handover, "volcano.sh/", "devices-to-allocate", buffer_text(&handover->list));
        announce(handover, "volcano.sh/");
        break;
    case SCHEME_GPUSHARE:
        annotate(handover, "", GPUSHARE_INDEX_ANNOTATION, buffer_text(&handover->list));
        annotate(handover, "volcano.sh/", "predicate-time",
                 arena_printf(handover->arena, "%" PRId64 "000000", handover->time_ms));
        break;
    case SCHEME_ASCEND:
        annotate_ascend(handover);
        break;
    }
}

bool cards_hand_over(struct card_table *table, const struct node_cards *cards,
                     const struct task *task, struct assignment *assignment)
{
    struct card_handover handover = {table->cycle->arena, assignment, cards,
                                     .time_ms = table->cycle->time_ms};

    if (cards->kind->scheme == SCHEME_ASCEND) {
        handover.runtime = yajl_gen_alloc(NULL);
        ASSERT(handover.runtime);
        yajl_gen_array_open(handover.runtime);
    }
    list_shares(&handover, table, task);

    bool has_shares = handover.list.size;
    if (has_shares)
        annotate_all(&handover);
    if (handover.runtime)
        yajl_gen_free(handover.runtime);
    buffer_deinit(&handover.list);
    return has_shares;
}
