#include "core/plugins/nodes/survey.h"

#include <string.h>

/* Each memo may take this much, plus the room of a few arrays over all nodes. */
enum {
    MEMO_BASE_BYTES = 1 << 20,
    MEMO_BYTES_PER_NODE = 256,
};

static void memo_clear(struct memo *memo)
{
    holder_release(&memo->holder);
    memo->holder.pool = &memo->pool;
    memo->bytes = 0;
}

static void *memo_get(struct memo *memo, const struct buffer *key, size_t size, size_t parts_size,
                      bool *fresh)
{
    static const char type[] = "result";
    void *result = hold_shared(&memo->holder, type, buffer_bytes(key), size, fresh);

    memo->bytes += sizeof(result) + (*fresh ? size + key->size + parts_size : 0);
    return result;
}

void survey_open(struct survey *survey, struct cycle *cycle)
{
    if (!survey->cycle || survey->maps_epoch != cycle->columns->epoch)
        memo_clear(&survey->maps);
    memo_clear(&survey->counts);
    survey->maps_epoch = cycle->columns->epoch;
    survey->cycle = cycle;
}

void survey_deinit(struct survey *survey)
{
    memo_clear(&survey->counts);
    memo_clear(&survey->maps);
    pool_deinit(&survey->counts.pool);
    pool_deinit(&survey->maps.pool);
    arena_deinit(&survey->scratch);
    buffer_deinit(&survey->key);
    *survey = (struct survey){0};
}

void survey_begin(struct survey *survey)
{
    const struct cycle *cycle = survey->cycle;
    size_t limit = MEMO_BASE_BYTES + (size_t)MEMO_BYTES_PER_NODE * cycle->columns->nodes.count;
    bool drop_maps = cycle->request->plain || survey->maps.bytes > limit;

    arena_reset(&survey->scratch);
    if (drop_maps || survey->counts.bytes > limit)
        memo_clear(&survey->counts);
    if (drop_maps)
        memo_clear(&survey->maps);
}

void survey_key_start(struct survey *survey, char type)
{
    buffer_clear(&survey->key);
    buffer_append(&survey->key, &type, 1);
}

void survey_key_number(struct survey *survey, uint64_t number)
{
    buffer_append(&survey->key, &number, sizeof(number));
}

void survey_key_text(struct survey *survey, const char *text)
{
    buffer_append(&survey->key, text, strlen(text) + 1);
}

void survey_key_selector(struct survey *survey, const struct selector *selector)
{
    survey_key_number(survey, selector->never ? UINT64_MAX : selector->requirements.count);
    if (selector->never)
        return;
    ARRAY_EACH (requirement, &selector->requirements) {
        survey_key_text(survey, requirement->key);
        survey_key_number(survey,
                          (uint64_t)requirement->operation << 32 | requirement->values.count);
        ARRAY_EACH (value, &requirement->values)
            survey_key_text(survey, *value);
    }
}

void *survey_keep(struct survey *survey, size_t size, size_t parts_size, bool *fresh)
{
    return memo_get(&survey->maps, &survey->key, size, parts_size, fresh);
}

static void number_domains(struct survey *survey, struct domain_map *map, const char *key)
{
    struct table seen = {0};

    ARRAY_EACH (node, &survey->cycle->columns->nodes) {
        const char *value = labels_get((*node)->machine.labels, key);
        struct {
            const char *value;
            uint32_t number;
        } *domain = value ? table_find_named(&seen, value) : NULL;

        if (value && !domain) {
            domain = arena_allocate(&survey->scratch, 1, sizeof(*domain));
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

const struct domain_map *survey_map(struct survey *survey, const char *topology_key)
{
    uint32_t node_count = survey->cycle->columns->nodes.count;
    bool fresh;

    survey_key_start(survey, 'm');
    if (topology_key)
        survey_key_text(survey, topology_key);

    struct domain_map *map =
        survey_keep(survey, sizeof(*map), node_count * sizeof(uint32_t), &fresh);
    if (!fresh)
        return map;
    map->of_node = ARENA_ARRAY(&map->shared.holder.arena, uint32_t, node_count);
    map->blank = NO_DOMAIN;
    if (topology_key)
        number_domains(survey, map, topology_key);
    else
        for (; map->count < node_count; map->count++)
            map->of_node[map->count] = map->count;
    return map;
}

struct headcount *survey_count(struct survey *survey, const struct domain_map *map, bool *fresh)
{
    uint64_t clock = survey->cycle->model->census.clock;
    size_t size = map->count * sizeof(int64_t);

    survey_key_number(survey, map->shared.serial);

    struct headcount *headcount =
        memo_get(&survey->counts, &survey->key, sizeof(*headcount) + size, 0, fresh);
    if (!*fresh && clock - headcount->clock <= CENSUS_LOG_LENGTH)
        return headcount;
    headcount->map = map;
    headcount->by_domain = (int64_t *)(headcount + 1);
    if (headcount->occupied)
        memset(headcount->by_domain, 0, size);
    headcount->occupied = 0;
    headcount->clock = clock;
    *fresh = true;
    return headcount;
}

const struct view_change *headcount_next(const struct survey *survey, struct headcount *headcount)
{
    const struct census *census = &survey->cycle->model->census;

    if (headcount->clock == census->clock)
        return NULL;
    return &census->log[headcount->clock++ % CENSUS_LOG_LENGTH];
}

void headcount_add(struct headcount *headcount, uint32_t domain, int64_t amount)
{
    if (domain == NO_DOMAIN)
        return;
    headcount->occupied -= headcount->by_domain[domain] != 0;
    headcount->by_domain[domain] += amount;
    headcount->occupied += headcount->by_domain[domain] != 0;
}

struct task_list survey_candidates(struct survey *survey, const struct selector *selector,
                                   const char *namespace)
{
    struct cycle *cycle = survey->cycle;

    return cycle->request->plain ? census_everyone(cycle->model, &survey->scratch)
                                 : census_find(cycle->model, selector, namespace, &survey->scratch);
}
