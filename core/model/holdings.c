#include "core/model/holdings.h"

#include "core/base/text.h"
#include "core/model/cards.h"
#include "core/record/device_keys.h"

/* A pod that names its node writes these annotations itself, and each look at that node reads them.
 */
#define SHARE_LIMIT 1024

/* CARD, or CARD[GROUP-POSITION] for a MIG instance. Changes the text. */
static struct card_share read_share(struct interner *interner, const char *family, char *id)
{
    struct card_share share = {.family = family};
    char *group = strchr(id, '[');
    char *dash = group ? strrchr(group, '-') : NULL;
    int64_t position;

    if (group)
        *group++ = '\0';
    if (dash) {
        *dash++ = '\0';
        dash[strcspn(dash, "]")] = '\0';
    }
    if (dash && text_to_integer(dash, &position) && position >= 0 && position <= INT32_MAX) {
        share.mig_group = intern_text(interner, group);
        share.mig_position = (uint32_t)position;
    }
    share.card = intern_text(interner, id);
    return share;
}

/* Each entry ends in one of the separators, and begins with a card's id. */
static void read_shares(struct interner *interner, struct arena *scratch,
                        struct card_shares *shares, const char *family, const char *text,
                        const char *separators)
{
    family = intern_text(interner, family);
    for (; *text && shares->count < SHARE_LIMIT; text += strcspn(text, separators)) {
        text += strspn(text, ",:; ");

        size_t length = strcspn(text, ",:; ");
        if (length)
            ARENA_PUSH(&interner->arena, shares,
                       read_share(interner, family, arena_copy_span(scratch, text, length)));
    }
}

const struct holdings *holdings_read(struct interner *interner, struct arena *scratch,
                                     const struct labels *given)
{
    if (!given)
        return NULL;

    struct holdings *holdings = ARENA_NEW(&interner->arena, struct holdings);
    struct card_shares *shares = &holdings->shares;
    for (const struct label *item = given->items; item < given->items + given->count; item++) {
        if (text_equal(item->key, VGPU_IDS_ANNOTATION)) {
            read_shares(interner, scratch, shares, FAMILY_VGPU, item->value, ":;");
        } else if (text_equal(item->key, GPUSHARE_INDEX_ANNOTATION)) {
            read_shares(interner, scratch, shares, FAMILY_GPUSHARE, item->value, ",");
        } else if (text_equal(item->key, CPUS_ANNOTATION)) {
            struct cpu_set *cpus = ARENA_NEW(&interner->arena, struct cpu_set);

            cpu_set_read(cpus, item->value);
            holdings->cpus = cpus;
        } else {
            const char *type = item->key + strlen(ASCEND_GIVEN_PREFIX);

            read_shares(interner, scratch, shares,
                        arena_copy_span(scratch, type, strlen(type) - strlen(ASCEND_GIVEN_SUFFIX)),
                        item->value, ":;");
        }
    }
    return holdings;
}
