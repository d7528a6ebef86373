#include "core/model/open_bind.h"

#include "core/model/model.h"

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
    arena_deinit(&bind->arena);
    free(bind);
}
