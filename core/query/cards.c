#include "core/model/cards.h"
#include "core/card_count.h"
#include "core/record/device_keys.h"

int64_t node_card_milli(const struct doc *node, struct arena *scratch)
{
    struct pool pool = {0};
    struct interner interner = {.pool = &pool};
    const struct card_sets sets = card_sets_read(&interner, scratch, node);
    int64_t milli = 0;

    ARRAY_EACH (set, &sets)
        ARRAY_EACH (card, &set->cards)
            milli += card->healthy ? 1000 : 0;
    interner_release(&interner);
    pool_deinit(&pool);
    return milli;
}

int64_t pod_card_milli(const struct doc *pod)
{
    const struct doc *text = doc_get(doc_path(pod, "metadata.annotations"), CARD_SHARES_ANNOTATION);
    struct quantity shares;

    if (!doc_path(pod, "spec.nodeName") || !doc_quantity(text, &shares))
        return 0;
    return MAXIMUM(MINIMUM(quantity_milli(shares), INT64_C(1000) * CARD_LIMIT), 0);
}
