#include "tools/scheduler/metrics/registry.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>

#include "conf/json.h"
#include "core/base/table.h"
#include "core/base/text.h"

struct metric_series {
    const struct metric_family *family;
    char *labels; /* The values, each ending in a NUL. */
    size_t labels_size;
    double value;     /* A histogram's sum. */
    int64_t *buckets; /* Not cumulative; the last is for +Inf. */
    bool zeroed;      /* By registry_zero(), and not set since. */
};

/* Tenants choose the names of resources, so only a few series that read 0 for ever are kept. */
#define ZEROED_SERIES_LIMIT 8

struct series_list ARRAY_OF(struct metric_series);

/* The series of one owner. They are few, so they are searched in turn. */
struct metric_storage {
    char *namespace;
    char *name;
    struct series_list series;
};

struct registry {
    pthread_mutex_t lock;
    struct table holdings;
};

struct registry *registry_create(void)
{
    struct registry *registry = NEW(struct registry);

    registry->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    return registry;
}

static void holding_destroy(struct metric_storage *holding)
{
    ARRAY_EACH (series, &holding->series) {
        free(series->labels);
        free(series->buckets);
    }
    ARRAY_DEINIT(&holding->series);
    free(holding->namespace);
    free(holding->name);
    free(holding);
}

void registry_destroy(struct registry *registry)
{
    TABLE_EACH (struct metric_storage, holding, &registry->holdings)
        holding_destroy(holding);
    table_deinit(&registry->holdings);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}

void registry_begin(struct registry *registry)
{
    pthread_mutex_lock(&registry->lock);
}

void registry_end(struct registry *registry)
{
    pthread_mutex_unlock(&registry->lock);
}

/* The process's series are filed by family, in a namespace that no object can have. */
static struct owner filed_under(struct owner owner, const struct metric_family *family)
{
    if (!owner.name)
        return (struct owner){"/", family->name};
    return (struct owner){owner.namespace ? owner.namespace : "", owner.name};
}

static uint64_t owner_hash(struct owner owner)
{
    return hash_text(owner.name, hash_text(owner.namespace, 0));
}

static bool holding_matches(const void *item, const void *key)
{
    const struct metric_storage *holding = item;
    const struct owner *owner = key;

    return text_equal(holding->name, owner->name) &&
           text_equal(holding->namespace, owner->namespace);
}

static struct metric_storage *holding_find(const struct registry *registry, struct owner owner)
{
    return table_find(&registry->holdings, owner_hash(owner), holding_matches, &owner);
}

static struct metric_storage *holding_open(struct registry *registry, struct owner owner)
{
    struct metric_storage *holding = holding_find(registry, owner);

    if (!holding) {
        holding = NEW(struct metric_storage);
        holding->namespace = memory_copy_text(owner.namespace);
        holding->name = memory_copy_text(owner.name);
        table_insert(&registry->holdings, owner_hash(owner), holding);
    }
    return holding;
}

static size_t label_count(const struct metric_family *family)
{
    size_t count = 0;

    while (count < LABEL_LIMIT && family->labels[count])
        count++;
    return count;
}

static bool series_matches(const struct metric_series *series, const struct series_key *key)
{
    const char *value = series->labels;

    if (series->family != key->family)
        return false;
    for (size_t i = 0; i < label_count(key->family); value += strlen(value) + 1, i++)
        if (!text_equal(value, key->labels[i]))
            return false;
    return true;
}

static void series_remove(struct metric_storage *holding, uint32_t index)
{
    free(holding->series.items[index].labels);
    free(holding->series.items[index].buckets);
    ARRAY_SWAP_REMOVE(&holding->series, index);
}

static struct metric_series *series_open(struct registry *registry, const struct series_key *key)
{
    struct metric_storage *holding = holding_open(registry, filed_under(key->owner, key->family));
    struct metric_series added = {.family = key->family};
    struct buffer labels = {0};

    ARRAY_EACH (series, &holding->series)
        if (series_matches(series, key)) {
            series->zeroed = false;
            return series;
        }
    /* A PodGroup can name one queue after another, without end. */
    for (uint32_t i = holding->series.count; *holding->namespace && key->owner.name && i-- > 0;)
        if (holding->series.items[i].family == key->family)
            series_remove(holding, i);
    for (size_t i = 0; i < label_count(key->family); i++)
        buffer_append(&labels, key->labels[i], strlen(key->labels[i]) + 1);
    added.labels_size = labels.size + 1;
    added.labels = memory_copy(buffer_text(&labels), added.labels_size);
    buffer_deinit(&labels);
    if (key->family->type == FAMILY_HISTOGRAM)
        added.buckets = NEW_ARRAY(int64_t, key->family->bound_count + 1);
    ARRAY_PUSH(&holding->series, added);
    return &holding->series.items[holding->series.count - 1];
}

void registry_set(struct registry *registry, struct series_key key, double value)
{
    registry_begin(registry);
    series_open(registry, &key)->value = value;
    registry_end(registry);
}

void registry_add(struct registry *registry, struct series_key key, double amount)
{
    registry_begin(registry);
    series_open(registry, &key)->value += amount;
    registry_end(registry);
}

