/* device_config.h - the device ConfigMap's text, made a document for the core, which reads no YAML.
 */
#ifndef TEPHRA_WATCHERS_CONF_DEVICE_CONFIG_H
#define TEPHRA_WATCHERS_CONF_DEVICE_CONFIG_H

#include "core/base/doc.h"
#include "core/base/error.h"

/* Replaces the text under device-config.yaml, if the ConfigMap has any, by what it says. A plain
 * list of `vnpus` moves to `vnpus.configs`. After a failure the ConfigMap is as it was. */
MUST_CHECK bool device_config_parse(struct arena *arena, struct doc *config_map,
                                    struct error *error);

#endif
