#include "core/plugins/nodes/domain_counts.h"

#include <string.h>

/* Each memo may take this much, plus the room of a few arrays over all nodes. */
enum {
    MEMO_BASE_BYTES = 1 << 20,
    MEMO_BYTES_PER_NODE = 256,
};

static void memo_clear(struct memo *memo)
{
    interner_release(&memo->interner);
    memo->interner.pool = &memo->pool;
    memo->bytes = 0;
}

static void *memo_get(struct memo *memo, const struct buffer *key, size_t size, size_t parts_size,
                      bool *fresh)
{
    static const char type[] = "result";
    void *result = intern_shared(&memo->interner, type, buffer_bytes(key), size, fresh);

    memo->bytes += sizeof(result) + (*fresh ? size + key->size + parts_size : 0);
    return result;
}

void domain_counts_open(struct domain_counts *counted_pods, struct cycle *cycle)
{
    if (!counted_pods->cycle || counted_pods->maps_epoch != cycle->columns->epoch)
        memo_clear(&counted_pods->maps);
    memo_clear(&counted_pods->counts);
    counted_pods->maps_epoch = cycle->columns->epoch;
    counted_pods->cycle = cycle;
}

void domain_counts_deinit(struct domain_counts *counted_pods)
{
    memo_clear(&counted_pods->counts);
    memo_clear(&counted_pods->maps);
    pool_deinit(&counted_pods->counts.pool);
    pool_deinit(&counted_pods->maps.pool);
    arena_deinit(&counted_pods->scratch);
    buffer_deinit(&counted_pods->key);
    *counted_pods = (struct domain_counts){0};
}

void domain_counts_begin(struct domain_counts *counted_pods)
{
    const struct cycle *cycle = counted_pods->cycle;
    size_t limit = MEMO_BASE_BYTES + (size_t)MEMO_BYTES_PER_NODE * cycle->columns->nodes.count;
    bool drop_maps = cycle->request->plain || counted_pods->maps.bytes > limit;

    arena_reset(&counted_pods->scratch);
    if (drop_maps || counted_pods->counts.bytes > limit)
        memo_clear(&counted_pods->counts);
    if (drop_maps)
        memo_clear(&counted_pods->maps);
}

void domain_counts_key_start(struct domain_counts *counted_pods, char type)
{
    buffer_clear(&counted_pods->key);
    buffer_append(&counted_pods->key, &type, 1);
}

void domain_counts_key_number(struct domain_counts *counted_pods, uint64_t number)
{
    buffer_append(&counted_pods->key, &number, sizeof(number));
}

void domain_counts_key_text(struct domain_counts *counted_pods, const char *text)
{
    buffer_append(&counted_pods->key, text, strlen(text) + 1);
}

void domain_counts_key_selector(struct domain_counts *counted_pods, const struct selector *selector)
{
    domain_counts_key_number(counted_pods,
                             selector->never ? UINT64_MAX : selector->requirements.count);
    if (selector->never)
        return;
    ARRAY_EACH (requirement, &selector->requirements) {
        domain_counts_key_text(counted_pods, requirement->key);
        domain_counts_key_number(counted_pods, (uint64_t)requirement->operation << 32 |
                                                   requirement->values.count);
        ARRAY_EACH (value, &requirement->values)
            domain_counts_key_text(counted_pods, *value);
    }
}

void *domain_counts_keep(struct domain_counts *counted_pods, size_t size, size_t parts_size,
                         bool *fresh)
{
    return memo_get(&counted_pods->maps, &counted_pods->key, size, parts_size, fresh);
}

static void number_domains(struct domain_counts *counted_pods, struct domain_map *map,
                           const char *key)
{
    struct table seen = {0};

    ARRAY_EACH (node, &counted_pods->cycle->columns->nodes) {
        const char *value = labels_get((*node)->machine.labels, key);
        struct {
            const char *value;
            uint32_t number;
        } *domain = value ? table_find_named(&seen, value) : NULL;

        if (value && !domain) {
            domain = arena_allocate(&counted_pods->scratch, 1, sizeof(*domain));
            domain->value = value;
            domain->number = map->count++;
            table_insert_named(&seen, domain);
            if (!*value)
                map->blank = domain->number;
        }
        map->of_node[(*node)->index] = domain ? domain->number : NO_DOMAIN;
        map->has_unlabelled |= !domain;
    }
    table_deinit(&seen);
}

