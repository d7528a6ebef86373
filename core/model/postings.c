#include "core/model/postings.h"

struct posting {
    struct label label;
    struct table items;
};

static uint64_t label_hash(struct label label)
{
    return hash_bytes(&label, sizeof(label), 0);
}

static bool has_label(const void *item, const void *key)
{
    const struct label *label = item;
    const struct label *wanted = key;

    return label->key == wanted->key && label->value == wanted->value;
}

static struct posting *find_posting(const struct postings *postings, struct label label)
{
    return table_find(&postings->sets, label_hash(label), has_label, &label);
}

void postings_add(struct postings *postings, struct label label, void *item)
{
    struct posting *posting = find_posting(postings, label);

    if (!posting) {
        posting = NEW(struct posting);
        posting->label = label;
        table_insert(&postings->sets, label_hash(label), posting);
    }
    set_add(&posting->items, item);
}

void postings_remove(struct postings *postings, struct label label, const void *item)
{
    struct posting *posting = find_posting(postings, label);

    if (!posting)
        return;
    set_remove(&posting->items, item);
    if (!posting->items.count) {
        table_remove(&postings->sets, label_hash(label), posting);
        free(posting);
    }
}

const struct table *postings_find(const struct postings *postings, struct label label)
{
    static const struct table empty;
    const struct posting *posting = find_posting(postings, label);

    return posting ? &posting->items : &empty;
}

void postings_deinit(struct postings *postings)
{
    TABLE_EACH (struct posting, posting, &postings->sets) {
        table_deinit(&posting->items);
        free(posting);
    }
    table_deinit(&postings->sets);
}

/* The least crowded, so that {app: train, job: j7} is soon filed by its job. */
static const struct requirement *choose_anchor(const struct selector_index *index,
                                               const struct selector *selector)
{
    const struct requirement *anchor = NULL;
    size_t least = SIZE_MAX;

    ARRAY_EACH (requirement, &selector->requirements) {
        size_t crowd = 0;

        if (requirement->operation != OPERATION_IN)
            continue;
        ARRAY_EACH (value, &requirement->values)
            crowd +=
                postings_find(&index->anchored, (struct label){requirement->key, *value})->count;
        if (crowd < least) {
            least = crowd;
            anchor = requirement;
        }
    }
    return anchor;
}

const struct requirement *selector_index_add(struct selector_index *index,
                                             const struct selector *selector, void *item)
{
    const struct requirement *anchor = choose_anchor(index, selector);

    if (!anchor) {
        set_add(&index->loose, item);
        return NULL;
    }
    ARRAY_EACH (value, &anchor->values)
        postings_add(&index->anchored, (struct label){anchor->key, *value}, item);
    return anchor;
}

void selector_index_remove(struct selector_index *index, const struct requirement *anchor,
                           const void *item)
{
    if (!anchor) {
        set_remove(&index->loose, item);
        return;
    }
    ARRAY_EACH (value, &anchor->values)
        postings_remove(&index->anchored, (struct label){anchor->key, *value}, item);
}

struct item_list selector_index_find(const struct selector_index *index,
                                     const struct labels *labels, struct arena *arena)
{
    struct item_list found = {0};

    for (uint32_t i = 0; i < labels->count && index->anchored.sets.count; i++) {
        const struct table *set = postings_find(&index->anchored, labels->items[i]);

        TABLE_EACH (void, item, set)
            ARENA_PUSH(arena, &found, item);
    }
    TABLE_EACH (void, item, &index->loose)
        ARENA_PUSH(arena, &found, item);
    return found;
}

void selector_index_deinit(struct selector_index *index)
{
    postings_deinit(&index->anchored);
    table_deinit(&index->loose);
}
