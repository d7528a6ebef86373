#include "core/plugins/nodes/weights.h"

#include "core/base/text.h"

static struct weight weight_read(const struct doc *arguments, const char *resource,
                                 const char *argument)
{
    int64_t value = argument_integer(arguments, argument, 1);

    return (struct weight){resource, value < 0 ? 1 : (double)value};
}

struct weights weights_read(struct arena *arena, const struct doc *arguments, const char *prefix)
{
    const struct doc *listed = doc_get(arguments, arena_printf(arena, "%sresources", prefix));
    struct text_list names = text_split(arena, doc_text(listed), ',');
    struct weights weights = {0};

    ARENA_PUSH(arena, &weights,
               weight_read(arguments, "cpu", arena_printf(arena, "%scpu", prefix)));
    ARENA_PUSH(arena, &weights,
               weight_read(arguments, "memory", arena_printf(arena, "%smemory", prefix)));
    ARRAY_EACH (name, &names)
        if (**name)
            ARENA_PUSH(arena, &weights,
                       weight_read(arguments, *name,
                                   arena_printf(arena, "%sresources.%s", prefix, *name)));
    return weights;
}

const struct weight *weights_find(const struct weights *weights, const char *resource)
{
    ARRAY_EACH (weight, weights)
        if (weight->resource[0] == resource[0] && text_equal(weight->resource, resource))
            return weight;
    return NULL;
}
