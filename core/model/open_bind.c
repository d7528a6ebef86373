#include "core/model/open_bind.h"

#include "core/model/model.h"
#include "core/record/device_keys.h"

static int pod_order(const void *left, const void *right)
{
    return stored_order(&(*(const struct open_bind *const *)left)->pod,
                        &(*(const struct open_bind *const *)right)->pod);
}

struct open_bind_list open_binds_where(const struct model *model, struct arena *arena,
                                       bool (*test)(const struct assignment *assignment))
{
    struct open_bind_list binds = {0};

    TABLE_EACH (const struct open_bind, bind, &model->open_binds)
        if (test(&bind->assignment))
            ARENA_PUSH(arena, &binds, bind);
    ARRAY_SORT(&binds, pod_order);
    return binds;
}

/* One bind may take another's place on the same node, with other cards. */
static void touch_node(const struct open_bind *bind)
{
    const struct task *task = bind->pod->task;

    if (bind->holdings && task && task->at.node)
        columns_touch(&bind->model->columns, task->at.node);
}

struct open_bind *open_bind_create(struct model *model, struct stored *pod,
                                   const struct decision *decision, struct decision_id id)
{
    if (decision->type != DECISION_BIND || assignment_is_empty(&decision->assignment))
        return NULL;
    ASSERT(!pod->bind);

    struct open_bind *bind = pod->bind = NEW(struct open_bind);
    bind->pod = pod;
    bind->model = model;
    bind->id = id;
    bind->node = arena_copy_text(&bind->arena, decision->node);
    bind->assignment = assignment_copy(&bind->arena, &decision->assignment);
    bind->interner.pool = &model->pool;
    bind->holdings =
        holdings_read(&bind->interner, &model->scratch,
                      labels_intern_some(&bind->interner, &model->scratch,
                                         &bind->assignment.annotations, key_gives_devices));
    arena_reset(&model->scratch);
    touch_node(bind);
    set_add(&model->open_binds, bind);
    return bind;
}

void open_bind_destroy(struct open_bind *bind, bool applied)
{
    if (!bind)
        return;
    bind->pod->bind = NULL;
    bind->model->unapplied_binds += !applied;
    set_remove(&bind->model->open_binds, bind);
    touch_node(bind);
    interner_release(&bind->interner);
    arena_deinit(&bind->arena);
    free(bind);
}
