/* device_config.h - which ConfigMap a conf takes its devices' configuration from. */
#ifndef TEPHRA_CORE_DEVICE_CONFIG_H
#define TEPHRA_CORE_DEVICE_CONFIG_H

#include "core/record/record.h"

struct device_config_name {
    const char *namespace;
    const char *name;
};

/* The one that the first conf to need one names, borrowing its texts; else both are "". */
struct device_config_name device_config_needed_by(const struct config_record *config);

#endif
