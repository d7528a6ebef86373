#include "core/record/assignment.h"

#include "core/base/text.h"

bool assignment_is_empty(const struct assignment *assignment)
{
    return !doc_count(&assignment->volumes) && !doc_count(&assignment->claims) &&
           !doc_count(&assignment->annotations) && !assignment->devices.count;
}

bool assignment_has_claims(const struct assignment *assignment)
{
    return doc_count(&assignment->claims);
}

struct assignment assignment_copy(struct arena *arena, const struct assignment *assignment)
{
    struct assignment copy = {.volumes = doc_copy(arena, &assignment->volumes),
                              .claims = doc_copy(arena, &assignment->claims),
                              .annotations = doc_copy(arena, &assignment->annotations),
                              .lock =
                                  arena_copy_text(arena, assignment->lock ? assignment->lock : ""),
                              .card_milli = assignment->card_milli};

    ARRAY_EACH (id, &assignment->devices)
        ARENA_PUSH(arena, &copy.devices, arena_copy_text(arena, *id));
    return copy;
}

void assignment_add_device(struct arena *arena, struct assignment *assignment, const char *id)
{
    struct text_list *ids = &assignment->devices;
    uint32_t at = ids->count;

    if (text_list_search(ids, id))
        return;
    ARENA_PUSH(arena, ids, id);
    for (; at && strcmp(ids->items[at - 1], id) > 0; at--)
        ids->items[at] = ids->items[at - 1];
    ids->items[at] = arena_copy_text(arena, id);
}

void assignment_annotate(struct arena *arena, struct assignment *assignment, const char *key,
                         const char *value)
{
    doc_put(arena, &assignment->annotations, arena_copy_text(arena, key),
            doc_of_text(arena_copy_text(arena, value)));
}
