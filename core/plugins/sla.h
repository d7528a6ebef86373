/* sla.h - for plugins that work with sla. */
#ifndef TEPHRA_CORE_PLUGINS_SLA_H
#define TEPHRA_CORE_PLUGINS_SLA_H

#include "core/cycle/cycle.h"

/* When the job's waiting time is up. TIME_NEVER if it has none, or its conf lacks the plugin. */
int64_t sla_due_ms(const struct job *job);

#endif