void registry_observe(struct registry *registry, struct series_key key, double value)
{
    size_t bucket = 0;

    ASSERT(key.family->type == FAMILY_HISTOGRAM);
    while (bucket < key.family->bound_count && value > key.family->bounds[bucket])
        bucket++;

    registry_begin(registry);
    struct metric_series *series = series_open(registry, &key);
    series->value += value;
    series->buckets[bucket]++;
    registry_end(registry);
}

void registry_zero(struct registry *registry, const struct metric_family *family,
                   struct owner owner)
{
    registry_begin(registry);
    struct metric_storage *holding = holding_find(registry, filed_under(owner, family));
    uint32_t unused = 0;
    for (uint32_t i = holding ? holding->series.count : 0; i-- > 0;) {
        struct metric_series *series = &holding->series.items[i];

        if (series->family != family)
            continue;
        series->value = 0;
        if (series->zeroed && ++unused > ZEROED_SERIES_LIMIT)
            series_remove(holding, i);
        else
            series->zeroed = true;
    }
    registry_end(registry);
}

void registry_forget(struct registry *registry, struct owner owner)
{
    ASSERT(owner.name);
    owner = filed_under(owner, NULL);

    registry_begin(registry);
    struct metric_storage *holding = holding_find(registry, owner);
    if (holding) {
        table_remove(&registry->holdings, owner_hash(owner), holding);
        holding_destroy(holding);
    }
    registry_end(registry);
}

/* Rendering. */

static struct series_list copy_series(struct registry *registry, struct arena *arena)
{
    struct series_list copies = {0};

    registry_begin(registry);
    TABLE_EACH (struct metric_storage, holding, &registry->holdings)
        ARRAY_EACH (series, &holding->series) {
            struct metric_series copy = *series;

            copy.labels = arena_copy(arena, series->labels, series->labels_size);
            if (series->buckets)
                copy.buckets = arena_copy(arena, series->buckets,
                                          (series->family->bound_count + 1) * sizeof(int64_t));
            ARRAY_PUSH(&copies, copy);
        }
    registry_end(registry);
    return copies;
}

/* Series of one family have equally many NULs, so neither's labels are a prefix of the other's. */
static int series_order(const void *left_item, const void *right_item)
{
    const struct metric_series *left = left_item, *right = right_item;

    if (left->family != right->family)
        return strcmp(left->family->name, right->family->name);
    return memcmp(left->labels, right->labels, MINIMUM(left->labels_size, right->labels_size) - 1);
}

static void append_number(struct buffer *out, double value)
{
    if (isfinite(value))
        json_write_real(out, value);
    else
        buffer_append_text(out, isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
}

static void append_label_value(struct buffer *out, const char *value)
{
    for (;;) {
        size_t plain = strcspn(value, "\\\"\n");

        buffer_append(out, value, plain);
        if (!value[plain])
            return;
        buffer_printf(out, "\\%c", value[plain] == '\n' ? 'n' : value[plain]);
        value += plain + 1;
    }
}

/* A line up to its value. `bound` is NULL but for a bucket. */
static void append_name(struct buffer *out, const struct metric_series *series, const char *suffix,
                        const double *bound)
{
    size_t count = label_count(series->family);
    const char *value = series->labels;

    buffer_append_text(out, series->family->name);
    buffer_append_text(out, suffix);
    for (size_t i = 0; i < count; value += strlen(value) + 1, i++) {
        buffer_append_text(out, i ? "\"," : "{");
        buffer_append_text(out, series->family->labels[i]);
        buffer_append_text(out, "=\"");
        append_label_value(out, value);
    }
    if (bound) {
        buffer_append_text(out, count ? "\",le=\"" : "{le=\"");
        append_number(out, *bound);
    }
    buffer_append_text(out, count || bound ? "\"} " : " ");
}

static void append_series(struct buffer *out, const struct metric_series *series)
{
    const struct metric_family *family = series->family;
    int64_t count = 0;

    for (size_t i = 0; series->buckets && i <= family->bound_count; i++) {
        double bound = i < family->bound_count ? family->bounds[i] : INFINITY;

        count += series->buckets[i];
        append_name(out, series, "_bucket", &bound);
        buffer_printf(out, "%" PRId64 "\n", count);
    }
    append_name(out, series, series->buckets ? "_sum" : "", NULL);
    append_number(out, series->value);
    buffer_append_text(out, "\n");
    if (series->buckets) {
        append_name(out, series, "_count", NULL);
        buffer_printf(out, "%" PRId64 "\n", count);
    }
}

void registry_render(struct registry *registry, struct buffer *out)
{
    static const char *const type_names[] = {"gauge", "counter", "histogram"};
    struct arena arena = {0};
    struct series_list all = copy_series(registry, &arena);
    const struct metric_series *previous = NULL;

    ARRAY_SORT(&all, series_order);
    ARRAY_EACH (series, &all) {
        if (series + 1 < all.items + all.count && !series_order(series, series + 1)) {
            series[1].value += series->value;
            continue;
        }
        if (!previous || series->family != previous->family)
            buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", series->family->name,
                          series->family->help, series->family->name,
                          type_names[series->family->type]);
        previous = series;
        append_series(out, series);
    }
    ARRAY_DEINIT(&all);
    arena_deinit(&arena);
}
