#include "core/plugins/nodes/fixed_scores.h"

#include "core/search/searcher.h"

#define MEBIBYTE (INT64_C(1) << 20)

struct image_holding {
    const char *image;
    int64_t size_bytes; /* As the first node by name reports it. */
    struct ARRAY_OF(uint32_t) nodes;
};

/* Which nodes have each image. */
struct image_index {
    uint64_t epoch;
    struct arena arena;
    struct table by_image;
};

void fixed_scores_drop(struct instance *self)
{
    struct image_index *index = self->cache;

    if (index) {
        table_deinit(&index->by_image);
        arena_deinit(&index->arena);
    }
    free(index);
    self->cache = NULL;
}

static void index_image(struct image_index *index, const struct image *image, uint32_t node)
{
    struct image_holding *holding = table_find_named(&index->by_image, image->name);

    if (!holding) {
        holding = ARENA_NEW(&index->arena, struct image_holding);
        *holding = (struct image_holding){image->name, .size_bytes = image->size_bytes};
        table_insert_named(&index->by_image, holding);
    }
    if (!holding->nodes.count || holding->nodes.items[holding->nodes.count - 1] != node)
        ARENA_PUSH(&index->arena, &holding->nodes, node);
}

static const struct image_index *image_index(struct instance *self)
{
    const struct columns *columns = self->cycle->columns;
    struct image_index *index = self->cache;

    if (index && index->epoch == columns->epoch)
        return index;
    fixed_scores_drop(self);
    index = self->cache = NEW(struct image_index);
    index->epoch = columns->epoch;
    ARRAY_EACH (node, &columns->nodes)
        ARRAY_EACH (image, &(*node)->machine.images)
            index_image(index, image, (*node)->index);
    return index;
}

/* An image counts for less the fewer nodes have it, or all its pods would crowd onto those. */
static void score_images(struct instance *self, const struct constraints *constraints,
                         struct fixed_scores *scores)
{
    const int64_t lowest = 23 * MEBIBYTE;
    const int64_t highest = 1000 * MEBIBYTE * constraints->container_count;
    uint32_t node_count = self->cycle->columns->nodes.count;
    int64_t *sums = NULL;

    ARRAY_EACH (image, &constraints->images) {
        const struct image_holding *holding =
            table_find_named(&image_index(self)->by_image, *image);

        if (!holding || !constraints->container_count)
            continue;

        double worth = (double)holding->size_bytes * ((double)holding->nodes.count / node_count);
        sums = sums ? sums : NEW_ARRAY(int64_t, node_count);
        ARRAY_EACH (node, &holding->nodes)
            sums[*node] += (int64_t)MAXIMUM(MINIMUM(worth, (double)highest), 0);
    }
    for (uint32_t i = 0; sums && i < node_count; i++)
        if (sums[i] > lowest) {
            scores->nodes[i].images =
                (int32_t)(100 * (MINIMUM(sums[i], highest) - lowest) / (highest - lowest));
            scores->any_image = true;
        }
    free(sums);
}

static void score_node(const struct constraints *constraints, const struct node *node,
                       struct fixed_scores *scores)
{
    struct fixed_score *score = &scores->nodes[node->index];

    ARRAY_EACH (preference, &constraints->preferences)
        if (node_term_matches(&preference->term, node->machine.labels, node->name))
            score->preference += preference->weight;
    ARRAY_EACH (taint, &node->machine.taints)
        score->taints +=
            taint->effect == EFFECT_PREFER_NO_SCHEDULE && !constraints_tolerate(constraints, taint);
    scores->any_preference |= score->preference != 0;
    scores->any_taint |= score->taints != 0;
}

static bool any_image_is_held(struct instance *self, const struct constraints *constraints)
{
    ARRAY_EACH (image, &constraints->images)
        if (table_find_named(&image_index(self)->by_image, *image))
            return true;
    return false;
}

const struct fixed_scores *fixed_scores_get(struct instance *self,
                                            const struct constraints *constraints)
{
    static const struct fixed_scores none;
    const struct node_list *nodes = &self->cycle->columns->nodes;
    const bool scores_nodes =
        constraints->preferences.count || self->cycle->columns->any_soft_taint;

    if (!scores_nodes && !any_image_is_held(self, constraints))
        return &none;

    bool fresh;
    struct fixed_scores *scores =
        searcher_note(self->cycle->searcher, self, constraints->shared.serial,
                      sizeof(*scores) + nodes->count * sizeof(scores->nodes[0]), &fresh);
    if (!fresh)
        return scores;
    ARRAY_EACH (preference, &constraints->preferences)
        scores->invalid |= preference->weight && node_term_is_invalid(&preference->term);
    if (scores_nodes)
        ARRAY_EACH (node, nodes)
            score_node(constraints, *node, scores);
    score_images(self, constraints, scores);
    return scores;
}