static void find_only_nodes(struct domain_map *map, uint32_t node_count)
{
    uint32_t labelled = 0;

    for (uint32_t node = 0; node < node_count; node++)
        labelled += map->of_node[node] != NO_DOMAIN;
    if (labelled != map->count)
        return;
    map->only_node = ARENA_ARRAY(&map->shared.interner.arena, uint32_t, map->count);
    for (uint32_t node = 0; node < node_count; node++)
        if (map->of_node[node] != NO_DOMAIN)
            map->only_node[map->of_node[node]] = node;
}

const struct domain_map *domain_counts_map(struct domain_counts *counted_pods,
                                           const char *topology_key)
{
    uint32_t node_count = counted_pods->cycle->columns->nodes.count;
    bool fresh;

    domain_counts_key_start(counted_pods, 'm');
    if (topology_key)
        domain_counts_key_text(counted_pods, topology_key);

    struct domain_map *map =
        domain_counts_keep(counted_pods, sizeof(*map), 2 * sizeof(uint32_t) * node_count, &fresh);
    if (!fresh)
        return map;
    map->of_node = ARENA_ARRAY(&map->shared.interner.arena, uint32_t, node_count);
    map->blank = NO_DOMAIN;
    if (topology_key)
        number_domains(counted_pods, map, topology_key);
    else
        for (; map->count < node_count; map->count++)
            map->of_node[map->count] = map->count;
    find_only_nodes(map, node_count);
    return map;
}

struct headcount *domain_counts_count(struct domain_counts *counted_pods,
                                      const struct domain_map *map, bool *fresh)
{
    uint64_t clock = counted_pods->cycle->model->pod_index.clock;
    size_t size = map->count * sizeof(int64_t);

    domain_counts_key_number(counted_pods, map->shared.serial);

    struct headcount *headcount =
        memo_get(&counted_pods->counts, &counted_pods->key, sizeof(*headcount) + size, 0, fresh);
    if (!*fresh && clock - headcount->clock <= POD_INDEX_LOG_LENGTH)
        return headcount;
    headcount->map = map;
    headcount->by_domain = (int64_t *)(headcount + 1);
    ARRAY_EACH (domain, &headcount->occupied)
        headcount->by_domain[*domain] = 0;
    headcount->occupied.count = 0;
    headcount->clock = clock;
    *fresh = true;
    return headcount;
}

const struct view_change *headcount_next(const struct domain_counts *counted_pods,
                                         struct headcount *headcount)
{
    const struct pod_index *pod_index = &counted_pods->cycle->model->pod_index;

    if (headcount->clock == pod_index->clock)
        return NULL;
    return &pod_index->log[headcount->clock++ % POD_INDEX_LOG_LENGTH];
}

void headcount_add(struct headcount *headcount, uint32_t domain, int64_t amount)
{
    if (domain == NO_DOMAIN || !amount)
        return;
    if (!headcount->by_domain[domain])
        ARENA_PUSH(&headcount->shared.interner.arena, &headcount->occupied, domain);
    headcount->by_domain[domain] += amount;
    if (headcount->by_domain[domain])
        return;

    /* Most domains are emptied by an undo, and so were the last to be filled. */
    uint32_t *const last = &headcount->occupied.items[--headcount->occupied.count];
    uint32_t *emptied = last;
    while (*emptied != domain)
        emptied--;
    *emptied = *last;
}

struct task_list domain_counts_candidates(struct domain_counts *counted_pods,
                                          const struct selector *selector, const char *namespace)
{
    struct cycle *cycle = counted_pods->cycle;

    return cycle->request->plain
               ? pod_index_everyone(cycle->model, &counted_pods->scratch)
               : pod_index_find(cycle->model, selector, namespace, &counted_pods->scratch);
}
