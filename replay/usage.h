/* usage.h - resource-hours, from a journal's records and from the daily totals that outlast them.
 */
#ifndef TEPHRA_REPLAY_USAGE_H
#define TEPHRA_REPLAY_USAGE_H

#include "journal/upkeep.h"

/* The hook for journal_retention.summarize, which keeps the daily totals. It takes no context. */
journal_summarize usage_summarize;

#endif
