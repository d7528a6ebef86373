#include "tools/api/tenant_view.h"

#include "core/base/text.h"

#define HIDDEN_NAME "another namespace's job"
#define FIXED_WORDS "count/pods affinity/selector" /* Kubernetes' own, which look like names. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"

struct viewer {
    struct arena *arena;
    const struct visible_map *table;
    const char *namespace;
    struct buffer sentence;
};

static bool is_listed(const char *keys, const char *key)
{
    const size_t length = strlen(key);

    if (keys && text_equal(keys, "*"))
        return true;
    for (const char *at = keys; at && *at; at += strcspn(at, " "), at += *at == ' ')
        if (strcspn(at, " ") == length && !strncmp(at, key, length))
            return true;
    return false;
}

static bool is_own(const struct viewer *viewer, const char *name)
{
    return text_starts_with(name, viewer->namespace) && name[strlen(viewer->namespace)] == '/';
}

/* A namespace has neither dots nor capitals, unlike the first part of nvidia.com/gpu or Pod/w-0. */
static bool may_be_shown(const struct viewer *viewer, const char *word)
{
    const char *slash = strchr(word, '/');

    if (!slash || !word[1])
        return true;
    if (strchr(slash + 1, '/'))
        return is_own(viewer, slash + 1) && strchr(slash + 1, '/') == strrchr(word, '/');
    return is_own(viewer, word) || memchr(word, '.', (size_t)(slash - word)) ||
           (*word >= 'A' && *word <= 'Z') || is_listed(FIXED_WORDS, word);
}

static const char *visible_text(struct viewer *viewer, const char *text)
{
    if (!strchr(text, '/'))
        return text;
    buffer_clear(&viewer->sentence);
    while (*text) {
        size_t length = strspn(text, NAME_CHARACTERS);

        while (length && text[length - 1] == '.') /* A full stop. */
            length--;
        length = MAXIMUM(length, 1);

        const char *word = arena_copy_span(viewer->arena, text, length);

        buffer_append_text(&viewer->sentence, may_be_shown(viewer, word) ? word
                                              : *word == '/'             ? "(a path)"
                                                                         : HIDDEN_NAME);
        text += length;
    }
    return arena_copy_text(viewer->arena, buffer_text(&viewer->sentence));
}

static const struct visible_map *find_map(const struct viewer *viewer,
                                          const struct visible_map *parent, const char *key)
{
    const size_t length = strlen(parent->path);

    for (const struct visible_map *map = viewer->table; map->path; map++)
        if (text_starts_with(map->path, parent->path) && *map->path &&
            (!length || map->path[length] == '.') &&
            text_equal(map->path + length + (length > 0), key))
            return map;
    return NULL;
}

static bool copy_map(struct viewer *viewer, const struct visible_map *rule, const struct doc *map,
                     struct doc *copy);

/* False if nothing of it may be seen. */
static bool copy_value(struct viewer *viewer, const struct visible_map *parent, const char *key,
                       const struct doc *value, struct doc *copy)
{
    struct doc item_copy;

    *copy = *value;
    switch (value->type) {
    case DOC_BOOLEAN:
    case DOC_INTEGER:
    case DOC_REAL:
        return true;
    case DOC_STRING:
        *copy = doc_of_text(visible_text(viewer, value->text));
        if (is_listed(parent->names, key) && !is_own(viewer, value->text))
            *copy = doc_of_text(HIDDEN_NAME);
        return is_listed(parent->texts, key) || is_listed(parent->names, key);
    case DOC_LIST:
        *copy = DOC_EMPTY_LIST;
        DOC_EACH_ITEM (item, value)
            if (copy_value(viewer, parent, key, item, &item_copy))
                doc_push(viewer->arena, copy, item_copy);
        return copy->count || !value->count;
    case DOC_MAP:
        return copy_map(viewer, find_map(viewer, parent, key), value, copy);
    default:
        return false;
    }
}

static bool copy_map(struct viewer *viewer, const struct visible_map *rule, const struct doc *map,
                     struct doc *copy)
{
    const struct doc *namespace = doc_get(map, "namespace");
    struct doc value;

    if (!rule || (namespace && !text_equal(doc_text(namespace), viewer->namespace)))
        return false;
    *copy = DOC_EMPTY_MAP;
    DOC_EACH_MEMBER (member, map)
        if (may_be_shown(viewer, member->key) &&
            copy_value(viewer, rule, member->key, &member->value, &value))
            doc_add(viewer->arena, copy, member->key, value);
    return true;
}

bool tenant_view(struct arena *arena, const struct visible_map *table, const char *namespace,
                 const struct doc *answer, struct doc *view)
{
    struct viewer viewer = {arena, table, namespace, {0}};

    ASSERT(*namespace && !*table->path);

    const bool visible = doc_get(answer, "namespace") && copy_map(&viewer, table, answer, view);

    buffer_deinit(&viewer.sentence);
    return visible;
}
