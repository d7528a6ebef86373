/* scheduler_conf.h - the scheduler's conf and its queue policies, read and checked as one.
 *
 * Invariants:
 *   1. One invalid file rejects them all: the record then has a `rejection`.
 *   2. No password is in the record or the findings.
 *   3. Loading has no effect on anything else.
 *
 * Each loader initialises `conf`; release it with scheduler_conf_deinit() whatever the result. */
#ifndef TEPHRA_CONF_SCHEDULER_CONF_H
#define TEPHRA_CONF_SCHEDULER_CONF_H

#include "core/base/error.h"
#include "core/conf_check.h"
#include "core/record/record.h"

/* The global conf's name in a folder or a ConfigMap. */
#define SCHEDULER_CONF_NAME "volcano-scheduler.conf"

struct conf_finding {
    enum severity severity;
    const char *file;
    uint32_t line;
    const char *message;
    const char *text; /* FILE:LINE: message */
};

struct conf_finding_list ARRAY_OF(struct conf_finding);

struct scheduler_conf {
    struct config_record record;
    struct conf_finding_list findings; /* By file, then line. */
    /* A list of the documents of record.files with their passwords: only for connecting. */
    struct doc unredacted;
    struct arena arena; /* Holds all of the above. */
};

/* `path` is the global conf, a folder with SCHEDULER_CONF_NAME in it, or a file with the ConfigMap.
 * The files beside a conf are read as policies for a folder, or if `policies` is set. It fails only
 * if a file cannot be read; the record then has that as its rejection too. */
MUST_CHECK bool scheduler_conf_read(struct scheduler_conf *conf, const char *path, bool policies,
                                    struct error *error);
/* From a ConfigMap's `data`, whose other keys are policies. Findings name their place as
 * "FILE:LINE: KEY:LINE", where `file` holds the ConfigMap, or as "KEY:LINE" if it is NULL. */
void scheduler_conf_of_data(struct scheduler_conf *conf, const char *file, const struct doc *data);
/* A global conf alone. `name` is for findings. */
void scheduler_conf_of_text(struct scheduler_conf *conf, const char *name, const char *text);
void scheduler_conf_built_in(struct scheduler_conf *conf);
void scheduler_conf_deinit(struct scheduler_conf *conf);

static inline bool scheduler_conf_accepted(const struct scheduler_conf *conf)
{
    return !*conf->record.rejection;
}

/* Whether recording `conf` would only repeat `record`, which may be NULL: the same files, texts
 * and rejection. A change of password alone is no difference. */
bool scheduler_conf_same(const struct scheduler_conf *conf, const struct config_record *record);

#endif
