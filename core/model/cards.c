#include "core/model/cards.h"

#include "core/base/text.h"
#include "core/json/json_read.h"
#include "core/record/device_keys.h"

static int64_t bounded(int64_t amount)
{
    return MAXIMUM(MINIMUM(amount, INT32_MAX), 0);
}

static int64_t number_in(const char *text)
{
    int64_t number;

    return text_to_integer(text, &number) ? bounded(number) : 0;
}

static int64_t units_of(const struct doc *amounts, const char *resource)
{
    struct quantity quantity;

    return doc_quantity(doc_get(amounts, resource), &quantity) ? quantity_units(quantity) : 0;
}

/* A card that is listed twice is still one card. */
static void add_card(struct interner *interner, struct card_set *set, struct card card)
{
    if (set->cards.count == CARD_LIMIT || !*card.id)
        return;
    card.id = intern_text(interner, card.id);
    ARRAY_EACH (listed, &set->cards)
        if (listed->id == card.id)
            return;
    ARENA_PUSH(&interner->arena, &set->cards, card);
}

/* UUID,SLOTS,MEMORY,TYPE,HEALTHY,MODE: for each card. One short entry voids them all. */
static struct card_set read_vgpu(struct interner *interner, struct arena *scratch, const char *text,
                                 const struct doc *allocatable)
{
    struct card_set set = {0};

    if (!strchr(text, ':') || !units_of(allocatable, VGPU_NUMBER_RESOURCE) ||
        !units_of(allocatable, VGPU_MEMORY_RESOURCE) || !units_of(allocatable, VGPU_CORES_RESOURCE))
        return set;

    struct text_list entries = text_split(scratch, text, ':');
    ARRAY_EACH (entry, &entries) {
        struct text_list fields = text_split(scratch, *entry, ',');
        bool healthy;

        if (fields.count < 2)
            continue;
        if (fields.count < 6)
            return (struct card_set){0};
        add_card(interner, &set,
                 (struct card){.id = fields.items[0],
                               .type = intern_text(interner, fields.items[3]),
                               .memory = number_in(fields.items[2]),
                               .cores = ALL_CORES,
                               .slots = number_in(fields.items[1]),
                               .network = NO_NETWORK,
                               .healthy = text_to_boolean(fields.items[4], &healthy) && healthy});
        set.mig = text_equal(fields.items[5], "mig");
    }
    return set;
}

static struct card_set read_gpushare(struct interner *interner, struct arena *scratch,
                                     const char *unhealthy, const struct doc *capacity)
{
    int64_t count = units_of(capacity, GPUSHARE_NUMBER_RESOURCE);
    struct card_set set = {0};

    if (count <= 0 || !doc_get(capacity, GPUSHARE_MEMORY_RESOURCE))
        return set;

    struct text_list unhealthy_ids = text_split(scratch, unhealthy, ',');
    for (int i = 0; i < MINIMUM(count, CARD_LIMIT); i++) {
        const char *id = arena_printf(scratch, "%d", i);

        add_card(
            interner, &set,
            (struct card){.id = id,
                          .memory = bounded(units_of(capacity, GPUSHARE_MEMORY_RESOURCE) / count),
                          .slots = INT32_MAX,
                          .network = NO_NETWORK,
                          .healthy = !text_list_has(&unhealthy_ids, id)});
    }
    return set;
}

/* The device plugin leaves `health` out when it is false. A list in which no card has it comes from
 * an agent that does not report health. */
static struct card_set read_ascend(struct interner *interner, struct arena *scratch,
                                   const struct doc *text)
{
    struct card_set set = {0};
    bool reports_health = false;
    struct error error;
    struct doc list;

    if (!json_parse(scratch, "", (struct bytes){doc_text(text), strlen(doc_text(text))}, &list,
                    &error))
        return set;
    DOC_EACH_ITEM (item, &list)
        reports_health |= doc_boolean(doc_get(item, "health"), false);
    DOC_EACH_ITEM (item, &list)
        add_card(interner, &set,
                 (struct card){.id = doc_text(doc_get(item, "id")),
                               .memory = bounded(doc_integer(doc_get(item, "devmem"), 0)),
                               .cores = bounded(doc_integer(doc_get(item, "devcore"), 0)),
                               .slots = bounded(doc_integer(doc_get(item, "count"), 0)),
                               .network =
                                   doc_integer(doc_path(item, "custominfo.NetworkID"), NO_NETWORK),
                               .healthy = doc_boolean(doc_get(item, "health"), !reports_health)});
    return set;
}

static void add_set(struct interner *interner, struct card_sets *sets, const char *family,
                    struct card_set set)
{
    if (!set.cards.count)
        return;
    set.family = intern_text(interner, family);
    ARENA_PUSH(&interner->arena, sets, set);
}

struct card_sets card_sets_read(struct interner *interner, struct arena *scratch,
                                const struct doc *node)
{
    const struct doc *annotations = doc_path(node, "metadata.annotations");
    const struct doc *soft_split = doc_get(annotations, ASCEND_SOFT_SPLIT_ANNOTATION);
    struct card_sets sets = {0};

    add_set(interner, &sets, FAMILY_VGPU,
            read_vgpu(interner, scratch, doc_text(doc_get(annotations, VGPU_REGISTER_ANNOTATION)),
                      doc_path(node, "status.allocatable")));
    add_set(interner, &sets, FAMILY_GPUSHARE,
            read_gpushare(interner, scratch,
                          doc_text(doc_get(annotations, GPUSHARE_UNHEALTHY_ANNOTATION)),
                          doc_path(node, "status.capacity")));
    DOC_EACH_MEMBER (member, annotations)
        if (text_starts_with(member->key, ASCEND_REGISTER_PREFIX)) {
            struct card_set set = read_ascend(interner, scratch, &member->value);

            set.soft_split = soft_split ? intern_text(interner, doc_text(soft_split)) : NULL;
            add_set(interner, &sets, member->key + strlen(ASCEND_REGISTER_PREFIX), set);
        }
    return sets;
}

const struct card_set *card_sets_find(const struct card_sets *sets, const char *family)
{
    ARRAY_EACH (set, sets)
        if (set->family == family)
            return set;
    return NULL;
}
