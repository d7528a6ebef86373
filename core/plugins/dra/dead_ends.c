#include "core/plugins/dra/dead_ends.h"

#include "core/model/store.h"

/* A search of fewer steps for each device is repeated as cheaply as it is looked up. */
#define KEPT_STEPS_PER_DEVICE 8

struct dra_dead_end {
    uint64_t digest;
    uint64_t steps;
    enum dra_failure_kind kind;
};

static uint64_t extend(uint64_t digest, uint64_t first, uint64_t second)
{
    const uint64_t words[] = {digest, first, second};

    return digest_of((struct bytes){(const char *)words, sizeof(words)}, "");
}

static uint64_t search_digest(const struct dra_search *search, uint64_t class_revision)
{
    const struct dra_reach *reach = search->reach;
    uint64_t digest = extend(reach->has_unusable_pool, class_revision, search->step_limit);

    ARRAY_EACH (request, search->requests)
        if (request == search->requests->items || request->items->claim != request[-1].items->claim)
            digest = extend(digest, request->items->spec->shared.serial, request->items->claim);
    for (uint32_t i = 0; i < reach->devices.count; i++) {
        const struct dra_device *device = reach->devices.items[i];

        digest = extend(digest, device->slice->digest,
                        (uint64_t)device->position << 1 | search->is_free[i]);
    }
    return digest;
}

static bool has_digest(const void *item, const void *digest)
{
    return ((const struct dra_dead_end *)item)->digest == *(const uint64_t *)digest;
}

static const struct dra_dead_end *recall(struct dra_dead_ends *dead_ends, uint64_t digest)
{
    struct dra_dead_end *known = table_find(&dead_ends->earlier, digest, has_digest, &digest);

    if (!known)
        return table_find(&dead_ends->met, digest, has_digest, &digest);
    table_remove(&dead_ends->earlier, digest, known);
    table_insert(&dead_ends->met, digest, known);
    return known;
}

bool dra_dead_ends_search(struct dra_dead_ends *dead_ends, struct dra_search *search,
                          uint64_t class_revision)
{
    bool any = dead_ends->met.count || dead_ends->earlier.count;
    const struct dra_dead_end *known =
        any ? recall(dead_ends, search_digest(search, class_revision)) : NULL;

    if (known) {
        search->steps = known->steps;
        search->failure = (struct dra_failure){.kind = known->kind};
        return false;
    }
    if (dra_search_run(search))
        return true;

    /* A failure that names an option points into this cycle's memory. */
    if (!search->failure.option &&
        search->steps > (uint64_t)KEPT_STEPS_PER_DEVICE * search->reach->devices.count) {
        struct dra_dead_end found = {search_digest(search, class_revision), search->steps,
                                     search->failure.kind};

        table_insert(&dead_ends->met, found.digest, memory_copy(&found, sizeof(found)));
    }
    return false;
}

void dra_dead_ends_trim(struct dra_dead_ends *dead_ends)
{
    TABLE_EACH (struct dra_dead_end, unmet, &dead_ends->earlier)
        free(unmet);
    table_deinit(&dead_ends->earlier);
    *dead_ends = (struct dra_dead_ends){.earlier = dead_ends->met};
}

void dra_dead_ends_deinit(struct dra_dead_ends *dead_ends)
{
    dra_dead_ends_trim(dead_ends);
    dra_dead_ends_trim(dead_ends);
}
