#include "replay/shadow/burst.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/query_shadow.h"

/* Binds that are further apart than this are not of one cycle. */
#define BURST_PAUSE_MS (5 * SECOND_MS)

/* A cluster that never pauses must not fill the memory. */
#define PLANNED_LIMIT 1000000

struct planned_bind {
    const char *uid;
    const char *node;
};

/* A pod that an earlier plan has placed keeps its node: its bind may still be on its way. */
static void plan(struct burst *burst, struct core *core, int64_t time_ms)
{
    struct arena scratch = {0};
    const struct decision_list binds = list_proposed_binds(core, time_ms, &scratch);

    ARRAY_EACH (decision, &binds) {
        if (table_find_named(&burst->planned, decision->uid))
            continue;

        struct planned_bind *bind = ARENA_NEW(&burst->arena, struct planned_bind);

        *bind = (struct planned_bind){arena_copy_text(&burst->arena, decision->uid),
                                      arena_copy_text(&burst->arena, decision->node)};
        table_insert_named(&burst->planned, bind);
    }
    arena_deinit(&scratch);
}

bool burst_follows_plan(struct burst *burst, struct core *core, int64_t time_ms, const char *uid,
                        const char *node)
{
    if (time_ms - burst->last_ms > BURST_PAUSE_MS || burst->planned.count > PLANNED_LIMIT)
        burst_deinit(burst);
    if (burst->left_plan)
        return false;
    burst->last_ms = time_ms;
    if (!table_find_named(&burst->planned, uid))
        plan(burst, core, time_ms);

    const struct planned_bind *bind = table_find_named(&burst->planned, uid);

    burst->left_plan = !bind || !text_equal(bind->node, node);
    return !burst->left_plan;
}

void burst_deinit(struct burst *burst)
{
    table_deinit(&burst->planned);
    arena_deinit(&burst->arena);
    *burst = (struct burst){0};
}
