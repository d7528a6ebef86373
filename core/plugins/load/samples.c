#include "core/plugins/load/samples.h"

#include "core/base/timestamp.h"

#define LIFETIME_MS (5 * MINUTE_MS)

struct samples {
    uint64_t epoch;    /* Of the columns. */
    uint64_t revision; /* Of the NodeUsage objects. */
    struct sample *by_node;
};

/* Only a scenario has samples without a time. They hold until they are replaced. */
static struct sample sample_read(const struct doc *usage)
{
    static const char *const keys[MEASURED_COUNT] = {"cpuPercent", "memoryPercent"};
    const struct doc *status = doc_get(usage, "status");
    int64_t time_ms = doc_time_ms(doc_get(status, "time"), TIME_NEVER);
    struct sample sample = {.stale_ms = INT64_MIN};

    for (uint32_t i = 0; i < MEASURED_COUNT; i++) {
        struct quantity percent;

        if (!usage || !doc_quantity(doc_get(status, keys[i]), &percent))
            return sample;
        sample.percent[i] = (double)quantity_milli(percent) / 1000;
    }
    sample.stale_ms = time_ms == TIME_NEVER ? TIME_NEVER : time_ms + LIFETIME_MS + 1;
    return sample;
}

const struct sample *samples_get(struct instance *self)
{
    const struct columns *columns = self->cycle->columns;
    const struct store *store = &self->cycle->model->store;
    uint64_t revision = store->shelves[KIND_NODE_USAGE].revision;
    struct samples *samples = self->cache;

    if (samples && samples->epoch == columns->epoch && samples->revision == revision)
        return samples->by_node;
    samples_drop(self);
    self->cache = samples = NEW(struct samples);
    *samples =
        (struct samples){columns->epoch, revision, NEW_ARRAY(struct sample, columns->nodes.count)};
    ARRAY_EACH (node, &columns->nodes)
        samples->by_node[(*node)->index] =
            sample_read(store_doc(store, KIND_NODE_USAGE, "", (*node)->name));
    return samples->by_node;
}

void samples_drop(struct instance *self)
{
    struct samples *samples = self->cache;

    if (samples)
        free(samples->by_node);
    free(samples);
    self->cache = NULL;
}
