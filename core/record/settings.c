#include "core/record/settings.h"

#include "core/base/timestamp.h"

struct settings settings_default(void)
{
    static const char *scheduler_names[] = {"volcano"};

    return (struct settings){
        .scheduler_names = {scheduler_names, 1, 1},
        .default_queue = "default",
        .shard_name = "volcano",
        .period_ms = SECOND_MS,
        .late_write_ms = 5 * SECOND_MS,
        .priority_classes = true,
        .disruption_budgets = true,
        .csi_storage = true,
        .in_place_resize = true,
        .pod_level_resources = true,
    };
}
