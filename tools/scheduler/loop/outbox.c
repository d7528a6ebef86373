#include "tools/scheduler/loop/outbox.h"

#include "core/base/timestamp.h"

static void hold_write(void *context, struct write *write)
{
    struct outbox *outbox = context;

    ARRAY_PUSH(&outbox->writes, write);
}

static int64_t reports_due_ms(const struct outbox *outbox, const struct core *core,
                              enum licence licence)
{
    return licence == LICENCE_ALL && core_has_reports(core) ? outbox->reports_allowed_ms
                                                            : TIME_NEVER;
}

void outbox_collect(struct outbox *outbox, struct core *core, const struct loop_options *options,
                    enum licence licence, int64_t now_ms)
{
    int64_t until_ms = MINIMUM(outbox->linger_until_ms, now_ms + options->linger_ms);
    enum urgency urgency = options->simulated   ? WRITES_AS_ONE
                           : now_ms >= until_ms ? WRITES_ALL
                                                : WRITES_URGENT;
    bool held = licence != LICENCE_NONE && core_take_writes(core, urgency, hold_write, outbox);
    bool reports_are_due = now_ms >= reports_due_ms(outbox, core, licence);

    if (reports_are_due && urgency != WRITES_URGENT) {
        core_take_reports(core, now_ms, hold_write, outbox);
        outbox->reports_allowed_ms = now_ms + options->settings.period_ms;
    }
    /* The loop turns every second, so this needs no waking. In a simulation nothing expires. */
    if (licence == LICENCE_ALL && !options->simulated &&
        now_ms / MINUTE_MS != outbox->refreshed_minute) {
        core_take_refreshes(core, now_ms, hold_write, outbox);
        outbox->refreshed_minute = now_ms / MINUTE_MS;
    }
    outbox->linger_until_ms =
        urgency == WRITES_URGENT && (held || reports_are_due) ? until_ms : TIME_NEVER;
}

int64_t outbox_due_ms(const struct outbox *outbox, const struct core *core, enum licence licence)
{
    return outbox->linger_until_ms != TIME_NEVER ? outbox->linger_until_ms
                                                 : reports_due_ms(outbox, core, licence);
}

void outbox_empty(struct outbox *outbox, struct cluster *cluster)
{
    ARRAY_EACH (entry, &outbox->writes) {
        if (cluster)
            cluster->methods->send(cluster, *entry);
        else
            write_destroy(*entry);
    }
    ARRAY_DEINIT(&outbox->writes);
}
