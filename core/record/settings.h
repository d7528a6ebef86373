/* settings.h - the flags and feature gates that can alter a decision. Each start records them. */
#ifndef TEPHRA_CORE_RECORD_SETTINGS_H
#define TEPHRA_CORE_RECORD_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/array.h"

/* Raise it with any change that can alter a decision. */
#define RULES_REVISION 2

enum sharding_mode {
    SHARDING_NONE,
    SHARDING_HARD,
    SHARDING_SOFT,
};

struct settings {
    struct text_list scheduler_names;
    struct text_list node_selectors; /* key:value; a node needs any one. */
    struct text_list ignored_provisioners;
    const char *default_queue;
    const char *shard_name;
    enum sharding_mode sharding_mode;
    int64_t period_ms;
    int64_t late_write_ms;            /* A write commits within this long, or never. */
    int64_t max_evictions_per_minute; /* 0: no limit. */
    int64_t utc_offset_ms;            /* Of local time, for tdm's windows. */
    bool dry_run;
    bool priority_classes;
    bool disruption_budgets;
    bool csi_storage;
    bool in_place_resize;
    bool pod_level_resources;
    bool queue_admission_gates;
};

/* vc-scheduler's defaults, on a current API server. Lists and texts are static: replace them. */
struct settings settings_default(void);

#endif
