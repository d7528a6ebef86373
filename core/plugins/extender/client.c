#include "core/extender_client.h"

#include <string.h>

bool config_has_extender(const struct config_record *config)
{
    for (uint32_t i = 0; config && i < config->files.count; i++)
        DOC_EACH_ITEM (tier, doc_get(&config->files.items[i].document, "tiers"))
            if (doc_find(doc_get(tier, "plugins"), "name", EXTENDER_NAME))
                return true;
    return false;
}

const char *extender_url(struct arena *arena, const char *url_prefix, const char *path)
{
    size_t length = strlen(url_prefix);

    while (length && url_prefix[length - 1] == '/')
        length--;
    return arena_printf(arena, "%s/%s", arena_copy_span(arena, url_prefix, length), path);
}
