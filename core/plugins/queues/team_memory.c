#include "core/plugins/queues/team_memory.h"

#include "core/base/timestamp.h"
#include "core/model/plugin_memory.h"

const char *team_key(struct arena *arena, const struct instance *owner, const char *queue,
                     const char *namespace)
{
    return arena_printf(arena, "%s/team/%s/%s", owner->plugin->name, queue, namespace);
}

static void forget_old(const struct instance *owner, const struct ended_run *run, int64_t keep_ms,
                       struct doc *changes)
{
    const char *swept = arena_printf(run->scratch, "%s/swept", owner->plugin->name);
    int64_t today = run->time_ms / DAY_MS;

    if (doc_integer(plugin_memory_get(run->memory, swept), -1) == today)
        return;
    doc_add(run->scratch, changes, swept, doc_of_integer(today));

    struct text_list keys = plugin_memory_keys(
        run->memory, arena_printf(run->scratch, "%s/team/", owner->plugin->name), run->scratch);
    ARRAY_EACH (key, &keys)
        if (doc_integer(doc_get(plugin_memory_get(run->memory, *key), TEAM_MEMORY_TIME), 0) <
            run->time_ms - keep_ms)
            doc_add(run->scratch, changes, arena_copy_text(run->scratch, *key), (struct doc){0});
}

void team_remember(const struct instance *owner, const struct ended_run *run, const char *key,
                   struct doc entry, int64_t keep_ms)
{
    struct doc changes = DOC_EMPTY_MAP;

    forget_old(owner, run, keep_ms, &changes);
    doc_put(run->scratch, &entry, TEAM_MEMORY_TIME, doc_of_integer(run->time_ms));
    doc_put(run->scratch, &changes, key, entry);
    plugin_memory_change(run->memory, &changes);
}
