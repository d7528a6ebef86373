/* outbox.h - when writes and reports are taken from the core, to wait there for a commit. */
#ifndef TEPHRA_TOOLS_SCHEDULER_LOOP_OUTBOX_H
#define TEPHRA_TOOLS_SCHEDULER_LOOP_OUTBOX_H

#include "tools/scheduler/loop/loop.h"

struct outbox {
    struct ARRAY_OF(struct write *) writes;
    int64_t reports_allowed_ms;
    int64_t linger_until_ms;  /* TIME_NEVER while the core holds nothing back. */
    int64_t refreshed_minute; /* When waiting jobs were last looked over, in minutes since 1970. */
};

/* What the loop is in a position to send. */
enum licence {
    LICENCE_NONE,
    LICENCE_INTENTS,
    LICENCE_ALL, /* Reports too. */
};

void outbox_collect(struct outbox *outbox, struct core *core, const struct loop_options *options,
                    enum licence licence, int64_t now_ms);
/* When there is more to collect although nothing happens; else TIME_NEVER. */
int64_t outbox_due_ms(const struct outbox *outbox, const struct core *core, enum licence licence);
/* Sends everything, or with a NULL cluster drops it. */
void outbox_empty(struct outbox *outbox, struct cluster *cluster);

#endif
