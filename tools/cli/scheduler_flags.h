/* scheduler_flags.h - vc-scheduler's flags and feature gates, and tephra's own beside them.
 *
 * A command that declares `.scheduler` finds all this checked in `call->scheduler`, with the log
 * configured. A text that was not given is NULL, unless it has a default. */
#ifndef TEPHRA_TOOLS_CLI_SCHEDULER_FLAGS_H
#define TEPHRA_TOOLS_CLI_SCHEDULER_FLAGS_H

#include "conf/flags.h"
#include "core/record/settings.h"
#include "tools/scheduler/http/http.h"
#include "watchers/system/log.h"

enum journal_objects {
    JOURNAL_OBJECTS_KEPT,
    JOURNAL_OBJECTS_FULL,
};

enum on_damage {
    ON_DAMAGE_STOP,
    ON_DAMAGE_SET_ASIDE,
};

struct scheduler_options {
    /* With the gates of a current API server; scheduler_settings() gives those of another. */
    struct settings settings;
    struct text_list feature_gates; /* Name=bool, as given. */
    bool fixed_period;
    bool live;                  /* For a real cluster. */
    const char *plugins_folder; /* Refused. */

    struct {
        const char *path;
        bool required; /* --disable-default-scheduler-config */
        bool policies; /* The gate SchedulingPolicy. */
    } conf;

    struct {
        enum journal_objects objects;
        int64_t retain_ms;      /* 0: no limit. */
        int64_t max_size_bytes; /* 0: no limit. */
        const char *archive;
        enum on_damage on_damage;
    } journal;

    struct {
        const char *kubeconfig;
        const char *context;
        const char *master;
        double qps;
        int64_t burst;
        bool watch_workloads; /* The gate WorkLoadSupport. */
    } api;

    struct {
        bool enabled; /* Never with --dry-run. */
        const char *name;
        const char *namespace;
        const char *deprecated_namespace; /* Already copied to `namespace`. */
        int64_t lease_duration_ms;
        int64_t renew_deadline_ms;
        int64_t retry_period_ms;
    } election;

    struct http_options http;

    struct {
        enum log_format format;
        int64_t verbosity;
    } log;
};

/* The settings for a start record, against an API server of Kubernetes 1.`minor_version`. */
struct settings scheduler_settings(const struct scheduler_options *options, int64_t minor_version);

/* For the command line's own use. */

/* The first SCHEDULER_DECIDING_TABLES matter to a simulation too. Ends in NULL. */
extern const struct flag_table *const SCHEDULER_FLAG_TABLES[];
#define SCHEDULER_DECIDING_TABLES 2

/* Ready for the tables. `live`: for a real cluster. */
struct scheduler_options *scheduler_options_create(struct arena *arena, bool live);
/* Checks the parsed flags against each other, and logs those that mean nothing here. */
MUST_CHECK bool scheduler_options_finish(struct arena *arena, struct scheduler_options *options,
                                         const struct text_list *given, struct error *error);

#endif
