#include "watchers/conf/device_config.h"

#include "conf/yaml.h"
#include "core/record/device_keys.h"

bool device_config_parse(struct arena *arena, struct doc *config_map, struct error *error)
{
    struct doc *value = doc_edit(doc_edit(config_map, "data"), DEVICE_CONFIG_KEY);
    struct doc config;

    if (!doc_is(value, DOC_STRING))
        return true;
    if (!yaml_parse(arena, DEVICE_CONFIG_KEY, (struct bytes){value->text, value->count}, &config,
                    error))
        return false;

    struct doc *vnpus = doc_edit(&config, "vnpus");
    if (doc_is(vnpus, DOC_LIST))
        doc_put(arena, vnpus, "configs", *vnpus);
    *value = config;
    return true;
}
