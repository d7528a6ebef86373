#include "core/plugins/load/rounds.h"

static const char *rest_key(struct instance *self)
{
    return arena_printf(self->cycle->arena, "%s/rest/%s", self->plugin->name, self->policy->name);
}

bool rest_is_known(struct instance *self)
{
    return cycle_recall(self->cycle, rest_key(self));
}

void rest_begin(struct instance *self)
{
    struct doc now = doc_of_integer(self->cycle->time_ms);

    cycle_remember(self->cycle, rest_key(self), &now);
}

void round_nominate(struct instance *self, int64_t rest_ms, const struct task_list *wanted,
                    struct task_list *victims)
{
    struct cycle *cycle = self->cycle;
    int64_t began_ms = doc_integer(cycle_recall(cycle, rest_key(self)), INT64_MIN);

    if (!wanted->count)
        return;
    if (began_ms > cycle->time_ms) { /* The clock has been set back. */
        rest_begin(self);
        return;
    }
    if (began_ms > cycle->time_ms - rest_ms) {
        cycle_wake_at(cycle, began_ms + rest_ms);
        return;
    }
    ARRAY_EACH (task, wanted)
        ARENA_PUSH(cycle->arena, victims, *task);
    /* A shadow's victims stay, and so does its proposal. */
    if (!cycle->settings->dry_run)
        rest_begin(self);
}
