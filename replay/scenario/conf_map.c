#include "replay/scenario/conf_map.h"

struct doc conf_map_of(struct arena *arena, const struct config_record *config)
{
    struct doc map = DOC_EMPTY_MAP;

    doc_add(arena, &map, "apiVersion", doc_of_text("v1"));
    doc_add(arena, &map, "kind", doc_of_text("ConfigMap"));
    *doc_open(arena, &map, "metadata.name") = doc_of_text("volcano-scheduler-configmap");
    *doc_open(arena, &map, "metadata.namespace") = doc_of_text("volcano-system");
    ARRAY_EACH (file, &config->files)
        doc_put(arena, doc_open(arena, &map, "data"),
                *file->name ? file->name : "volcano-scheduler.conf", doc_of_text(file->text));
    return map;
}
