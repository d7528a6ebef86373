/* survey.h - what in a live cluster tephra would not honour. It only reads. */
#ifndef TEPHRA_TOOLS_CLI_SURVEY_SURVEY_H
#define TEPHRA_TOOLS_CLI_SURVEY_SURVEY_H

#include "conf/kubeconfig.h"
#include "core/record/record.h"

struct concern {
    const char *kind;
    const char *namespace;
    const char *name;
    const char *code; /* Stable: invalid, unsupported or unknown-policy. */
    const char *message;
};

struct survey {
    size_t objects;
    struct ARRAY_OF(struct concern) concerns; /* By kind, namespace and name. */
    struct text_list unchecked;               /* Kinds that the user may not list. */
};

struct survey_request {
    struct kubeconfig_request connection;
    const char *version;
    struct settings settings;
    const struct config_record *conf; /* Its policies are those that queues may name. */
};

MUST_CHECK bool survey_cluster(struct arena *arena, const struct survey_request *request,
                               struct survey *survey, struct error *error);

#endif
